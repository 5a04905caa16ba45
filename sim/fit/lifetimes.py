"""Lifetime classes that explain the sightings of live data.

Given the classes' shapes, every sighting is linear in their shares per phase. So shapes are chosen greedily from a
grid, and shares by non-negative least squares. Where the sightings leave a choice, two priors make it: mortal shares
change little between phases, and data that never dies is loaded early.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag
from scipy.optimize import nnls

from sim.fit.timeline import Sighting
from sim.heap.interface import Floats

Item = TypeVar("Item")
_Leaking = Literal["early", "any", "steady"]
"""When data that never dies is made: only in the first 60% of the run, at any time, or evenly once it has started."""

_MAX_SIGHTINGS = 300
_NEGLIGIBLE_BYTES = 200_000
_STEADINESS = 2  # how much more a change of the mortal shares costs late in the run
_LOADING_SHARE = 0.3  # of a phase's bytes never die
_LOOKS_TO_SEE_A_TREND = 6  # at the old generation
_SIGNIFICANT = 16  # a fall in chi-squared
_RELATIVE_ERROR = 0.08
_WORTH_ANOTHER_CLASS = 0.7  # it must cut the misfit to this


@dataclass(frozen=True)
class Shape:
    kind: Literal["mean", "age", "leak"]
    scale_bytes: float = math.inf
    """The lifetime, in bytes allocated meanwhile."""

    def alive_up_to(self, age_bytes: Floats) -> Floats:
        """Of one byte of this class per byte allocated, those alive that are younger than an age."""
        if self.kind == "mean":
            return -self.scale_bytes * np.expm1(-age_bytes / self.scale_bytes)
        return np.minimum(age_bytes, self.scale_bytes)

    def seen_by_phase(self, sightings: Sequence[Sighting], edges_bytes: Floats) -> Floats:
        """What each sighting (a row) would find of each phase (a column), if all bytes were of this class."""
        at, start, end = np.array([(each.at_bytes, each.from_bytes, each.to_bytes) for each in sightings]).T[:, :, None]
        return -np.diff(self.alive_up_to(at - np.clip(edges_bytes, start, end)))


LEAK = Shape("leak")


@dataclass(frozen=True)
class Survivors:
    shares: dict[Shape, Floats]
    """For each class that outlives eden, its share of each phase's allocation."""
    initial_bytes: float
    """What never dies of the data that was there at the start."""


def thinned(items: Sequence[Item]) -> Sequence[Item]:
    return items[:: math.ceil(len(items) / _MAX_SIGHTINGS) or 1]


def fit_survivors(
    sightings: Sequence[Sighting], edges_bytes: Floats, initial_bytes: float, max_mortal: int
) -> Survivors:
    young, whole = (thinned([each for each in sightings if each.whole == kind]) for kind in (False, True))
    initial_bytes = min([initial_bytes, *(each.live_bytes for each in whole)])
    if not sightings:
        return Survivors({}, initial_bytes)
    step_bytes = float(np.median(np.diff(np.unique([0, 1, *(each.at_bytes for each in sightings)]))))
    # Without a look at the old generation, only deaths in the young one can be seen.
    longest_bytes = edges_bytes[-1] / 2 if whole else max(each.to_bytes - each.from_bytes for each in young) / 2
    scales_bytes = np.geomspace(step_bytes / 10, max(longest_bytes, step_bytes), 24)
    grid = [Shape(kind, float(scale)) for kind in ("age", "mean") for scale in scales_bytes]
    # Even a trickle of data that never dies keeps every region from dying whole, so it needs clear evidence.
    misfit, shares = _Problem(young, whole, edges_bytes, initial_bytes, "early").best(grid, max_mortal)
    sees_trend = len(whole) >= _LOOKS_TO_SEE_A_TREND
    leaks: list[_Leaking] = ["any", "steady"] if sees_trend else ["any"]
    leaky_misfit, leaky_shares = min(
        (_Problem(young, whole, edges_bytes, initial_bytes, leaking).best(grid, max_mortal) for leaking in leaks),
        key=lambda solution: solution[0],
    )
    if leaky_misfit < _WORTH_ANOTHER_CLASS * misfit or (sees_trend and misfit**2 - leaky_misfit**2 > _SIGNIFICANT):
        shares = leaky_shares
    if not whole:
        # A program that promotes steadily is more likely to let that data go than to leak it.
        steady_share = shares[LEAK][edges_bytes[1:] > edges_bytes[-1] / 2].min()
        shares[Shape("mean", edges_bytes[-1] / 4)] = unseen = np.minimum(shares[LEAK], steady_share)
        shares[LEAK] = shares[LEAK] - unseen
    kept = {shape: row for shape, row in shares.items() if row @ np.diff(edges_bytes) > _NEGLIGIBLE_BYTES}
    return Survivors(kept, initial_bytes)


class _Problem:
    def __init__(
        self,
        young: Sequence[Sighting],
        whole: Sequence[Sighting],
        edges_bytes: Floats,
        initial_bytes: float,
        leaking: _Leaking,
    ) -> None:
        self._sightings, self._edges_bytes = [*young, *whole], edges_bytes
        live_bytes = np.array([each.live_bytes for each in self._sightings])
        errors_bytes = np.array([each.error_bytes for each in self._sightings]) + _RELATIVE_ERROR * live_bytes
        # Neighbouring sightings share their errors, so each kind counts as at most 20 independent ones.
        counts = np.array([len(young)] * len(young) + [len(whole)] * len(whole))
        self._weights = np.sqrt(np.minimum(1, 20 / counts)) / errors_bytes
        self._weights[len(young) :] *= 2  # only these tell the live set
        self._wanted = (live_bytes - initial_bytes * (np.arange(len(counts)) >= len(young))) * self._weights
        window_bytes = sum(each.to_bytes - each.from_bytes for each in young or whole)
        typical_share = max(sum(each.live_bytes for each in young or whole) / max(window_bytes, 1), 1e-4)
        self._typical_share = typical_share
        self._columns: dict[Shape, Floats] = {}
        phases, lateness = len(edges_bytes) - 1, edges_bytes / edges_bytes[-1]
        changes = np.diff(np.eye(phases), axis=0) * (0.15 + _STEADINESS * lateness[1:-1, None])
        self._mortal_prior = np.vstack((changes, 0.02 * np.eye(phases))) / typical_share
        barred = 1e4 * (lateness[1:] > 0.6) * (leaking == "early")
        early_prior = np.diag(lateness[:-1] + lateness[1:] + barred) / typical_share
        steady_prior = np.vstack((_STEADINESS * changes * (lateness[1:-1, None] > 0.02), 0.02 * np.diag(lateness[1:])))
        self._leak_prior = steady_prior / typical_share if leaking == "steady" else early_prior
        self._priors = cache(lambda mortal: block_diag(*[self._mortal_prior] * mortal, self._leak_prior))

    def best(self, grid: list[Shape], max_mortal: int) -> tuple[float, dict[Shape, Floats]]:
        """The misfit, and the shares of the classes that are worth having."""
        chosen: list[Shape] = []
        for _ in range(max_mortal):
            extended = self.improve([*chosen, min(grid, key=lambda shape: self.misfit([*chosen, shape]))])
            if self.misfit(extended) > (_WORTH_ANOTHER_CLASS if chosen else 1) * self.misfit(chosen):
                break
            chosen = extended
        shares, misfit = self.solve(chosen)
        if (loading := shares[-1] > _LOADING_SHARE).any():
            self._expect_only_loading(loading)
            shares, _ = self.solve(chosen := self.improve(chosen))
        return misfit, dict(zip([*chosen, LEAK], shares, strict=True))

    def _expect_only_loading(self, loading: NDArray[np.bool_]) -> None:
        """A program that is loading its data has yet to do its usual work, so what survives then is likely to stay."""
        changes = self._mortal_prior[: len(loading) - 1] * ~(loading[:-1] | loading[1:])[:, None]
        self._mortal_prior = np.vstack((changes, np.diag(np.where(loading, 0.5, 0.02)) / self._typical_share))
        self._priors.cache_clear()

    def solve(self, mortal: Sequence[Shape]) -> tuple[Floats, float]:
        """Shares, a row per class with the leak last, and the misfit."""
        edges_bytes, shapes = self._edges_bytes, [*mortal, LEAK]
        for shape in shapes:
            if shape not in self._columns:
                self._columns[shape] = shape.seen_by_phase(self._sightings, edges_bytes) * self._weights[:, None]
        priors = self._priors(len(mortal))
        matrix = np.vstack((np.hstack([self._columns[shape] for shape in shapes]), priors))
        shares, misfit = nnls(
            matrix, np.concatenate((self._wanted, np.zeros(len(priors)))), maxiter=100 * matrix.shape[1]
        )
        shares = shares.reshape(len(shapes), -1)
        # No phase can keep more than it allocates.
        excess = np.maximum(shares.sum(axis=0), 1)
        return shares / excess, float(misfit * excess.max() ** 0.25)

    def misfit(self, mortal: Sequence[Shape]) -> float:
        return self.solve(mortal)[1]

    def improve(self, mortal: list[Shape]) -> list[Shape]:
        """Move each lifetime between the grid's points."""
        for step in (1.5, 1.2, 1.08):
            for index, shape in enumerate(mortal):
                nearby = [Shape(shape.kind, shape.scale_bytes * factor) for factor in (1, step, 1 / step)]
                mortal = min(([*mortal[:index], each, *mortal[index + 1 :]] for each in nearby), key=self.misfit)
        return mortal
