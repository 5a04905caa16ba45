"""From the lines of one log file to events. Unfinished collections are kept by GC id."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from sim.events import CycleEnded, CycleStarted, Event, JvmExited, JvmStarted, Pause, PhaseEnded, PhaseTime, Space
from sim.gclog.header import read_header_line
from sim.gclog.lines import number, time_of
from sim.scenario.units import KB, MB

_NUMBERED = re.compile(r"GC\((\d+)\) +(.*)")
_MS = r"(\d+[.,]\d+) ?ms$"
_HEAP_CHANGE = r"(\d+)M->(\d+)M\((\d+)M\)"
_BRACKETED = re.compile(r"\(((?:[^()]|\(\))*)\)")
_G1_KINDS = ("Normal", "Concurrent Start", "Prepare Mixed", "Mixed", "Concurrent End")
_BEFORE_JDK_11 = {"Initial Mark": "Young (Concurrent Start)", "Mixed": "Young (Mixed)"}
_EXIT_HEAP = re.compile(r" *garbage-first heap +total (?:reserved \d+K, committed )?(\d+)K, used (\d+)K")
_EXIT_METASPACE = re.compile(r" *Metaspace +used (\d+)K")


@dataclass
class _Collection:
    """What the lines before a collection's last one have told."""

    details: dict[str, Any] = field(default_factory=dict)
    regions: dict[str, tuple[int, int, int | None]] = field(default_factory=dict)
    phases: list[PhaseTime] = field(default_factory=list)


class Parser:
    def __init__(self) -> None:
        self.unread_lines = 0
        """Lines that begin like a record of a collection, and do not end like one."""
        self.has_times = False
        self.collector: str | None = None
        self._header: dict[str, Any] = {}
        self._exit: dict[str, Any] = {}
        self._open: dict[int, _Collection] = {}
        self._region_bytes: int | None = None
        self._decorators = ""
        self._time_s = 0.0

    def parse(self, lines: Iterable[tuple[str, str]]) -> Iterator[Event]:
        for self._decorators, message in lines:
            if numbered := _NUMBERED.match(message):
                yield from self._flush()
                if event := self._read_numbered(int(numbered[1]), numbered[2]):
                    yield event
            else:
                yield from self._read_unnumbered(message)
        yield from self._flush()

    def _now_s(self) -> float:
        if (time_s := time_of(self._decorators)) is not None:
            self._time_s, self.has_times = time_s, True
        return self._time_s

    def _flush(self) -> Iterator[Event]:
        """The header and the exit lines are complete once something else follows."""
        if self._header:
            yield JvmStarted(thread="main", **self._header)
        if self._exit:
            yield JvmExited(**self._exit)
        self._header, self._exit = {}, {}

    def _read_unnumbered(self, message: str) -> Iterator[Event]:
        if facts := read_header_line(message):
            if self._exit or facts.keys() & self._header.keys():
                yield from self._flush()
            self._header = {"time_s": self._now_s()} | self._header | facts
            if "compact_headers" not in facts:  # that line follows the start
                self._header["time_s"] = self._now_s()
            self.collector = facts.get("collector", self.collector)
            self._region_bytes = facts.get("region_bytes", self._region_bytes)
        elif found := _EXIT_HEAP.match(message):
            self._exit = {
                "time_s": self._now_s(),
                "heap_capacity_bytes": int(found[1]) * KB,
                "heap_used_bytes": int(found[2]) * KB,
            }
        elif self._exit and (found := _EXIT_METASPACE.match(message)):
            self._exit["metaspace_bytes"] = int(found[1]) * KB

    def _read_numbered(self, gc_id: int, message: str) -> Event | None:
        rules = _RULES.get(message.partition(" ")[0], ())
        for pattern, handler in rules:
            if found := pattern.match(message):
                return handler(self, gc_id, found)
        self.unread_lines += message.startswith("Pause ")
        return None

    def _collection(self, gc_id: int) -> _Collection:
        return self._open.setdefault(gc_id, _Collection())

    def _ignore(self, gc_id: int, found: re.Match[str]) -> None:
        pass

    def _pause(self, gc_id: int, found: re.Match[str]) -> Event:
        title, *heap_mb, duration_ms = found.groups()
        collection = self._open.pop(gc_id, _Collection())
        name, notes = title.partition(" (")[0], _BRACKETED.findall(title)
        if any(note.startswith("G1 ") for note in notes):
            self.collector = "g1"
        if notes and notes[0] in _G1_KINDS:
            name += f" ({notes.pop(0)})"
        elif self.collector == "g1":
            name = _BEFORE_JDK_11.get(name, "Young (Normal)" if name == "Young" else name)
        causes = [note for note in notes if not note.startswith("Evacuation Failure")]
        before_bytes, after_bytes, capacity_bytes = (None if mb is None else int(mb) * MB for mb in heap_mb)
        details: dict[str, Any] = {"evacuation_failed": len(causes) < len(notes)}
        details |= collection.details | self._spaces(collection, before_bytes)
        return Pause(
            time_s=self._now_s(),
            gc_id=gc_id,
            name=name,
            duration_s=number(duration_ms) / 1e3,
            cause=causes[0] if causes else None,
            heap_before_bytes=before_bytes,
            heap_after_bytes=after_bytes,
            heap_capacity_bytes=capacity_bytes,
            phases=tuple(collection.phases),
            **details,
        )

    def _spaces(self, collection: _Collection, before_bytes: int | None) -> dict[str, Space]:
        counts = dict(collection.regions)
        archive = counts.pop("archive", (0, 0, None))
        if len(counts) < 4:
            return {}
        counts["old"] = (counts["old"][0] + archive[0], counts["old"][1] + archive[1], None)
        regions = sum(before for before, _, _ in counts.values())
        # Without a header, the size follows from the occupancy: it is a power of two, and most regions are full.
        size = self._region_bytes or MB << max(0, round(math.log2(max(before_bytes or 0, 1) / MB / max(regions, 1))))
        return {
            name: Space(before * size, after * size, None if target is None else target * size)
            for name, (before, after, target) in counts.items()
        }

    def _regions(self, gc_id: int, found: re.Match[str]) -> None:
        self.collector = "g1"
        self._collection(gc_id).regions[found[1].lower()] = (
            int(found[2]),
            int(found[3]),
            int(found[4]) if found[4] else None,
        )

    def _pause_phase(self, gc_id: int, found: re.Match[str]) -> None:
        self._collection(gc_id).phases.append(PhaseTime(found[1], number(found[2]) / 1e3))

    def _workers(self, gc_id: int, found: re.Match[str]) -> None:
        self._collection(gc_id).details["workers"] = int(found[1])

    def _metaspace(self, gc_id: int, found: re.Match[str]) -> None:
        self._collection(gc_id).details["metaspace_bytes"] = int(found[1]) * KB

    def _to_space_exhausted(self, gc_id: int, found: re.Match[str]) -> None:
        self._collection(gc_id).details["evacuation_failed"] = True

    def _abort(self, gc_id: int, found: re.Match[str]) -> None:
        self._collection(gc_id).details["aborted"] = True

    def _cycle(self, gc_id: int, found: re.Match[str]) -> Event:
        name = "Concurrent Mark Cycle" if found[1] == "Concurrent Cycle" else found[1]
        if found[2] is None:
            return CycleStarted(time_s=self._now_s(), gc_id=gc_id, name=name)
        aborted = "aborted" in self._open.pop(gc_id, _Collection()).details
        return CycleEnded(
            time_s=self._now_s(), gc_id=gc_id, name=name, duration_s=number(found[2]) / 1e3, aborted=aborted
        )

    def _concurrent_phase(self, gc_id: int, found: re.Match[str]) -> Event:
        return PhaseEnded(time_s=self._now_s(), gc_id=gc_id, name=found[1], duration_s=number(found[2]) / 1e3)


_Handler = Callable[[Parser, int, re.Match[str]], Event | None]
_RULES: dict[str, list[tuple[re.Pattern[str], _Handler]]] = {}


def _rule(first_words: str, pattern: str, handler: _Handler) -> None:
    for word in first_words.split():
        _RULES.setdefault(word, []).append((re.compile(pattern), handler))


_rule("Pause", rf"Pause (.+?)(?: {_HEAP_CHANGE})? {_MS}", Parser._pause)
_rule("Pause", r"Pause (?:(?!\dM).)*[a-z)]$", Parser._ignore)  # the line that opens a pause
_rule("Eden Survivor Old Archive Humongous", r"(\w+) regions: (\d+)->(\d+)(?:\((\d+)\))?", Parser._regions)
_rule("Pre Merge Evacuate Post Other:", rf"((?:\w+ )*(?:Collection Set|Heap Roots)|Other): {_MS}", Parser._pause_phase)
_rule("Phase", rf"Phase \d: (.+) {_MS}", Parser._pause_phase)
_rule("Using", r"Using (\d+) workers of \d+ for (?:evacuation|full)", Parser._workers)
_rule("Metaspace:", r"Metaspace: \S+?->(\d+)K", Parser._metaspace)
_rule("To-space", r"To-space exhausted", Parser._to_space_exhausted)
_rule("Concurrent", r"Concurrent Mark Abort", Parser._abort)
_rule("Concurrent", rf"(Concurrent (?:Mark |Undo )?Cycle)(?:$| {_MS})", Parser._cycle)
_rule("Concurrent", rf"(Concurrent [^(\d]+?)(?: \(.*\))? {_MS}", Parser._concurrent_phase)
