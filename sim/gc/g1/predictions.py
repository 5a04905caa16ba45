"""G1's forecasts of what a pause will copy and how long it will take."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from sim.gc.averages import DecayingAverage
from sim.heap.interface import Floats

_ALPHA = 0.3
_FIRST_SURVIVAL = 0.4
_FIRST_FIXED_S = 5e-3
# HotSpot's first guesses for up to so many workers: per byte copied, per card, per young region, per old region.
_FIRST_COSTS_S = {
    1: (60e-9, 15e-6, 0.3e-3, 1e-3),
    3: (30e-9, 10e-6, 0.2e-3, 0.7e-3),
    5: (15e-9, 8e-6, 0.15e-3, 0.5e-3),
    7: (10e-9, 5.5e-6, 0.12e-3, 0.42e-3),
    4096: (9e-9, 5e-6, 0.1e-3, 0.3e-3),
}


class Forecast(DecayingAverage):
    """Half a deviation above the mean, and well above it until there are five samples."""

    def __init__(self, guess: float | None = None, *, keep_guess: bool = True, alpha: float = _ALPHA) -> None:
        super().__init__(alpha)
        self.value = guess or 0.0
        if guess is not None and keep_guess:
            self.add(guess)

    def add(self, sample: float) -> None:
        super().add(sample)
        self.value = self.mean + 0.5 * max(self.deviation, self.mean * (5 - self.count) / 2)


class EdenSurvival:
    """A `Forecast` for each eden region, counted from the newest, held as arrays."""

    def __init__(self, inherit: bool) -> None:
        """A position that eden reaches for the first time starts empty or, with `inherit`, from its neighbour."""
        self._inherit = inherit
        self._last = _FIRST_SURVIVAL
        self._means, self._variances, self._counts = np.array([_FIRST_SURVIVAL]), np.zeros(1), np.ones(1)
        self._totals: Floats = np.array([_FIRST_SURVIVAL])

    def add(self, survival: Floats) -> None:
        if not len(survival):
            return
        if (new := len(survival) - len(self._means)) > 0:
            self._means = np.append(self._means, np.full(new, self._last) if self._inherit else survival[-new:])
            self._variances = np.append(self._variances, np.zeros(new))
            self._counts = np.append(self._counts, np.full(new, float(self._inherit)))
        self._last = float(survival[-1])
        differences = self._last - self._means
        differences[: len(survival)] += survival - self._last
        self._means += _ALPHA * differences
        self._variances = (1 - _ALPHA) * (self._variances + _ALPHA * differences**2)
        self._counts += 1
        deviations = np.sqrt(self._variances)
        if self._counts[-1] < 5:  # the last position has the fewest samples
            deviations = np.maximum(deviations, self._means * (5 - self._counts) / 2)
        self._totals = np.minimum(self._means + 0.5 * deviations, 1).cumsum()

    def regions(self, eden_regions: int) -> float:
        """Regions' worth of data that will survive."""
        if (beyond := eden_regions - len(self._totals)) > 0:
            known = self._totals.item(-1)
            return known + beyond * (known - self.regions(len(self._totals) - 1))
        return self._totals.item(eden_regions - 1) if eden_regions else 0.0


class PauseSample(NamedTuple):
    """What G1 measures of one pause, in wall time."""

    copied_bytes: float
    copy_s: float
    cards: float
    card_s: float
    young_regions: int
    old_regions: int
    region_s: float
    fixed_s: float


class PauseModel:
    def __init__(self, jdk: int, workers: int, region_bytes: int) -> None:
        # Before 25 a first guess stays in its average, so young grows only over some ten pauses.
        keep = jdk < 25
        guesses_s = next(costs for most, costs in _FIRST_COSTS_S.items() if workers <= most)
        self._byte_s, self._card_s, self._young_region_s, self._old_region_s = (
            Forecast(guess_s, keep_guess=keep) for guess_s in guesses_s
        )
        self._fixed_s = Forecast(_FIRST_FIXED_S, keep_guess=keep)
        self._cards = Forecast()
        self._region_bytes = region_bytes
        self.eden_survival = EdenSurvival(inherit=not keep)
        self.survivor_survival = Forecast(_FIRST_SURVIVAL)

    def add(self, sample: PauseSample) -> None:
        self._fixed_s.add(sample.fixed_s)
        self._cards.add(sample.cards)
        for forecast, seconds, units in (
            (self._byte_s, sample.copy_s, sample.copied_bytes),
            (self._card_s, sample.card_s, sample.cards),
            (self._young_region_s, sample.region_s * sample.young_regions, sample.young_regions),
            (self._old_region_s, sample.region_s * sample.old_regions, sample.old_regions),
        ):
            if units >= 1:
                forecast.add(seconds / units)

    def surviving_bytes(self, survivor_bytes: float) -> float:
        return survivor_bytes * min(self.survivor_survival.value, 1)

    def base_s(self, survivor_bytes: float) -> float:
        """A pause with an empty eden."""
        copy_s = self.surviving_bytes(survivor_bytes) * self._byte_s.value
        return self._fixed_s.value + self._cards.value * self._card_s.value + copy_s

    def eden_s(self, regions: int) -> float:
        copy_s = self.eden_survival.regions(regions) * self._region_bytes * self._byte_s.value
        return copy_s + regions * self._young_region_s.value

    def old_regions_s(self, live_bytes: Floats) -> Floats:
        return live_bytes * self._byte_s.value + self._old_region_s.value

    def largest_eden(self, least: int, most: int, free_regions: int, budget_s: float) -> int:
        """The most regions whose survivors will fit, with a margin, in both the free regions and the time."""

        def overflows(regions: int) -> bool:
            no_room = 2.2 * self.eden_survival.regions(regions) > free_regions - regions
            return regions >= free_regions or no_room or self.eden_s(regions) > budget_s

        return least + bisect_left(range(least + 1, most + 1), True, key=overflows)
