"""From log files, in any order, to the events of each JVM that wrote them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sim.errors import InputError
from sim.events import Event, JvmStarted, Pause
from sim.gclog.lines import read_lines
from sim.gclog.parser import Parser
from sim.summary import Summary
from sim.tally import Tally

_CLOCK_SLACK_S = 1.0  # threads write their lines slightly out of order
_EPOCH_S = 1e9  # a later time is a date, not an uptime


@dataclass(frozen=True)
class GcLog:
    name: str
    collector: str | None
    stretches: list[list[Event]]
    """Unbroken runs of events. A restart of the JVM, or a missing file, begins another."""
    has_times: bool
    warnings: list[str]


def read_log(paths: Sequence[Path]) -> GcLog:
    """Several files are the rotated parts of one log, or the logs of several starts."""
    if not paths:
        raise InputError("expected at least one GC log")
    name, warnings = str(paths[0]), list[str]()
    parts, collectors, has_times = [], set(), True
    for path in paths:
        parser = Parser()
        events = list(parser.parse(read_lines(path, warnings)))
        if not events:
            raise InputError(f"{path}: no GC lines found; expected a UTF-8 log written with -Xlog:gc* (JDK 9 or later)")
        if parser.unread_lines:
            warnings.append(f"{path}: {parser.unread_lines} GC line(s) were cut off or not understood")
        parts.append(events)
        collectors |= {parser.reading.facts.get("collector")} - {None}
        has_times &= parser.reading.has_times
    if len(collectors) > 1:
        raise InputError(
            f"{name}: expected the logs of one collector, found {' and '.join(sorted(map(str, collectors)))}"
        )
    if "cms" in collectors:
        raise InputError(f"{name}: a log of the CMS collector, which jvmsim does not model")
    stretches: list[list[Event]] = []
    for part in sorted(parts, key=lambda part: part[0].time_s):
        _append(stretches, part, name, warnings)
    if starts := sum(isinstance(stretch[0], JvmStarted) for stretch in stretches[1:]):
        warnings.append(f"{name}: holds {starts + 1} starts of the JVM")
    return GcLog(name, next(iter(collectors), None), [_from_launch(each) for each in stretches], has_times, warnings)


def _append(stretches: list[list[Event]], part: list[Event], name: str, warnings: list[str]) -> None:
    """Continue the last stretch with a file's events, leaving out those that an overlapping file had too."""
    is_unbroken = False
    if stretches:
        seen = {_identity(event) for event in stretches[-1] if event.time_s >= part[0].time_s}
        part = [event for event in part if _identity(event) not in seen]
        missing = range(max(_gc_ids(stretches[-1]), default=-1) + 1, min(_gc_ids(part), default=0))
        if missing:
            warnings.append(f"{name}: GC({missing[0]}) to GC({missing[-1]}) are missing; is a rotated file left out?")
        is_unbroken = not missing
    for event in part:
        if not is_unbroken or isinstance(event, JvmStarted) or event.time_s < stretches[-1][-1].time_s - _CLOCK_SLACK_S:
            stretches.append([])
        stretches[-1].append(event)
        is_unbroken = True


def _identity(event: Event) -> tuple[object, ...]:
    return type(event), event.time_s, *(getattr(event, name, None) for name in ("gc_id", "name", "duration_s"))


def _gc_ids(events: Iterable[Event]) -> Iterable[int]:
    return (gc_id for event in events if (gc_id := getattr(event, "gc_id", None)) is not None)


def _from_launch(stretch: list[Event]) -> list[Event]:
    """Dates become seconds since the first record began."""
    first = stretch[0]
    origin_s = first.start_s if isinstance(first, Pause) else first.time_s
    return [replace(event, time_s=event.time_s - origin_s) for event in stretch] if origin_s > _EPOCH_S else stretch


def summarise_log(log: GcLog) -> Summary:
    tally = Tally()
    for stretch in log.stretches:
        tally.begin_stretch()
        for event in stretch:
            tally(event)
    summary = replace(tally.summary(), collector=log.collector)
    if summary.collections and not summary.pauses:  # ZGC under plain -Xlog:gc
        summary = replace(
            summary, pauses=None, pause_total_ms=None, paused_percent=None, gc_active_ms=summary.gc_active_ms or None
        )
    if not log.has_times:
        summary = replace(summary, elapsed_s=None, gc_active_ms=None, paused_percent=None, allocation_mb_per_s=None)
    return summary
