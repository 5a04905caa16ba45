"""Holding a choice against the goal."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from sim.errors import InputError
from sim.events import Event, Pause
from sim.goals import lag_of, measured
from sim.scenario.units import MB
from sim.simulation import simulate
from sim.summary import Summary
from sim.tuning.lengthening import (
    has_collected_old,
    is_settled,
    lengthened,
    longer_s,
    old_fills_in_s,
    with_full_collection,
)
from sim.tuning.problem import BUSIEST_WINDOW, WHOLE_RUN, Case, Problem
from sim.tuning.space import Choice

THE_LOG = "the log itself"
FULL_COLLECTION = "the full collection that is due later"
FULL_AFTER_FAILURE = "the full collection that a failed evacuation may bring"
EVERY_CASE = math.inf
"""As a trial's `most_strain`."""
BROKEN = 1e6
"""The strain of a run that does not finish, and so is worse than any that does."""

_MOST_PAUSES_PER_WINDOW = 800
_EFFORT_OF_A_RUN, _EFFORT_OF_A_CYCLES_PAUSE = 30, 2  # measured roughly, in the time that one of G1's pauses takes
# Assumed: room for what varies from run to run outside the heap, and for what the estimate leaves out.
_MEASURED_NATIVE_MARGIN, _ESTIMATED_NATIVE_MARGIN, _SPARE_BYTES = 1.1, 1.25, 32 * MB
_MEMORY_STEP_BYTES = 16 * MB


class Run(NamedTuple):
    case: str
    ending: str
    """The summary's outcome, `behind` for a service that cannot keep up, `thrashing`, or `impossible`."""
    strain: float
    """The largest figure as a share of its limit, so up to 1 meets the goal."""
    figures: Mapping[str, float] = {}
    summary: Summary | None = None
    promoted_bytes_per_s: float = 0
    """In the run's second half."""
    is_variant: bool = False

    @property
    def puts_off_old(self) -> bool:
        """The old generation would fill after the run, within a process's life."""
        return self.summary is not None and old_fills_in_s(self.summary, self.promoted_bytes_per_s) is not None


@dataclass(frozen=True)
class Trial:
    choice: Choice
    runs: tuple[Run, ...]
    """In the order of the cases, so the central one comes first."""
    memory_bytes: int
    """A limit for the container: all of the heap, touched or not, and the most that any run held beside it."""

    @property
    def worst(self) -> Run:
        return max(self.runs, key=lambda run: run.strain)

    @property
    def strain(self) -> float:
        return self.worst.strain

    @property
    def holds(self) -> bool:
        return self.strain <= 1

    @property
    def expected(self) -> Run:
        return next((run for run in self.runs if run.case == WHOLE_RUN), self.runs[0])

    @property
    def pessimistic(self) -> dict[str, float]:
        """Each figure at its worst, in whichever run."""
        keys = dict.fromkeys(key for run in self.runs for key in run.figures)
        return {key: max(run.figures.get(key, 0) for run in self.runs) for key in keys}


class Judge:
    """Tries choices in the first case only, in all but the variants, or in all. It simulates nothing twice."""

    def __init__(self, problem: Problem, cases: Literal["central", "unvaried", "all"]) -> None:
        self._problem, self._strict, self._is_varied = problem, cases != "central", cases == "all"
        self._runs: dict[tuple[Choice, str], Run] = {}
        self._last_hardest: dict[str, int] = {}
        self.effort = 0
        """Spent so far, in pauses: a measure that is the same on every machine."""

    @property
    def simulations(self) -> int:
        return len(self._runs)

    def trial(self, choice: Choice, most_strain: float = 1) -> Trial:
        """Stops at the first case with more strain than that, and begins with those that were the hardest lately."""
        try:
            cases = self._problem.cases(choice, self._is_varied)[: None if self._strict else 1]
        except InputError as error:
            return Trial(choice, (Run(str(error), "impossible", 3 * BROKEN),), choice.heap_bytes)
        for case in sorted(cases, key=lambda case: -self._last_hardest.get(case.name, 0)):
            if self.run(choice, case).strain > most_strain:
                break
        runs = [run for case in cases if (run := self._runs.get((choice, case.name)))]
        hardest = max(runs, key=lambda run: run.strain)
        if hardest.strain > 1:
            self._last_hardest[hardest.case] = max(self._last_hardest.values(), default=0) + 1
        if self._is_varied and hardest.strain <= most_strain:
            runs += self._after_failed_evacuation(choice, cases)
        if self._strict and not self._problem.is_batch and hardest.strain <= most_strain:
            runs += self._later_runs(choice, next(case for case in cases if case.name == BUSIEST_WINDOW))
        return Trial(choice, (*runs, *self._logged_runs(choice)), self._memory_bytes(choice, runs))

    def _logged_runs(self, choice: Choice) -> list[Run]:
        """A goal that the logged JVM missed stays missed at that load or more, whatever its simulation does."""
        problem = self._problem
        if not (problem.logged and problem.is_today(choice) and problem.goal.headroom * choice.load >= 1):
            return []
        if problem.logged.outcome not in (None, "ok"):
            return [Run(THE_LOG, str(problem.logged.outcome), 2 * BROKEN)]
        figures = {key: value for key, value in problem.logged_figures.items() if key != "memory_mb"}
        return [Run(THE_LOG, "ok", self._strain(figures), figures)]

    def _strain(self, figures: Mapping[str, float]) -> float:
        shares = [figures[key] / most for key, most in self._problem.goal.limits.items() if key in figures]
        return min(max(shares, default=0), BROKEN)

    def _after_failed_evacuation(self, choice: Choice, cases: Sequence[Case]) -> list[Run]:
        """Whether a full collection follows is luck, and a search would pick the choice whose runs were all lucky."""
        if "stopped_max_ms" in self._problem.goal.limits:
            for case in cases:
                if (summary := self.run(choice, case).summary) and summary.evacuation_failures:
                    return [self._full_collection(choice, case._replace(name=FULL_AFTER_FAILURE, is_variant=True))]
        return []

    def _later_runs(self, choice: Choice, window: Case) -> list[Run]:
        """What a service meets after the source ends, if the runs so far have not shown it."""
        whole, run, length_s = self._runs[choice, WHOLE_RUN], self.run(choice, window), window.scenario.duration_s
        runs: list[Run] = []
        if whole.summary and is_settled(whole.summary):
            return runs
        while (summary := run.summary) and run.strain <= 1:
            if next_s := longer_s(length_s, summary, run.promoted_bytes_per_s):
                length_s = math.ceil(next_s)
                run = self.run(
                    choice, Case(f"a run lengthened to {length_s:,} s", lengthened(window.scenario, length_s))
                )
                runs.append(run)
                continue
            is_due = (run.puts_off_old or whole.puts_off_old) and not has_collected_old(summary)
            if is_due and window.scenario.collector.traits.has_contiguous_spaces:
                runs.append(self._full_collection(choice, window._replace(name=FULL_COLLECTION)))
            break
        return runs

    def _full_collection(self, choice: Choice, case: Case) -> Run:
        """Forced into the case. Only its length counts: it is far rarer than once a window."""
        run = self.run(choice, case._replace(scenario=with_full_collection(case.scenario)))
        if not run.figures:
            return run
        figures = {"stopped_max_ms": run.figures["stopped_max_ms"]}
        return Run(run.case, "ok", self._strain(figures), figures, run.summary, is_variant=case.is_variant)

    def run(self, choice: Choice, case: Case) -> Run:
        if (choice, case.name) not in self._runs:
            windows = max(1, case.scenario.duration_s / self._problem.window_s) * max(1, choice.load)
            half_s = case.scenario.duration_s / 2
            watch = _Watch(round(_MOST_PAUSES_PER_WINDOW * windows), half_s)
            try:
                run = self._assessed(case, simulate(case.scenario, [watch]))
            except _ThrashingError:
                run = Run(case.name, "thrashing", BROKEN)
            run = run._replace(promoted_bytes_per_s=watch.promoted_bytes / half_s, is_variant=case.is_variant)
            self._runs[choice, case.name] = run
            is_concurrent = case.scenario.collector.traits.is_concurrent
            self.effort += _EFFORT_OF_A_RUN + watch.pauses * (_EFFORT_OF_A_CYCLES_PAUSE if is_concurrent else 1)
        return self._runs[choice, case.name]

    def _assessed(self, case: Case, summary: Summary) -> Run:
        figures = measured(summary)
        figures |= {"elapsed_s": (summary.elapsed_s or 0) * case.stretch, "cpu_mean_cores": summary.cpu_mean_cores or 0}
        figures.pop("memory_mb", None)  # a container needs more, and that is the trial's to say
        if summary.outcome != "ok":
            return Run(case.name, str(summary.outcome), 2 * BROKEN, summary=summary)
        if (lag := lag_of(summary)) > 1:
            return Run(case.name, "behind", max(min(lag, BROKEN), self._strain(figures)), figures, summary)
        return Run(case.name, "ok", self._strain(figures), figures, summary)

    def _memory_bytes(self, choice: Choice, runs: Sequence[Run]) -> int:
        if limit_bytes := self._problem.memory_limit_bytes(choice):
            return limit_bytes
        summaries = [run.summary for run in runs if run.summary]
        native_mb = max(((each.rss_peak_mb or 0) - (each.rss_heap_mb or 0) for each in summaries), default=0)
        is_measured = self._problem.source.workload.native_memory_bytes is not None
        margin = _MEASURED_NATIVE_MARGIN if is_measured else _ESTIMATED_NATIVE_MARGIN
        needed_bytes = choice.heap_bytes + native_mb * MB * margin + _SPARE_BYTES
        return math.ceil(needed_bytes / _MEMORY_STEP_BYTES) * _MEMORY_STEP_BYTES


class _ThrashingError(Exception):
    """The run collects so often that it is not worth finishing."""


class _Watch:
    def __init__(self, most_pauses: int, steady_from_s: float) -> None:
        self._most_pauses, self._steady_from_s = most_pauses, steady_from_s
        self.pauses = self.promoted_bytes = 0

    def __call__(self, event: Event) -> None:
        if isinstance(event, Pause):
            self.pauses += 1
            if event.time_s >= self._steady_from_s:
                self.promoted_bytes += event.promoted_bytes or 0
            if self.pauses > self._most_pauses:
                raise _ThrashingError
