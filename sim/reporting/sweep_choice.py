"""Which points of a sweep differ by more than noise, and which to prefer of those that do not."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from sim.reporting.sweep_data import FIGURES, SAME_WITHIN, Point, SweepData, with_margin
from sim.tuning.front import pareto_front

_TAILS = ("latency_p99_ms", "pause_p99_ms", "pause_max_ms")
_TAIL_NOISE = 0.05  # assumed, where one replicate gives no interval: a few pauses decide such a figure
_COSTS = {"rss_peak_mb": "memory", "heap_max_mb": "heap", "cpu_mean_cores": "CPU"}


def tie(one: Point, other: Point, figure: str) -> bool:
    """Their confidence intervals overlap."""
    first, second = one.figure(figure), other.figure(figure)
    if not (first and second):
        return False
    is_unmeasured = first.margin is None or second.margin is None
    least = (_TAIL_NOISE if is_unmeasured and figure in _TAILS else SAME_WITHIN) * min(first.mean, second.mean)
    return abs(first.mean - second.mean) <= max((first.margin or 0) + (second.margin or 0), least)


def _tied_for_lowest(points: Sequence[Point], figure: str) -> list[Point]:
    lowest = min(points, key=lambda point: point.mean(figure))
    return [point for point in points if point is lowest or tie(lowest, point, figure)]


class Choice(NamedTuple):
    title: str
    evidence: str
    is_tie: bool


def choose(data: SweepData) -> Choice | None:
    """A service that fell behind did less work, so it counts only if none kept up."""
    if not (goal := data.goal):
        return None
    known = sorted((point for point in data.sound if point.figure(goal)), key=lambda point: point.mean(goal))
    tied = _tied_for_lowest([point for point in known if point.kept_up] or known, goal)
    name, lowest, highest = FIGURES[goal].partition(", ")[0], tied[0], known[-1]
    if len(tied) == 1:
        evidence = f"It is {_amount(lowest, goal)} there"
        evidence += f", and {_amount(highest, goal)} with {_named(highest)}." if highest is not lowest else "."
        evidence += " With one replicate, a small difference may be chance." * (data.replicates == 1)
        return Choice(f"{name} is lowest with {_named(lowest)}", evidence, is_tie=False)
    cheapest, saving = _cheapest(tied, goal)
    other = lowest if cheapest is not lowest else tied[-1]
    evidence = f"It is {_amount(cheapest, goal)} with {_named(cheapest)}, and {_amount(other, goal)} with "
    evidence += f"{_named(other)}: " + (
        "too close for one replicate to tell. " if data.replicates == 1 else "within each other's noise. "
    )
    advice = f"prefer {_named(cheapest)}, the cheapest" if saving else "none is cheaper"
    evidence += saving or "They also need the same memory and CPU."
    return Choice(f"{len(tied):,} points tie for the lowest {_uncapitalised(name)}; {advice}", evidence, is_tie=True)


def _cheapest(tied: list[Point], goal: str) -> tuple[Point, str]:
    """In memory, then in CPU; and what that saves."""
    decisive = None
    for cost, noun in _COSTS.items():
        if cost != goal and all(point.figure(cost) for point in tied):
            dearest, tied = max(tied, key=lambda point: point.mean(cost)), _tied_for_lowest(tied, cost)
            if dearest not in tied and not decisive:
                decisive = cost, noun, dearest
    if not decisive:
        return tied[0], ""
    cost, noun, dearest = decisive
    return tied[0], f"The cheapest needs {_amount(tied[0], cost)} of {noun}, and the dearest {_amount(dearest, cost)}."


def _amount(point: Point, figure: str) -> str:
    return f"{with_margin(point.figure(figure)).removesuffix('±0')} {FIGURES[figure].partition(', ')[2]}".strip()


def _named(point: Point) -> str:
    return point.described() or "no change"


def _uncapitalised(name: str) -> str:
    return name if name[:2].isupper() else name[0].lower() + name[1:]


class Front(NamedTuple):
    best: list[Point]
    """By rising cost. Each is clearly better than the one before, and clearly dearer."""
    tied: list[Point]
    """No better and no worse than a point of the front that costs no more."""
    beaten: list[Point]


def front_of(points: Sequence[Point], cost: str, goal: str) -> Front:
    known = [point for point in points if point.kept_up and math.isfinite(point.mean(cost) + point.mean(goal))]
    best: list[Point] = []
    for point in pareto_front(known, lambda point: (point.mean(cost), point.mean(goal))):
        if not (best and tie(best[-1], point, goal)):
            best.append(point)
    for point in reversed(best[:-1]):
        if tie(point, best[best.index(point) + 1], cost):  # it is clearly worse, and cheaper only by noise
            best.remove(point)
    front, ties = Front([], [], []), {point: [point] for point in best}
    for point in (point for point in known if point not in ties):
        rival = next((each for each in reversed(best) if each.mean(cost) <= point.mean(cost)), best[0])
        (ties[rival] if tie(rival, point, goal) else front.beaten).append(point)
    for rival, tied in ties.items():
        # The lead in cost may be noise too, and then the other costs decide.
        preferred, _ = _cheapest([point for point in tied if tie(rival, point, cost)], goal)
        front.best.append(preferred)
        front.tied.extend(point for point in tied if point is not preferred)
    return front
