"""Events as `-Xlog:gc*` writes them, with the default decorators."""

from collections.abc import Iterable
from pkgutil import resolve_name
from typing import TextIO

from sim.events import Event, JvmStarted
from sim.gclog.dialects import common
from sim.scenario.collectors import descriptor_of


class GcLogWriter:
    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._dialect = common.Writer(JvmStarted(time_s=0))
        self._tags_width = 0

    def __call__(self, event: Event) -> None:
        if isinstance(event, JvmStarted):
            self._dialect = resolve_name(descriptor_of(event.collector).log_writer)(event)
            self._write((event.time_s, tags, message) for tags, message in self._dialect.header())
        else:
            self._write(self._dialect.lines(event))

    def _write(self, lines: Iterable[common.Line]) -> None:
        text: list[str] = []
        decorated, decorators = None, ""
        for time_s, tags, message in lines:
            if (time_s, tags) != decorated:  # a table's lines share theirs
                self._tags_width = max(self._tags_width, len(tags))  # HotSpot pads each decorator to the widest so far
                decorated, decorators = (time_s, tags), f"[{time_s:.3f}s][info][{tags.ljust(self._tags_width)}] "
            text += decorators, message, "\n"
        if text:
            self._file.write("".join(text))
