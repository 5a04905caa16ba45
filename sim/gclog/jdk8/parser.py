"""From JDK 8's text to events. A record may span many lines, and other threads write into the middle of it."""

import itertools
import re
from collections.abc import Iterable

from sim.events import MODE_FAILURE, Event, Pause
from sim.gclog.cms import CMS, after_scavenge
from sim.gclog.jdk8.cms import ENDINGS, Cms, OpenPause, has_mode_failure, own_times, without_intrusions
from sim.gclog.jdk8.g1 import G1
from sim.gclog.jdk8.generational import Generations
from sim.gclog.jdk8.header import read_header
from sim.gclog.jdk8.record import (
    CPU_TIMES,
    OPENING,
    SECONDS,
    further_ends,
    last_words,
    reference_fields,
    without_workers_times,
)
from sim.gclog.lines import compiled, jdk_8_clock_in, number
from sim.gclog.out_of_memory import ERROR_NAME, errors_in
from sim.gclog.quick import new_pause
from sim.gclog.reading import Reading
from sim.gclog.safepoints import OLD_WORDS
from sim.scenario.units import KB

_CONCURRENT = compiled(rf"\[GC concurrent-([a-z-]+)(?:{SECONDS}|[^\]\n]*\])")
_METASPACE = compiled(r"\[Metaspace: \d+K->(\d+)K")
_THRESHOLD = compiled(r"new threshold (\d+)")
_NAMES = {"remark": "Remark", "cleanup": "Cleanup"}
_SIGNS = {"[PS": "parallel", "[DefNew": "serial", "[Tenured": "serial"}
_SIGN_OF_CMS = compiled(r"\[ParNew|\[(?:1 )?CMS[-: \d]|\(CMS (?:Initial Mark|Final Remark)\)")
_STAMP_CHARS = 100
_LONGEST_RECORD_CHARS = 1 << 20


class Jdk8Parser:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._text = ""  # from the last record's first line on, since more of it may follow
        self._is_launch = False
        self._begin_jvm()

    def _begin_jvm(self) -> None:
        self._ids, self._ended_s = itertools.count(), 0.0
        self._g1, self._generations = G1(self._ids.__next__), Generations()
        self._cms = Cms(self._ids.__next__)

    def feed(self, text: str) -> None:
        text = self._text + text
        openings = list(OPENING.finditer(text))
        kept_from = _stamps_start(text, openings[-1].start()) if openings else 0
        if len(text) - kept_from > _LONGEST_RECORD_CHARS:
            kept_from = len(text)
        self._text = text[kept_from:]
        self._read(text[:kept_from], [opening for opening in openings if opening.start() < kept_from])

    def finish(self) -> None:
        text, self._text = self._text, ""
        self._read(text, list(OPENING.finditer(text)))
        self._note_launch()
        self._open_marking_pause(None)

    def _read(self, text: str, openings: list[re.Match[str]]) -> None:
        ends = [*(opening.start() for opening in openings), len(text)]
        self._read_between(text[: ends[0]])
        for opening, end in zip(openings, ends[1:], strict=True):
            start = opening.start()
            stamps = text[_stamps_start(text, start) : start]
            if self._may_be_cms(text, start, end):
                self._read_cms(opening, stamps, end)
                continue
            times = CPU_TIMES.search(text, start, end)
            record = text[start : times.start() if times else end]
            self._read_record(opening, stamps, record, times)
            if not times:
                for line in further_ends(record):
                    self._reading.count_unread(line)
            self._read_between(text[times.end() : end] if times else record, seeks_concurrent=bool(times))

    def _may_be_cms(self, text: str, start: int, end: int) -> bool:
        facts = self._reading.facts
        if facts.get("collector") in (None, "serial") and _SIGN_OF_CMS.search(text, start, end):
            facts["collector"] = CMS
        return facts.get("collector") == CMS

    def _read_cms(self, opening: re.Match[str], stamps: str, end: int) -> None:
        text, start = opening.string, opening.start()
        if name := self._cms.pause_opened_by(text[start:end], opening[3]):
            first_line = stamps + text[start:end].partition("\n")[0]
            self._open_marking_pause(OpenPause(name, self._time_of(stamps), first_line))
            self._read_between(text[start:end])
            return
        times = own_times(text, start, end)
        record = text[start : times.start() if times else end]
        if not times:  # a plain log, or one that is cut off
            seconds = last_words(without_intrusions(record), needs_heap=True)[1]
            record = record[: record.rfind(f"{seconds} secs]") + len(f"{seconds} secs]")] if seconds else record
        self._read_record(opening, stamps, record, times)
        self._read_between(text[times.end() if times else start + len(record) : end])

    def _open_marking_pause(self, pause: OpenPause | None) -> None:
        if unfinished := self._cms.open_pause:
            self._reading.count_unread(unfinished.first_line)
        self._cms.open_pause = pause

    def _read_endings(self, text: str) -> None:
        reading = self._reading
        for found in ENDINGS.finditer(text):
            now_s = self._time_of(text[_stamps_start(text, found.start()) : found.start()]) if found[1] else 0
            for event in self._cms.ending(found, now_s, reading.stretch.has_times):
                latest = reading.records[-1] if reading.records else None
                self._emit([after_scavenge(event, latest) if isinstance(event, Pause) else event])

    def _read_between(self, text: str, seeks_concurrent: bool = True) -> None:
        reading = self._reading
        if self._may_be_cms(text, 0, len(text)):
            self._read_endings(text)
            for line in text.split("\n") if "K->" in text else ():
                if "[Times: " in line and "K->" in line:  # the end of a record whose start is cut off
                    reading.count_unread(line)
        elif seeks_concurrent and "[" in text:
            self._read_concurrent(text)
            for line in text.split("\n") if "[Times: " in text else ():
                if "[Times: " in line:  # the end of a record whose start is cut off
                    reading.count_unread(line)
        if ERROR_NAME in text:
            self._emit(errors_in(text, max(self._ended_s, reading.time_s)))
        if stretch := read_header(text):
            if self._is_launch or "GC log file created" in text:  # each rotated file repeats the header
                reading.facts |= stretch.facts
                reading.stretch.flags = stretch.flags or reading.stretch.flags
            else:
                of_the_last_jvm, _, text = text.partition("JRE (" if "JRE (" in text else "CommandLine flags: ")
                reading.read_safepoints(of_the_last_jvm)
                reading.begin_jvm(stretch)
                self._begin_jvm()
                self._is_launch = True
        if OLD_WORDS in text:
            reading.read_safepoints(text)

    def _read_concurrent(self, text: str) -> None:
        for found in _CONCURRENT.finditer(text):
            if not found[1].endswith("-start"):
                now_s = self._time_of(text[_stamps_start(text, found.start()) : found.start()])
                self._emit(self._g1.concurrent(found[1], now_s, number(found[2] or "0")))

    def _read_record(self, opening: re.Match[str], stamps: str, record: str, times: re.Match[str] | None) -> None:
        reading = self._reading
        is_full, g1_kind, cause = opening.groups()
        collector = reading.facts.get("collector")
        if collector is None or (collector == "serial" and "[DefNew" not in record):  # which flags only imply
            collector = self._find_collector(record, g1_kind, cause)
        began_s = self._time_of(stamps)
        has_concurrent = "[GC concurrent" in record
        own = _CONCURRENT.sub("", record) if has_concurrent else record
        own = without_workers_times(own) if g1_kind else own
        if collector == CMS:
            self._read_endings(record if "[CMS-c" in record else "")
            own = without_intrusions(own)
        pause, seconds = last_words(own, needs_heap=not g1_kind)
        if not seconds:
            reading.count_unread(stamps + record.partition("\n")[0])
            return
        if has_concurrent:  # what another thread wrote during the pause comes before it, and the rest after
            closing = record.find(seconds)
            self._read_concurrent(record[:closing])
        pause["duration_s"] = number(seconds)
        pause["time_s"] = began_s + pause["duration_s"] if reading.stretch.has_times else began_s
        self._ended_s = pause["time_s"]
        pause["name"] = "Full" if is_full else _NAMES.get(g1_kind, "Young")
        pause["cause"] = "System.gc()" if cause == "System" else cause
        if times:
            pause["cpu_s"] = number(times[1]) + number(times[2])
        if "threshold " in own and (threshold := _THRESHOLD.search(own)):
            pause["tenuring_threshold"] = int(threshold[1])
        if "Ref" in own:
            pause |= reference_fields(own)
        if "[Metaspace" in own and (metaspace := _METASPACE.search(own)):
            pause["metaspace_bytes"] = int(metaspace[1]) * KB
        if g1_kind in _NAMES:
            self._emit(self._g1.cycle_pause(pause))
        elif g1_kind or (is_full and collector == "g1"):
            self._emit(self._g1.collection(own, pause))
        else:
            pauses = self._generations.pauses(own, pause)
            if collector == CMS and has_mode_failure(own) and pause["cause"] in ("Allocation Failure", None):
                pauses[-1]["cause"] = MODE_FAILURE
            self._emit([new_pause(gc_id=next(self._ids), **each) for each in pauses])
        if has_concurrent:
            self._read_concurrent(record[closing:])

    def _find_collector(self, record: str, g1_kind: str | None, cause: str | None) -> str | None:
        collector = next((name for sign, name in _SIGNS.items() if sign in record), None)
        if g1_kind or "[Eden: " in record:
            collector = "g1"
        elif cause == "Ergonomics":
            collector = "parallel"
        if collector:
            self._reading.facts["collector"] = collector
        return collector

    def _time_of(self, stamps: str) -> float:
        reading = self._reading
        stretch = reading.stretch
        if (clock_s := jdk_8_clock_in(stamps)) is not None:
            reading.set_clock(clock_s, stamps)
        if reading.stretch is not stretch:
            self._begin_jvm()
        return reading.time_s

    def _emit(self, events: Iterable[Event]) -> None:
        self._note_launch()
        self._reading.stretch.signs.add("pre-unified format")
        self._reading.records += events

    def _note_launch(self) -> None:
        """The header has no time, and may come in two pieces, so it waits for the first record."""
        if self._is_launch:
            self._is_launch = False
            self._reading.records.append(self._reading.stretch.header)


def _stamps_start(text: str, position: int) -> int:
    earliest = position - _STAMP_CHARS if position > _STAMP_CHARS else 0
    return text.rfind("\n", earliest, position) + 1 or earliest
