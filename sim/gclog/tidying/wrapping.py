"""Lines that a terminal, a mail program or `fold` broke, and lines that lost the break between them."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sim.gclog.lines import DECORATORS, compiled
from sim.gclog.tidying.marks import JDK_8_HEADER, mark_of

_WIDTHS = range(60, 256)
_LONGEST_LINE_CHARS = 1 << 16
_FEWEST_CUTS = 2
_DROPPED_SPACES = 20  # a break between a table's columns swallows their padding
_END_OF_UNIFIED_LINE = compiled(r"^[\d.,]*m?s$|\d(?:ms|[KM%]\)|M \()")
_STAMPED = compiled(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[.,]\d{3}[+-]\d{4}: |\d+[.,]\d{3}: ")
_JDK_8_GOES_ON = ("Desired ", "- age ", "Adaptive", "PSAdaptive")  # the JVM's own breaks within a record
_NUMBERED = re.compile(rf"(?:\[[^\[\]]*\])*?{DECORATORS.pattern}GC\(\d+\) ")


class Wrap(NamedTuple):
    width: int
    at_spaces: bool

    def is_cut(self, line: str, following: str) -> bool:
        next_word = len(following.partition(" ")[0]) + _DROPPED_SPACES if self.at_spaces else 1
        return len(line) + next_word > self.width and bool(following) and not _begins_a_line(line, following)


def _begins_a_line(line: str, following: str) -> bool:
    if following.startswith(_JDK_8_GOES_ON) or JDK_8_HEADER.search(following):
        return True
    mark = mark_of(following)
    return bool(mark and mark.stamps) or (line.rstrip().endswith("]") and bool(_STAMPED.match(following)))


def wrap_in(head: str) -> Wrap | None:
    """No line is longer than the width, and some that reach it are plainly unfinished."""
    lines = head.split("\n")
    if (width := max(map(len, lines))) not in _WIDTHS:
        return None
    pairs = [pair for pair in itertools.pairwise(lines) if Wrap(width, at_spaces=True).is_cut(*pair)]
    cuts = [line for line, following in pairs if _is_unfinished(line, following)]
    if len(cuts) < _FEWEST_CUTS and not any("-XX:" in line for line in cuts):
        return None
    return Wrap(width, at_spaces=sum(len(line) == width for line in cuts) < 0.8 * len(cuts))


def _is_unfinished(line: str, following: str) -> bool:
    if "-XX:" in line:
        return "XX:" in following
    if (mark := mark_of(line)) and mark.is_unified:
        return line.count("(") > line.count(")") or bool(_END_OF_UNIFIED_LINE.search(following))
    return line.count("[") > line.count("]") and " secs" in line + following


def rejoined(lines: Iterable[str], wrap: Wrap) -> Iterator[str]:
    whole, last = "", ""
    for line in lines:
        if wrap.is_cut(last, line) and len(whole) < _LONGEST_LINE_CHARS:
            whole += " " * (wrap.at_spaces and not last.endswith(" ")) + line
        else:
            yield whole
            whole = line
        last = line
    yield whole


def parted(lines: Iterable[str]) -> Iterator[str]:
    """A file that is cut short runs into the next one under `cat`."""
    for line in lines:
        if line.count("] GC(") > 1:
            starts = [found.start() for found in _NUMBERED.finditer(line)][1:]
            yield from (line[start:end] for start, end in itertools.pairwise([0, *starts, len(line)]))
        else:
            yield line
