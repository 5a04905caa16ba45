"""Events as `-Xlog:gc*` writes them, with the default decorators."""

from collections.abc import Iterator
from typing import TextIO

from sim.events import CycleEnded, CycleStarted, Event, JvmExited, JvmStarted, Pause, PhaseEnded, PhaseStarted
from sim.gclog.header import header_lines
from sim.scenario.units import KB, MB

Line = tuple[float, str, str]
"""Time, tags and message."""


class GcLogWriter:
    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._started = JvmStarted(time_s=0)
        self._tags_width = 0

    def __call__(self, event: Event) -> None:
        gc_id = getattr(event, "gc_id", None)
        prefix = "" if gc_id is None else f"GC({gc_id}) "
        for time_s, tags, message in self._lines(event):
            # HotSpot pads each decorator to the widest so far.
            self._tags_width = max(self._tags_width, len(tags))
            self._file.write(f"[{time_s:.3f}s][info][{tags:{self._tags_width}}] {prefix}{message}\n")

    def _lines(self, event: Event) -> Iterator[Line]:
        now_s = event.time_s
        match event:
            case JvmStarted():
                self._started = event
                yield from ((now_s, tags, message) for tags, message in header_lines(event))
            case Pause():
                yield from self._pause_lines(event)
            case CycleStarted():
                yield now_s, "gc", event.name
            case CycleEnded():
                if event.aborted:
                    yield now_s, "gc,marking", "Concurrent Mark Abort"
                yield now_s, "gc", f"{event.name} {event.duration_s * 1e3:.3f}ms"
            case PhaseStarted():
                yield now_s, "gc,marking", event.name
            case PhaseEnded():
                yield now_s, "gc,marking", f"{event.name} {event.duration_s * 1e3:.3f}ms"
            case JvmExited():
                yield from self._exit_lines(event)

    def _pause_lines(self, pause: Pause) -> Iterator[Line]:
        title, now_s, jdk = (
            f"Pause {pause.name}" + (f" ({pause.cause})" if pause.cause else ""),
            pause.time_s,
            self._started.jdk,
        )
        yield pause.start_s, "gc,start", title
        if pause.eden:
            task = "full compaction" if pause.name == "Full" else "evacuation"
            yield (
                pause.start_s,
                "gc,task",
                f"Using {pause.workers} workers of {self._started.parallel_workers} for {task}",
            )
            if pause.evacuation_failed and jdk == 17:
                yield now_s, "gc", "To-space exhausted"
            yield from self._full_phase_lines(pause) if pause.name == "Full" else self._young_phase_lines(pause)
            yield from self._region_lines(pause)
        if pause.evacuation_failed and jdk != 17:
            title += " (Evacuation Failure)" if jdk == 21 else " (Evacuation Failure: Allocation)"
        before, after, capacity = (
            (size or 0) // MB for size in (pause.heap_before_bytes, pause.heap_after_bytes, pause.heap_capacity_bytes)
        )
        yield now_s, "gc", f"{title} {before}M->{after}M({capacity}M) {pause.duration_s * 1e3:.3f}ms"
        yield now_s, "gc,cpu", f"User={pause.cpu_s:.2f}s Sys=0.00s Real={pause.duration_s:.2f}s"

    def _young_phase_lines(self, pause: Pause) -> Iterator[Line]:
        for phase in pause.phases:
            yield pause.time_s, "gc,phases", f"  {phase.name}: {phase.duration_s * 1e3:.2f}ms"

    def _full_phase_lines(self, pause: Pause) -> Iterator[Line]:
        setup, *phases = pause.phases
        at_s = pause.start_s + setup.duration_s
        for position, phase in enumerate(phases, 1):
            yield at_s, "gc,phases,start", f"Phase {position}: {phase.name}"
            at_s += phase.duration_s
            yield min(at_s, pause.time_s), "gc,phases", f"Phase {position}: {phase.name} {phase.duration_s * 1e3:.3f}ms"

    def _region_lines(self, pause: Pause) -> Iterator[Line]:
        size = self._started.region_bytes or MB
        for name, space in (
            ("Eden", pause.eden),
            ("Survivor", pause.survivor),
            ("Old", pause.old),
            ("Humongous", pause.humongous),
        ):
            if space:
                target = "" if space.capacity_bytes is None else f"({space.capacity_bytes // size})"
                yield (
                    pause.time_s,
                    "gc,heap",
                    f"{name} regions: {space.before_bytes // size}->{space.after_bytes // size}{target}",
                )

    def _exit_lines(self, exited: JvmExited) -> Iterator[Line]:
        capacity_kb, used_kb = (exited.heap_capacity_bytes or 0) // KB, (exited.heap_used_bytes or 0) // KB
        tags, total = "gc,heap,exit", f"{capacity_kb}K"
        if self._started.jdk == 25:
            tags, total = "gc,exit", f"reserved {(self._started.heap_max_bytes or 0) // KB}K, committed {total}"
        yield exited.time_s, tags, "Heap"
        yield exited.time_s, tags, f" garbage-first heap   total {total}, used {used_kb}K"
