"""What a log shows of the program, whichever collector wrote it."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from sim.heap.interface import MAX_AGE, Floats


@dataclass(frozen=True, slots=True)
class Sighting:
    """At one moment, so many bytes were alive of those allocated in a window. Positions count allocated bytes."""

    at_bytes: float
    from_bytes: float
    to_bytes: float
    live_bytes: float
    error_bytes: float
    """How far rounding and guesswork may have put it off."""
    whole: bool = False
    """The window reaches back to the start, and takes in what was there already."""


@dataclass
class Timeline:
    """Intervals between collections, and sightings of live data on the axis of their allocation."""

    region_bytes: float = 0
    initial_bytes: float = 0
    """In the heap, outside the young generation, when the first interval began."""
    small: list[Sighting] = field(default_factory=list)
    large: list[Sighting] = field(default_factory=list)
    copy_pauses: list[tuple[Sighting, float]] = field(default_factory=list)
    """Young collections that went normally: what they copied, and the time of all their workers."""
    work: dict[str, list[tuple[float, float]]] = field(default_factory=lambda: defaultdict(list))
    """For each kind of GC work, each time that it ran: its seconds, and its size in any one unit."""
    system_gcs_at_bytes: list[float] = field(default_factory=list)
    at_bytes: float = 0
    _intervals: list[tuple[float, float, float, float, float]] = field(default_factory=list)
    _young_since_bytes: float = 0

    def add_interval(
        self, wall_s: float, running_s: float, small_bytes: float, large_bytes: float = 0, kept_bytes: float = np.nan
    ) -> None:
        """`running_s` leaves out pauses. `kept_bytes` is how much the interval added to what collections keep."""
        self._intervals.append((wall_s, max(running_s, 1e-4), max(small_bytes, 0), max(large_bytes, 0), kept_bytes))
        self.at_bytes += max(small_bytes, 0) + max(large_bytes, 0)

    def columns(self) -> Floats:
        """The arguments of `add_interval`, a row for each."""
        return np.array(self._intervals).reshape(-1, 5).T

    def add_young_collection(self, survivor_bytes: float, promoted_bytes: float, error_bytes: float) -> Sighting:
        """The oldest go first, so promotion moves the start of the young generation's window up by its share."""
        live_bytes, at_bytes = survivor_bytes + promoted_bytes, self.at_bytes
        sighting = Sighting(at_bytes, self._young_since_bytes, at_bytes, live_bytes, error_bytes)
        self._young_since_bytes += (at_bytes - self._young_since_bytes) * (
            promoted_bytes / live_bytes if live_bytes else 1
        )
        recent_bytes = sum(small + large for _, _, small, large, _ in self._intervals[-MAX_AGE:])
        self._young_since_bytes = max(self._young_since_bytes, at_bytes - recent_bytes)
        return sighting

    def empty_young(self) -> None:
        self._young_since_bytes = self.at_bytes

    def whole_heap(self, live_bytes: float, error_bytes: float) -> Sighting:
        return Sighting(self.at_bytes, 0, self.at_bytes, live_bytes, error_bytes, whole=True)

    def old_generation(self, live_bytes: float, error_bytes: float) -> Sighting:
        return Sighting(self.at_bytes, 0, self._young_since_bytes, live_bytes, error_bytes, whole=True)
