"""One JVM's lines as entries that can be moved whole, and those as runs that were written in one go."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sim.gclog.header import IDENTIFYING_FACTS, read_header_line
from sim.gclog.lines import compiled, date_in
from sim.gclog.safepoints import OLD_WORDS
from sim.gclog.tidying.marks import GC_ID, JDK_8_HEADER, mark_of, without_times

_RECORD = compiled(r"Pause .*\dms|Collection \(.*->|Concurrent GC |\[(?:Full )?GC")
_LONGEST_ENTRY_LINES = 2000
_JITTER_S = 0.05  # threads write their lines slightly out of order


@dataclass(slots=True)
class Entry:
    """A line of a unified log or a record of JDK 8's, with whatever follows up to the next."""

    lines: list[str]
    own_text: str = ""
    """Of its first line, without any prefix. Another delivery has the same."""
    stamps: str = ""
    clock_s: float | None = None
    gc_id: int | None = None
    is_header: bool = False
    is_launch: bool = False
    is_exit: bool = False
    repeats: int = 0

    @property
    def is_record(self) -> bool:
        return _RECORD.search(self.own_text) is not None

    @property
    def is_whole(self) -> bool:
        """Of two deliveries, such a one is kept."""
        return sum("[Times: " in line or "OutOfMemoryError" in line for line in self.lines) == 1


def entries_of(lines: Iterable[str]) -> Iterator[Entry]:
    entry, last_text = Entry([]), ""
    for line in lines:
        mark = mark_of(line)
        text = line[mark.start :] if mark else line if OLD_WORDS in line else without_times(line)
        if text == last_text:
            entry.repeats += mark is not None
            continue
        awaits_record = entry.is_header and not entry.own_text  # JDK 8's header has no time, so it joins the next
        header = None if mark else JDK_8_HEADER.search(line)
        if ((mark or header) and not awaits_record) or len(entry.lines) == _LONGEST_ENTRY_LINES:
            yield entry
            entry = Entry([], is_header=bool(header), is_launch=bool(header and "created" not in header[0]))
        entry.lines.append(line)
        if mark:
            # The count of one kind of reference may equal that of another.
            entry.own_text = text + last_text if " Discovered: " in text else text
            entry.stamps, entry.clock_s = mark.stamps, mark.clock_s
            if numbered := GC_ID.search(text):
                entry.gc_id = int(numbered[1])
            elif mark.is_unified and (facts := read_header_line(text[len(mark.stamps) :].strip())):
                entry.is_header, entry.is_launch = True, not IDENTIFYING_FACTS.isdisjoint(facts)
        entry.is_exit |= line.rstrip().endswith(" Heap") or line.strip() == "Heap"
        last_text = text
    yield entry


@dataclass(slots=True)
class Run:
    """Its positions are seconds, or GC ids in a log without times."""

    number: int
    first: float = math.inf
    last: float = -math.inf
    longest_silence: float = 0
    first_id: int | None = None
    highest_id: int | None = None
    launched_s: float | None = None
    """By the calendar, if the log has dates."""
    first_text: str = ""
    first_record: str = ""
    has_launch: bool = False
    has_exit: bool = False

    def is_broken_by(self, entry: Entry) -> bool:
        goes_back = entry.clock_s is not None and entry.clock_s < self.last - _JITTER_S
        skips = entry.gc_id is not None and self.highest_id is not None and entry.gc_id > self.highest_id + 1
        return goes_back or skips or (entry.is_header and bool(self.first_record))

    def add(self, entry: Entry, position: float | None) -> None:
        if position is not None:
            if self.first == math.inf:
                self.first = self.last = position
                self.launched_s = date.timestamp() - position if (date := date_in(entry.stamps)) else None
            self.longest_silence = max(self.longest_silence, position - self.last)
            self.last = max(self.last, position)
        if entry.gc_id is not None:
            self.first_id = entry.gc_id if self.first_id is None else self.first_id
            self.highest_id = max(entry.gc_id, self.highest_id or 0)
        self.first_text = self.first_text or entry.own_text
        if not self.first_record and entry.is_record:
            self.first_record = entry.own_text
        self.has_launch |= entry.is_launch
        self.has_exit |= entry.is_exit
