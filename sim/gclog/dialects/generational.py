"""The lines of Serial and Parallel."""

import re
from collections.abc import Iterator

from sim.events import JvmExited, JvmStarted, Pause, Space
from sim.gclog.dialects import common
from sim.gclog.dialects.common import Line
from sim.gclog.reading import MS, Reading, Rules
from sim.scenario.units import KB

RULES = Rules()
_CHANGE = r"(\d+)K(?:\(\d+K\))?->(\d+)K\((\d+)K\)"
_COLLECTORS = {"DefNew": "serial", "PSYoungGen": "parallel", "ParNew": "cms"}


def _space(*kilobytes: str) -> Space:
    return Space(*(int(each) * KB for each in kilobytes))


@RULES.line("DefNew: PSYoungGen: ParNew:", rf"(\w+): {_CHANGE}(?: Eden: {_CHANGE} From: {_CHANGE})?")
def _young(reading: Reading, found: re.Match[str]) -> None:
    reading.facts.setdefault("collector", _COLLECTORS[found[1]])
    if found[5]:
        eden, survivor = _space(*found.groups()[4:7]), _space(*found.groups()[7:])
    else:  # before JDK 14, only the generation as a whole
        eden, survivor = _space(found[2], "0"), _space("0", found[3])
    reading.collection.details |= {"eden": eden, "survivor": survivor}


@RULES.line("Tenured: ParOldGen:", rf"\w+: {_CHANGE}")
def _old(reading: Reading, found: re.Match[str]) -> None:
    reading.collection.details["old"] = _space(*found.groups())


RULES.line("Marking Summary Compaction", rf"(\w+ Phase) {MS}")(common.pause_phase)


class Writer(common.Writer):
    def __init__(self, started: JvmStarted) -> None:
        super().__init__(started)
        self._is_serial = started.collector == "serial"
        self._last: tuple[Space, Space, Space] | None = None

    def detail_lines(self, pause: Pause) -> Iterator[Line]:
        if not (pause.eden and pause.survivor and pause.old):
            return
        if pause.evacuation_failed:
            yield pause.time_s, "gc,promotion", "Promotion failed"
        if pause.name == "Full":
            yield from self.full_phase_lines(pause, numbered=self._is_serial)
        spaces = (pause.eden, pause.survivor, pause.old)
        eden, survivor, old = (
            (now.before_bytes, was.capacity_bytes or 0, now.after_bytes, now.capacity_bytes or 0)
            for was, now in zip(self._last or spaces, spaces, strict=True)
        )
        self._last = spaces
        young = tuple(map(sum, zip(eden, survivor, strict=True)))
        changes = [
            "{}K({}K)->{}K({}K)".format(*(size // KB for size in sizes)) for sizes in (young, eden, survivor, old)
        ]
        young_name, old_name = ("DefNew", "Tenured") if self._is_serial else ("PSYoungGen", "ParOldGen")
        yield pause.time_s, "gc,heap", f"{young_name}: {changes[0]} Eden: {changes[1]} From: {changes[2]}"
        yield pause.time_s, "gc,heap", f"{old_name}: {changes[3]}"

    def exit_messages(self, exited: JvmExited) -> list[str]:
        if not self._last:
            return super().exit_messages(exited)
        old = self._last[2]
        names = ("PSYoungGen", "ParOldGen")
        if self._is_serial:
            names = ("DefNew", "Tenured") if self.started.jdk == 25 else ("def new generation", "tenured generation")
        old_sizes = (old.capacity_bytes or 0, old.after_bytes)
        young_sizes = ((exited.heap_capacity_bytes or 0) - old_sizes[0], (exited.heap_used_bytes or 0) - old_sizes[1])
        return [
            f" {name}   total {total // KB}K, used {used // KB}K"
            for name, (total, used) in zip(names, (young_sizes, old_sizes), strict=True)
        ]
