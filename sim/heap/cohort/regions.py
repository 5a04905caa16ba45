"""A table with a column per region, and the arithmetic of decay and copying on it."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sim.heap.cohort.classes import Classes
from sim.heap.interface import Floats

# A column holds an id, an age in collections and the bytes in use, live or dead. Then, by class, the live bytes; and,
# for each ordered class, those bytes' summed ages and squared ages. From USED on, rows add up when regions are merged.
# Regions run along the rows because they are many, and numpy is fast only along a long last axis.
_ID, _AGE, _USED, _LIVE = 0, 1, 2, 3
_TINY = 1e-12
_LEAST_EXPONENT = -200  # an exponential that underflows takes three times as long


def resample(positions: Floats, values: Floats, at: Floats) -> Floats:
    """Linear interpolation of every row of `values` at once."""
    before = positions[1:-1].searchsorted(at)
    after = before + 1
    left_positions, left = positions[before], values.take(before, axis=1)
    along = (at - left_positions) / np.maximum(positions[after] - left_positions, _TINY)
    result: Floats = values.take(after, axis=1) - left
    result *= np.minimum(along, 1)
    result += left
    return result


def cuts(total_bytes: float, region_bytes: float, first_bytes: float | None = None) -> Floats:
    """Where a run of bytes crosses from one region to the next, with both ends."""
    first_bytes = first_bytes or region_bytes
    inner = max(0, math.ceil((total_bytes - 1 - first_bytes) / region_bytes))
    at_bytes = np.arange(-1.0, inner + 1) * region_bytes + first_bytes
    at_bytes[0], at_bytes[-1] = 0, total_bytes
    return at_bytes


class Regions:
    def __init__(self, classes: Classes, table: int | Floats = 0) -> None:
        """From a table, or so many empty regions."""
        self._classes = classes
        self._moments = _LIVE + classes.count
        self._table = np.zeros((self._moments + 2 * len(classes.ordered), table)) if isinstance(table, int) else table
        self._count: int = self._table.shape[1]

    @classmethod
    def allocated(
        cls, classes: Classes, bytes_by_class: Floats, youngest_s: Floats, oldest_s: Floats, clocks_s: Floats
    ) -> Self:
        """Regions as they are now, given what was allocated in each and how long ago, by class."""
        regions = cls(classes, bytes_by_class.shape[1])
        bytes_by_class.sum(axis=0, out=regions.used)
        spread = np.minimum((youngest_s - oldest_s) * classes.death_rate, -_TINY)
        left = np.exp(np.maximum(youngest_s * -classes.death_rate, _LEAST_EXPONENT))
        regions.live[:] = bytes_by_class * left * np.expm1(spread) / spread
        if len(ordered := classes.ordered):
            youngest_s = youngest_s.take(ordered, axis=0)
            regions._drop_oldest(youngest_s, oldest_s.take(ordered, axis=0) - youngest_s, clocks_s)
        return regions

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, columns: NDArray[Any] | slice) -> "Regions":
        """By slice, by mask or by positions."""
        if isinstance(columns, slice):
            return Regions(self._classes, self._table[:, columns])
        positions = columns.nonzero()[0] if columns.dtype == bool else columns
        return Regions(self._classes, self._table.take(positions, axis=1))

    def __add__(self, other: "Regions") -> "Regions":
        """The sum may share its table with either part."""
        if not (len(self) and len(other)):
            return self if len(self) else other
        return Regions(self._classes, np.concatenate((self._table, other._table), axis=1))

    @property
    def ids(self) -> Floats:
        return self._table[_ID, :]

    @property
    def age(self) -> Floats:
        return self._table[_AGE, :]

    @property
    def used(self) -> Floats:
        return self._table[_USED, :]

    @property
    def live(self) -> Floats:
        return self._table[_LIVE : self._moments]

    def live_bytes(self) -> Floats:
        total: Floats = np.add.reduce(self.live, axis=0)
        return total

    def live_by_class(self) -> Floats:
        total: Floats = np.add.reduce(self.live, axis=1)
        return total

    def decay(self, elapsed_s: Floats, clocks_s: Floats) -> None:
        """Let time pass, by each class's own clock."""
        if not len(self):
            return
        live, ordered = self.live, self._classes.ordered
        live *= np.exp(-elapsed_s * self._classes.death_rate)
        if len(ordered):
            # The ages in a region are taken as uniform, with the mean and variance that they really have.
            mean_s, mean_square = self._age_moments() / np.maximum(live.take(ordered, axis=0), _TINY)
            width_s = np.sqrt(12 * np.maximum(mean_square - mean_s**2, 0))
            self._drop_oldest(mean_s + elapsed_s.take(ordered, axis=0) - width_s / 2, width_s, clocks_s)

    def _age_moments(self) -> Floats:
        return self._table[self._moments :].reshape(2, -1, len(self))

    def _drop_oldest(self, youngest_s: Floats, width_s: Floats, clocks_s: Floats) -> None:
        ordered, width_s = self._classes.ordered, np.maximum(width_s, _TINY)
        alive_width_s = np.minimum(np.maximum(self._classes.oldest_alive_s(clocks_s) - youngest_s, 0), width_s)
        self.live[ordered] = live = self.live.take(ordered, axis=0) * (alive_width_s / width_s)
        mean_s = youngest_s + alive_width_s / 2
        middle = self._moments + len(ordered)
        self._table[self._moments : middle] = live * mean_s
        self._table[middle:] = live * (mean_s**2 + alive_width_s**2 / 12)

    def scale_live(self, factors: Floats) -> None:
        self._table[_LIVE:] *= factors

    def gather_into_clumps(self, clump_bytes: float) -> None:
        """Thinly spread live bytes move to a neighbour, so that a region has about a clump alive, or nothing."""
        live_bytes = self.live_bytes()
        (sparse,) = ((live_bytes < clump_bytes) & (live_bytes > 0) & (self.used >= clump_bytes - 1)).nonzero()
        if not len(sparse):
            return
        clumps = self[sparse].drop_garbage().packed(clump_bytes)
        # Each clump goes to the region that held its first byte.
        owners = live_bytes[sparse].cumsum().searchsorted(np.arange(len(clumps)) * clump_bytes, side="right")
        self._table[_LIVE:, sparse] = 0
        self._table[_LIVE:, sparse[owners]] = clumps._table[_LIVE:]

    def drop_garbage(self) -> Self:
        self.used[:] = self.live_bytes()
        return self

    def copies(self, shares: Floats, dead_weight: float = 0.0) -> "Regions":
        """What is written when a share of each region's live bytes is copied, with some dead bytes along."""
        (copied,) = (shares > 0).nonzero()
        copies = self[copied]
        if len(copied):
            copies.scale_live(shares[copied])
            np.multiply(copies.live_bytes(), 1 + dead_weight, out=copies.used)
        return copies

    def packed(self, region_bytes: float, first_bytes: float | None = None) -> "Regions":
        """The same bytes, in the same order, in full regions; the first holds only `first_bytes`."""
        totals = self._running_totals()
        if (total_bytes := totals.item(0, -1)) < 1:
            return Regions(self._classes)
        return self._cut(totals, cuts(total_bytes, region_bytes, first_bytes))

    def packed_by_age(self, region_bytes: int) -> "Regions":
        """As `packed`, but each run of one age starts a new region."""
        if not len(self):
            return self
        totals, age = self._running_totals(), self.age
        at_bytes, ages = [0.0], []
        for last in [*(age[1:] != age[:-1]).nonzero()[0].tolist(), len(self) - 1]:
            start_bytes, end_bytes = at_bytes[-1], totals.item(0, last + 1)
            if count := math.ceil((end_bytes - start_bytes - 1) / region_bytes):
                at_bytes += [start_bytes + n * region_bytes for n in range(1, count)]
                at_bytes.append(end_bytes)
                ages += [age.item(last)] * count
        if not ages:
            return Regions(self._classes)
        packed = self._cut(totals, np.array(at_bytes))
        packed.age[:] = ages
        return packed

    def _running_totals(self) -> Floats:
        totals = np.zeros((len(self._table) - _USED, len(self) + 1))
        np.add.accumulate(self._table[_USED:], axis=1, out=totals[:, 1:])
        return totals

    def _cut(self, totals: Floats, at_bytes: Floats) -> "Regions":
        at_cuts = resample(totals[0], totals, at_bytes)
        pieces = Regions(self._classes, len(at_bytes) - 1)
        np.maximum(at_cuts[:, 1:] - at_cuts[:, :-1], 0, out=pieces._table[_USED:])
        return pieces

    def pour_into_last(self, other: "Regions") -> None:
        """Add the first region of `other` to the last one of these."""
        self._table[_USED:, -1] += other._table[_USED:, 0]
