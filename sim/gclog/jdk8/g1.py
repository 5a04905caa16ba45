"""JDK 8's records of G1."""

from collections.abc import Callable, Iterator
from typing import Any

from sim.events import CycleStarted, Event
from sim.gclog.jdk8.record import SIZE, has_failure_mark
from sim.gclog.lines import bytes_of, compiled
from sim.gclog.quick import new_cycle_ended, new_cycle_started, new_pause, new_phase_ended, new_space

_SPACES = compiled(
    rf"\[Eden: {SIZE}\(\S+\)->{SIZE}\({SIZE}\) Survivors: {SIZE}->{SIZE} Heap: {SIZE}\(\S+\)->{SIZE}\({SIZE}\)"
)
_WORKERS = compiled(r"GC Workers: (\d+)\]")
_PHASES = {"root-region-scan-end": "Concurrent Scan Root Regions", "mark-end": "Concurrent Mark From Roots"}
_CYCLE = "Concurrent Mark Cycle"


class G1:
    """Names and numbers the pauses as a unified log does: a cycle, its remark and its cleanup share one id."""

    def __init__(self, next_id: Callable[[], int]) -> None:
        self._next_id = next_id
        self._cycle: CycleStarted | None = None
        self._cycle_id = 0
        self._follows_cleanup = False

    def collection(self, record: str, pause: dict[str, Any]) -> Iterator[Event]:
        """A young, mixed or full pause, given the fields that its first and last words tell."""
        is_full = pause["name"] == "Full"
        starts_cycle = "(initial-mark)" in record
        if not is_full:
            kind = "Mixed" if "(mixed)" in record or "(partial)" in record else "Normal"
            kind = "Concurrent Start" if starts_cycle else "Prepare Mixed" if self._follows_cleanup else kind
            pause |= {
                "name": f"Young ({kind})",
                "evacuation_failed": "(to-space " in record or has_failure_mark(record),
            }
        if workers := 1 if is_full else (found := _WORKERS.search(record)) and int(found[1]):
            pause["workers"] = workers
        if spaces := _SPACES.match(record, record.rfind("[Eden: ")):
            pause |= _space_fields(*map(bytes_of, spaces.groups()))
        self._follows_cleanup = False
        yield new_pause(gc_id=self._next_id(), **pause)
        if starts_cycle:
            yield from self._end_cycle(pause["time_s"], aborted=True)
            yield from self._in_cycle(pause["time_s"])

    def cycle_pause(self, pause: dict[str, Any]) -> Iterator[Event]:
        yield from self._in_cycle(pause["time_s"] - pause["duration_s"])
        yield new_pause(gc_id=self._cycle_id, **pause)
        if pause["name"] == "Cleanup":
            self._follows_cleanup = "heap_after_bytes" in pause  # it has no sizes after a full collection
            yield from self._end_cycle(pause["time_s"], aborted=not self._follows_cleanup)

    def concurrent(self, step: str, now_s: float, duration_s: float) -> Iterator[Event]:
        if step == "mark-abort":
            yield from self._end_cycle(now_s, aborted=True)
        elif name := _PHASES.get(step):
            yield from self._in_cycle(now_s)
            yield new_phase_ended(time_s=now_s, gc_id=self._cycle_id, name=name, duration_s=duration_s)

    def _in_cycle(self, now_s: float) -> Iterator[Event]:
        """The log may begin in the middle of one."""
        if not self._cycle:
            self._cycle_id = self._next_id()
            self._cycle = new_cycle_started(time_s=now_s, gc_id=self._cycle_id, name=_CYCLE)
            yield self._cycle

    def _end_cycle(self, now_s: float, aborted: bool) -> Iterator[Event]:
        if cycle := self._cycle:
            self._cycle, duration_s = None, max(0.0, now_s - cycle.time_s)
            yield new_cycle_ended(time_s=now_s, gc_id=cycle.gc_id, name=_CYCLE, duration_s=duration_s, aborted=aborted)


def _space_fields(*sizes_bytes: int) -> dict[str, Any]:
    """The log does not count humongous objects apart, so they are in the old generation."""
    eden, survivor = new_space(*sizes_bytes[:3]), new_space(*sizes_bytes[3:5])
    before_bytes, after_bytes, capacity_bytes = sizes_bytes[5:]
    return {
        "eden": eden,
        "survivor": survivor,
        "old": new_space(
            max(0, before_bytes - eden.before_bytes - survivor.before_bytes),
            max(0, after_bytes - eden.after_bytes - survivor.after_bytes),
        ),
        "heap_before_bytes": before_bytes,
        "heap_after_bytes": after_bytes,
        "heap_capacity_bytes": capacity_bytes,
    }
