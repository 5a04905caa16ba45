"""G1's lines."""

import re
from collections.abc import Iterator

from sim.events import CycleEnded, CycleStarted, Event, JvmExited, Pause
from sim.gclog.dialects import common
from sim.gclog.dialects.common import PAUSE, Line, pause_fields
from sim.gclog.lines import number
from sim.gclog.reading import MS, Reading, Rules
from sim.scenario.units import KB, MB

RULES = Rules("g1")
_KINDS = ("Normal", "Concurrent Start", "Prepare Mixed", "Mixed", "Concurrent End")
_BEFORE_JDK_11 = {"Young": "Young (Normal)", "Initial Mark": "Young (Concurrent Start)", "Mixed": "Young (Mixed)"}


@RULES.line("Pause", rf"(?=.*\((?:G1 |{'|'.join(_KINDS)})){PAUSE}")
def _pause(reading: Reading, found: re.Match[str]) -> Iterator[Event]:
    fields, notes = pause_fields(reading, found)
    name = fields["name"]
    name = f"{name} ({notes.pop(0)})" if notes and notes[0] in _KINDS else _BEFORE_JDK_11.get(name, name)
    causes = [note for note in notes if not note.startswith("Evacuation Failure")]
    fields |= {"name": name, "cause": causes[0] if causes else None}
    fields.setdefault("evacuation_failed", len(causes) < len(notes))
    reading.close_collection()
    yield Pause(**fields)


@RULES.line("Eden Survivor Old Archive Humongous", r"(\w+) regions: (\d+)->(\d+)(?:\((\d+)\))?")
def _regions(reading: Reading, found: re.Match[str]) -> None:
    reading.collection.regions[found[1].lower()] = (int(found[2]), int(found[3]), int(found[4]) if found[4] else None)


RULES.line("Pre Merge Evacuate Post Other:", rf"((?:\w+ )*(?:Collection Set|Heap Roots)|Other): {MS}")(
    common.pause_phase
)


@RULES.line("Concurrent", r"Concurrent Mark Abort")
def _abort(reading: Reading, found: re.Match[str]) -> None:
    reading.notes["aborted"] = reading.gc_id


@RULES.line("Concurrent", rf"(Concurrent (?:Mark |Undo )?Cycle)(?:$| {MS})")
def _cycle(reading: Reading, found: re.Match[str]) -> Iterator[Event]:
    name, gc_id = "Concurrent Mark Cycle" if found[1] == "Concurrent Cycle" else found[1], reading.gc_id
    if found[2] is None:
        yield CycleStarted(time_s=reading.now_s, gc_id=gc_id, name=name)
    else:
        aborted = reading.notes.get("aborted") == gc_id
        yield CycleEnded(
            time_s=reading.now_s, gc_id=gc_id, name=name, duration_s=number(found[2]) / 1e3, aborted=aborted
        )


class Writer(common.Writer):
    def lines(self, event: Event) -> Iterator[Line]:
        if isinstance(event, CycleEnded) and event.aborted:
            yield event.time_s, "gc,marking", f"GC({event.gc_id}) Concurrent Mark Abort"
        yield from super().lines(event)

    def detail_lines(self, pause: Pause) -> Iterator[Line]:
        if not pause.eden:
            return
        now_s, size, is_full = pause.time_s, self.started.region_bytes or MB, pause.name == "Full"
        task = "full compaction" if is_full else "evacuation"
        yield pause.start_s, "gc,task", f"Using {pause.workers} workers of {self.started.parallel_workers} for {task}"
        if pause.evacuation_failed and self.started.jdk == 17:
            yield now_s, "gc", "To-space exhausted"
        if is_full:
            yield from self.full_phase_lines(pause)
        else:
            yield from (
                (now_s, "gc,phases", f"  {phase.name}: {phase.duration_s * 1e3:.2f}ms") for phase in pause.phases
            )
        for name in ("eden", "survivor", "old", "humongous"):
            space = getattr(pause, name)
            target = "" if space.capacity_bytes is None else f"({space.capacity_bytes // size})"
            yield (
                now_s,
                "gc,heap",
                f"{name.title()} regions: {space.before_bytes // size}->{space.after_bytes // size}{target}",
            )

    def failure_note(self, pause: Pause) -> str:
        notes = {21: " (Evacuation Failure)", 25: " (Evacuation Failure: Allocation)"}
        return notes.get(self.started.jdk or 0, "") if pause.evacuation_failed else ""

    def exit_messages(self, exited: JvmExited) -> list[str]:
        reserved = f"reserved {(self.started.heap_max_bytes or 0) // KB}K, committed " if self.started.jdk == 25 else ""
        return [
            message.replace(" heap   total ", f" garbage-first heap   total {reserved}")
            for message in super().exit_messages(exited)
        ]
