"""Collections that a full heap did not cause, and so happen under any settings."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sim.events import CycleStarted, Event, Pause
from sim.fit.curves import corners
from sim.scenario.production import Cause

# By how HotSpot's name for the cause begins. Those of metaspace come from the classes that are loaded.
_CAUSES: dict[str, Cause] = {
    "System.gc": "system_gc",
    "G1 Periodic": "periodic",
    "Timer": "periodic",
    "Heap Dump": "heap_dump",
    "Heap Inspection": "heap_inspection",
    "Diagnostic Command": "heap_inspection",
    "JvmtiEnv": "heap_inspection",
}
_METADATA = "Metadata GC"
_MOST_SERIES = 16  # of one cause
_EMPTY_EDEN = 0.5  # of its capacity


class Series(NamedTuple):
    """Evenly spaced collections, in seconds of the schedule."""

    cause: Cause
    at_s: float
    every_s: float | None = None
    until_s: float | None = None


def requests_of(events: Sequence[Event], cause: str) -> list[Pause | CycleStarted]:
    """One for each request. Parallel's young pause before a full one is part of the same."""
    return [
        event
        for event in events
        if isinstance(event, Pause | CycleStarted) and (event.cause or "").startswith(cause) and event.name != "Young"
    ]


def metadata_requests(events: Sequence[Event]) -> list[Pause | CycleStarted]:
    """Those that a modelled collector would serve in the same way."""
    is_g1 = any(isinstance(each, Pause) and each.name.startswith("Young (") for each in events)
    return [each for each in requests_of(events, _METADATA) if not (is_g1 and each.name == "Full")]


def find_forced(events: Sequence[Event], scheduled_s: Callable[[float], float]) -> list[Series]:
    """`scheduled_s` turns a time of the log into one of the schedule."""
    requests: dict[Cause, list[Pause | CycleStarted]] = {"gc_locker": [*_needless_locker_pauses(events)]}
    for name, cause in _CAUSES.items():
        requests.setdefault(cause, []).extend(requests_of(events, name))
    # An early G1 could unload classes only in a full collection, which here only an inspection forces.
    modelled = {id(each) for each in metadata_requests(events)}
    requests["heap_inspection"] += [each for each in requests_of(events, _METADATA) if id(each) not in modelled]
    found: list[Series] = []
    for cause, each in requests.items():
        times_s = sorted(scheduled_s(one.start_s if isinstance(one, Pause) else one.time_s) for one in each)
        found += _series(cause, times_s, scheduled_s(events[-1].time_s))
    return sorted(found, key=lambda series: series.at_s)


def _needless_locker_pauses(events: Sequence[Event]) -> Iterator[Pause]:
    """The GCLocker also delays pauses that a full eden asked for, and those are not forced."""
    pauses = [each for each in events if isinstance(each, Pause) and each.heap_before_bytes is not None]
    usual_bytes = 0
    for earlier, pause in pairwise(pauses):
        eden_bytes = (pause.heap_before_bytes or 0) - (earlier.heap_after_bytes or 0)
        room_bytes = (earlier.eden and earlier.eden.capacity_bytes) or usual_bytes
        if (
            "GCLocker" in (pause.cause or "")
            and pause.name.startswith("Young")
            and eden_bytes < _EMPTY_EDEN * room_bytes
        ):
            yield pause
        else:
            usual_bytes = eden_bytes


def _series(cause: Cause, times_s: list[float], end_s: float) -> Iterator[Series]:
    """A series that was still going when the log ended goes on."""
    if len(times_s) < 3:
        yield from (Series(cause, at_s) for at_s in times_s)
        return
    tolerance_s = float(np.median(np.diff(times_s))) / 4
    ends = corners(np.arange(len(times_s), dtype=float), np.array(times_s), tolerance_s, _MOST_SERIES).tolist()
    for first, last in pairwise(ends):
        every_s, is_last = max((times_s[last] - times_s[first]) / (last - first), 1e-3), last == ends[-1]
        if is_last and last - first >= 2 and end_s - times_s[last] < 1.1 * every_s:
            yield Series(cause, times_s[first], every_s)
        elif last - first + is_last == 1:
            yield Series(cause, times_s[first])
        else:
            yield Series(cause, times_s[first], every_s, times_s[last] + (0.5 if is_last else -0.5) * every_s)
