"""A log and its replay are observed in just the same way, so that they can be compared."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sim.errors import InputError
from sim.events import Event, Pause, Traced
from sim.fit.clock import Clock
from sim.fit.hints import LogHints
from sim.fit.interference import without_delays
from sim.fit.observe_cycles import observe_cycles
from sim.fit.observe_pauses import observe_pauses
from sim.fit.runs import LoggedRun
from sim.fit.settings import logged_settings
from sim.fit.stand_in import as_stand_in, as_successor, assumption, only_read_collector, with_logged_spaces
from sim.fit.timeline import Timeline
from sim.scenario.collectors import ONLY_READ, descriptor_of, traits_of
from sim.scenario.draft import Draft
from sim.scenario.load import apply_changes
from sim.scenario.resolved import ResolvedScenario
from sim.scenario.units import MB, format_size
from sim.simulation import build_runnable
from sim.summary import Summary

_HEAP_ROUNDING = 0.1
_LEAST_RESIDENT = 0.9  # of the heap's peak; monitoring only samples


@dataclass(frozen=True)
class Observed:
    timeline: Timeline
    summary: Summary
    events: Sequence[Event]


@dataclass(frozen=True)
class Subject:
    """A logged run with its JVM's settings: what a replay has to match."""

    run: LoggedRun
    hints: LogHints
    draft: Draft
    settings: ResolvedScenario
    logged: Observed
    assumptions: list[str]
    warnings: list[str]
    only_read: str | None = None
    """The logged collector, if it is not simulated. `draft` and `settings` are then those of its stand-in."""
    successor: Draft | None = None
    """For such a log, the settings that the fitted scenario is given."""

    @property
    def collector(self) -> str:
        return self.only_read or self.settings.collector.name

    @property
    def has_details(self) -> bool:
        """The log shows each space, and so what survives."""
        return any(
            isinstance(event, Traced) or (isinstance(event, Pause) and event.survivor is not None)
            for event in self.run.events
        )

    def between(self, from_s: float, to_s: float) -> "Subject":
        """Only a stretch of the run."""
        run = replace(self.run, events=[event for event in self.run.events if from_s <= event.time_s <= to_s])
        return replace(self, run=run, logged=observed(run.events, run.summarise(), self.settings, self.hints.threads))


def study(run: LoggedRun, summary: Summary, hints: LogHints) -> Subject:
    if not (only_read := only_read_collector(run, hints)):
        return _studied(run, summary, hints)
    posing, hints = as_stand_in(run, hints)
    subject = _studied(posing, replace(summary, collector=only_read), hints)
    draft = with_logged_spaces(subject.draft, run.events, subject.settings.heap.max_bytes)
    subject.logged.timeline.work.pop("full", None)  # on one thread, unlike the stand-in's
    return replace(
        subject,
        run=run,
        draft=draft,
        settings=build_runnable(draft).scenario,
        assumptions=[assumption(only_read), *subject.assumptions],
        only_read=only_read,
        successor=as_successor(subject.draft),
    )


def _studied(run: LoggedRun, summary: Summary, hints: LogHints) -> Subject:
    name = run.log.name
    shown, assumptions, warnings = logged_settings(run, hints.jdk)
    if not run.header.active_cpus and (cpus := _stated_cpus(shown, hints)):
        shown, assumptions, warnings = logged_settings(run, hints.jdk, cpus)
    with_logged_flags, _ = apply_changes(shown, {}, run.log.flags)  # JDK 8 lists many that nobody chose
    draft, flag_warnings = apply_changes(with_logged_flags, {}, hints.flags)
    if not descriptor_of(draft.get(("gc", "collector"))).family:
        raise InputError(f"{name}: names none of HotSpot's collectors; say which with --log-flags=-XX:+UseSerialGC")
    settings = build_runnable(draft).scenario
    warnings += _contradictions(run, settings, hints)
    logged = observed(run.events, summary, settings, hints.threads)
    if not logged.timeline.at_bytes:
        advice = "widen --from and --to" if hints.start or hints.end else "log with -Xlog:gc*"
        raise InputError(f"{name}: shows no allocation, or not what its collections found alive; {advice}")
    if (hints.rss_bytes or math.inf) < _LEAST_RESIDENT * (summary.heap_peak_mb or 0) * MB:
        warnings.append(
            f"a process of {hints.rss} is left out, since its heap alone held {summary.heap_peak_mb:,.0f} MB; "
            "give its peak memory over the log's time (--rss)"
        )
        hints = replace(hints, rss=None)
    return Subject(run, hints, draft, settings, logged, assumptions, warnings + flag_warnings)


def _stated_cpus(shown: Draft, hints: LogHints) -> int | None:
    stated, _ = apply_changes(shown, {}, hints.flags)
    cpus = stated.get(("platform", "active_cpus"))
    return int(cpus) if cpus else None


def _contradictions(run: LoggedRun, settings: ResolvedScenario, hints: LogHints) -> list[str]:
    """Warnings where `--log-flags` overrules the log. Most likely they were meant as the question."""
    shown, advice = run.header, "--log-flags describes the logged JVM, and --flags asks about another"
    if not hints.flags:
        return []
    found = []
    if descriptor_of(shown.collector).family and shown.collector != settings.gc.collector:
        found.append(f"the log is from {shown.collector}, not {settings.gc.collector}; {advice}")
        if traits_of(shown.collector).is_concurrent != settings.collector.traits.is_concurrent:
            raise InputError(f"{run.log.name}: {found[0]}")
    heap_bytes = settings.heap.max_bytes
    if shown.heap_max_bytes and not math.isclose(shown.heap_max_bytes, heap_bytes, rel_tol=_HEAP_ROUNDING):
        found.append(
            f"the log shows a heap of {format_size(shown.heap_max_bytes)}, not {format_size(heap_bytes)}; {advice}"
        )
    return found


def observed(events: Sequence[Event], summary: Summary, settings: ResolvedScenario, threads: int | None) -> Observed:
    cpus = settings.platform.cpus
    cycle_threads = 1 if summary.collector in ONLY_READ else settings.gc.concurrent_threads  # CMS sweeps on one
    busy_threads = min(threads or cpus, cpus) + (cycle_threads or 0)
    timeline = Timeline(Clock(events, cycle_loss=max(0.0, 1 - cpus / busy_threads)))
    observe = observe_cycles if settings.collector.traits.is_concurrent else observe_pauses
    observe(without_delays(events), settings, timeline)
    timeline.close(events[-1].time_s)
    return Observed(timeline, summary, events)
