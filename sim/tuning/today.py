"""The JVM as it was logged or written, which any advice has to beat."""

from typing import NamedTuple

from sim.tuning.problem import Problem
from sim.tuning.ranking import cost, reserved_cores, within_memory
from sim.tuning.trials import Trial


class Saving(NamedTuple):
    """Negative where the advice needs more."""

    memory_bytes: int
    cores: float
    cost: float | None


def saving(problem: Problem, today: Trial, advice: Trial) -> Saving:
    before, after = cost(problem, today), cost(problem, advice)
    return Saving(
        today.memory_bytes - advice.memory_bytes,
        reserved_cores(problem, today) - reserved_cores(problem, advice),
        None if before is None or after is None else before - after,
    )


def meets_goal(problem: Problem, today: Trial) -> bool:
    """With no margin for doubt. What the log itself shows counts before any simulation of it."""
    runs, limits = [run for run in today.runs if not run.is_variant], problem.goal.limits
    return (
        within_memory(problem, today)
        and all(value <= limits[key] for key, value in problem.logged_figures.items())
        and all(
            run.ending == "ok" and run.figures.get(key, 0) <= limits[key]
            for run in runs
            for key in _unlogged(problem, today)
        )
    )


def is_proven(problem: Problem, today: Trial) -> bool:
    """The log itself shows that the goal is met, so there is no doubt to leave a margin for."""
    return meets_goal(problem, today) and not _unlogged(problem, today)


def _unlogged(problem: Problem, today: Trial) -> set[str]:
    is_logged_load = problem.goal.headroom == today.choice.load == 1
    return problem.goal.limits.keys() - (problem.logged_figures if is_logged_load else {}) - {"memory_mb"}
