"""The sightings of live data as a linear problem.

What a collection finds alive is the sum of each lifetime class's share of the bytes in its window, and of the rises
and falls of the retained data. All of those are at least zero, so non-negative least squares finds them. Every byte
that is held has a price, and retained data's is the higher: so one stationary survival curve explains what it can,
and the retained curve moves only where the log demands it.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.optimize import nnls

from sim.fit.curves import corners, running_total
from sim.fit.shapes import Shape
from sim.fit.timeline import Sighting
from sim.heap.interface import Floats
from sim.scenario.units import MB

Item = TypeVar("Item")

_MOST_SIGHTINGS, _MOST_BOUNDS, _MOST_FALLS = 200, 60, 60
_MOST_RISES, _FIRST_RISES, _EVEN_RISES = 24, 8, 12
_INDEPENDENT = 25  # neighbouring sightings share their errors, so each kind counts as at most so many
_YOUNG_ERROR, _WHOLE_ERROR = 0.08, 0.02  # of what was seen
_CROWDING_ERROR, _MOST_OF_ALLOCATION = 0.01, 0.97
_TREND_ERROR, _KNOWN_ERROR = 0.08, 0.001
_OUTLIER = 2  # errors
# In chi-squared, for as many bytes as are usually alive. A rise costs next to nothing at launch, and this at the end.
_RISE_PRICE, _FALL_PRICE, _MORTAL_PRICE, _LAUNCH_DISCOUNT = 16.0, 8.0, 0.7, 0.08
_SHARE_PRICE = 20.0  # for all of the allocation: most objects die young, so few that live long are likelier than many
_UNPINNED_MARKUP, _LEAK_MARKUP = 2.5, 6  # on rises that no pin confirms, and on those that a known leak could explain
_PRICE_SCALE = 5  # the price is linear up to about so many times the usual live bytes


@dataclass(frozen=True)
class Sightings:
    young: Sequence[Sighting]
    pins: Sequence[Sighting]
    bounds: Sequence[Sighting]
    total_bytes: float
    initial_bytes: float | None
    """What the JVM began with. None if the log starts in mid-run."""
    leak_from_bytes: float | None = None
    """From where on a share of all allocation is never freed."""
    leak_share: float = 0
    """That share, as the trend of the pins gives it."""
    has_soft: bool = False
    """A share of all allocation outlives the young generation, and the pins were taken with it cleared."""
    known_shares: Mapping[Shape, float] | None = None
    """The lifetime classes, if only the retained data is sought."""


class Solution(NamedTuple):
    cost: float
    shares: Floats
    """Of each shape."""
    lasting_share: float
    """Of the leak, or the soft cache."""
    initial_bytes: float
    rises_bytes: Floats
    falls_bytes: Floats


def thinned(items: Sequence[Item], most: int = _MOST_SIGHTINGS) -> Sequence[Item]:
    """Evenly, and keeping the last."""
    return items[:: -(math.ceil(len(items) / most) or 1)][::-1]


class LinearProblem:
    def __init__(self, seen: Sightings) -> None:
        self._seen = seen
        young, pins, bounds = thinned(seen.young), thinned(seen.pins), thinned(seen.bounds, _MOST_BOUNDS)
        typical_bytes = float(np.median([each.live_bytes for each in pins or bounds or young]))
        self.usual_bytes = max(typical_bytes, 4 * MB, *(each.live_bytes / 2 for each in (*young, *pins)))
        self.fall_at_bytes = self._falls_at(seen.pins) if seen.pins else np.empty(0)
        ends = sorted(each.at_bytes for each in (*young, *pins))
        # Close where collections are, and nowhere further apart than they are.
        spread = np.searchsorted(ends, np.linspace(0, ends[-1], _EVEN_RISES), "right").clip(1) - 1
        edges = [0, *thinned(ends, _MOST_RISES), *ends[:_FIRST_RISES], *np.take(ends, spread), *self.fall_at_bytes]
        self.edges_bytes = np.unique(np.clip([*edges, seen.total_bytes], 0, seen.total_bytes).round())
        self._rows = [*young, *pins, *bounds]
        self._live_bytes, errors_bytes, self._garbage_bytes, self._unseen_bytes = (
            np.array([getattr(each, name) for each in self._rows])
            for name in ("live_bytes", "error_bytes", "garbage_bytes", "unseen_bytes")
        )
        kinds = [len(young), len(pins), len(bounds)]
        typical_young_bytes = float(np.median(self._live_bytes[: len(young)])) if young else 0
        self._errors_bytes = errors_bytes + np.repeat([_YOUNG_ERROR, _WHOLE_ERROR, _WHOLE_ERROR], kinds) * (
            self._live_bytes + np.repeat([typical_young_bytes / 2, 0, 0], kinds)
        )
        self._dependence = np.repeat([math.sqrt(max(1, count / _INDEPENDENT)) for count in kinds], kinds)
        self._weights = 1 / self._dependence / (self._errors_bytes + (self._garbage_bytes + self._unseen_bytes) / 2)
        self._is_floored = np.zeros(len(self.fall_at_bytes), bool)
        self._is_crowded = False
        self.mortal_from_bytes = 0.0
        self.set_rises(np.zeros(len(self.edges_bytes) - 1))

    def _falls_at(self, pins: Sequence[Sighting]) -> Floats:
        at_bytes, live_bytes = np.array([(each.at_bytes, each.live_bytes) for each in pins]).T
        return np.unique(at_bytes[corners(at_bytes, live_bytes, 0.01 * self.usual_bytes, _MOST_FALLS)])

    def set_rises(self, rises_bytes: Floats) -> None:
        """Lifetimes and shares go by the bytes that are not retained."""
        self._flow_bytes = self.edges_bytes - self.risen_bytes(rises_bytes)
        self._windows = self._flow_windows(self._rows)
        self._fixed_columns = self._other_columns(self._rows)

    def risen_bytes(self, rises_bytes: Floats) -> Floats:
        """By each edge. A stretch cannot retain more than it allocates, so the next ones take the excess."""
        most_bytes = _MOST_OF_ALLOCATION * self.edges_bytes
        risen_bytes: Floats = most_bytes + np.minimum.accumulate(running_total(rises_bytes) - most_bytes)
        return risen_bytes

    def set_start_up(self, until_bytes: float) -> None:
        """Before this position nothing is made that dies by age: the program has yet to begin its usual work."""
        self.mortal_from_bytes = until_bytes
        self._windows = self._flow_windows(self._rows)

    def flow_at(self, at_bytes: Floats | float) -> Floats:
        return np.asarray(np.interp(at_bytes, self.edges_bytes, self._flow_bytes))

    def _flow_windows(self, rows: Sequence[Sighting]) -> tuple[Floats, Floats, Floats]:
        at, start, end = self.flow_at(np.array([(each.at_bytes, each.from_bytes, each.to_bytes) for each in rows]).T)
        if self._seen.initial_bytes is None:  # the program had been running for long
            start = np.where([each.whole for each in rows], -np.inf, start)
        elif self.mortal_from_bytes:
            start, end = (each.clip(self.flow_at(self.mortal_from_bytes)) for each in (start, end))
        return np.maximum(at, end), start, end

    def mortal_columns(self, shapes: Sequence[Shape], rows: Sequence[Sighting] | None = None) -> Floats:
        at, start, end = self._windows if rows is None else self._flow_windows(rows)
        columns = [shape.alive_up_to(at - start) - shape.alive_up_to(at - end) for shape in shapes]
        return np.array(columns).reshape(len(shapes), len(at)).T

    def _other_columns(self, rows: Sequence[Sighting]) -> Floats:
        """The lasting share, the initial level, the rises and the falls."""
        seen = self._seen
        at, start, end, whole = np.array(
            [(each.at_bytes, each.from_bytes, each.to_bytes, each.whole) for each in rows]
        ).T
        since_bytes = 0 if seen.has_soft else seen.total_bytes if seen.leak_from_bytes is None else seen.leak_from_bytes
        lasting = self.flow_at(np.maximum(end, since_bytes)) - self.flow_at(np.maximum(start, since_bytes))
        rises = np.diff(np.clip(self.edges_bytes, start[:, None], end[:, None])) / np.diff(self.edges_bytes)
        falls = -whole[:, None] * (at[:, None] >= self.fall_at_bytes)
        return np.column_stack((lasting * (1 - whole * seen.has_soft), whole, rises, falls))

    def seen_of_kept(self, solution: Solution, rows: Sequence[Sighting]) -> Floats:
        """What each of the sightings would find of the data that does not die by age."""
        kept: Floats = self._other_columns(rows) @ _other_unknowns(solution)
        return kept.clip(0)

    def solve(self, shapes: Sequence[Shape], reweighings: int = 0) -> Solution:
        """Weights are kept from one call to the next, so that the costs of two sets of shapes can be compared."""
        matrix = np.hstack((self.mortal_columns(shapes), self._fixed_columns))
        solution = self._solve(shapes, matrix)
        for _ in range(reweighings):
            unknowns = np.concatenate((solution.shares, _other_unknowns(solution)))
            self._reweigh(matrix @ unknowns - self._live_bytes)
            self._is_floored |= self._levels() @ _other_unknowns(solution) < -0.01 * self.usual_bytes
            self._is_crowded |= solution.shares.sum() + solution.lasting_share > 1
            solution = self._solve(shapes, matrix)
        return solution

    def _reweigh(self, excess_bytes: Floats) -> None:
        """Less than was seen is likelier than more, by the garbage among it. A bound that was broken stays a row."""
        errors_bytes = self._errors_bytes + np.where(excess_bytes < 0, self._garbage_bytes, self._unseen_bytes)
        weights = np.sqrt(np.minimum(1, _OUTLIER * errors_bytes.clip(None, 1e30) / np.abs(excess_bytes).clip(1)))
        weights /= errors_bytes * self._dependence
        is_bound = np.isinf(self._garbage_bytes)
        self._weights = np.where(is_bound, np.maximum(weights, self._weights), (weights + self._weights) / 2)

    def _levels(self) -> Floats:
        """Rows that give the retained bytes just after each fall."""
        rows = self._other_columns([Sighting(at, 0, at, 0, 0, whole=True) for at in (0, *self.fall_at_bytes)])[1:]
        rows[:, 0] = 0
        return rows

    def _solve(self, shapes: Sequence[Shape], matrix: Floats) -> Solution:
        seen, count, rises = self._seen, len(shapes), len(self.edges_bytes) - 1
        known_bytes = min([seen.initial_bytes or 0, *(each.live_bytes for each in seen.pins)])
        wanted_bytes = self._live_bytes - known_bytes * matrix[:, count + 1]
        lateness = self.edges_bytes[1:] / seen.total_bytes if seen.initial_bytes is not None else np.ones(rises)
        held_bytes = np.array([min(each.scale_bytes, seen.total_bytes) for each in shapes])
        markup = _LEAK_MARKUP if seen.leak_share else 1 if seen.pins else _UNPINNED_MARKUP
        scale_bytes = _PRICE_SCALE * self.usual_bytes
        units = np.concatenate(
            (np.minimum(1, scale_bytes / held_bytes), [1], np.full(matrix.shape[1] - count - 1, scale_bytes))
        )
        units[count + 1] *= seen.initial_bytes is None
        prices = np.concatenate(
            (
                (_MORTAL_PRICE * held_bytes / scale_bytes + _SHARE_PRICE / _PRICE_SCALE) * units[:count],
                [0, 0],
                _RISE_PRICE * markup * (_LAUNCH_DISCOUNT + (1 - _LAUNCH_DISCOUNT) * lateness**1.5),
                np.full(len(self.fall_at_bytes), _FALL_PRICE),
            )
        )
        # (x + c)^2 is x^2 + 2cx and a constant, which is how least squares pays a linear price.
        offsets = prices * _PRICE_SCALE / 2
        floors = np.pad(self._levels()[self._is_floored], ((0, 0), (count, 0))) / (0.01 * self.usual_bytes)
        crowding = (np.arange(len(units)) <= count) * self._is_crowded / _CROWDING_ERROR
        trend = (np.arange(len(units)) == count) * (seen.leak_share and 1 / (_TREND_ERROR * seen.leak_share))
        known = np.array(list((seen.known_shares or {}).values()))
        given = np.eye(len(known), len(units)) / (_KNOWN_ERROR * known[:, None])
        is_used = self._weights > 0
        # Once the shares have come out too high, a last one takes up what they leave.
        rows = np.vstack(((matrix * self._weights[:, None])[is_used], floors, given, trend, crowding)) * units
        slack = np.append(np.zeros(len(rows) - 1), 1)
        system = np.block([[rows, slack[:, None]], [np.eye(len(units)), np.zeros((len(units), 1))]])
        seen_bytes, fullness = (wanted_bytes * self._weights)[is_used], self._is_crowded / _CROWDING_ERROR
        shares_wanted = [*[1 / _KNOWN_ERROR] * len(known), bool(seen.leak_share) / _TREND_ERROR, fullness]
        wanted = np.concatenate((seen_bytes, np.zeros(len(floors)), shares_wanted, -offsets))
        found, misfit = nnls(system, wanted, maxiter=50 * len(units))
        shares, (lasting_share, initial_bytes), rises_bytes, falls_bytes = np.split(
            found[:-1] * units, [count, count + 2, count + 2 + rises]
        )
        cost = float(misfit**2 - offsets @ offsets)
        return Solution(cost, shares, lasting_share, initial_bytes + known_bytes, rises_bytes, falls_bytes)


def _other_unknowns(solution: Solution) -> Floats:
    return np.concatenate(
        ([solution.lasting_share, solution.initial_bytes], solution.rises_bytes, solution.falls_bytes)
    )
