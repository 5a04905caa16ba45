"""What the parser remembers between lines, and the form of a rule for one kind of line."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from sim.events import Event, Generation, Pause, PhaseTime
from sim.gclog.lines import time_of

MS = r"(\d+[.,]\d+) ?ms$"
SIZE = r"(\d+[BKMGT])"


@dataclass
class Collection:
    """What the lines before a collection's last one have told."""

    details: dict[str, Any] = field(default_factory=dict)
    regions: dict[str, tuple[int, int, int | None]] = field(default_factory=dict)
    phases: list[PhaseTime] = field(default_factory=list)


class Reading:
    def __init__(self) -> None:
        self.decorators = ""
        self.gc_id = 0
        self.generation: Generation | None = None
        self.has_times = False
        self.facts: dict[str, Any] = {}
        """Of the JVM that is writing: fields of `JvmStarted`."""
        self.last_pause: Pause | None = None
        self.notes: dict[str, Any] = {}
        """Whatever a collector's lines tell outside any one collection."""
        self.unclosed: Callable[[], Iterable[Event]] | None = None
        """Ends a collection that has no last line of its own, once something else follows."""
        self._open: dict[tuple[int, Generation | None], Collection] = {}
        self._time_s = 0.0

    @property
    def now_s(self) -> float:
        if (time_s := time_of(self.decorators)) is not None:
            self._time_s, self.has_times = time_s, True
        return self._time_s

    @property
    def collection(self) -> Collection:
        return self._open.setdefault((self.gc_id, self.generation), Collection())

    def close_collection(self) -> Collection:
        return self._open.pop((self.gc_id, self.generation), Collection())


Handler = Callable[[Reading, re.Match[str]], Iterable[Event] | None]


@dataclass(frozen=True)
class Rule:
    first_words: list[str]
    pattern: re.Pattern[str]
    handler: Handler
    collector: str | None
    """The only collector that writes such a line."""


class Rules(list[Rule]):
    def __init__(self, collector: str | None = None) -> None:
        super().__init__()
        self._collector = collector

    def line(self, first_words: str, pattern: str) -> Callable[[Handler], Handler]:
        """Decorates the handler of lines that start with one of the words and match the pattern."""

        def add(handler: Handler) -> Handler:
            self.append(Rule(first_words.split(), re.compile(pattern), handler, self._collector))
            return handler

        return add
