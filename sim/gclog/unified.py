"""From the lines of a unified log (`-Xlog`, JDK 9 and later) to events."""

from collections import defaultdict
from dataclasses import replace
from functools import lru_cache
from typing import Any

from sim.events import Generation, JvmExited, JvmStarted, OutOfMemory
from sim.gclog.dialects import cms, common, g1, generational, shenandoah, zgc
from sim.gclog.header import HEADER_OPENINGS, IDENTIFYING_FACTS, read_exit_line, read_header_line
from sim.gclog.lines import DECORATORS, compiled
from sim.gclog.out_of_memory import ERROR_NAME, errors_in
from sim.gclog.reading import MOST_SKIPPED_IDS, Reading, Stretch
from sim.gclog.rules import Handler, Rule
from sim.gclog.safepoints import OLD_WORDS, SafepointReader, words_in

_CONTAINER_PREFIX = compiled(r"(?:\S+Z (?:std\w+ F )?|(?:\[[^\[\]]*\])+ |\S+ +\| |\w{3} [ \d]\d [\d:]{8} \S+ \S+: )*")
_UNNUMBERED = ("Allocation Stall", "Trigger", "Free:", "Paced ", "Out Of Memory (", "Promotion failed")
_OPENINGS = (*_UNNUMBERED, *HEADER_OPENINGS)
_ESSENTIAL = compiled(r"Pause |\w+ regions: |(?:DefNew|ParNew|CMS|Tenured|PSYoungGen|ParOldGen): |\w+ Collection \(")
_END_OF_RECORD = compiled(r"M\(\d+M\) \d+[.,]\d+ms$")
_GENERATIONS: dict[str, Generation] = {"y: ": "young", "Y: ": "young", "O: ": "old"}
_TRAILING_TEXT = compiled(r"(.*? \d+[.,]\d+m?s)\D")
_FALSE_ID = compiled(r"GC\((?!\d{1,10}\) )")
_TAGS = compiled(r"\[gc[\w,]* *\] ")
_HEAD_CHARS = 1000
_BARE, _DECORATED, _TAGGED = range(3)
_NO_MARKER = "\n"
_KEY_CHARS = 4  # rules are found by so much of their first word
_RULES: dict[str, list[Rule]] = defaultdict(list)
for _rule in (*cms.RULES, *g1.RULES, *zgc.RULES, *shenandoah.RULES, *generational.RULES, *common.RULES):
    for _word in _rule.first_words:
        _RULES[f"{_word} "[:_KEY_CHARS]].append(_rule)


def _count_as_unread(reading: Reading, message: str) -> None:
    reading.count_unread(f"GC({reading.gc_id}) {message}")
    reading.notes["open_pause"] = None


def _note_joined_lines(reading: Reading, _: None) -> None:
    reading.has_joined_lines = True


def _rank(decorators: str) -> int:
    return _TAGGED if "[gc" in decorators else _DECORATED if DECORATORS.search(decorators) else _BARE


@lru_cache(maxsize=4096)  # about half of a log's messages are repeats
def _meaning(message: str) -> tuple[Handler, Any, Generation | None, str | None] | None:
    """The handler and its argument, the generation, and the collector. None for a line that tells nothing of use."""
    if "] GC(" in message:
        return _note_joined_lines, None, None, None
    if generation := _GENERATIONS.get(message[:3]):
        message = message[3:]
    message = message.strip()
    if rules := _RULES.get(message[:_KEY_CHARS]):
        for rule in rules:
            if found := rule.pattern.match(message):
                return rule.handler, rule.digest(found) if rule.digest else found, generation, rule.collector
        whole = _TRAILING_TEXT.match(message) if "ms" in message or "Collection (" in message else None
        if whole and (meaning := _meaning(whole[1])):
            return meaning[0], meaning[1], generation, meaning[3]
        if _ESSENTIAL.match(message):
            return _count_as_unread, message, generation, None
    return None


class UnifiedParser:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._marker = _NO_MARKER  # the words "GC(n) " of the lines that need no second look
        self._highest_id: int | None = None
        self._header: dict[str, Any] = {}
        self._header_decorators = ""
        self._early_safepoints = SafepointReader()  # of a JVM whose header may not be complete yet
        self._exit: dict[str, Any] = {}
        self._exit_lines: set[str] = set()
        self._rank = _BARE

    def feed(self, text: str) -> None:
        if self._rank == _BARE and _TAGS.search(text, 0, _HEAD_CHARS):
            self._rank = _TAGGED
        start = 0
        while (place := text.find(ERROR_NAME, start)) >= 0:
            end = text.find("\n", place) + 1 or len(text)
            self._read_text(text[start:end])
            if errors := list(errors_in(text[place:end], self._reading.time_s)):
                self._note_error(errors[0])
            start = end
        self._read_text(text[start:])

    def _read_text(self, text: str) -> None:
        """Safepoints are read in runs, each up to the next line of a collection or of a JVM's start."""
        start, words = 0, words_in(text)
        while words and (place := text.find(words, start)) >= 0:
            begins = text.rfind("\n", start, place) + 1 or start
            line_end = text.find("\n", place) + 1 or len(text)
            end = len(text)
            for sign in ("GC(", "Using "):
                if (found := text.find(sign, line_end, end)) >= 0:
                    end = text.rfind("\n", 0, found) + 1
            self._read_up_to_safepoint(text[start:begins], words)
            run = text[begins:end]
            count = self._read_safepoints(run)
            if count != run.count("\n") or "GC(" in text[begins:line_end]:  # it has other lines too
                self._read_up_to_safepoint(run, words)
            start = end
        self._read_up_to_safepoint(text[start:], words)

    def _read_up_to_safepoint(self, text: str, words: str | None) -> None:
        self._read_lines(text)
        if words == OLD_WORDS:
            self._safepoints.note_operation(text)

    @property
    def _safepoints(self) -> SafepointReader:
        is_starting = self._header and self._header.keys() & IDENTIFYING_FACTS
        return self._early_safepoints if is_starting else self._reading.stretch.safepoints

    def _read_safepoints(self, text: str) -> int:
        if self._header and self._safepoints is self._early_safepoints:
            return self._early_safepoints.read(text, paused_s=0, may_have_paused=False)
        return self._reading.read_safepoints(text)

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
                    if "[gc,stats" not in line or line.endswith("zero>"):  # tables, but for Shenandoah's pacing
                        self._read_unnumbered(line)
                        marker = self._marker
                    continue
                decorators, _, rest = line.partition("GC(")
                id_text, is_closed, message = rest.partition(") ")
                if not (is_closed and id_text.isdecimal()) or len(id_text) > 10:
                    self._read_without_false_ids(line)
                    marker = self._marker
                    continue
                is_tagged = self._rank == _TAGGED and "[gc" in decorators
                if not is_tagged and not self._is_the_jvms(decorators, is_distinctive=True):
                    if "Pause" in message:
                        reading.count_unread(line)
                    continue
                marker = self._turn_to(id_text, line)
            if meaning := _meaning(message):
                handler, argument, generation, collector = meaning
                if generation is not reading.generation:
                    reading.turn_to(reading.gc_id, generation)
                if collector and "collector" not in reading.facts:
                    reading.facts["collector"] = collector
                reading.decorators = decorators
                if events := handler(reading, argument):
                    records += events

    def _read_without_false_ids(self, line: str) -> None:
        """They are damaged, or part of what an application left unfinished before the JVM's line."""
        rest = _FALSE_ID.sub(" ", line)
        if "Pause" in rest and "GC(" not in rest:
            self._reading.count_unread(line)
        else:
            self._read_lines(rest)

    def finish(self) -> None:
        self._flush()
        if opened := self._reading.notes.pop("open_pause", None):
            self._reading.count_unread(opened)
        self._highest_id, self._rank = None, _BARE

    def _turn_to(self, id_text: str, line: str) -> str:
        reading, gc_id = self._reading, int(id_text)
        if self._exit and self._rank == _BARE:
            self._exit = {}  # the heap as a thread dump prints it
        if self._header or self._exit or (reading.unclosed and gc_id != reading.gc_id):
            self._flush()
        if self._highest_id is None or gc_id > self._highest_id:
            if self._highest_id is not None and gc_id > self._highest_id + MOST_SKIPPED_IDS:
                reading.missing_ids.append(range(self._highest_id + 1, gc_id))
                reading.skip_gap()
            self._highest_id = gc_id
            reading.count_collection(line)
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
            reading.begin_jvm(Stretch(self._header, safepoints=self._early_safepoints))
            self._early_safepoints = SafepointReader()
            reading.decorators, self._highest_id = self._header_decorators, None
            reading.records.append(JvmStarted(time_s=reading.now_s(), thread="main", **self._header))
        self._header, self._exit, self._marker = {}, {}, _NO_MARKER

    def _is_the_jvms(self, decorators: str, is_distinctive: bool = False) -> bool:
        """A JVM decorates all its lines alike. Only a distinctive one may have fewer decorators, and none has none."""
        rank = _rank(decorators)
        if rank < self._rank and not (is_distinctive and rank >= _DECORATED):
            return False
        self._rank = rank
        return True

    def _read_unnumbered(self, line: str) -> None:
        reading = self._reading
        decorated, _, message = line.rpartition("] ")
        may_matter = self._exit or message.startswith(_OPENINGS) or line.endswith(("ms", "zero>"))
        if "][" in decorated and not may_matter:
            return  # most such lines, and quickly
        found = DECORATORS.search(line) or _CONTAINER_PREFIX.match(line)
        message = line[found.end() if found else 0 :].strip()
        decorators = found[0] if found and found.re is DECORATORS else ""
        if message.endswith("<average non-zero>"):
            message = f"Paced {message}"  # the one line that starts with a number
        if message.startswith(_UNNUMBERED):
            if (meaning := _meaning(message)) and self._is_the_jvms(decorators):
                if self._header.keys() & IDENTIFYING_FACTS and not message.startswith("Free:"):  # one is in the header
                    self._flush()
                reading.decorators = decorators
                reading.records += meaning[0](reading, meaning[1]) or ()
        elif facts := read_header_line(message):
            if self._is_the_jvms(decorators, is_distinctive="collector" in facts or "jdk" in facts):
                self._note_header(facts, decorators)
        elif message == "Heap":
            if self._is_the_jvms(decorators):
                self._begin_exit(decorators)
        elif self._exit:
            if message not in self._exit_lines and (sizes := read_exit_line(message)):
                self._exit_lines.add(message)
                self._exit |= {name: self._exit.get(name, 0) + size_bytes for name, size_bytes in sizes.items()}
        elif message.endswith("ms") and _END_OF_RECORD.search(message) and "uncommit" not in message:
            reading.count_unread(line)

    def _begin_exit(self, decorators: str) -> None:
        if self._header.keys() & IDENTIFYING_FACTS:
            self._flush()
        self._reading.decorators = decorators
        self._exit, self._exit_lines = {"time_s": self._reading.now_s()}, set()
        self._marker = _NO_MARKER

    def _note_header(self, facts: dict[str, Any], decorators: str) -> None:
        if self._exit or facts.keys() & self._header.keys() & {"collector", "jdk"}:
            self._flush()
        if "compact_headers" not in facts or not self._header:  # that line follows the start
            self._header_decorators = decorators
        self._header |= facts
        if self._header.keys() & IDENTIFYING_FACTS:
            self._marker = _NO_MARKER
