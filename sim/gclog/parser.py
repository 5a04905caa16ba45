"""From the lines of one log file to events."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from sim.events import Event, Generation, JvmExited, JvmStarted
from sim.gclog.dialects import common, g1, generational, shenandoah, zgc
from sim.gclog.header import read_exit_line, read_header_line
from sim.gclog.reading import Reading, Rule

_NUMBERED = re.compile(r"GC\((\d+)\) +(?:([yYO]): +)?(.*)")
_UNNUMBERED = ("Allocation Stall", "Trigger:", "Free:")
_GENERATIONS: dict[str, Generation] = {"y": "young", "Y": "young", "O": "old"}
_RULES: dict[str, list[Rule]] = defaultdict(list)
for _rule in (*g1.RULES, *generational.RULES, *zgc.RULES, *shenandoah.RULES, *common.RULES):
    for _word in _rule.first_words:
        _RULES[_word].append(_rule)


class Parser:
    def __init__(self) -> None:
        self.reading = Reading()
        self.unread_lines = 0
        """Lines that begin like the record of a pause, and do not end like one."""
        self._header: dict[str, Any] = {}
        self._exit: dict[str, Any] = {}

    def parse(self, lines: Iterable[tuple[str, str]]) -> Iterator[Event]:
        reading = self.reading
        for reading.decorators, message in lines:
            if numbered := _NUMBERED.match(message):
                if self._header or self._exit or int(numbered[1]) != reading.gc_id:
                    yield from self._flush()
                reading.gc_id, reading.generation = int(numbered[1]), _GENERATIONS.get(numbered[2])
                yield from self._apply_rules(numbered[3])
            elif message.startswith(_UNNUMBERED) or message.endswith("<average non-zero>"):
                yield from self._apply_rules(message.lstrip())
            else:
                yield from self._read_header_or_exit(message)
        yield from self._flush()

    def _apply_rules(self, message: str) -> Iterable[Event]:
        word = message.partition(" ")[0]
        for rule in _RULES.get("0" if word.isdigit() else word, ()):
            if found := rule.pattern.match(message):
                if rule.collector:
                    self.reading.facts.setdefault("collector", rule.collector)
                return rule.handler(self.reading, found) or ()
        self.unread_lines += word == "Pause"
        return ()

    def _flush(self) -> Iterator[Event]:
        """Some records are complete only once something else follows."""
        if unclosed := self.reading.unclosed:
            self.reading.unclosed = None
            yield from unclosed()
        if self._header:
            yield JvmStarted(thread="main", **self._header)
        if "heap_used_bytes" in self._exit:
            yield JvmExited(**self._exit)
        self._header, self._exit = {}, {}

    def _read_header_or_exit(self, message: str) -> Iterator[Event]:
        if facts := read_header_line(message):
            if self._exit or facts.keys() & self._header.keys():
                yield from self._flush()
            if "compact_headers" not in facts or not self._header:  # that line follows the start
                self._header["time_s"] = self.reading.now_s
            self._header |= facts
            self.reading.facts |= facts
        elif message == "Heap":
            yield from self._flush()
            self._exit = {"time_s": self.reading.now_s}
        elif self._exit:
            for name, size_bytes in read_exit_line(message).items():
                self._exit[name] = self._exit.get(name, 0) + size_bytes
