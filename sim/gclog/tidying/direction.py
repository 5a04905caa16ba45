"""Which way a JVM's lines run."""

from collections.abc import Iterable
from dataclasses import dataclass

from sim.gclog.header import read_header_line
from sim.gclog.tidying.marks import GC_ID, mark_of

# The JVM writes each second line just after the first, as a rule within the same millisecond.
_NEIGHBOURS = (
    ("Eden regions", "Survivor regions"),
    ("DefNew: ", "Tenured: "),
    ("PSYoungGen: ", "ParOldGen: "),
    (" Live: ", " Garbage: "),
    ("Adaptive CSet", "Collectable Garbage"),
    ("[Eden: ", "[Times: "),
    ("Desired survivor", "- age "),
)
_SHUFFLED_SHARE = 0.1
_FEWEST_STEPS_BACK = 4


@dataclass
class Steps:
    """Counts from each line to the next."""

    forward: int = 0
    back: int = 0

    def add(self, before: float | None, now: float) -> None:
        if before is not None:
            self.forward += now > before
            self.back += now < before


class Direction:
    def __init__(self, lines: Iterable[str]) -> None:
        by_clock, by_id, self._neighbours = Steps(), Steps(), Steps()
        last_s, last_id, last_line = None, None, ""
        self.has_times, self._is_unified, self._banners = False, False, set[str]()
        for line in lines:
            self._note_neighbours(last_line, line)
            last_line = line
            if not (mark := mark_of(line)):
                continue
            if (clock_s := mark.clock_s) is not None:
                by_clock.add(last_s, clock_s)
                last_s, self.has_times = clock_s, True
            if numbered := GC_ID.search(line):
                by_id.add(last_id, int(numbered[1]))
                last_id, self._is_unified = int(numbered[1]), True
            elif len(self._banners) < 2 and "collector" in read_header_line(
                line[mark.start + len(mark.stamps) :].strip()
            ):
                self._banners.add(line[mark.start :])
        self._steps = by_clock if self.has_times else by_id

    def _note_neighbours(self, line: str, following: str) -> None:
        for first, second in _NEIGHBOURS:
            if first in line and second in following:
                self._neighbours.forward += second not in line and first not in following
            elif second in line and first in following:
                self._neighbours.back += first not in line and second not in following

    @property
    def is_reversed(self) -> bool:
        """A store that sorts newest first may still keep the lines of one instant in their order."""
        neighbours = self._neighbours
        if neighbours.back != neighbours.forward:
            return neighbours.back > neighbours.forward and self._steps.back >= self._steps.forward
        return self._steps.back > self._steps.forward

    @property
    def is_shuffled(self) -> bool:
        """One JVM's lines, in so many pieces that only sorting by time can help."""
        back, forward = self._steps.back, self._steps.forward
        if self.is_reversed:
            back, forward = forward, back
        if not self.has_times or back < _FEWEST_STEPS_BACK or len(self._banners) > 1:
            return False
        # Without ids, nothing would show afterwards that the lines were those of two JVMs.
        return back > _SHUFFLED_SHARE * (back + forward) if self._is_unified else back > 2 * forward
