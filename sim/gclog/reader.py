"""From log files, in any order, to the events of each JVM that wrote them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sim.errors import InputError
from sim.events import Event, JvmStarted, Pause
from sim.gclog.lines import read_lines
from sim.gclog.parser import Parser
from sim.summary import Summary, Tally

READABLE = ("g1",)
_CLOCK_SLACK_S = 1.0  # threads write their lines slightly out of order
_EPOCH_S = 1e9  # a later time is a date, not an uptime


@dataclass(frozen=True)
class GcLog:
    name: str
    collector: str
    lives: list[list[Event]]
    """The events of each JVM: more than one if it was restarted."""
    has_times: bool
    warnings: list[str]


def read_log(paths: Sequence[Path]) -> GcLog:
    """Several files are the rotated parts of one log, or the logs of several starts."""
    if not paths:
        raise InputError("expected at least one GC log")
    warnings: list[str] = []
    parts, collectors, has_times = [], set(), True
    for path in dict.fromkeys(paths):
        parser = Parser()
        events = list(parser.parse(read_lines(path, warnings)))
        if not events:
            raise InputError(f"{path}: no GC lines found; expected a UTF-8 log written with -Xlog:gc* (JDK 9 or later)")
        if parser.unread_lines:
            warnings.append(f"{path}: {parser.unread_lines} GC line(s) were cut off or not understood")
        parts.append(events)
        collectors |= {parser.collector} - {None}
        has_times &= parser.has_times
    name = str(paths[0])
    if len(collectors) != 1:
        found = " and ".join(sorted(map(str, collectors))) or "none"
        raise InputError(f"{name}: expected lines that name one collector, found {found}; log with -Xlog:gc*")
    (collector,) = collectors
    if collector not in READABLE:
        raise InputError(f"{name}: a log of the {collector} collector; jvmsim reads those of {', '.join(READABLE)}")
    lives = _split_at_restarts([event for part in sorted(parts, key=lambda part: part[0].time_s) for event in part])
    if len(lives) > 1:
        warnings.append(f"{name}: holds {len(lives)} starts of the JVM")
    return GcLog(name, collector, [_from_launch(life) for life in lives], has_times, warnings)


def _split_at_restarts(events: list[Event]) -> list[list[Event]]:
    lives = [[events[0]]]
    for event in events[1:]:
        restarted = isinstance(event, JvmStarted) or event.time_s < lives[-1][-1].time_s - _CLOCK_SLACK_S
        lives.append([event]) if restarted else lives[-1].append(event)
    return lives


def _from_launch(life: list[Event]) -> list[Event]:
    """Dates become seconds since the first record began."""
    first = life[0]
    origin_s = first.start_s if isinstance(first, Pause) else first.time_s
    return [replace(event, time_s=event.time_s - origin_s) for event in life] if origin_s > _EPOCH_S else life


def summarise_log(log: GcLog) -> Summary:
    tally = Tally()
    for life in log.lives:
        tally.begin_life()
        for event in life:
            tally(event)
    summary = replace(tally.summary(), collector=log.collector)
    if not log.has_times:
        summary = replace(summary, elapsed_s=None, gc_active_ms=None, paused_percent=None, allocation_mb_per_s=None)
    return summary
