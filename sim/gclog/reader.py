"""From log files, in any order, to the events of each JVM that wrote them."""

import gc
import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import cast

from sim.errors import InputError
from sim.events import Event, JvmStarted
from sim.gclog.packed import PackedEvents
from sim.gclog.reading import Stretch
from sim.gclog.records import read_records
from sim.gclog.text import name_of
from sim.leaks.live_data import LiveDataWatch
from sim.scenario.units import MB
from sim.summary import Summary
from sim.tally import Tally

_MOST_UNPACKED_EVENTS = 150_000  # about 200 MB at worst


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

    def only(self, index: int) -> "GcLog":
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


@_without_cycle_collection()
def read_log(paths: Sequence[Path]) -> GcLog:
    """Several files are the rotated parts of one log, or the logs of several starts. `-` is standard input."""
    warnings: list[str] = []
    about: list[Stretch] = []
    stretches: list[Sequence[Event]] = []
    for stretch, events in _stretches(paths, warnings):
        room = _MOST_UNPACKED_EVENTS - sum(len(each) for each in stretches if isinstance(each, list))
        about.append(stretch)
        stretches.append(_stored(events, room))
    by_length = [about[index] for index in sorted(range(len(about)), key=lambda index: -len(stretches[index]))]
    return GcLog(
        name=name_of(paths[0]),
        collector=next((each.facts["collector"] for each in by_length if "collector" in each.facts), None),
        stretches=stretches,
        has_times=all(each.has_times for each in about),
        warnings=warnings,
        flags=by_length[0].flags,
        origins=[each.origin for each in about],
        headers=[each.header for each in about],
        stretch_flags=[each.flags for each in about],
    )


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


def _stretches(paths: Sequence[Path], warnings: list[str]) -> Iterator[tuple[Stretch, Iterator[Event]]]:
    """Each stretch that has events. They must be consumed before the next is asked for."""
    records = itertools.chain.from_iterable(read_records(paths, warnings))
    stretch, starts, count = Stretch(), 0, 0
    for is_stretch, group in itertools.groupby(records, lambda record: type(record) is Stretch):
        if is_stretch:
            *_, stretch = cast(Iterator[Stretch], group)
        else:
            first = next(events := cast(Iterator[Event], group))
            starts += isinstance(first, JvmStarted) or not count
            count += 1
            yield stretch, itertools.chain([first], events)
    if starts > 1:
        warnings.append(f"{name_of(paths[0])}: holds {starts} starts of the JVM")
    elif count > 1 and not any("left out" in warning for warning in warnings):
        warnings.append(f"{name_of(paths[0])}: its {count} stretches do not join up; the JVM may have been restarted")


def summarise_log(log: GcLog) -> Summary:
    tally = Tally()
    for events in log.stretches:
        _add_stretch(tally, events)
    headers = log.headers if len(log.headers) == len(log.stretches) else []
    return _summary(tally, log.name, headers, log.has_times, log.collector)


@_without_cycle_collection()
def summarise_files(paths: Sequence[Path]) -> tuple[Summary, list[str]]:
    """As `summarise_log(read_log(paths))` with any leak or soft cache, and the warnings. It keeps no events."""
    tally, watch, about, warnings = Tally(), LiveDataWatch(), [], list[str]()
    for stretch, events in _stretches(paths, warnings):
        about.append(stretch)
        _add_stretch(tally, watch.follow(events))
    headers, has_times = [each.header for each in about], all(each.has_times for each in about)
    summary = _summary(tally, name_of(paths[0]), headers, has_times)
    found = watch.conclude(headers[-1].heap_max_bytes).figures if has_times else {}
    return replace(summary, figures={**summary.figures, **found}), warnings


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
    return summary
