"""The runs that some logs hold: one for each start of the JVM, cut to the window that the operator chose."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sim.errors import InputError
from sim.events import Event, JvmStarted, Pause
from sim.fit.hints import LogHints, Moment
from sim.gclog.reader import GcLog, summarise_log
from sim.scenario.units import format_duration
from sim.summary import Summary

MIN_COLLECTIONS = 3
_MOST_RUNS = 6
_SHORTEST_BOOT_S, _LONGEST_BOOT_S, _LEFT_BY_NONE = 0.02, 60, 0.1


@dataclass(frozen=True)
class LoggedRun:
    log: GcLog
    """Of this one stretch."""
    events: Sequence[Event]

    @property
    def header(self) -> JvmStarted:
        return replace(self.log.headers[0], collector=self.log.collector)

    @property
    def from_launch(self) -> bool:
        return isinstance(self.events[0], JvmStarted)

    def summarise(self) -> Summary:
        return summarise_log(replace(self.log, stretches=[self.events]))


def logged_runs(log: GcLog, hints: LogHints) -> list[tuple[LoggedRun, Summary]]:
    """Those with enough collections, longest first."""
    if not log.has_times:
        raise InputError(
            f"{log.name}: its lines have no times; log with the 'uptime' decorator, as -Xlog:gc* does "
            "(on JDK 8, -XX:+PrintGCTimeStamps)"
        )
    runs = []
    for index, (stretch, origin) in enumerate(zip(log.stretches, log.origins, strict=True)):
        from_s, to_s = _uptime_s(hints.since, origin, -math.inf), _uptime_s(hints.until, origin, math.inf)
        if events := [event for event in stretch if from_s <= max(_began_s(event), 0) and event.time_s <= to_s]:
            run = LoggedRun(log.only(index, from_s, to_s), events)
            if hints.since is None and _lacks_only_its_header(events):
                run = replace(run, events=[replace(run.header, time_s=0), *events])
            runs.append((run, run.summarise()))
    usable = [(run, summary) for run, summary in runs if summary.collections >= MIN_COLLECTIONS]
    if not usable:
        most = max((summary.collections for _, summary in runs), default=0)
        raise InputError(f"{log.name}: has {most} collection(s){_window(log, hints)}; fitting needs {MIN_COLLECTIONS}")
    return sorted(usable, key=lambda pair: -(pair[1].elapsed_s or 0))[:_MOST_RUNS]


def _lacks_only_its_header(events: Sequence[Event]) -> bool:
    """The first collection comes soon after the launch, and finds next to nothing that an earlier one left."""
    first = events[0]
    if not (
        isinstance(first, Pause) and first.heap_before_bytes and _SHORTEST_BOOT_S < first.start_s < _LONGEST_BOOT_S
    ):
        return False
    return first.old.before_bytes < _LEFT_BY_NONE * first.heap_before_bytes if first.old else first.gc_id == 0


def _began_s(event: Event) -> float:
    return event.time_s - float(getattr(event, "duration_s", 0))


def _uptime_s(moment: Moment | None, origin: datetime | None, default_s: float) -> float:
    if not isinstance(moment, datetime):
        return default_s if moment is None else moment
    if origin is None:
        raise InputError("--from, --to: the log has no dates; give the time since the JVM started, such as 10min")
    # A date with no zone is read as the log wrote its own.
    return (moment.replace(tzinfo=origin.tzinfo and (moment.tzinfo or origin.tzinfo)) - origin).total_seconds()


def _window(log: GcLog, hints: LogHints) -> str:
    if hints.since is None and hints.until is None:
        return ""
    first_s, last_s = (round(event.time_s) for event in (log.stretches[0][0], log.stretches[-1][-1]))
    return f" between --from and --to (the log runs from {format_duration(first_s)} to {format_duration(last_s)})"
