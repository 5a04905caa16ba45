"""Where in a line the JVM's own text begins, and what that tells of the line's place in the log."""

import re
from typing import NamedTuple

from sim.gclog.jdk8.record import OPENING
from sim.gclog.lines import DECORATORS, clock_in, compiled, date_in, number

GC_ID = compiled(r"GC\((\d+)\) ")
_JDK_8_STAMPS = compiled(r"(?:\d{4}-\d\d-\d\dT[\d:.,]+[+-]\d{4}: )?(?:(\d+[.,]\d{3}): )?(?:#\d+: )?$")
JDK_8_HEADER = compiled(
    r"(?:OpenJDK|Java HotSpot).* JRE \(|(?:[\d-]{10} [\d:]{8} )?GC log file created |CommandLine flags: "
)
_STAMP_CHARS = 70
_TIMES = re.compile(
    r"\d{4}[-/.]\d\d[-/.]\d\d[T ]?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?:\d\d:\d\d(?:[.,:]\d+)?(?: ?[AP]M)?"
    r"(?:Z| ?[+-]\d\d:?\d\d)?"
    r"|\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) +\d\d?\b|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b"
    r"|\b\d{10,}(?:\.\d+)?|\d+[.,]\d{3,}"
)


class Mark(NamedTuple):
    start: int
    """Of the JVM's text."""
    stamps: str
    """Its decorators, or what JDK 8 has for them."""
    is_unified: bool

    @property
    def clock_s(self) -> float | None:
        if self.is_unified:
            return clock_in(self.stamps)
        if (found := _JDK_8_STAMPS.match(self.stamps)) and found[1]:
            return number(found[1])
        return date.timestamp() if (date := date_in(self.stamps)) else None


def mark_of(line: str) -> Mark | None:
    """None for the application's lines, and for all but the first line of one of JDK 8's records."""
    if "GC" in line and (found := OPENING.search(line)):
        stamps = _JDK_8_STAMPS.search(line, max(0, found.start() - _STAMP_CHARS), found.start())
        return Mark(stamps.start(), stamps[0], False) if stamps else None
    if found := DECORATORS.search(line):
        return Mark(found.start(), found[0], True)
    return Mark(found.start(), "", True) if (found := GC_ID.search(line)) else None


def without_times(text: str) -> str:
    return _TIMES.sub("", text)
