"""What CMS's logs leave to be worked out, in either format: its cycles, their failures, and what its sweeps free.

A cycle has no line of its own. Nor is a sweep's yield logged, but the next pause finds the old generation smaller.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from sim.events import CMS_CYCLE, MODE_FAILURE, CycleEnded, CycleStarted, Event, Pause, PhaseEnded, Swept
from sim.gclog.reading import Stretch
from sim.leaks.floors import is_asked_for
from sim.scenario.units import KB, MB

CMS = "cms"
INITIAL_MARK, REMARK, BEFORE_REMARK = "Initial Mark", "Remark", "CMS Final Remark"
"""The names of its two pauses, and the cause of the young one that CMSScavengeBeforeRemark puts in the second."""
SWEEP, RESET = "Concurrent Sweep", "Concurrent Reset"
_MAY_PROVE_TO_BE_CMS = (None, CMS, "serial")  # DefNew is its young collector under -XX:-UseParNewGC
_FULL_EDEN_CAUSES = ("Allocation Failure", None)
_SPACE_ROUNDING_BYTES, _HEAP_ROUNDING_BYTES = 2 * KB, MB


def with_cycles(events: Iterator[Event], stretch: Stretch) -> Iterator[Event]:
    return _completed(events, stretch) if stretch.facts.get("collector") in _MAY_PROVE_TO_BE_CMS else events


def _completed(events: Iterator[Event], stretch: Stretch) -> Iterator[Event]:
    cycles = _Cycles()
    for event in events:
        if stretch.facts.get("collector") == CMS:
            yield from cycles.around(event)
        else:
            yield event


def with_own_cycles(events: Iterable[Event]) -> Iterator[Event]:
    """For events that are known to be of CMS."""
    return chain.from_iterable(map(_Cycles().around, events))


def after_scavenge(remark: Pause, latest: Event | Stretch | None) -> Pause:
    """The log counts a young pause within the remark in both."""
    if isinstance(latest, Pause) and latest.cause == BEFORE_REMARK and latest.name == "Young":
        return replace(remark, duration_s=max(0.0, remark.duration_s - latest.duration_s))
    return remark


class _Cycles:
    def __init__(self) -> None:
        self._open: CycleStarted | None = None
        self._last: Pause | None = None  # with sizes
        self._eden_bytes = 0
        self._may_sweep = False  # since that pause
        self._has_phases = self._is_past_remark = self._is_swept = False

    def around(self, event: Event) -> Iterable[Event]:
        if isinstance(event, PhaseEnded):
            return self._around_phase(event)
        if isinstance(event, Pause):
            is_marking = event.name in (INITIAL_MARK, REMARK)
            return self._around_marking(event) if is_marking else self._around_collection(event)
        return (event,)

    def _around_phase(self, phase: PhaseEnded) -> Iterator[Event]:
        self._has_phases = True
        self._is_swept |= phase.name == SWEEP
        if phase.name != RESET:  # which also follows a full collection
            yield from self._begin(phase.time_s - phase.duration_s, phase.gc_id)
        yield phase
        if phase.name == RESET:
            yield from self._end(phase.time_s)

    def _around_marking(self, pause: Pause) -> Iterator[Event]:
        last = self._last
        if pause.name == INITIAL_MARK:
            yield from self._end(pause.start_s, aborted=not self._is_swept)
        elif last and last.cause == BEFORE_REMARK and last.cpu_s and pause.cpu_s:
            pause = replace(pause, cpu_s=max(0.0, pause.cpu_s - last.cpu_s))
        yield from self._begin(pause.start_s, pause.gc_id)
        yield pause
        self._is_past_remark = pause.name == REMARK
        if pause.name == REMARK:
            self._may_sweep = True
            if not self._has_phases:  # JDK 8 without PrintGCDetails tells no more of the cycle
                yield from self._end(pause.time_s)

    def _around_collection(self, pause: Pause) -> Iterator[Event]:
        if freed_bytes := self._swept_bytes(pause):
            yield Swept(time_s=max(0.0, pause.start_s), freed_bytes=freed_bytes)
        if pause.name == "Full" and self._open:
            # concurrentMarkSweepGeneration.cpp, acquire_control_and_collect: a cycle that is resetting has not failed.
            yield from self._end(pause.start_s, aborted=not self._is_swept)
            if not (self._is_swept or is_asked_for(pause)):
                pause = replace(pause, cause=MODE_FAILURE)
        yield pause
        self._last = pause if pause.heap_after_bytes is not None else self._last
        self._may_sweep = self._is_past_remark = self._is_past_remark and pause.name != "Full"

    def _swept_bytes(self, pause: Pause) -> int:
        last = self._last
        if not (last and last.heap_after_bytes is not None and pause.heap_before_bytes is not None):
            return 0
        grown_bytes = pause.heap_before_bytes - last.heap_after_bytes
        was_eden_full = pause.name == "Young" and pause.cause in _FULL_EDEN_CAUSES
        if was_eden_full and not self._may_sweep and grown_bytes > 0:
            self._eden_bytes = grown_bytes
        if last.old and pause.old:
            missing_bytes = last.old.after_bytes - pause.old.before_bytes
            return missing_bytes if missing_bytes > _SPACE_ROUNDING_BYTES else 0
        # With only the heap's sizes, eden is taken to have filled as it did before the sweep.
        missing_bytes = self._eden_bytes * was_eden_full - grown_bytes
        return missing_bytes if missing_bytes > (_HEAP_ROUNDING_BYTES if grown_bytes > 0 else 0) else 0

    def _begin(self, time_s: float, gc_id: int) -> Iterator[Event]:
        if not self._open:
            self._open, self._is_swept = CycleStarted(time_s=max(0.0, time_s), gc_id=gc_id, name=CMS_CYCLE), False
            yield self._open

    def _end(self, time_s: float, aborted: bool = False) -> Iterator[Event]:
        if cycle := self._open:
            self._open, time_s = None, max(time_s, cycle.time_s)
            duration_s = time_s - cycle.time_s
            yield CycleEnded(time_s=time_s, gc_id=cycle.gc_id, name=CMS_CYCLE, duration_s=duration_s, aborted=aborted)
