"""The highest load at which a JVM, as it is given, meets the goal."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from sim.errors import InputError
from sim.predicting.variants import COUNT
from sim.tuning.problem import Problem
from sim.tuning.ranking import shortfall
from sim.tuning.space import Choice
from sim.tuning.today import meets_goal
from sim.tuning.trials import EVERY_CASE, Judge, Trial
from sim.workers import Progress, Workers

LOADS = tuple(float(f"{2 ** (step / 16):.3g}") for step in range(-4 * 16, 8 * 16 + 1))
"""From a sixteenth to 256 times, about 4% apart."""
_FIRST_STRIDE, _VARIANTS_FIRST_STRIDE = 8, 3


@dataclass(frozen=True)
class Capacity:
    choice: Choice
    held: Trial | None
    """At the highest load that meets the goal, if any does."""
    failed: Trial | None
    """At the next load, or at today's if none meets the goal. None if even the highest does."""
    range: tuple[float, float] | None = None
    """80%. An end of 0 is below the least load that was tried."""
    simulations: int = 0

    @property
    def load(self) -> float:
        return self.held.choice.load if self.held else 0


class _Ceiling(NamedTuple):
    load: float
    simulations: int


def find_capacities(problem: Problem, workers: Workers, on_progress: Progress) -> list[Capacity]:
    """For each JVM of the space, the highest first. That one has a range."""
    heap_bytes = problem.source.heap.max_bytes
    calls = [
        (problem, Choice(name, jdk, cpus, heap_bytes, kind="given"))
        for name, jdk in problem.space.jvms
        for cpus in problem.space.cpus or (problem.source.platform.cpus,)
    ]
    found = workers.map(_expected, calls, lambda done: on_progress("Raising the load", done, len(calls)))

    def rank(capacity: Capacity) -> tuple[float, ...]:
        missed_by = shortfall(problem, capacity.failed) if capacity.failed and not capacity.held else 0
        return -capacity.load, missed_by, capacity.choice.cpus

    best, *others = sorted(found, key=rank)
    if not best.held:
        if best.failed and best.failed.worst.ending == "impossible":
            raise InputError(best.failed.worst.case)
        return [best, *others]
    cases = [(problem, best.held.choice, index) for index in range(1 + COUNT)]
    central, *varied = workers.map(_ceiling, cases, lambda done: on_progress("Varying", done, len(cases)))
    if best.held.holds:  # the variants are of the central case alone, and the others may have given way before it
        loads = [float(f"{each.load * best.load / central.load:.3g}") for each in (central, *varied)]
    else:  # only the log shows that it does
        loads = [max(each.load, best.load) for each in (central, *varied)]
    simulations = best.simulations + sum(each.simulations for each in (central, *varied))
    return [replace(best, range=(min(loads), max(loads)), simulations=simulations), *others]


def _expected(problem: Problem, choice: Choice) -> Capacity:
    judge = Judge(problem, "unvaried")

    def at(step: int) -> Trial:
        return judge.trial(replace(choice, load=LOADS[step]))

    def holds(step: int) -> bool:
        if LOADS[step] == 1 and problem.is_today(choice) and meets_goal(problem, judge.trial(choice, EVERY_CASE)):
            return True  # the log may show it, even where a simulation does not
        return shortfall(problem, at(step)) <= 1

    step = _last_that_holds(holds, LOADS.index(1), _FIRST_STRIDE)
    if step < 0:
        return Capacity(choice, None, judge.trial(choice, EVERY_CASE), simulations=judge.simulations)
    return Capacity(choice, at(step), at(step + 1) if step + 1 < len(LOADS) else None, simulations=judge.simulations)


def _ceiling(problem: Problem, start: Choice, index: int) -> _Ceiling:
    """Of the central case, at index 0, or one of its variants."""
    judge = Judge(problem, "central")

    def holds(step: int) -> bool:
        choice = replace(start, load=LOADS[step])
        try:
            return judge.run(choice, problem.with_variants(choice)[index]).strain <= 1
        except InputError:  # beyond the limits of a scenario
            return False

    step = _last_that_holds(holds, LOADS.index(start.load), _VARIANTS_FIRST_STRIDE)
    return _Ceiling(LOADS[step] if step >= 0 else 0, judge.simulations)


def _last_that_holds(holds: Callable[[int], bool], step: int, stride: int) -> int:
    """A step of `LOADS`, or -1. It strides away from `step` until the answer turns, then bisects."""
    low, high = -1, len(LOADS)
    while high - low > 1:
        low, high = (step, high) if holds(step) else (low, step)
        if high == len(LOADS):
            step = min(low + stride, high - 1)
        else:
            step = max(high - stride, 0) if low < 0 else (low + high) // 2
        stride *= 2
    return low
