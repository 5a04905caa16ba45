"""Finds the parameters under which a replay shows what the log does, and other sets that explain it as well.

It is Gauss-Newton with a prior. The simulator has no gradient, so the slopes are a Bayesian regression on all replays
so far, which starts from what the mechanism suggests. Each round replays the most likely parameters and some draws from
the posterior; the draws teach the slopes, and those that explain the log become the members behind the ranges.

Parameters are logarithms of factors, in units of their priors' spreads. Residuals are in units of their noise.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from sim.heap.interface import Floats
from sim.streams import random_stream

Result = TypeVar("Result")

_OUTLIER = 2.0  # beyond so many times its noise, a residual's cost grows by its own `tail_power`
_MISSING_COST, _WRONG_END_COST, _SHORTFALL_COST = 4.0, 40.0, 400.0
_CHAOS = 0.6  # of a residual's noise, what two replays with nearly the same parameters differ by
_CURVATURE = 0.2  # of a change in a residual, what no straight line explains
_LONGEST_STEP = 1.5  # in a parameter's logarithm
_RESCUES, _NEARBY = 4, 0.4
_FIRST_RELIEF = 0.3  # of the spreads of the parameters that hold memory
_GOOD_ENOUGH = 0.35  # cost per residual


@dataclass(frozen=True)
class Parameter:
    name: str
    spread: float
    """The prior's standard deviation, in the logarithm of the factor."""
    slopes: Mapping[str, float] = field(default_factory=dict)
    """How much each residual's figure is expected to grow with it, in logarithms."""
    reach: float = 0.1
    """The doubt in its slope on any other figure that the collector's decisions shape."""
    holds_memory: bool = False
    """Less of it is the way out of a replay that runs out of memory."""


@dataclass(frozen=True)
class Residual:
    name: str
    logged: float
    noise: float
    """In the logarithm of the figure."""
    slack: float = 0
    """Added to both sides, so that a small figure cannot be off by a large factor."""
    is_emergent: bool = True
    """The collector's decisions shape it."""
    tail_power: float = 0.5
    """Low, so that a figure which no parameter mends does not drag them. Higher for one that must match."""


class Replay(NamedTuple, Generic[Result]):
    result: Result
    figures: Mapping[str, float]
    """By the residuals' names. One that the replay does not show is left out."""
    shortfall: float
    """0 if it ended as the log did; else up to 1, by how early it ended."""
    effort: float


class Trial(NamedTuple, Generic[Result]):
    factors: dict[str, float]
    replay: Replay[Result]
    point: Floats
    residuals: Floats
    misfit: float
    is_draw: bool

    @property
    def cost(self) -> float:
        return self.misfit + float(self.point @ self.point)

    @property
    def rank(self) -> tuple[bool, float]:
        """Any that ended as the log did comes before all that did not."""
        return bool(self.replay.shortfall), self.cost


Replayer = Callable[[Sequence[dict[str, float]]], Sequence[Replay[Result]]]


class Estimator(Generic[Result]):
    def __init__(
        self, parameters: Sequence[Parameter], residuals: Sequence[Residual], replay: Replayer[Result]
    ) -> None:
        self._parameters, self._residuals, self._replay = parameters, residuals, replay
        self._spreads = np.array([each.spread for each in parameters])
        self._holds_memory = np.array([each.holds_memory for each in parameters])
        self._powers = np.array([row.tail_power for row in residuals])
        self._random = random_stream(0, "estimator")
        slopes = np.array([[each.slopes.get(row.name, 0.0) for each in parameters] for row in residuals])
        reach = np.array([[each.reach * (1 if row.is_emergent else 0.1) for each in parameters] for row in residuals])
        units = self._spreads / np.array([[row.noise] for row in residuals])
        self._slopes, self._slope_doubts = slopes * units, (0.4 * np.abs(slopes) + reach + 0.002) * units
        self.trials: list[Trial[Result]] = []
        self._radius = 1.0  # of a step, halved by each one that ends wrongly
        self._relief = _FIRST_RELIEF

    @property
    def best(self) -> Trial[Result]:
        return min(self.trials, key=lambda trial: trial.rank)

    def approach(self, steps: int, start: Mapping[str, float] | None = None) -> None:
        """The first steps, which need no draws since the slopes are roughly known."""
        self._try([np.log([(start or {}).get(each.name, 1) for each in self._parameters]) / self._spreads])
        self.advance(steps)

    def advance(self, steps: int) -> None:
        for _ in range(steps):
            self._step(draws=())

    def rescue(self, steps: int) -> None:
        """Further steps, only while no replay has ended as the log did."""
        for _ in range(steps):
            if self.best.replay.shortfall:
                self._step(draws=())

    def refine(self, replays: int, effort: float) -> None:
        """Goes on until there have been about so many replays in all, or they have taken so much effort."""
        while len(self.trials) < replays - 2 and sum(trial.replay.effort for trial in self.trials) < effort:
            is_close = self.best.misfit < _GOOD_ENOUGH * len(self._residuals)
            if is_close and sum(trial.is_draw for trial in self.trials) >= replays / 4:
                break
            self._step(draws=(1, 1, 1) if is_close else (_NEARBY, 1, 1))
        self._step(draws=())
        self.rescue(_RESCUES)

    def members(self, count: int) -> list[Trial[Result]]:
        """Draws from the posterior whose replays came closest. Fewer if too many ended wrongly."""
        draws = [trial for trial in self.trials if trial.is_draw and not trial.replay.shortfall]
        return sorted(draws, key=lambda trial: trial.misfit)[:count]

    def _step(self, draws: Sequence[float]) -> None:
        anchor = min(self.trials, key=lambda trial: trial.cost)
        centre, root = self._posterior(anchor)
        if anchor.replay.shortfall:
            self._relieve(np.where(self._holds_memory, anchor.point, centre))
            return
        scatter = [scale * root @ self._random.standard_normal(len(centre)) for scale in draws]
        first, *_ = self._try([centre, *(centre + each for each in scatter)], [False, *(scale == 1 for scale in draws)])
        self._radius = self._radius / 2 if first.replay.shortfall else min(1.0, 1.5 * self._radius)

    def _relieve(self, point: Floats) -> None:
        """The closest replay ran out of memory, so try less live data: next time more boldly, if that fails too."""
        (trial,) = self._try([point - np.minimum(self._relief, _LONGEST_STEP / self._spreads) * self._holds_memory])
        self._relief *= 2 if trial.replay.shortfall else 0.6

    def _try(self, points: Sequence[Floats], are_draws: Sequence[bool] = (False,)) -> list[Trial[Result]]:
        names = [each.name for each in self._parameters]
        factors = [dict(zip(names, np.exp(point * self._spreads).tolist(), strict=True)) for point in points]
        trials = []
        for each, replay, point, is_draw in zip(factors, self._replay(factors), points, are_draws, strict=True):
            residuals = np.array([_residual(row, replay.figures.get(row.name)) for row in self._residuals])
            misfit = float(np.nan_to_num(_costs(residuals, self._powers), nan=_MISSING_COST).sum())
            misfit += _WRONG_END_COST * bool(replay.shortfall) + _SHORTFALL_COST * replay.shortfall
            trials.append(Trial(each, replay, point, residuals, misfit, is_draw))
        self.trials += trials
        return trials

    def _posterior(self, best: Trial[Result]) -> tuple[Floats, Floats]:
        """Its mode and the square root of its covariance, with the residuals taken as linear around the best trial."""
        count = len(self._parameters)
        levels, slopes, caution = self._linearised(best)
        step: Floats = np.zeros(count)
        for _ in range(6):
            weights = (1 + ((levels + slopes @ step) / _OUTLIER) ** 2) ** (self._powers / 2 - 1)
            precision = np.eye(count) + slopes.T @ (weights[:, None] * slopes)
            # Doubt in the slopes makes a long step costly, which keeps it where they hold.
            damping = 0.5 * np.tensordot(weights, caution, 1)
            step[:] = -np.linalg.solve(precision + damping, best.point + slopes.T @ (weights * levels))
        step = np.clip(step * self._spreads, -_LONGEST_STEP, _LONGEST_STEP) / self._spreads
        step *= np.where(self._holds_memory, self._radius, math.sqrt(self._radius))
        return best.point + step, np.linalg.cholesky(np.linalg.inv(precision + damping))

    def _linearised(self, best: Trial[Result]) -> tuple[Floats, Floats, Floats]:
        """For each residual: its value at the best trial, its slopes, and their covariance."""
        count = len(self._parameters)
        trials = [trial for trial in self.trials if trial is best or not trial.replay.shortfall]
        design = np.column_stack((np.ones(len(trials)), [trial.point - best.point for trial in trials]))
        seen = np.array([trial.residuals for trial in trials])
        levels, slopes = np.zeros(len(self._residuals)), np.zeros_like(self._slopes)
        caution = np.zeros((len(levels), count, count))
        for row in np.flatnonzero(~np.isnan(best.residuals)):
            known, level = ~np.isnan(seen[:, row]), best.residuals[row]
            xs, ys = design[known], seen[known, row]
            prior, doubts = np.append(level, self._slopes[row]), np.append(_CHAOS, self._slope_doubts[row])
            found, covariance = _regression(xs, ys, prior, doubts)
            levels[row], slopes[row], caution[row] = found[0], found[1:], covariance[1:, 1:]
        return levels, slopes, caution


def _regression(xs: Floats, ys: Floats, prior: Floats, doubts: Floats) -> tuple[Floats, Floats]:
    """The coefficients and their covariance. Near a full heap replays scatter widely, so their noise is learnt too."""
    chaos = _CHAOS
    for _ in range(3):
        weights = 1 / (chaos**2 + (_CURVATURE * (ys - prior[0])) ** 2)
        covariance = np.linalg.inv(np.diag(doubts**-2.0) + xs.T @ (weights[:, None] * xs))
        found = covariance @ (prior / doubts**2 + xs.T @ (weights * ys))
        freedom = len(ys) - np.einsum("ij,jk,ik,i", xs, covariance, xs, weights)
        chaos *= math.sqrt((2 * (_CHAOS / chaos) ** 2 + weights @ (ys - xs @ found) ** 2) / (2 + freedom))
    return found, covariance


def _residual(row: Residual, replayed: float | None) -> float:
    if replayed is None or min(replayed, row.logged) + row.slack <= 0:
        return math.nan
    return math.log((replayed + row.slack) / (row.logged + row.slack)) / row.noise


def _costs(residuals: Floats, powers: Floats) -> Floats:
    """Squares, for small ones."""
    costs: Floats = 2 * _OUTLIER**2 / powers * ((1 + (residuals / _OUTLIER) ** 2) ** (powers / 2) - 1)
    return costs
