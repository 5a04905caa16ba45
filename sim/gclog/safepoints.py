"""Reads the line that ends each safepoint, many at a time: a log may have millions.

JDK 7 to 12: Total time for which application threads were stopped: 0.5 seconds, Stopping threads took: 0.1 seconds
Later: Safepoint "ThreadDump", Time since last: 9 ns, Reaching safepoint: 1 ns, Cleanup: 2 ns, At safepoint: 3 ns, ...
"""

import operator
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from sim.gclog.lines import DECORATORS, EPOCH_S, clock_in, compiled, jdk_8_clock_in, number
from sim.gclog.stops import KEPT_FROM_S, Stop, Stops

OLD_WORDS, NEW_WORDS = "application threads were stopped: ", "Reaching safepoint: "
_OLD = compiled(rf"{OLD_WORDS}(\d+[.,]\d+) seconds(?:, Stopping threads took: (\d+[.,]\d+) seconds)?")
# 'Leaving safepoint' is left out: the threads are waking by then.
_NEW = compiled(rf"{NEW_WORDS}(\d+) ns, (?:Cleanup: (\d+) ns, )?At safepoint: (\d+) ns")
_NAME = re.compile(r'(?:Safepoint "|Entering safepoint region: )(\w{1,80})')
_OF_A_COLLECTOR = re.compile(r"(?:[ZX][A-Z]|Shenandoah|G1|CGC|CMS|Gen|ParallelGC|SerialGC)|\w*Collect")


def words_in(text: str) -> str | None:
    """Those that mark the lines of the form that the text has."""
    return NEW_WORDS if NEW_WORDS in text else OLD_WORDS if OLD_WORDS in text else None


class SafepointReader:
    """Of one stretch. A safepoint's line follows the lines of the pauses within it."""

    def __init__(self) -> None:
        self._stops = Stops()
        self._first_line = self._last_line = ""
        self.operation: str | None = None
        """JDK 9 to 12 name it as it begins."""

    def read(self, text: str, paused_s: float, may_have_paused: bool) -> int:
        """The text holds no pause, so only its first safepoint can be that of the pauses before. Returns how many."""
        form, words = (_NEW, NEW_WORDS) if NEW_WORDS in text else (_OLD, OLD_WORDS)
        if not (first := form.search(text)):
            return 0
        if not self._stops.is_logged:
            self._stops.is_logged, self._stops.tells_reach = True, bool(form is _NEW or first[2])
            self._first_line = _line_before(text, first.start())
        self._add(first, 0, paused_s, may_have_paused)
        self._last_line, self.operation, since = _line_before(text, text.rfind(words)), None, first.end()
        rest = form.findall(text, since)
        if rest and not self._add_if_short(rest):
            for line in form.finditer(text, since):
                self._add(line, since, paused_s=0, may_have_paused=False)
                since = line.end()
        return 1 + len(rest)

    def _add(self, line: re.Match[str], since: int, paused_s: float, may_have_paused: bool) -> None:
        if line.re is _NEW:
            reach_s, at_s = int(line[1]) / 1e9, (int(line[2] or 0) + int(line[3])) / 1e9
        else:
            reach_s = number(line[2] or "0")
            at_s = number(line[1]) - reach_s
        other_s, operation = at_s - paused_s if at_s > paused_s else 0.0, None
        if not paused_s or reach_s + other_s >= KEPT_FROM_S:
            names = _NAME.findall(line.string, since, line.start())
            operation = names[-1] if names else self.operation
            if not paused_s and (_OF_A_COLLECTOR.match(operation) if operation else may_have_paused):
                other_s = 0.0  # a collection whose pause is not logged, or is cut off
        if reach_s + other_s < KEPT_FROM_S:
            self._stops.add_short(reach_s, other_s, reach_s, other_s)
        else:
            clock_s = _clock_s(_line_before(line.string, line.start()))
            self._stops.add_long(Stop(clock_s, operation, reach_s, other_s, paused_s))

    def _add_if_short(self, found: Sequence[tuple[str, ...]]) -> bool:
        columns = [_numbers(column) for column in zip(*found, strict=True)]
        if len(columns) == _NEW.groups:
            unit_s, reaches, others = 1e-9, columns[0], list(map(operator.add, columns[1], columns[2]))
        else:
            unit_s, reaches, others = 1.0, columns[1], list(map(operator.sub, columns[0], columns[1]))
        reach_max_s, other_max_s = unit_s * max(reaches), unit_s * max(others)
        if is_short := reach_max_s + other_max_s < KEPT_FROM_S:
            self._stops.add_short(unit_s * sum(reaches), max(0.0, unit_s * sum(others)), reach_max_s, other_max_s)
        return bool(is_short)

    def note_operation(self, text: str) -> None:
        """Of the safepoint that the text leaves open."""
        place = text.rfind("Entering safepoint region: ")
        if place > text.rfind(OLD_WORDS) and (name := _NAME.match(text, place)):
            self.operation = name[1]

    def finished(self, origin: datetime | None) -> Stops:
        """With times as the stretch's events have them."""

        def time_s(clock_s: float | None) -> float | None:
            if clock_s is None or clock_s <= EPOCH_S:
                return clock_s
            return clock_s - origin.timestamp() if origin else None

        long = [each._replace(time_s=time_s(each.time_s)) for each in self._stops.long]
        first_s, last_s = (time_s(_clock_s(line)) for line in (self._first_line, self._last_line))
        return replace(self._stops, long=long, first_s=first_s, last_s=last_s)


def _numbers(texts: Sequence[str]) -> list[float]:
    try:
        return list(map(float, texts))
    except ValueError:  # decimal commas, or a part that this JDK does not write
        return [number(text) if text else 0.0 for text in texts]


def _line_before(text: str, place: int) -> str:
    return text[text.rfind("\n", 0, place) + 1 : place]


def _clock_s(line: str) -> float | None:
    return clock_in(found[0]) if (found := DECORATORS.search(line)) else jdk_8_clock_in(line)
