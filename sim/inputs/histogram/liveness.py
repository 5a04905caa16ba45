"""Whether a histogram is of live objects, and of the logged JVM. Its text says neither."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sim.events import CycleEnded, Event, Pause
from sim.gclog.attachment import Attachment
from sim.gclog.reader import GcLog
from sim.inputs.histogram.classes import widths_of
from sim.inputs.histogram.table import ClassHistogram
from sim.scenario.units import MB

_OF_LIVE_OBJECTS = "'jcmd PID GC.class_histogram' without -all, or 'jmap -histo:live PID'"
_FLEETING = re.compile(r"java\.lang\.StringBuilder|java\.util\..*(?:Iterator|Itr|Spliterator|Matcher)")
_MOST_FLEETING_SHARE, _FEWEST_FLEETING = 0.01, 5000
_INSPECTION = "Heap Inspection"
_SLACK_BYTES = 2 * MB
_MOST_OF_LEFT, _LEAST_OF_LEFT = 1.15, 0.6  # live data varies, and a full collection may leave dead space
_LEAST_OF_FLOOR, _FEWEST_CYCLES = 0.2, 2  # assumed: concurrent cycles leave more garbage, but not so much


@dataclass(frozen=True, kw_only=True)
class Census(Attachment):
    """A histogram that nothing speaks against."""

    histogram: ClassHistogram
    stretch: Sequence[Event] = ()
    """Of the log, with which it agrees."""
    pins_live_set: bool = False
    """At the stretch's end. A log that has a late full collection needs no pin, and half a histogram gives none."""


def census_of(histogram: ClassHistogram, log: GcLog | None, warnings: list[str]) -> Census | None:
    """With a log of several runs, it is taken for the longest."""
    index = log.longest if log else 0
    events = log.stretches[index] if log else ()
    collections = [each for each in events if isinstance(each, Pause | CycleEnded) and _left_bytes(each)]
    doubt = _holds_garbage(histogram) or _against_heap(histogram, collections)
    doubt = doubt or _against_cycles(histogram, events, collections)
    if doubt := doubt or (_against_layout(histogram, log, index) if log else None):
        warnings.append(f"{histogram.name}: {doubt}" + "; it is left out" * bool(log))
        if log:
            return None
    if histogram.is_cut_off:
        use = "little is missing" if histogram.is_nearly_whole else "it gives sizes of objects, but not the live set"
        warnings.append(f"{histogram.name}: the class histogram is cut off after {len(histogram.rows)} classes; {use}")
    is_logged = any(_is_own(each, histogram) for each in collections)  # so it is of that time, not of the end
    needs_pin = not (is_logged or any(each.name == "Full" for each in _late(collections)))
    return Census(
        name=histogram.name, histogram=histogram, stretch=events, pins_live_set=needs_pin and histogram.is_nearly_whole
    )


def _left_bytes(collection: Pause | CycleEnded) -> int:
    return 0 if collection.name in ("Remark", "Cleanup") else collection.heap_after_bytes or 0


def _late(collections: Sequence[Pause | CycleEnded]) -> Sequence[Pause | CycleEnded]:
    return collections[len(collections) // 2 :]


def _is_own(collection: Pause | CycleEnded, histogram: ClassHistogram) -> bool:
    is_as_large = 1 / _MOST_OF_LEFT < histogram.size_bytes / _left_bytes(collection) < _MOST_OF_LEFT
    return collection.name == "Full" and _INSPECTION in (collection.cause or "") and is_as_large


def _holds_garbage(histogram: ClassHistogram) -> str | None:
    fleeting = sum(row.instances for row in histogram.rows if _FLEETING.fullmatch(row.name))
    if fleeting < max(_MOST_FLEETING_SHARE * histogram.instances, _FEWEST_FLEETING):
        return None
    return (
        f"the class histogram has {fleeting:,} iterators and string builders, so it seems to count dead objects too "
        f"(take it with {_OF_LIVE_OBJECTS})"
    )


def _against_heap(histogram: ClassHistogram, collections: Sequence[Pause | CycleEnded]) -> str | None:
    """A histogram of live objects follows a collection of its own. Without that one, it is taken to follow the log."""
    own = [each for each in collections if _INSPECTION in (each.cause or "")]
    if not (witnesses := [*own, *_late(collections)]):
        return None
    size_bytes, shown = histogram.size_bytes, f"the class histogram holds {histogram.size_bytes / MB:,.0f} MB"
    if size_bytes > _MOST_OF_LEFT * (most_bytes := max(map(_left_bytes, witnesses))) + _SLACK_BYTES:
        return (
            f"{shown}, but the log's later collections left at most {most_bytes / MB:,.0f} MB. It counts dead objects "
            f"too (take it with {_OF_LIVE_OBJECTS}), or is of another JVM or time"
        )
    least_bytes = min((_left_bytes(each) for each in witnesses if each.name == "Full"), default=0)
    if histogram.is_nearly_whole and size_bytes < _LEAST_OF_LEFT * least_bytes - _SLACK_BYTES:
        return f"{shown}, but each full collection left {least_bytes / MB:,.0f} MB or more, as in another JVM or time"
    return None


def _against_cycles(
    histogram: ClassHistogram, events: Sequence[Event], collections: Sequence[Pause | CycleEnded]
) -> str | None:
    """That of the wrong process is often tiny, and would allow far too small a heap."""
    is_logged = any(_is_own(each, histogram) for each in collections)
    if is_logged or not histogram.is_nearly_whole or not (late := _late(collections)):
        return None
    cycles = [each for each in events if isinstance(each, CycleEnded) and each.time_s > late[0].time_s]
    whole = [each for each in cycles if not (each.aborted or re.search("Undo|Minor", each.name))]
    floor_bytes = min(map(_left_bytes, late))
    if len(whole) < _FEWEST_CYCLES or histogram.size_bytes >= _LEAST_OF_FLOOR * floor_bytes - _SLACK_BYTES:
        return None
    return (
        f"the class histogram holds {histogram.size_bytes / MB:,.0f} MB, but the log's later cycles never brought the "
        f"heap below {floor_bytes / MB:,.0f} MB, as in another JVM or time"
    )


def _against_layout(histogram: ClassHistogram, log: GcLog, index: int) -> str | None:
    header, widths = log.headers[index], widths_of(histogram)
    if not histogram.is_nearly_whole:
        return None
    if header.compressed_oops not in (None, widths.reference_bytes == 4):
        unlike = f"references take {widths.reference_bytes}"
    elif header.compact_headers not in (None, widths.header_bytes == 8):
        unlike = f"headers take {widths.header_bytes}"
    else:
        return None
    return f"the class histogram's {unlike} bytes, unlike the logged JVM's: it is of another JVM"
