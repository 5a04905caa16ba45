"""Each lifetime class's share of each phase's allocation.

Given the classes' shapes, every sighting is linear in their shares per phase. So shapes are chosen greedily from a
grid, and shares by non-negative least squares. Where the sightings leave a choice, two priors make it: mortal shares
change little between phases, and data that never dies is loaded early.
"""

from collections.abc import Sequence
from functools import cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag
from scipy.optimize import nnls

from sim.fit.shapes import LEAK, Shape
from sim.fit.timeline import Sighting
from sim.heap.interface import Floats

Leaking = Literal["early", "any", "steady"]
"""When data that never dies is made: only in the first 60% of the run, at any time, or evenly once it has started."""

_STEADINESS = 2  # how much more a change of the mortal shares costs late in the run
_LOADING_SHARE = 0.3  # of a phase's bytes never die
_RELATIVE_ERROR = 0.08
WORTH_ANOTHER_CLASS = 0.7  # it must cut the misfit to this


def _priors(edges_bytes: Floats, leaking: Leaking) -> tuple[Floats, Floats]:
    """Rows that the shares of a mortal class, and those of the leak, should bring near zero."""
    phases, lateness = len(edges_bytes) - 1, edges_bytes / edges_bytes[-1]
    changes = np.diff(np.eye(phases), axis=0) * (0.15 + _STEADINESS * lateness[1:-1, None])
    mortal = np.vstack((changes, 0.02 * np.eye(phases)))
    if leaking == "steady":
        changes_once_started = _STEADINESS * changes * (lateness[1:-1, None] > 0.02)
        return mortal, np.vstack((changes_once_started, 0.02 * np.diag(lateness[1:])))
    barred = 1e4 * (lateness[1:] > 0.6) * (leaking == "early")
    return mortal, np.diag(lateness[:-1] + lateness[1:] + barred)


class ShareProblem:
    def __init__(
        self,
        young: Sequence[Sighting],
        whole: Sequence[Sighting],
        edges_bytes: Floats,
        initial_bytes: float,
        leaking: Leaking,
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
        self._typical_share = max(sum(each.live_bytes for each in young or whole) / max(window_bytes, 1), 1e-4)
        self._columns: dict[Shape, Floats] = {}
        self._mortal_prior, self._leak_prior = (rows / self._typical_share for rows in _priors(edges_bytes, leaking))
        self._priors = cache(lambda mortal: block_diag(*[self._mortal_prior] * mortal, self._leak_prior))

    def best(self, grid: list[Shape], max_mortal: int) -> tuple[float, dict[Shape, Floats]]:
        """The misfit, and the shares of the classes that are worth having."""
        chosen: list[Shape] = []
        for _ in range(max_mortal):
            extended = self.improve([*chosen, min(grid, key=lambda shape: self.misfit([*chosen, shape]))])
            if self.misfit(extended) > (WORTH_ANOTHER_CLASS if chosen else 1) * self.misfit(chosen):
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
