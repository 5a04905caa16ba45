"""Softly held data in total: how fast it grows, and how much of it has lain unused for too long."""

import math
from bisect import bisect_left

from sim.scenario.production import Soft

_FULL = 0.9999
_LOOK_UPS_PER_STINT = 0.02  # of the cache's size, so that the share of misses hardly changes within a stint


class SoftCache:
    """Look-ups fall evenly on all that could be cached. Sizes are in the workload's own layout."""

    def __init__(self, soft: Soft) -> None:
        self.held_bytes = float(soft.initial_bytes)
        self.clears_all = False
        """The next trace of the old generation clears every reference, whenever it was used."""
        self._size_bytes = soft.size_bytes or math.inf
        self._looked_up_bytes = self._added_bytes = 0.0
        # As of each collection: its time, and the two totals.
        self._collections = [(0.0, 0.0, 0.0)]
        self._oldest_kept = 0

    @property
    def miss_share(self) -> float:
        held_share = self.held_bytes / self._size_bytes
        return 1 - held_share if held_share < _FULL else 0.0

    def steady_s(self, looked_up_bytes_per_s: float) -> float:
        """For how long `miss_share` may be taken as constant."""
        if looked_up_bytes_per_s and self.miss_share:
            return _LOOK_UPS_PER_STINT * self._size_bytes / looked_up_bytes_per_s
        return math.inf

    def look_up(self, size_bytes: float, missed_bytes: float) -> None:
        self._looked_up_bytes += size_bytes
        self._added_bytes += missed_bytes
        self.held_bytes += missed_bytes

    def note_collection(self, now_s: float, max_idle_s: float) -> None:
        """A reference's clock only moves at a collection, so a use counts as of the last collection before it."""
        self._collections.append((now_s, self._looked_up_bytes, self._added_bytes))
        self._oldest_kept = bisect_left(self._collections, (now_s - max_idle_s,))

    def stale(self) -> tuple[float, float]:
        """The bytes that were added too long ago, and the share of those that no look-up has used since."""
        if not self._oldest_kept:
            return 0.0, 0.0
        _, looked_up_bytes, added_bytes = self._collections[self._oldest_kept]
        used_bytes = self._looked_up_bytes - looked_up_bytes
        if self._size_bytes < math.inf:
            used_bytes = self._size_bytes * -math.expm1(-used_bytes / self._size_bytes)
        early_bytes = self.held_bytes - (self._added_bytes - added_bytes)
        if min(early_bytes, self.held_bytes - used_bytes) < 1:
            return 0.0, 0.0
        return early_bytes, min(1.0, (self.held_bytes - used_bytes) / early_bytes)
