"""What a report is about: a simulated run or a real log, in one shape."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import zip_longest
from pathlib import Path
from typing import TypeVar, cast

from sim import events
from sim.errors import InputError
from sim.events import Event
from sim.gclog.reader import GcLog, read_log, summarise_log
from sim.gclog.text import name_of
from sim.inputs.figures import with_evidence
from sim.inputs.jfr.recording import Recording
from sim.inputs.scenario_file import read_scenario
from sim.inputs.sorting import read_inputs
from sim.leaks.leak import Leak
from sim.leaks.live_data import LiveData, live_data_of
from sim.reporting.quantities import span_s
from sim.reporting.stored_prediction import StoredPrediction, read_prediction
from sim.running.stored import read_events, read_summary
from sim.scenario.command_line import parse_options
from sim.scenario.load import resolve_draft
from sim.scenario.production import RetainedPoint
from sim.scenario.resolved import ResolvedScenario
from sim.scenario.units import MB
from sim.store.files import EVENTS, GC_LOG, PREDICTION, SCENARIO, SUMMARY
from sim.summary import Summary

Kind = TypeVar("Kind", bound=Event)

MORE_DETAIL = "Log with -Xlog:gc*, or on JDK 8 with -XX:+PrintGCDetails."
_BREAK_S = 1e-3  # so that no moment belongs to two JVMs
_IN_SECONDS_S = 300  # a longer span is written in minutes or hours
_DRAWN = (
    events.JvmStarted,
    events.Pause,
    events.CycleEnded,
    events.Traced,
    events.Stall,
    events.OutOfMemory,
    events.Paced,
    events.Compilation,
    events.CodeCacheFull,
    events.CpuUsed,
    events.JvmExited,
)


@dataclass(frozen=True)
class Subject:
    name: str
    summary: Summary
    by_kind: dict[type[Event], list[Event]]
    scenario: ResolvedScenario | None = None
    """None for a log."""
    has_times: bool = True
    """Without them, an event's `time_s` is the number of its collection."""
    breaks_s: list[float] = field(default_factory=list)
    """Where a log goes on after a restart or a missing file."""
    warnings: list[str] = field(default_factory=list)
    live_data: LiveData = field(default_factory=LiveData)
    paths: Sequence[Path] = ()
    """A run's folder, or a log's files, as the user named them."""
    log: GcLog | None = None
    origins: Sequence[datetime | None] = ()
    """The date at which `time_s` would be 0, up to the first break and after each."""
    prediction: StoredPrediction | None = None

    def of(self, kind: type[Kind]) -> list[Kind]:
        return cast(list[Kind], self.by_kind.get(kind, []))

    @property
    def recordings(self) -> list[Recording]:
        return self.log.attached(Recording) if self.log else []

    @property
    def kind(self) -> str:
        if self.recordings:
            return "JFR recording" if self.recordings[0].stands_in else "GC log and JFR recording"
        if self.prediction:
            return "Prediction"
        return "Simulated run" if self.scenario else "Simulated GC log" if self.is_simulated else "GC log"

    @property
    def is_simulated(self) -> bool:
        return self.scenario is not None or any(jvm.simulated for jvm in self.of(events.JvmStarted))

    @property
    def is_withheld(self) -> bool:
        """Its figures would be guesses."""
        return self.prediction is not None and self.prediction.trust == "none"

    def date_at(self, time_s: float) -> datetime | None:
        """By the clock and in the zone of the log."""
        origin = self.origins[bisect_right(self.breaks_s, time_s)] if self.origins else None
        return origin and origin + timedelta(seconds=time_s)

    def moment(self, time_s: float) -> str:
        """Precise enough to find in the log."""
        if date := self.date_at(time_s):
            return f"{date:%Y-%m-%d %H:%M:%S}"
        return self.uptime(time_s)

    @staticmethod
    def uptime(time_s: float) -> str:
        return span_s(time_s) if time_s < _IN_SECONDS_S else f"{time_s:,.0f} s ({span_s(time_s)})"

    def logged_flag(self, name: str) -> int | None:
        """Only JDK 8 logs its flags."""
        options = parse_options(self.log.flags) if self.log else []
        return next((option.number for option in reversed(options) if option.name == name), None)

    @property
    def period(self) -> str:
        first, last = self.date_at(self.start_s), self.date_at(self.end_s)
        return f"from {self.moment(self.start_s)} to {self.moment(self.end_s)} {last:%Z}" if first and last else ""

    @property
    def start_s(self) -> float:
        firsts = (each[0] for each in self.by_kind.values())
        return min((first.time_s - getattr(first, "duration_s", 0) for first in firsts), default=0)

    @property
    def end_s(self) -> float:
        return max((each[-1].time_s for each in self.by_kind.values()), default=0)

    @property
    def heap_bytes(self) -> int | None:
        """The heap's limit, or the most that a log without a header shows of it."""
        if self.summary.heap_max_mb:
            return round(self.summary.heap_max_mb * MB)
        sized: list[events.Pause | events.CycleEnded] = [*self.of(events.Pause), *self.of(events.CycleEnded)]
        return max((each.heap_capacity_bytes or 0 for each in sized), default=0) or None


def group_by_kind(happened: Iterable[Event]) -> dict[type[Event], list[Event]]:
    by_kind = defaultdict(list)
    for event in happened:
        if isinstance(event, _DRAWN):
            by_kind[type(event)].append(event)
    return {kind: sorted(each, key=lambda event: event.time_s) for kind, each in by_kind.items()}


def open_run(folder: Path, log: GcLog | None = None) -> Subject:
    """`log` is the run's own, if it has been read."""
    if not (folder / SUMMARY).is_file():
        raise InputError(f"{folder}: has no {SUMMARY}, so its run did not finish")
    summary, scenario = read_summary(folder / SUMMARY), resolve_draft(read_scenario(folder / SCENARIO)).scenario
    happened = list(read_events(folder / EVENTS, _DRAWN))
    if not any(isinstance(event, events.JvmExited) for event in happened):
        raise InputError(f"{folder / EVENTS}: is cut short; it does not reach the end of the run")
    with suppress(InputError):  # the rest can be drawn without it
        happened = _with_log(happened, (log or read_log([folder / GC_LOG])).stretches[0])
    subject = run_subject(scenario, summary, sorted(happened, key=lambda each: each.time_s))
    prediction = read_prediction(folder / PREDICTION, summary)
    return replace(subject, paths=[folder], prediction=prediction, warnings=prediction.warnings if prediction else [])


def _with_log(happened: list[Event], logged: Sequence[Event]) -> list[Event]:
    """At the usual detail, only a run's GC log has its pacing and the phases of its pauses."""
    phases = {(each.gc_id, each.name): each.phases for each in logged if isinstance(each, events.Pause) and each.phases}
    if not any(isinstance(event, events.Paced) for event in happened):
        happened = happened + [event for event in logged if isinstance(event, events.Paced)]
    return [
        replace(each, phases=phases.get((each.gc_id, each.name), ())) if isinstance(each, events.Pause) else each
        for each in happened
    ]


def run_subject(scenario: ResolvedScenario, summary: Summary, happened: Sequence[Event]) -> Subject:
    live_data = live_data_of([happened], scenario.heap.max_bytes)
    if live_data.leak and _would_recede(live_data.leak, scenario.workload.retained):
        live_data = replace(live_data, leak=None)
    return Subject(scenario.name, summary, group_by_kind(happened), scenario, live_data=live_data)


def _would_recede(leak: Leak, curve: Sequence[RetainedPoint]) -> bool:
    """A surge looks like a leak in a run that it ends, but the scenario tells what would have followed."""
    if not (later := [point for point in curve if point.at_s > leak.since_s]):
        return False
    peak = max(later, key=lambda point: point.size_bytes)
    return peak.size_bytes - later[-1].size_bytes > leak.bytes_per_s * (peak.at_s - leak.since_s) / 2


def open_log(paths: Sequence[Path]) -> Subject:
    log, breaks_s, origins = read_inputs(paths), list[float](), list[datetime | None]()
    folder, is_simulated = paths[0].parent, any(header.simulated for header in log.headers)
    if is_simulated and list(paths) == [folder / GC_LOG] and (folder / PREDICTION).is_file():
        return open_run(folder, log)  # only that has the trust and the ranges
    by_kind = group_by_kind(_end_to_end(log, breaks_s, origins) if log.has_times else _numbered(log))
    name = (Path(name_of(paths[0])).name or str(paths[0])) + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")
    summary = with_evidence(summarise_log(log), log.attachments)
    live_data = live_data_of(log.stretches if log.has_times else [], summary.heap_max_mb and summary.heap_max_mb * MB)
    return Subject(name, summary, by_kind, None, log.has_times, breaks_s, log.warnings, live_data, paths, log, origins)


def _end_to_end(log: GcLog, breaks_s: list[float], origins: list[datetime | None]) -> Iterator[Event]:
    """A restarted JVM's clock goes on from where the last one stopped."""
    shift_s = end_s = 0.0
    for index, (stretch, origin) in enumerate(zip_longest(log.stretches, log.origins)):
        if index:
            if stretch[0].time_s + shift_s < end_s:
                shift_s = end_s + _BREAK_S
            breaks_s.append(stretch[0].time_s + shift_s)
        origins.append(origin and origin - timedelta(seconds=shift_s))
        yield from (replace(event, time_s=event.time_s + shift_s) for event in stretch) if shift_s else stretch
        end_s = stretch[-1].time_s + shift_s


def _numbered(log: GcLog) -> Iterator[Event]:
    number = 0
    for stretch in log.stretches:
        earlier = number
        for event in stretch:
            number = max(number, earlier + getattr(event, "gc_id", 0))
            yield replace(event, time_s=number)
