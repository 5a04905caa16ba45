"""A survival curve and a curve of retained data that explain the sightings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sim.fit.curves import corners
from sim.fit.shapes import Shape
from sim.fit.sightings import LinearProblem, Sightings, Solution
from sim.fit.timeline import Sighting
from sim.heap.interface import Floats

_GRID_STEPS = {"mean": 2.5, "age": 1.4}  # from one lifetime to the next
_WORTH_A_CLASS, _WORTH_A_START_UP = 1.0, 1.2  # in chi-squared
_MOST_CLASSES, _MOST_CORNERS = 4, 100
_CURVE_TOLERANCE = 0.008  # of the usual live bytes
_START_UPS_TRIED = 12
_FALL_AT = 2 / 3  # of the way from one pin to the next, which found less
_LONGEST_START_UP = 0.5  # of all allocation


@dataclass(frozen=True)
class Survival:
    shares: dict[Shape, float]
    """For each class that outlives eden, its share of the bytes that are not retained."""
    lasting_share: float
    """Likewise, of the leak or the soft cache."""
    retained_at_bytes: Floats
    retained_bytes: Floats
    """The corners of the retained curve, on the axis of allocation."""
    _problem: LinearProblem
    _solution: Solution

    @property
    def mortal_from_bytes(self) -> float:
        """The classes' shares hold from this position on."""
        return self._problem.mortal_from_bytes

    def seen_by_class(self, sightings: Sequence[Sighting]) -> Floats:
        """What each sighting (a row) would find of each class, and in a last column of all other data."""
        mortal = self._problem.mortal_columns(list(self.shares), sightings) * list(self.shares.values())
        return np.column_stack((mortal, self._problem.seen_of_kept(self._solution, sightings)))


def fit_survival(seen: Sightings) -> Survival:
    problem = LinearProblem(seen)
    if seen.known_shares is None:
        shapes = _best_shapes(problem, seen)
    else:
        _choose_start_up(problem, seen, shapes := list(seen.known_shares))
    problem.set_rises(problem.solve(shapes).rises_bytes)
    solution = problem.solve(shapes, reweighings=2)
    crowding = max(1.0, (solution.shares.sum() + solution.lasting_share) / 0.999)
    shares = {shape: float(share / crowding) for shape, share in zip(shapes, solution.shares, strict=True) if share}
    return Survival(shares, solution.lasting_share / crowding, *_retained(problem, solution), problem, solution)


def _best_shapes(problem: LinearProblem, seen: Sightings) -> list[Shape]:
    smooth, abrupt = _grid(seen, "mean"), _grid(seen, "age")
    problem.set_rises(problem.solve(smooth + abrupt, reweighings=1).rises_bytes)
    _choose_start_up(problem, seen, smooth + abrupt)
    everything = problem.solve(smooth + abrupt, reweighings=2)
    # Exponential lifetimes assume the least, so fixed ages have to explain more.
    choices = [_classes(problem, smooth, problem.solve(smooth)), _classes(problem, smooth + abrupt, everything)]
    return min(choices, key=lambda shapes: _cost(problem, shapes))


def _choose_start_up(problem: LinearProblem, seen: Sightings, grid: Sequence[Shape]) -> None:
    def cost(until_bytes: float) -> float:
        problem.set_start_up(until_bytes)
        return problem.solve(grid).cost * (_WORTH_A_START_UP if until_bytes else 1) + 3 * _WORTH_A_CLASS * bool(
            until_bytes
        )

    if seen.initial_bytes is not None:
        early = sorted({each.at_bytes for each in seen.young if each.at_bytes < _LONGEST_START_UP * seen.total_bytes})
        positions = np.unique(np.geomspace(1, len(early), _START_UPS_TRIED).round().astype(int)) - 1 if early else ()
        problem.set_start_up(min([0.0, *(early[each] for each in positions)], key=cost))


def _grid(seen: Sightings, kind: str) -> list[Shape]:
    """With no pin, only deaths in the young generation show. What is promoted steadily is still taken to die."""
    positions_bytes = np.unique([0, 1, *(each.at_bytes for each in (*seen.young, *seen.pins))])
    step_bytes = float(np.median(np.diff(positions_bytes)))
    window_bytes = max((each.to_bytes - each.from_bytes for each in seen.young), default=0)
    longest_bytes = max(seen.total_bytes / 2 if seen.pins else window_bytes / 2, step_bytes)
    shortest_bytes = step_bytes / (30 if kind == "mean" else 3)
    count = math.ceil(math.log(longest_bytes / shortest_bytes, _GRID_STEPS[kind])) + 1
    scales_bytes = np.geomspace(shortest_bytes, longest_bytes, min(count, 30)).tolist()
    if kind == "age":
        return [Shape("age", each) for each in scales_bytes]
    unseen = [] if seen.pins else [max(seen.total_bytes / 2, 2 * longest_bytes)]
    return [Shape("mean", each) for each in scales_bytes + unseen]


def _cost(problem: LinearProblem, shapes: Sequence[Shape]) -> float:
    return problem.solve(shapes).cost + _WORTH_A_CLASS * sum(1 + (each.kind == "age") / 2 for each in shapes)


def _classes(problem: LinearProblem, grid: Sequence[Shape], solution: Solution) -> list[Shape]:
    """The few that are worth having. Neighbours on the grid stand for one lifetime between them."""
    groups: list[list[int]] = []
    for index in np.flatnonzero(solution.shares).tolist():
        if groups and groups[-1] == [index - 1] and grid[index - 1].kind == grid[index].kind:
            groups[-1].append(index)
        else:
            groups.append([index])
    shapes = [
        Shape(
            grid[group[0]].kind,
            float(np.average([grid[each].scale_bytes for each in group], weights=solution.shares[group])),
        )
        for group in groups
    ]
    cost = _cost(problem, shapes)
    while shapes:
        fewer_cost, dropped = min((_cost(problem, [*shapes[:n], *shapes[n + 1 :]]), n) for n in range(len(shapes)))
        if fewer_cost > cost and len(shapes) <= _MOST_CLASSES:
            break
        cost = fewer_cost
        del shapes[dropped]
    longest_bytes = max(each.scale_bytes for each in grid)
    for step in (1.25, 1.08):
        for index, shape in enumerate(shapes):
            for nearby in (shape.scaled(step), shape.scaled(1 / step)):
                trial = [*shapes[:index], nearby, *shapes[index + 1 :]]
                if nearby.scale_bytes <= longest_bytes and (trial_cost := _cost(problem, trial)) < cost:
                    cost, shapes[index] = trial_cost, nearby
                    break
    return sorted(shapes, key=lambda each: each.scale_bytes)


def _retained(problem: LinearProblem, solution: Solution) -> tuple[Floats, Floats]:
    """A pin tells that data went, not when. It goes well before, unless that would leave too little to rise from."""
    edges_bytes = problem.edges_bytes
    risen_bytes = solution.initial_bytes + problem.risen_bytes(solution.rises_bytes)
    falls: list[tuple[float, float]] = []
    previous_bytes = fallen_bytes = 0.0
    for pin_bytes, fall_bytes in zip(problem.fall_at_bytes.tolist(), solution.falls_bytes.tolist(), strict=True):
        early_at_bytes = previous_bytes + _FALL_AT * (pin_bytes - previous_bytes)
        early_level_bytes, late_level_bytes = (
            np.interp([early_at_bytes, pin_bytes], edges_bytes, risen_bytes) - fallen_bytes
        )
        fall_bytes = min(fall_bytes, late_level_bytes)
        early_bytes = min(fall_bytes, max(0.0, early_level_bytes - (late_level_bytes - fall_bytes) / 2))
        falls += [(early_at_bytes, early_bytes), (pin_bytes, fall_bytes - early_bytes)]
        previous_bytes, fallen_bytes = pin_bytes, fallen_bytes + fall_bytes
    width_bytes = 1e-5 * edges_bytes[-1]
    falls = [(max(at_bytes, width_bytes), size_bytes) for at_bytes, size_bytes in falls if size_bytes > 0]
    at_bytes = np.unique([*edges_bytes, *(at - before for at, _ in falls for before in (0, width_bytes))])
    levels_bytes = np.interp(at_bytes, edges_bytes, risen_bytes)
    for at, size_bytes in falls:
        levels_bytes -= size_bytes * (at_bytes >= at)
    kept = corners(at_bytes, levels_bytes, _CURVE_TOLERANCE * problem.usual_bytes, _MOST_CORNERS)
    return at_bytes[kept], levels_bytes[kept].clip(0)
