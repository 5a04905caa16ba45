"""The collections of CMS, as a log without details would tell them."""

from bisect import bisect
from collections.abc import Iterator, Sequence

from sim.events import Event, Pause, PhaseEnded
from sim.gclog.cms import INITIAL_MARK, REMARK, RESET, SWEEP, after_scavenge, with_own_cycles
from sim.inputs.jfr.notes import Collection, Span
from sim.inputs.jfr.pauses import pause_of

_CYCLE, _FULL = "ConcurrentMarkSweep", "SerialOld"


def cms_events(collections: Sequence[Collection]) -> Iterator[Event]:
    """`collections` are those that ended."""
    events: list[Event] = []
    fulls_s = sorted(each.whole.start_s for each in collections if each.whole and each.whole.name == _FULL)
    for collection in collections:
        if (whole := collection.whole) and whole.name == _CYCLE and collection.pauses:
            is_cut_short = bisect(fulls_s, whole.start_s) < bisect(fulls_s, whole.end_s)
            events += _cycle(collection, whole, is_cut_short)
        elif whole and whole.name != _CYCLE:
            events.append(pause_of(collection))
    events.sort(key=lambda event: event.time_s)
    for index, event in enumerate(events):
        if index and isinstance(event, Pause) and event.name == REMARK:
            events[index] = after_scavenge(event, events[index - 1])
    return with_own_cycles(events)


def _cycle(collection: Collection, whole: Span, is_cut_short: bool) -> Iterator[Event]:
    gc_id, name, since_s = collection.gc_id, None, whole.start_s
    for span in collection.pauses:
        if name:
            yield PhaseEnded(
                time_s=span.start_s, gc_id=gc_id, name="Concurrent Mark", duration_s=span.start_s - since_s
            )
        name, since_s = INITIAL_MARK if INITIAL_MARK in span.name else REMARK, span.end_s
        yield Pause(time_s=span.end_s, gc_id=gc_id, name=name, duration_s=span.length_s)
    if name == REMARK and not is_cut_short:
        yield PhaseEnded(time_s=whole.end_s, gc_id=gc_id, name=SWEEP, duration_s=whole.end_s - since_s)
        yield PhaseEnded(time_s=whole.end_s, gc_id=gc_id, name=RESET, duration_s=0)
