"""From the lines of a unified log (`-Xlog`, JDK 9 and later) to events."""

from collections import defaultdict
from dataclasses import replace
from functools import lru_cache
from typing import Any

from sim.events import Generation, JvmExited, JvmStarted, OutOfMemory
from sim.gclog.dialects import common, g1, generational, shenandoah, zgc
from sim.gclog.header import HEADER_OPENINGS, IDENTIFYING_FACTS, read_exit_line, read_header_line
from sim.gclog.lines import compiled
from sim.gclog.out_of_memory import ERROR_NAME, errors_in
from sim.gclog.reading import Reading, Stretch
from sim.gclog.rules import Handler, Rule

_DECORATORS = compiled(
    r"\[(?:\d[\d.,]*[mn]?s|\d{4}-\d\d-\d\dT[\d:.,+-]+|info|debug|trace|gc[\w,]*) *\](?:\[[^\[\]]*\])* "
)
_CONTAINER_PREFIX = compiled(r"(?:\S+Z (?:std\w+ F )?|\[pod/\S+\] |\S+ +\| |\w{3} [ \d]\d [\d:]{8} \S+ \S+: )*")
_UNNUMBERED = ("Allocation Stall", "Trigger", "Free:", "Paced ", "Out Of Memory (")
_OPENINGS = (*_UNNUMBERED, *HEADER_OPENINGS)
_ESSENTIAL = compiled(r"Pause |\w+ regions: |(?:DefNew|Tenured|PSYoungGen|ParOldGen): |\w+ Collection \(")
_END_OF_RECORD = compiled(r"M\(\d+M\) \d+[.,]\d+ms$")
_GENERATIONS: dict[str, Generation] = {"y: ": "young", "Y: ": "young", "O: ": "old"}
_NO_MARKER = "\n"
_MOST_SKIPPED_IDS = 20  # collections that were cancelled, or that these tags do not show
_KEY_CHARS = 4  # rules are found by so much of their first word
_RULES: dict[str, list[Rule]] = defaultdict(list)
for _rule in (*g1.RULES, *zgc.RULES, *shenandoah.RULES, *generational.RULES, *common.RULES):
    for _word in _rule.first_words:
        _RULES[f"{_word} "[:_KEY_CHARS]].append(_rule)


def _count_as_unread(reading: Reading, _: None) -> None:
    reading.unread_lines += 1
    reading.notes["in_pause"] = False


@lru_cache(maxsize=4096)  # about half of a log's messages are repeats
def _meaning(message: str) -> tuple[Handler, Any, Generation | None, str | None] | None:
    """The handler and its argument, the generation, and the collector. None for a line that tells nothing of use."""
    if generation := _GENERATIONS.get(message[:3]):
        message = message[3:]
    message = message.strip()
    if rules := _RULES.get(message[:_KEY_CHARS]):
        for rule in rules:
            if found := rule.pattern.match(message):
                return rule.handler, rule.digest(found) if rule.digest else found, generation, rule.collector
        if _ESSENTIAL.match(message):
            return _count_as_unread, None, generation, None
    return None


class UnifiedParser:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._marker = _NO_MARKER  # the words "GC(n) " of the lines that need no second look
        self._highest_id: int | None = None
        self._header: dict[str, Any] = {}
        self._header_decorators = ""
        self._exit: dict[str, Any] = {}

    def feed(self, text: str) -> None:
        start = 0
        while (place := text.find(ERROR_NAME, start)) >= 0:
            end = text.find("\n", place) + 1 or len(text)
            self._read_lines(text[start:end])
            if errors := list(errors_in(text[place:end], self._reading.time_s)):
                self._note_error(errors[0])
            start = end
        self._read_lines(text[start:])

    def _note_error(self, error: OutOfMemory) -> None:
        if self._header.keys() & IDENTIFYING_FACTS:
            self._flush()
        self._reading.records.append(replace(error, time_s=self._reading.time_s))

    def _read_lines(self, text: str) -> None:
        reading, records = self._reading, self._reading.records
        marker = self._marker
        for line in text.split("\n"):
            decorators, is_same_collection, message = line.partition(marker)
            if not is_same_collection:
                if "GC(" not in line:
                    self._read_unnumbered(line)
                    marker = self._marker
                    continue
                decorators, _, rest = line.partition("GC(")
                id_text, _, message = rest.partition(") ")
                if not id_text.isdecimal() or len(id_text) > 10:
                    reading.unread_lines += "Pause" in rest
                    continue
                marker = self._turn_to(id_text)
            if meaning := _meaning(message):
                handler, argument, generation, collector = meaning
                if generation is not reading.generation:
                    reading.turn_to(reading.gc_id, generation)
                if collector and "collector" not in reading.facts:
                    reading.facts["collector"] = collector
                reading.decorators = decorators
                if events := handler(reading, argument):
                    records += events

    def finish(self) -> None:
        self._flush()
        self._reading.unread_lines += self._reading.notes.pop("in_pause", False)
        self._highest_id = None

    def _turn_to(self, id_text: str) -> str:
        reading, gc_id = self._reading, int(id_text)
        if reading.unclosed or self._header or self._exit:
            self._flush()
        if self._highest_id is None or gc_id > self._highest_id:
            if self._highest_id is not None and gc_id > self._highest_id + _MOST_SKIPPED_IDS:
                reading.missing_ids.append(range(self._highest_id + 1, gc_id))
                reading.skip_gap()
            self._highest_id = gc_id
        self._marker = f"GC({id_text}) "
        reading.turn_to(gc_id, None)
        return self._marker

    def _flush(self) -> None:
        """Some records are complete only once something else follows."""
        reading = self._reading
        if unclosed := reading.unclosed:
            reading.unclosed = None
            reading.records += unclosed()
        if "heap_used_bytes" in self._exit:
            reading.records.append(JvmExited(**self._exit))
        if self._header.keys() & IDENTIFYING_FACTS:
            reading.begin_jvm(Stretch(self._header))
            reading.decorators, self._highest_id = self._header_decorators, None
            reading.records.append(JvmStarted(time_s=reading.now_s(), thread="main", **self._header))
        self._header, self._exit, self._marker = {}, {}, _NO_MARKER

    def _read_unnumbered(self, line: str) -> None:
        reading = self._reading
        decorated, _, message = line.rpartition("] ")
        may_matter = self._exit or message.startswith(_OPENINGS) or line.endswith(("ms", "zero>"))
        if "][" in decorated and not may_matter:
            return  # most such lines, and quickly
        found = _DECORATORS.search(line) or _CONTAINER_PREFIX.match(line)
        message = line[found.end() if found else 0 :].strip()
        decorators = found[0] if found and found.re is _DECORATORS else ""
        if message.endswith("<average non-zero>"):
            message = f"Paced {message}"  # the one line that starts with a number
        if message.startswith(_UNNUMBERED):
            if meaning := _meaning(message):
                if self._header.keys() & IDENTIFYING_FACTS and not message.startswith("Free:"):  # one is in the header
                    self._flush()
                reading.decorators = decorators
                reading.records += meaning[0](reading, meaning[1]) or ()
        elif facts := read_header_line(message):
            self._note_header(facts, decorators)
        elif message == "Heap":
            self._flush()
            reading.decorators = decorators
            self._exit = {"time_s": reading.now_s()}
        elif self._exit:
            for name, size_bytes in read_exit_line(message).items():
                self._exit[name] = self._exit.get(name, 0) + size_bytes
        elif message.endswith("ms") and _END_OF_RECORD.search(message) and "uncommit" not in message:
            reading.unread_lines += 1

    def _note_header(self, facts: dict[str, Any], decorators: str) -> None:
        if self._header_decorators and not decorators and not facts.keys() & {"collector", "jdk"}:
            return  # the application's own words, such as "Memory: 512M"
        if self._exit or facts.keys() & self._header.keys() & {"collector", "jdk"}:
            self._flush()
        if "compact_headers" not in facts or not self._header:  # that line follows the start
            self._header_decorators = decorators
        self._header |= facts
        if self._header.keys() & IDENTIFYING_FACTS:
            self._marker = _NO_MARKER
