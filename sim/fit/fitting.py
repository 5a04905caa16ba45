"""Fitting is estimation, then replay: simulate the logged settings, correct the estimate, and keep the best."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from sim.errors import InputError
from sim.events import Event, Pause, Traced
from sim.fit.clock import Clock
from sim.fit.estimate import as_draft, estimate_workload
from sim.fit.hints import LogHints
from sim.fit.observe_cycles import observe_cycles
from sim.fit.observe_pauses import observe_pauses
from sim.fit.refine import Observed, refine, replay_error
from sim.fit.settings import logged_settings
from sim.fit.timeline import Timeline
from sim.gc.registry import collector_type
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
    summary = summarise_log(replace(log, stretches=[events]))
    assumptions: list[str] = []
    logged_draft, warnings = apply_changes(logged_settings(log, events, assumptions), {}, hints.flags)
    if len(log.stretches) > 1:
        warnings.append("fitted to the longest unbroken stretch of the log")
    if logged_draft.get(("gc", "collector")) not in _OBSERVERS:
        raise InputError(
            f"{log.name}: names no collector that can be fitted; give it, as in --log-flags=-XX:+UseSerialGC"
        )
    settings = build_runnable(logged_draft).scenario
    if (hints.request_cores or 0) > min(settings.platform.cpus, hints.threads or math.inf):
        raise InputError(
            f"--request-rate: that traffic needs {hints.request_cores:g} cores, more than the logged process could use"
        )
    if hints.process_cpu and hints.process_cpu > settings.platform.cpus:
        raise InputError(
            f"--process-cpu: {hints.process_cpu:g} cores is more than the log's {settings.platform.cpus} CPUs"
        )
    logged = _observe(events, summary, settings, hints)
    if summary.collections < MIN_COLLECTIONS or not logged.timeline.at_bytes:
        raise InputError(
            f"{log.name}: has {summary.collections} collection(s); "
            f"fitting needs {MIN_COLLECTIONS}, with the heap sizes that -Xlog:gc* shows"
        )
    estimate = estimate_workload(logged.timeline, settings, collector_type(settings).geometry(settings), hints, events)
    assumptions += _assumptions(logged.timeline, events, hints, estimate.threads)

    replays: list[tuple[float, Draft, Summary]] = []
    for _ in range(min(max(_REPLAYED_PAUSES // max(summary.pauses, 1), _FEWEST_REPLAYS), _MOST_REPLAYS)):
        draft = as_draft(estimate, logged_draft, hints)
        replayed_events: list[Event] = []
        replayed = simulate(build_runnable(draft).scenario, [replayed_events.append])
        replays.append((replay_error(summary, replayed), draft, replayed))
        if replays[-1][0] < _GOOD_ENOUGH_ERROR and len(replays) >= _FEWEST_REPLAYS:
            break
        estimate = refine(estimate, logged, _observe(replayed_events, replayed, settings, hints), settings, hints)
    # The first replay has yet to divide out what the simulation adds, however close it came by luck.
    error, draft, replayed = min(replays[1:], key=lambda replay: replay[0])
    if error > _POOR_ERROR:
        warnings.append(
            f"the replay is about {error:.0%} off the log, so predictions from it are rough; see --log-flags"
        )
    return Fit(summary, replayed, assumptions, log.warnings + warnings, draft)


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
