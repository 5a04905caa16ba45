"""Fitting is estimation, then replay: simulate the logged settings, correct the estimate, and keep the best."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from sim.errors import InputError
from sim.events import Event, Pause, Traced
from sim.fit.clock import Clock
from sim.fit.drafting import as_draft
from sim.fit.estimate import estimate_workload
from sim.fit.hints import LogHints
from sim.fit.observe_cycles import observe_cycles
from sim.fit.observe_pauses import observe_pauses
from sim.fit.refine import Observed, refine, replay_error
from sim.fit.settings import logged_settings
from sim.fit.timeline import Timeline
from sim.gclog.reader import GcLog, summarise_log
from sim.scenario.draft import Draft
from sim.scenario.load import apply_changes, to_yaml
from sim.scenario.model import Scenario
from sim.simulation import build_runnable, simulate
from sim.summary import Summary

MIN_COLLECTIONS = 3
_OBSERVERS: dict[str | None, Callable[[Sequence[Event], Scenario, Timeline], None]] = {
    "serial": observe_pauses,
    "parallel": observe_pauses,
    "g1": observe_pauses,
    "zgc": observe_cycles,
    "shenandoah": observe_cycles,
}
_MOST_REPLAYS, _FEWEST_REPLAYS = 8, 3
_REPLAYED_PAUSES = 8000  # in all replays together, so that a long log gets fewer
_GOOD_ENOUGH_ERROR, _POOR_ERROR = 0.01, 0.25


@dataclass(frozen=True)
class Fit:
    """A scenario that reproduces a log."""

    logged: Summary
    replayed: Summary
    assumptions: list[str]
    warnings: list[str]
    _draft: Draft

    @property
    def yaml(self) -> str:
        """The scenario, as `jvmsim fit` writes it."""
        notes = ["Fitted to a GC log by jvmsim.", *(f"Assumed: {each}." for each in self.assumptions)]
        return "".join(f"# {note}\n" for note in notes) + to_yaml(self._draft.data)


def fitted_draft(fit: Fit) -> Draft:
    return fit._draft.copy()


def fit_scenario(log: GcLog, hints: LogHints) -> Fit:
    if not log.has_times:
        raise InputError(f"{log.name}: its lines have no times; log with the 'uptime' decorator, as -Xlog:gc* does")
    events = max(log.stretches, key=len)
    shown, assumptions = logged_settings(log, events)
    logged_draft, warnings = apply_changes(shown, {}, hints.flags)
    if logged_draft.get(("gc", "collector")) not in _OBSERVERS:
        raise InputError(f"{log.name}: names none of HotSpot's collectors; say which with --log-flags=-XX:+UseSerialGC")
    settings = build_runnable(logged_draft).scenario
    hints.check_against(settings.platform.cpus)
    logged = _observe(events, summarise_log(replace(log, stretches=[events])), settings, hints)
    if logged.summary.collections < MIN_COLLECTIONS:
        raise InputError(f"{log.name}: has {logged.summary.collections} collection(s); fitting needs {MIN_COLLECTIONS}")
    if not logged.timeline.at_bytes:
        raise InputError(
            f"{log.name}: shows no allocation, or not what its collections found alive; log with -Xlog:gc*"
        )
    # The first replay has yet to divide out what the simulation adds, however close it came by luck.
    _, *refined = _replays(logged, logged_draft, settings, hints)
    best = min(refined, key=lambda replay: replay.error)
    if len(log.stretches) > 1:
        warnings.append("fitted to the longest unbroken stretch of the log")
    if best.error > _POOR_ERROR:
        warnings.append(f"the replay is about {best.error:.0%} off the log, so predictions are rough; see --log-flags")
    assumptions += _assumptions(logged.timeline, events, hints, hints.threads or settings.platform.cpus)
    return Fit(logged.summary, best.summary, assumptions, log.warnings + warnings, best.draft)


class _Replay(NamedTuple):
    draft: Draft
    summary: Summary
    error: float


def _replays(logged: Observed, logged_draft: Draft, settings: Scenario, hints: LogHints) -> Iterator[_Replay]:
    estimate = estimate_workload(logged.timeline, settings, hints, logged.events)
    affordable = _REPLAYED_PAUSES // (logged.summary.pauses or 1)
    for count in range(1, min(max(affordable, _FEWEST_REPLAYS), _MOST_REPLAYS) + 1):
        draft, events = as_draft(estimate, logged_draft, hints), list[Event]()
        summary = simulate(build_runnable(draft).scenario, [events.append])
        error = replay_error(logged.summary, summary)
        yield _Replay(draft, summary, error)
        if error < _GOOD_ENOUGH_ERROR and count >= _FEWEST_REPLAYS:
            return
        estimate = refine(estimate, logged, _observe(events, summary, settings, hints), settings, hints)


def _observe(events: Sequence[Event], summary: Summary, settings: Scenario, hints: LogHints) -> Observed:
    cpus = settings.platform.cpus
    busy_threads = min(hints.threads or cpus, cpus) + (settings.gc.concurrent_threads or 0)
    timeline = Timeline(Clock(events, cycle_loss=max(0.0, 1 - cpus / busy_threads)))
    _OBSERVERS[settings.gc.collector](events, settings, timeline)
    return Observed(timeline, summary, events)


def _assumptions(timeline: Timeline, events: Sequence[Event], hints: LogHints, threads: int) -> list[str]:
    detailed = any(isinstance(event, Traced) or (isinstance(event, Pause) and event.eden) for event in events)
    usual_cores = "all" if hints.mode == "batch" else "half"
    knows_cpu = hints.process_cpu or hints.request_cores
    sees_old = any(each.whole for each in timeline.small)
    conditions = {
        "a service, whose allocation rate stays as logged (--mode)": hints.mode == "service",
        f"{threads} application thread(s) (--threads)": not hints.threads,
        f"the application keeps {usual_cores} of its cores busy (--process-cpu)": not knows_cpu,
        "defaults for flags that the log omits, such as the pause goal (--log-flags)": not hints.flags,
        "survival as pause lengths suggest; -Xlog:gc* would show it": not detailed,
        "what was promoted early never dies, as the log shows no old collection": not sees_old,
        "typical rates of reference loads and stores, which no log shows": True,
    }
    return [assumption for assumption, holds in conditions.items() if holds]
