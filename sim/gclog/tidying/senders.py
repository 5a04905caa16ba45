"""Tells the JVMs in one file apart: by the prefixes of their lines, or by the host and process among the decorators."""

import re
from collections.abc import Iterable

from sim.gclog.lines import compiled
from sim.gclog.tidying.marks import GC_ID, JDK_8_HEADER, Mark, mark_of, without_times

MOST_SENDERS = 200
_MOST_PREFIXES = 10 * MOST_SENDERS
_PREFIX_CHARS = 400
_INCIDENTAL = re.compile(
    r"\bstd(?:out|err)\b(?: F)?|\b(?:INFO|WARN|WARNING|ERROR|DEBUG)\b|(?:\.\d+)?(?:\.current)?(?=:)"
)
_LAST_WORD = re.compile(r"[^\s:|\],;]*$")
_DECORATOR = re.compile(r"\[([^\[\]]*?) *\]")
_NOT_A_PROCESS = compiled(r"[\d.,]+[mn]?s|\d{4}-\d\d-\d\dT.*|info|debug|trace|warning|error|gc(?:,.*)?")


def _steady_part(text: str) -> str:
    return re.sub(r"\s+", " ", _INCIDENTAL.sub("", without_times(text[:_PREFIX_CHARS]))).lstrip()


def prefix_of(line: str, start: int) -> str:
    """Without what changes from line to line, and without text that an application left unfinished."""
    return _LAST_WORD.sub("", _steady_part(line[:start]), count=1) if start else ""


def _process_of(mark: Mark) -> str:
    words = [word for word in _DECORATOR.findall(mark.stamps) if not _NOT_A_PROCESS.fullmatch(word)]
    count = next((place for place, word in enumerate(words, 1) if word.isdecimal()), 1)  # a thread's id follows
    return "".join(f"[{word}]" for word in words[:count])


def _is_of_gc(line: str, mark: Mark) -> bool:
    return not mark.is_unified or "[gc" in mark.stamps or "] Using " in line or bool(GC_ID.search(line))


def _shortest(prefixes: set[str]) -> list[str]:
    """A prefix that begins with another is that one and some of the application's text."""
    roots: list[str] = []
    for prefix in sorted(prefixes):
        if not (roots and prefix.startswith(roots[-1])):
            roots.append(prefix)
    return roots


class Senders:
    def __init__(self, lines: Iterable[str]) -> None:
        prefixes, count = set[str](), 0
        pausing: dict[str, bool] = {}
        for line in lines:
            if (mark := mark_of(line)) and _is_of_gc(line, mark):
                start = mark.start
                if mark.is_unified and "GC(" in line and len(pausing) <= MOST_SENDERS:
                    process = _process_of(mark)
                    pausing[process] = pausing.get(process) or "Pause " in line
            elif header := JDK_8_HEADER.search(line):
                start = header.start()
            else:
                continue
            count += 1
            if len(prefixes) <= _MOST_PREFIXES:
                prefixes.add(prefix_of(line, start))
        # Prefixes that hardly repeat are counters or ids of lines.
        roots = _shortest(prefixes)
        self._prefixes = roots if len(roots) <= min(MOST_SENDERS, count / 2) else []
        # A lone number may be a thread's. Only one thread of a JVM logs pauses.
        self._by_process = 1 < len(pausing) <= MOST_SENDERS and all(pausing.values())
        self._last = self._prefixes[0] if self._prefixes else ""

    def of(self, line: str) -> str:
        """A line that does not tell goes with the one before."""
        if len(self._prefixes) > 1:
            steady = _steady_part(line)
            self._last = next((prefix for prefix in self._prefixes if steady.startswith(prefix)), self._last)
        elif self._by_process and (mark := mark_of(line)) and _is_of_gc(line, mark):
            self._last = _process_of(mark)
        return self._last
