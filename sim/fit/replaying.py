"""Runs a fitted program in a logged JVM, and measures it as the log was measured."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sim.events import Event, Listener
from sim.fit.drafting import as_draft
from sim.fit.observe import Subject, observed
from sim.fit.residuals import replayed_figures
from sim.scenario.draft import Draft
from sim.scenario.resolved import ResolvedScenario
from sim.simulation import build_runnable, simulate
from sim.summary import Summary
from sim.workers import Workers
from sim.workers.base import InThisProcess

FitProgress = Callable[[int, float | None], None]
"""Is told how many replays are done, and the simulated time of the next if it runs in this process."""


class Replayed(NamedTuple):
    draft: Draft
    scenario: ResolvedScenario
    summary: Summary
    figures: dict[str, float]


class ReplayOrder(NamedTuple):
    """One replay to make. It holds nothing of the log's events, so it is cheap to send to a worker."""

    fitted: ResolvedScenario
    logged_draft: Draft
    logged_settings: ResolvedScenario
    threads: int | None
    from_launch: bool

    @classmethod
    def of(cls, subject: Subject, fitted: ResolvedScenario) -> "ReplayOrder":
        return cls(fitted, subject.draft, subject.settings, subject.hints.threads, subject.run.from_launch)

    def run(self, listeners: Sequence[Listener] = ()) -> Replayed:
        draft = as_draft(self.fitted, self.logged_draft, self.logged_settings)
        scenario, events = build_runnable(draft).scenario, list[Event]()
        summary = simulate(scenario, [events.append, *listeners])
        # A log that starts in mid-run does not show how full eden was then, so neither may its replay.
        seen = observed(events[not self.from_launch :], summary, self.logged_settings, self.threads)
        return Replayed(draft, scenario, summary, replayed_figures(seen))


@dataclass
class Replays:
    """Shares replays out to the workers. Their results do not depend on who makes them."""

    workers: Workers = field(default_factory=InThisProcess)
    progress: FitProgress | None = None
    _done: int = 0
    _spent_here_s: float = 0

    def run(self, orders: Sequence[ReplayOrder]) -> list[Replayed]:
        if len(orders) == 1 or self._spent_here_s < self.workers.start_s:  # a quick fit ends before they would start
            return [self._run_here(each) for each in orders]
        progress, done = self.progress, self._done
        self._done += len(orders)
        calls = [(each,) for each in orders]
        return self.workers.map(ReplayOrder.run, calls, lambda count: progress and progress(done + count, None))

    def _run_here(self, order: ReplayOrder) -> Replayed:
        progress, done, began_s = self.progress, self._done, time.perf_counter()
        replayed = order.run([lambda event: progress(done, event.time_s)] if progress else ())
        self._done += 1
        self._spent_here_s += time.perf_counter() - began_s
        return replayed
