"""The lines that all collectors share."""

import math
import re
from collections.abc import Iterator
from typing import Any

from sim.events import (
    CycleEnded,
    CycleStarted,
    Event,
    JvmExited,
    JvmStarted,
    Pause,
    PhaseEnded,
    PhaseStarted,
    PhaseTime,
    Space,
)
from sim.gclog.lines import number
from sim.gclog.reading import MS, Reading, Rules
from sim.scenario.units import KB, MB

Line = tuple[float, str, str]
"""Time, tags and message."""

RULES = Rules()
PAUSE = rf"Pause (.+?)(?: (\d+)M->(\d+)M\((\d+)M\))? {MS}"
_BRACKETED = re.compile(r"\(((?:[^()]|\(\))*)\)")


def pause_fields(reading: Reading, found: re.Match[str]) -> tuple[dict[str, Any], list[str]]:
    """The fields of `Pause` that a line matching `PAUSE` gives, and the words that it has in brackets."""
    title, *heap_mb, duration_ms = found.groups()
    notes, collection = _BRACKETED.findall(title), reading.collection
    sizes = zip(("heap_before_bytes", "heap_after_bytes", "heap_capacity_bytes"), heap_mb, strict=True)
    fields: dict[str, Any] = {
        "time_s": reading.now_s,
        "gc_id": reading.gc_id,
        "generation": reading.generation,
        "name": title.partition(" (")[0],
        "cause": notes[0] if notes else None,
        "duration_s": number(duration_ms) / 1e3,
        "phases": tuple(collection.phases),
    }
    fields |= {name: int(mb) * MB for name, mb in sizes if mb} | collection.details
    return fields | _spaces_from_regions(reading, fields.get("heap_before_bytes", 0)), notes


def _spaces_from_regions(reading: Reading, before_bytes: int) -> dict[str, Space]:
    counts = dict(reading.collection.regions)
    archive = counts.pop("archive", (0, 0, None))
    if counts.keys() != {"eden", "survivor", "old", "humongous"}:
        return {}
    counts["old"] = (counts["old"][0] + archive[0], counts["old"][1] + archive[1], None)
    regions = sum(before for before, _, _ in counts.values())
    # Without a header, the size follows from the occupancy: it is a power of two, and most regions are full.
    size = reading.facts.get("region_bytes") or MB << max(
        0, round(math.log2(max(before_bytes, 1) / MB / max(regions, 1)))
    )
    return {
        name: Space(before * size, after * size, None if target is None else target * size)
        for name, (before, after, target) in counts.items()
    }


@RULES.line("Pause", PAUSE)
def _pause(reading: Reading, found: re.Match[str]) -> Iterator[Event]:
    fields, _ = pause_fields(reading, found)
    reading.close_collection()
    if (inner := reading.last_pause) and (inner.name, inner.gc_id) == ("Full", reading.gc_id + 1):
        fields["duration_s"] = max(0.0, fields["duration_s"] - inner.duration_s)  # JDK 11 nests one in the other
    if fields["cause"] == "Ergonomics":
        reading.facts.setdefault("collector", "parallel")
    reading.last_pause = Pause(**fields)
    yield reading.last_pause


@RULES.line("Pause", r"Pause (?:(?!\dM).)*[A-Za-z)]$")
def _pause_opens(reading: Reading, found: re.Match[str]) -> None:
    """Its last line says it all again."""


@RULES.line("Phase", rf"Phase \d: (.+) {MS}")
def pause_phase(reading: Reading, found: re.Match[str]) -> None:
    reading.collection.phases.append(PhaseTime(found[1], number(found[2]) / 1e3))


@RULES.line("Using", r"Using (\d+) workers of \d+ for (?:evacuation|full)")
def _workers(reading: Reading, found: re.Match[str]) -> None:
    reading.collection.details["workers"] = int(found[1])


@RULES.line("Metaspace:", r"Metaspace: \S+?->(\d+)K")
def _metaspace(reading: Reading, found: re.Match[str]) -> None:
    reading.collection.details["metaspace_bytes"] = int(found[1]) * KB


@RULES.line("To-space Promotion", r"To-space exhausted|Promotion failed")
def _copying_failed(reading: Reading, found: re.Match[str]) -> None:
    reading.collection.details["evacuation_failed"] = True


@RULES.line("Concurrent", rf"(Concurrent [^(\d]+?)(?: \(.*\))? {MS}")
def concurrent_phase(reading: Reading, found: re.Match[str]) -> Iterator[Event]:
    duration_s = number(found[2]) / 1e3
    yield PhaseEnded(
        time_s=reading.now_s, gc_id=reading.gc_id, name=found[1], duration_s=duration_s, generation=reading.generation
    )


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:.3f}ms"


class Writer:
    """Lines for any collector. Each dialect adds its own."""

    def __init__(self, started: JvmStarted) -> None:
        self.started = started

    def lines(self, event: Event) -> Iterator[Line]:
        match event:
            case Pause():
                yield from self.pause_lines(event)
            case CycleStarted() | PhaseStarted():
                yield event.time_s, self._tags(event), f"GC({event.gc_id}) {event.name}"
            case CycleEnded() | PhaseEnded():
                yield (
                    event.time_s,
                    self._tags(event),
                    f"GC({event.gc_id}) {event.name} {milliseconds(event.duration_s)}",
                )
            case JvmExited():
                messages = ["Heap", *self.exit_messages(event)]
                if event.metaspace_bytes:
                    messages.append(f" Metaspace       used {event.metaspace_bytes // KB}K")
                yield from (
                    (event.time_s, "gc,exit" if self.started.jdk == 25 else "gc,heap,exit", each) for each in messages
                )

    @staticmethod
    def _tags(event: Event) -> str:
        return "gc,marking" if isinstance(event, PhaseStarted | PhaseEnded) else "gc"

    def pause_lines(self, pause: Pause) -> Iterator[Line]:
        title = f"Pause {pause.name}" + (f" ({pause.cause})" if pause.cause else "")
        sizes = (pause.heap_before_bytes, pause.heap_after_bytes, pause.heap_capacity_bytes)
        change = "" if None in sizes else " {}M->{}M({}M)".format(*((size or 0) // MB for size in sizes))
        lines = [
            (pause.start_s, "gc,start", title),
            *self.detail_lines(pause),
            (pause.time_s, "gc", f"{title}{self.failure_note(pause)}{change} {milliseconds(pause.duration_s)}"),
        ]
        if change:
            lines.append(
                (pause.time_s, "gc,cpu", f"User={pause.cpu_s or 0:.2f}s Sys=0.00s Real={pause.duration_s:.2f}s")
            )
        yield from ((time_s, tags, f"GC({pause.gc_id}) {message}") for time_s, tags, message in lines)

    def detail_lines(self, pause: Pause) -> Iterator[Line]:
        """Between a pause's first line and its last, without the GC id."""
        yield from ()

    def failure_note(self, pause: Pause) -> str:
        return ""

    def full_phase_lines(self, pause: Pause, numbered: bool = True) -> Iterator[Line]:
        setup, *phases = pause.phases
        at_s = pause.start_s + setup.duration_s
        for position, phase in enumerate(phases, 1):
            title = f"Phase {position}: {phase.name}" if numbered else phase.name
            yield at_s, "gc,phases,start", title
            at_s = min(at_s + phase.duration_s, pause.time_s)
            yield at_s, "gc,phases", f"{title} {milliseconds(phase.duration_s)}"

    def exit_messages(self, exited: JvmExited) -> list[str]:
        return [
            f" heap   total {(exited.heap_capacity_bytes or 0) // KB}K, used {(exited.heap_used_bytes or 0) // KB}K"
        ]
