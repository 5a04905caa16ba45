"""Events as `-Xlog:gc*` writes them, with the default decorators."""

from collections.abc import Iterable
from typing import TextIO

from sim.events import Event, JvmStarted
from sim.gclog.dialects import common, g1, generational, shenandoah, zgc
from sim.gclog.header import header_lines

_WRITERS: dict[str | None, type[common.Writer]] = {
    "serial": generational.Writer,
    "parallel": generational.Writer,
    "g1": g1.Writer,
    "zgc": zgc.Writer,
    "shenandoah": shenandoah.Writer,
}


class GcLogWriter:
    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._dialect = common.Writer(JvmStarted(time_s=0))
        self._tags_width = 0

    def __call__(self, event: Event) -> None:
        if isinstance(event, JvmStarted):
            self._dialect = _WRITERS.get(event.collector, common.Writer)(event)
            self._write((event.time_s, tags, message) for tags, message in header_lines(event))
        else:
            self._write(self._dialect.lines(event))

    def _write(self, lines: Iterable[common.Line]) -> None:
        for time_s, tags, message in lines:
            # HotSpot pads each decorator to the widest so far.
            self._tags_width = max(self._tags_width, len(tags))
            self._file.write(f"[{time_s:.3f}s][info][{tags:{self._tags_width}}] {message}\n")
