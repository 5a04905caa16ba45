"""From log files, in any order, to the events of each JVM that wrote them."""

import gc
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import TypeVar, cast

from sim.errors import InputError
from sim.events import Event, JvmStarted
from sim.gclog.attachment import Attachment
from sim.gclog.checks import STAMP_ERROR_S, UntidyError
from sim.gclog.cms import with_cycles
from sim.gclog.packed import PackedEvents
from sim.gclog.reading import Stretch
from sim.gclog.records import read_records
from sim.gclog.sources import Opened, opened
from sim.gclog.stops import Stops, with_stops
from sim.gclog.text import Source
from sim.gclog.tidying.tidy import tidied
from sim.jdk.rules import LogSign
from sim.leaks.live_data import LiveDataWatch
from sim.scenario.units import MB
from sim.summary import Summary
from sim.tally import Tally

_MOST_UNPACKED_EVENTS = 150_000  # about 200 MB at worst
_Stretches = Iterator[tuple[Stretch, Iterator[Event]]]
"""Each stretch that has events. They must be consumed before the next is asked for."""
_Taken = TypeVar("_Taken")
_Attached = TypeVar("_Attached", bound=Attachment)


@dataclass(frozen=True)
class GcLog:
    name: str
    collector: str | None
    """Of the longest stretch that names one."""
    stretches: list[Sequence[Event]]
    """Unbroken runs of events. A restart of the JVM, or a missing file, begins another."""
    has_times: bool
    warnings: list[str]
    flags: str = ""
    """The logged JVM's switches and numeric flags, of the longest stretch. Only JDK 8 logs them."""
    origins: list[datetime | None] = field(default_factory=list)
    """For each stretch, the date at which `time_s` is 0, if the log has dates."""
    headers: list[JvmStarted] = field(default_factory=list)
    """For each stretch, what is known of its JVM, also when the stretch begins in mid-run."""
    stretch_flags: list[str] = field(default_factory=list)
    signs: list[set[LogSign]] = field(default_factory=list)
    """For each stretch, what its wording tells of the JDK that wrote it."""
    attachments: tuple[Attachment, ...] = ()
    stops: list[Stops] = field(default_factory=list)
    """For each stretch, what its safepoint lines tell. They are not among the events."""

    def attached(self, kind: type[_Attached]) -> list[_Attached]:
        return [each for each in self.attachments if isinstance(each, kind)]

    @property
    def longest(self) -> int:
        """The index of the stretch that lasts longest."""
        lengths_s = [events[-1].time_s - events[0].time_s for events in self.stretches]
        return lengths_s.index(max(lengths_s))

    def only(self, index: int, stops_from_s: float = -math.inf, stops_to_s: float = math.inf) -> "GcLog":
        """One stretch as a log of its own."""
        header, flags = self.headers[index], self.stretch_flags[index]
        return replace(
            self,
            collector=header.collector or self.collector,
            stretches=[self.stretches[index]],
            flags=flags,
            origins=[self.origins[index]],
            headers=[header],
            stretch_flags=[flags],
            signs=[self.signs[index]],
            stops=[each.within(stops_from_s, stops_to_s) for each in self.stops[index : index + 1]],
        )


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """Events hold no cycles, and Python would spend a quarter of the time looking for some."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def read_log(paths: Sequence[Path]) -> GcLog:
    """Several files are the rotated parts of one log, or the logs of several starts. `-` is standard input."""
    with opened(paths) as files:
        return read_opened(files)


@_without_cycle_collection()
def read_opened(files: Opened) -> GcLog:
    (about, stretches), warnings = _read(files, _kept)
    by_length = [about[index] for index in sorted(range(len(about)), key=lambda index: -len(stretches[index]))]
    return GcLog(
        name=files.name,
        collector=next((each.facts["collector"] for each in by_length if "collector" in each.facts), None),
        stretches=stretches,
        has_times=all(each.has_times for each in about),
        warnings=warnings,
        flags=by_length[0].flags,
        origins=[each.origin for each in about],
        headers=[each.header for each in about],
        stretch_flags=[each.flags for each in about],
        signs=[each.signs for each in about],
        stops=[each.stops for each in about],
    )


def _kept(read: _Stretches) -> tuple[list[Stretch], list[Sequence[Event]]]:
    about: list[Stretch] = []
    stretches: list[Sequence[Event]] = []
    for stretch, events in read:
        room = _MOST_UNPACKED_EVENTS - sum(len(each) for each in stretches if isinstance(each, list))
        about.append(stretch)
        stretches.append(_stored(events, room))
    return about, stretches


def _stored(events: Iterator[Event], room: int) -> Sequence[Event]:
    """A list, unless there are too many."""
    first = list(itertools.islice(events, max(room, 0) + 1))
    if len(first) <= room:
        return first
    packed = PackedEvents(first)
    del first
    while batch := list(itertools.islice(events, 1024)):
        packed.extend(batch)
    return packed


def _read(files: Opened, take: Callable[[_Stretches], _Taken]) -> tuple[_Taken, list[str]]:
    """Most logs are clean, and are read once. Any other is tidied, and `take` begins again."""
    _, sources, scratch, warnings = files
    with suppress(UntidyError):
        first_warnings = warnings.copy()
        return take(_stretches(sources, first_warnings, are_tidied=False)), first_warnings
    sources = [tidy for source in sources for tidy in tidied(source, scratch, warnings)]
    return take(_stretches(sources, warnings, are_tidied=True)), warnings


def _stretches(sources: Sequence[Source], warnings: list[str], are_tidied: bool) -> _Stretches:
    records = itertools.chain.from_iterable(read_records(sources, warnings, are_tidied))
    stretch, starts, counts = Stretch(), list[Source](), Counter[str]()
    for is_stretch, group in itertools.groupby(records, lambda record: type(record) is Stretch):
        if is_stretch:
            *_, stretch = cast(Iterator[Stretch], group)
        else:
            first, source = next(events := cast(Iterator[Event], group)), stretch.source or sources[0]
            if isinstance(first, JvmStarted) or not counts[source.sender]:
                starts.append(source)
            counts[source.sender] += 1
            yield stretch, with_cycles(itertools.chain([first], events), stretch)
    names = list(dict.fromkeys(source.name for source in starts))
    if len(names) > 1:
        others = names[1] if len(names) == 2 else f"{len(names) - 1} more files"
        warnings.append(f"{names[0]} and {others}: are from {len(starts)} separate starts of the JVM")
    elif len(starts) > len(counts):
        warnings.append(f"{names[0]}: holds {len(starts)} starts of the JVM")
    elif counts.total() > len(counts) and not any("left out" in warning for warning in warnings):
        warnings.append(f"{names[0]}: its {counts.total()} stretches do not join up; the JVM may have been restarted")


def summarise_log(log: GcLog) -> Summary:
    tally = Tally()
    for events in log.stretches:
        _add_stretch(tally, events)
    headers = log.headers if len(log.headers) == len(log.stretches) else []
    return with_stops(_summary(tally, log.name, headers, log.has_times, log.collector), log.stops)


@_without_cycle_collection()
def summarise_opened(files: Opened) -> tuple[Summary, list[str]]:
    """As `summarise_log(read_opened(files))` with any leak or soft cache, and the warnings. It keeps no events."""
    (about, tally, watch), warnings = _read(files, _tallied)
    headers, has_times = [each.header for each in about], all(each.has_times for each in about)
    summary = with_stops(_summary(tally, files.name, headers, has_times), [each.stops for each in about])
    found = watch.conclude(headers[-1].heap_max_bytes).figures if has_times else {}
    return replace(summary, figures={**summary.figures, **found}), warnings


def _tallied(read: _Stretches) -> tuple[list[Stretch], Tally, LiveDataWatch]:
    about, tally, watch = [], Tally(), LiveDataWatch()
    for stretch, events in read:
        about.append(stretch)
        _add_stretch(tally, watch.follow(events))
    return about, tally, watch


def _add_stretch(tally: Tally, events: Iterable[Event]) -> None:
    tally.begin_stretch()
    for event in events:
        tally(event)


def _summary(
    tally: Tally, name: str, headers: Sequence[JvmStarted], has_times: bool, collector: str | None = None
) -> Summary:
    summary = tally.summary()
    collectors = sorted({header.collector for header in headers if header.collector})
    if len(collectors) > 1:
        raise InputError(f"{name}: expected the logs of one collector, found {' and '.join(collectors)}")
    summary = replace(summary, collector=next(iter(collectors), summary.collector or collector))
    if headers:  # a rotated file of JDK 8 has a header, though the JVM did not start there
        jvm = headers[-1]
        heap_max_mb = summary.heap_max_mb or (jvm.heap_max_bytes and jvm.heap_max_bytes / MB)
        summary = replace(summary, jdk=summary.jdk or jvm.jdk, heap_max_mb=heap_max_mb)
    if summary.collections and not summary.pauses:  # ZGC under plain -Xlog:gc
        summary = replace(
            summary, pauses=None, pause_total_ms=None, paused_percent=None, gc_active_ms=summary.gc_active_ms or None
        )
    if not has_times:
        summary = replace(summary, elapsed_s=None, gc_active_ms=None, paused_percent=None, allocation_mb_per_s=None)
    return _within_bounds(summary)


def _within_bounds(summary: Summary) -> Summary:
    """A figure that cannot be is unknown. The reader's warnings name the cause."""
    rounding_s = STAMP_ERROR_S * (summary.pauses or 0)
    if summary.elapsed_s and (summary.pause_total_ms or 0) / 1e3 > summary.elapsed_s + rounding_s:
        summary = replace(summary, paused_percent=None)
    if (summary.allocation_mb_per_s or 0) < 0:
        summary = replace(summary, allocation_mb_per_s=None)
    return summary
