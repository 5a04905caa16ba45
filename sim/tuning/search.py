"""The search over collectors, JDKs and CPUs.

Each step depends on the results of earlier ones, never on their timing, so any number of processes finds the same.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from sim.errors import InputError
from sim.predicting.trust import Verdict
from sim.tuning.advice import reservations
from sim.tuning.capacity import Capacity, find_capacities
from sim.tuning.front import pareto_front
from sim.tuning.problem import Problem
from sim.tuning.ranking import rank, shortfall, within_memory
from sim.tuning.sizing import Sized, confirm, examine, scout
from sim.tuning.space import ROUND_CPUS, Choice
from sim.tuning.today import is_proven, meets_goal
from sim.tuning.trials import Trial
from sim.tuning.trusting import verdict_on_advice, verdict_on_source
from sim.workers import Notify, Progress, Workers, open_workers

_FIRST_HEAP_OF_LIVE = 2
_FIRST_HEAP_LASTS_S = 0.04  # half of that, the least that is then tried, is collected some hundred times a second
_USUAL_YOUNG_PERCENT = 33
_CONFIRMED_AT_ONCE = 2
_EFFORT_FOR_FEWER_CPUS, _EFFORT_FOR_MORE_CPUS = 40_000, 80_000  # beyond these, they are tried only if asked for
_MOST_CPU_GROWTH, _MOST_USEFUL_OF_DEMAND = 4, 3


@dataclass(frozen=True)
class Tuning:
    problem: Problem
    verdict: Literal["advised", "unmet", "withheld"]
    best: Trial | None = None
    """The advice, or what came closest."""
    front: Sequence[Trial] = ()
    """Those that meet the goal and that no other beats in memory, CPUs, cost and strain at once. The advice is one."""
    confirmed: Sequence[Trial] = ()
    """For a collector, JDK and number of CPUs, the best in every case."""
    scouted: Sequence[Trial] = ()
    """The same for the rest, which were dropped after the central run."""
    simulations: int = 0
    today: Trial | None = None
    """The source's own settings, in every case."""
    capacities: Sequence[Capacity] = ()
    """When the load is maximised, in place of the front: one for each JVM, the highest first."""
    untried_cpus: Sequence[int] = ()
    """Left out to end a long search."""

    @property
    def reservations(self) -> list[str]:
        counts = ",".join(map(str, self.untried_cpus))
        untried = [f"the search was long, so it left out some numbers of CPUs; try --cpus {counts}"] * bool(counts)
        return untried + (reservations(self.problem, self.best) if self.best else [])

    @cached_property
    def trust(self) -> Verdict:
        return verdict_on_advice(self.problem, self.best) if self.best else verdict_on_source(self.problem)


def tune(
    problem: Problem,
    jobs: int | None = None,
    on_progress: Progress = lambda *_: None,
    scheduler: str | None = None,
    notify: Notify = warnings.warn,
) -> Tuning:
    if verdict_on_source(problem).trust == "none":
        return Tuning(problem, "withheld")
    with open_workers(jobs, scheduler, notify) as workers:
        if not problem.goal.maximise:
            return _Search(problem, workers, on_progress).run()
        capacities = find_capacities(problem, workers, on_progress)
    held, simulations = capacities[0].held, sum(each.simulations for each in capacities)
    best = held or capacities[0].failed
    return Tuning(problem, "advised" if held else "unmet", best, simulations=simulations, capacities=capacities)


class _Search:
    def __init__(self, problem: Problem, workers: Workers, on_progress: Progress) -> None:
        self._problem, self._workers, self._on_progress = problem, workers, on_progress
        self._confirmed: list[Trial] = []
        self._dropped: list[Trial] = []
        self._today: Trial | None = None
        self._simulations = self._effort = 0

    @property
    def _meeting(self) -> list[Trial]:
        """The best first."""
        return sorted(filter(self._meets, self._confirmed), key=lambda trial: rank(self._problem, trial))

    def _meets(self, trial: Trial) -> bool:
        return shortfall(self._problem, trial) <= 1 or (trial is self._today and is_proven(self._problem, trial))

    def run(self) -> Tuning:
        problem = self._problem
        if not problem.only_read:
            (self._today,) = self._each("Examining today's settings", examine, [problem.today])
        allowed = [self._today] if self._today and problem.allows_today else []
        self._confirmed += filter(self._meets, allowed)
        untried_cpus = self._search()
        meeting = self._meeting or [each for each in allowed if meets_goal(problem, each)]
        best = meeting[0] if meeting else self._closest()
        return Tuning(
            problem,
            "advised" if meeting else "unmet",
            best,
            front=pareto_front(meeting, lambda trial: rank(problem, trial)),
            confirmed=self._confirmed,
            scouted=self._dropped,
            simulations=self._simulations,
            today=self._today,
            untried_cpus=untried_cpus,
        )

    def _search(self) -> list[int]:
        """Returns the counts of CPUs that were left out to end it sooner."""
        problem = self._problem
        (first, *fewer), more = _cpu_counts(problem)
        hopeful = self._try_cpus(self._fresh(first))
        may_stop = problem.goal.minimise == "memory" and not problem.space.cpus
        for index, cpus in enumerate(fewer):  # a collector that fails with more CPUs is taken to fail with fewer
            if may_stop and hopeful and self._meeting and self._effort > _EFFORT_FOR_FEWER_CPUS:
                return sorted(fewer[index:])
            hopeful = self._try_cpus([_on_cpus(choice, cpus) for choice in hopeful])
        for index, (cpus, previous) in enumerate(zip(more, [first, *more], strict=False)):
            if self._meeting and (problem.goal.minimise != "cost" or self._meeting[0].choice.cpus < previous):
                break
            if self._effort > _EFFORT_FOR_MORE_CPUS:
                return more[index:]
            self._try_cpus(self._fresh(cpus))
        return []

    def _fresh(self, cpus: int) -> list[Choice]:
        problem = self._problem
        demand = problem.demand
        heap_bytes = round(max(_FIRST_HEAP_OF_LIVE * demand.live_bytes, _FIRST_HEAP_LASTS_S * demand.bytes_per_s))
        choices = [Choice(name, jdk, cpus, heap_bytes) for name, jdk in problem.space.jvms]
        return [
            choice.turned("young", _USUAL_YOUNG_PERCENT) if "young" in problem.dials(choice.collector) else choice
            for choice in choices
        ]

    def _try_cpus(self, starts: Sequence[Choice]) -> list[Choice]:
        """Returns the choices that may still meet the goal with fewer CPUs."""
        problem = self._problem
        scouted = self._each("Searching", scout, starts)
        waiting = sorted((each for each in scouted if each.holds), key=lambda trial: rank(problem, trial))
        self._dropped += [each for each in scouted if not each.holds]
        confirmed: list[Trial] = []
        earlier = [each for each in self._meeting if any(each.choice.cpus <= start.cpus for start in starts)]
        while True:
            # What all cases need is seldom less than what the central one does.
            bar = min((rank(problem, each) for each in (*earlier, *filter(self._meets, confirmed))), default=None)
            contenders = [each for each in waiting if bar is None or rank(problem, each) < bar][:_CONFIRMED_AT_ONCE]
            if not contenders:
                break
            waiting = waiting[len(contenders) :]
            confirmed += self._each("Confirming", confirm, [each.choice for each in contenders])
        self._confirmed += confirmed
        self._dropped += waiting
        return [each.choice for each in (*confirmed, *waiting) if each.holds and within_memory(problem, each)]

    def _closest(self) -> Trial:
        """Only trials in every case compare fairly, and the central run alone understates the strain."""
        problem = self._problem
        nearest = sorted(self._dropped, key=lambda trial: shortfall(problem, trial))[:_CONFIRMED_AT_ONCE]
        self._dropped = [each for each in self._dropped if each not in nearest]
        self._confirmed += self._each("Examining", examine, [each.choice for each in nearest])
        closest = min(self._confirmed, key=lambda trial: shortfall(problem, trial))
        if closest.worst.ending == "impossible":
            raise InputError(closest.worst.case)
        return closest

    def _each(self, doing: str, task: Callable[[Problem, Choice], Sized], choices: Sequence[Choice]) -> list[Trial]:
        if not choices:
            return []
        label = f"{doing} on {choices[0].cpus} CPU{'s' * (choices[0].cpus > 1)}"
        calls = [(self._problem, choice) for choice in choices]
        results = self._workers.map(task, calls, lambda done: self._on_progress(label, done, len(calls)))
        self._simulations += sum(each.simulations for each in results)
        self._effort += sum(each.effort for each in results)
        return [each.trial for each in results]


def _cpu_counts(problem: Problem) -> tuple[list[int], list[int]]:
    """Those to try from the most down, and those to add if that does not do."""
    if problem.space.cpus:
        return sorted(problem.space.cpus, reverse=True), []
    cores = problem.demand.cores
    own = max(problem.source.platform.cpus, next((count for count in ROUND_CPUS if count > cores), ROUND_CPUS[-1]))
    useful = _MOST_USEFUL_OF_DEMAND * max(cores, problem.source.workload.busy_cores)
    fewer = [count for count in ROUND_CPUS if cores < count < own and count <= max(useful, 2)]
    return [own, *reversed(fewer)], [own * growth for growth in (2, _MOST_CPU_GROWTH) if own * growth <= ROUND_CPUS[-1]]


def _on_cpus(choice: Choice, cpus: int) -> Choice:
    dials = tuple(each for each in choice.dials if each[0] != "concurrent_threads")
    return replace(choice, cpus=cpus, dials=dials)
