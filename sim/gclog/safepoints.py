"""Reads the line that ends each safepoint, many at a time: a log may have millions.

JDK 7 to 12: Total time for which application threads were stopped: 0.5 seconds, Stopping threads took: 0.1 seconds
Later: Safepoint "ThreadDump", Time since last: 9 ns, Reaching safepoint: 1 ns, Cleanup: 2 ns, At safepoint: 3 ns, ...
"""

import operator
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from sim.gclog.lines import DECORATORS, EPOCH_S, clock_in, compiled, jdk_8_clock_in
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
        form = _NEW if NEW_WORDS in text else _OLD
        if not (found := form.findall(text)):
            return 0
        stops, (reaches_s, others_s) = self._stops, _lengths_s(found)
        if not stops.is_logged:
            stops.is_logged, stops.tells_reach = True, form is _NEW or bool(found[0][1])
        has_long, since = max(reaches_s) + max(others_s) >= KEPT_FROM_S, 0
        for place, line in enumerate(form.finditer(text)):
            if place and not has_long:
                break
            reach_s, other_s = reaches_s[place], others_s[place]
            if not place and paused_s:
                other_s = others_s[place] = max(0.0, other_s - paused_s)
            if reach_s + other_s >= KEPT_FROM_S or not (place or paused_s):
                names = _NAME.findall(text, since, line.start())
                operation = names[-1] if names else None if place else self.operation
                is_untold = bool(_OF_A_COLLECTOR.match(operation)) if operation else may_have_paused and not place
                if is_untold and (place or not paused_s):  # a collection whose pause is not logged, or is cut off
                    other_s = others_s[place] = 0.0
                if reach_s + other_s >= KEPT_FROM_S:
                    clock_s = _clock_s(_line_before(text, line.start()))
                    stops.add_long(Stop(clock_s, operation, reach_s, other_s, 0.0 if place else paused_s))
                    reaches_s[place] = others_s[place] = 0.0
            if not self._first_line:
                self._first_line = _line_before(text, line.start())
            since = line.end()
        stops.add_short(reaches_s, others_s)
        self._last_line = _line_before(text, text.rfind(NEW_WORDS if form is _NEW else OLD_WORDS))
        self.operation = None
        return len(found)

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


def _lengths_s(found: Sequence[tuple[str, ...]]) -> tuple[list[float], list[float]]:
    """Of the wait for each safepoint, and of the time at it."""
    columns = [_numbers(column) for column in zip(*found, strict=True)]
    if len(columns) == _NEW.groups:
        reaches_ns, cleanups_ns, at_ns = columns
        return [each / 1e9 for each in reaches_ns], [each / 1e9 for each in map(operator.add, cleanups_ns, at_ns)]
    totals_s, reaches_s = columns
    return reaches_s, [each if each > 0 else 0.0 for each in map(operator.sub, totals_s, reaches_s)]


def _numbers(texts: Sequence[str]) -> list[float]:
    """A part that a line lacks is 0."""
    return list(map(float, f"0{' 0'.join(texts)}".replace(",", ".").split()))


def _line_before(text: str, place: int) -> str:
    return text[text.rfind("\n", 0, place) + 1 : place]


def _clock_s(line: str) -> float | None:
    return clock_in(found[0]) if (found := DECORATORS.search(line)) else jdk_8_clock_in(line)
