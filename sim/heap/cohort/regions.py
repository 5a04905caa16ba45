"""A table with a row per region, and the arithmetic of decay and copying on it."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sim.heap.cohort.classes import Classes
from sim.heap.interface import Floats

# A row holds an id, an age in collections and the bytes in use, live or dead. Then, by class, the live bytes; and,
# for each ordered class, those bytes' summed ages and squared ages. From USED on, columns add up when rows are merged.
_ID, _AGE, _USED, _LIVE = 0, 1, 2, 3
_TINY = 1e-12


def resample(positions: Floats, values: Floats, at: Floats) -> Floats:
    """Linear interpolation of every column of `values` at once."""
    right = np.minimum(np.maximum(np.searchsorted(positions, at), 1), len(positions) - 1)
    left_positions = positions[right - 1]
    along = (at - left_positions) / np.maximum(positions[right] - left_positions, _TINY)
    left = values[right - 1]
    result: Floats = left + (values[right] - left) * np.minimum(along, 1)[:, None]
    return result


def cuts(total_bytes: float, region_bytes: float, first_bytes: float | None = None) -> Floats:
    """Where a run of bytes crosses from one region to the next, with both ends."""
    inner = np.arange(first_bytes or region_bytes, total_bytes - 1, region_bytes)
    return np.concatenate(([0.0], inner, [total_bytes]))


class Regions:
    def __init__(self, classes: Classes, rows: int | Floats = 0) -> None:
        self._classes = classes
        self._moments = _LIVE + classes.count
        width = self._moments + 2 * len(classes.ordered)
        self._table = np.zeros((rows, width)) if isinstance(rows, int) else rows

    @classmethod
    def allocated(
        cls, classes: Classes, bytes_by_class: Floats, youngest_s: Floats, oldest_s: Floats, clocks_s: Floats
    ) -> Self:
        """Regions as they are now, given what was allocated in each and how long ago, by class."""
        regions = cls(classes, len(bytes_by_class))
        regions.used[:] = bytes_by_class.sum(axis=1)
        spread = np.maximum((oldest_s - youngest_s) * classes.death_rate, _TINY)
        regions.live[:] = bytes_by_class * np.exp(-youngest_s * classes.death_rate) * -np.expm1(-spread) / spread
        if len(classes.ordered):
            regions._drop_oldest(youngest_s[:, classes.ordered], oldest_s[:, classes.ordered], clocks_s)
        return regions

    def __len__(self) -> int:
        return len(self._table)

    def __getitem__(self, rows: NDArray[Any] | slice) -> "Regions":
        return Regions(self._classes, self._table[rows])

    def __add__(self, other: "Regions") -> "Regions":
        return Regions(self._classes, np.concatenate((self._table, other._table))) if len(other) else self

    @property
    def ids(self) -> Floats:
        return self._table[:, _ID]

    @property
    def age(self) -> Floats:
        return self._table[:, _AGE]

    @property
    def used(self) -> Floats:
        return self._table[:, _USED]

    @property
    def live(self) -> Floats:
        return self._table[:, _LIVE : self._moments]

    def live_bytes(self) -> Floats:
        total: Floats = self.live @ np.ones(self._classes.count)
        return total

    def live_by_class(self) -> Floats:
        total: Floats = np.ones(len(self)) @ self.live
        return total

    def decay(self, elapsed_s: Floats, clocks_s: Floats) -> None:
        """Let time pass, by each class's own clock."""
        classes = self._classes
        self.live[:] *= np.exp(-elapsed_s * classes.death_rate)
        if len(classes.ordered) and len(self):
            # The ages in a region are taken as uniform, with the mean and variance that they really have.
            live = np.maximum(self.live[:, classes.ordered], _TINY)
            sums, squares = self._age_moments()
            mean_s = sums / live
            half_width_s = np.sqrt(3 * np.maximum(squares / live - mean_s**2, 0))
            mean_s += elapsed_s[classes.ordered]
            self._drop_oldest(mean_s - half_width_s, mean_s + half_width_s, clocks_s)

    def _age_moments(self) -> tuple[Floats, Floats]:
        middle = self._moments + len(self._classes.ordered)
        return self._table[:, self._moments : middle], self._table[:, middle:]

    def _drop_oldest(self, youngest_s: Floats, oldest_s: Floats, clocks_s: Floats) -> None:
        ordered = self._classes.ordered
        width_s = np.maximum(oldest_s - youngest_s, _TINY)
        alive_width_s = np.minimum(np.maximum(self._classes.oldest_alive_s(clocks_s) - youngest_s, 0), width_s)
        live = self.live[:, ordered] * (alive_width_s / width_s)
        mean_s = youngest_s + alive_width_s / 2
        self.live[:, ordered] = live
        sums, squares = self._age_moments()
        sums[:] = live * mean_s
        squares[:] = live * (mean_s**2 + alive_width_s**2 / 12)

    def scale_live(self, factors: Floats) -> None:
        self._table[:, _LIVE:] *= factors[:, None]

    def gather_into_clumps(self, clump_bytes: float) -> None:
        """Thinly spread live bytes move to a neighbour, so that a region has about a clump alive, or nothing."""
        live_bytes = self.live_bytes()
        sparse = np.flatnonzero((live_bytes < clump_bytes) & (live_bytes > 0) & (self.used >= clump_bytes - 1))
        clumps = self[sparse].copies(np.ones(len(sparse))).packed(clump_bytes)
        # Each clump goes to the region that held its first byte.
        owners = np.searchsorted(np.cumsum(live_bytes[sparse]), np.arange(len(clumps)) * clump_bytes, side="right")
        self._table[sparse, _LIVE:] = 0
        self._table[sparse[owners], _LIVE:] = clumps._table[:, _LIVE:]

    def copies(self, shares: Floats, dead_weight: float = 0.0) -> "Regions":
        """What is written when a share of each region's live bytes is copied, with some dead bytes along."""
        copies = self[shares > 0]
        copies.scale_live(shares[shares > 0])
        copies.used[:] = copies.live_bytes() * (1 + dead_weight)
        return copies

    def packed(self, region_bytes: float, first_bytes: float | None = None) -> "Regions":
        """The same bytes, in the same order, in full regions; the first holds only `first_bytes`."""
        totals = self._running_totals()
        if totals[-1, 0] < 1:
            return Regions(self._classes)
        return self._cut(totals, cuts(totals[-1, 0], region_bytes, first_bytes))

    def packed_by_age(self, region_bytes: int) -> "Regions":
        """As `packed`, but each run of one age starts a new region."""
        totals = self._running_totals()
        run_ends = np.flatnonzero(np.diff(self.age, append=-1))
        at_bytes, ages = [0.0], []
        for age, end_bytes in zip(self.age[run_ends].tolist(), totals[run_ends + 1, 0].tolist(), strict=True):
            start_bytes = at_bytes[-1]
            if count := math.ceil((end_bytes - start_bytes - 1) / region_bytes):
                at_bytes += [*(start_bytes + n * region_bytes for n in range(1, count)), end_bytes]
                ages += [age] * count
        if not ages:
            return Regions(self._classes)
        packed = self._cut(totals, np.array(at_bytes))
        packed.age[:] = ages
        return packed

    def _running_totals(self) -> Floats:
        totals = np.zeros((len(self) + 1, self._table.shape[1] - _USED))
        np.cumsum(self._table[:, _USED:], axis=0, out=totals[1:])
        return totals

    def _cut(self, totals: Floats, at_bytes: Floats) -> "Regions":
        at_cuts = resample(totals[:, 0], totals, at_bytes)
        pieces = Regions(self._classes, len(at_cuts) - 1)
        np.maximum(at_cuts[1:] - at_cuts[:-1], 0, out=pieces._table[:, _USED:])
        return pieces

    def pour_into_last(self, other: "Regions") -> None:
        """Add the first region of `other` to the last one of these."""
        self._table[-1, _USED:] += other._table[0, _USED:]
