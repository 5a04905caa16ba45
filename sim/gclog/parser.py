"""From a log's text to events, in either of HotSpot's two formats."""

import re
from collections.abc import Iterable, Iterator

from sim.events import Event
from sim.gclog.jdk8.parser import Jdk8Parser
from sim.gclog.reading import Reading, Stretch
from sim.gclog.text import Source
from sim.gclog.unified import UnifiedParser

Records = list[Event | Stretch]

# Lines that only one format has.
_SIGNS_OF_JDK_8 = [
    re.compile(pattern)
    for pattern in (
        r"\[GC(?: pause| remark| cleanup| concurrent-| ?\([A-Z]| ?\[|--| +\d+[K.,]|\d| ?\n)",
        r"\[GC ?(?:(?:PS)?Adaptive|Desired |TLAB)",
        r"\[GC(?<=\d: \[GC) [A-Z]",
        r"\[Full GC",
        r"GC log file created ",
        r"JRE \(.*1\.\d\.0.*, built on",
        r"CommandLine flags: -XX:",
    )
]
_SIGNS_OF_UNIFIED = [re.compile(pattern) for pattern in (r"GC\(\d+\) ", r"\]\[gc[\w,]* *\] ", r"\ds\] Using ")]


class Parser:
    """One stream may hold both formats: the output of a service before and after its JDK was upgraded."""

    def __init__(self, source: Source) -> None:
        self.reading = Reading(source)
        self._current: UnifiedParser | Jdk8Parser = UnifiedParser(self.reading)
        self._other: UnifiedParser | Jdk8Parser = Jdk8Parser(self.reading)

    def parse(self, blocks: Iterable[str], finishes: bool = True) -> Iterator[Records]:
        """Unless it finishes, the last records wait for the next file to complete them."""
        records = self.reading.records
        for block in blocks:
            while (change := self._change_of_format(block)) is not None:
                self._current.feed(block[:change])
                self._current.finish()
                self._current, self._other = self._other, self._current
                line, line_feed, block = block[change:].partition("\n")
                self._current.feed(line + line_feed)
            self._current.feed(block)
            yield self.reading.take_settled()
        if finishes:
            self._current.finish()
            yield records.copy()
            records.clear()

    def _change_of_format(self, text: str) -> int | None:
        """Where the first line in the other format begins."""
        if isinstance(self._current, Jdk8Parser):
            signs = _SIGNS_OF_UNIFIED if "GC(" in text or "][gc" in text or "s] Using " in text else []
        else:
            signs = _SIGNS_OF_JDK_8 if " secs]" in text or "JRE (" in text else []
        places = [found.start() for sign in signs if (found := sign.search(text))]
        return text.rfind("\n", 0, min(places)) + 1 if places else None
