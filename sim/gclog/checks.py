"""Whether what was read can be one JVM's log, in its order."""

from collections.abc import Iterable, Iterator

from sim.errors import InputError
from sim.events import CycleEnded, CycleStarted, Event, JvmExited, JvmStarted, Pause, Traced
from sim.gclog.lines import GC_TEXT
from sim.gclog.reading import Stretch
from sim.gclog.tidying.marks import mark_of
from sim.gclog.tidying.senders import prefix_of
from sim.gclog.tidying.wrapping import wrap_in
from sim.scenario.units import MB

STAMP_ERROR_S = 0.002  # times are rounded to the millisecond, at each end of a pause
_SIZE_ERROR = 1.01  # some sizes have three digits
_RECENT_IDS = 4096
_TOLERATED_CLASHES, _TOLERATED_SHARE = 2, 0.05


class UntidyError(Exception):
    """A first reading met lines that tidying may mend."""


def watched(blocks: Iterable[str]) -> Iterator[str]:
    """Looks for what the records would not show: wrapped lines, and two JVMs whose collections have no ids."""
    is_first, prefixes = True, set[str]()
    for block in blocks:
        if is_first and GC_TEXT.search(block):
            is_first = False
            if wrap_in(block):
                raise UntidyError
        if (place := block.find(" secs]")) >= 0:
            lines = iter(block[block.rfind("\n", 0, place) + 1 :].split("\n", 100)[:100])
            if next((prefix_of(line, mark.start) for line in lines if (mark := mark_of(line))), ""):
                prefixes.update(prefix_of(line, mark.start) for line in block.split("\n") if (mark := mark_of(line)))
                if not all(prefix.startswith(min(prefixes)) for prefix in prefixes):
                    raise UntidyError
        yield block


class StretchCheck:
    """Sums up one stretch, as cheaply as it can: a long log has millions of events."""

    def __init__(self, stretch: Stretch) -> None:
        self.stretch = stretch
        self.records = self.collections = self.clashes = 0
        self.has_launch = self.has_exit = False
        self._recent_ids: set[int] = set()
        self._recent_marks: set[tuple[float, int | None]] = set()
        self._latest: dict[tuple[str, str | None], Pause | CycleEnded] = {}
        self._first_s: float | None = None
        self._last_s = self._paused_s = 0.0
        self._peak_bytes = self._grown_bytes = 0
        self._used_bytes: int | None = None

    def add(self, event: Event) -> None:
        if type(event) is Pause:
            self._add_pause(event)
        elif type(event) is CycleEnded:
            self._add_record(event, None, comes_once=True)
            self._peak_bytes = max(self._peak_bytes, event.heap_after_bytes or 0)
            if event.heap_after_bytes is not None:
                self._used_bytes = None
        elif type(event) is Traced:
            self._used_bytes = None
        elif type(event) is CycleStarted:
            self._add_id(event.gc_id)
        elif type(event) is JvmStarted:
            self.has_launch = True
        elif type(event) is JvmExited:
            self.has_exit = True

    def _add_id(self, gc_id: int) -> None:
        if gc_id not in self._recent_ids:
            self.collections += 1
            if not self.collections % _RECENT_IDS:  # an id that then counts twice does no harm
                self._recent_ids.clear()
            self._recent_ids.add(gc_id)

    def _add_pause(self, pause: Pause) -> None:
        before_bytes, start_s = pause.heap_before_bytes, pause.time_s - pause.duration_s
        self._add_record(pause, pause.generation, comes_once=before_bytes is not None and pause.name != "Remark")
        if self._first_s is None:
            self._first_s = start_s
        elif start_s < self._last_s - STAMP_ERROR_S - pause.duration_s / 2 and self.stretch.has_times:
            self.clashes += 1
        if not (self.stretch.has_times or self.stretch.has_ids):
            self._add_unplaced(pause)
        if pause.time_s > self._last_s:
            self._last_s = pause.time_s
        self._paused_s += pause.duration_s
        if before_bytes is not None:
            if before_bytes > self._peak_bytes:
                self._peak_bytes = before_bytes
            if self._used_bytes is not None:
                self._grown_bytes += before_bytes - self._used_bytes
            self._used_bytes = pause.heap_after_bytes

    def _add_unplaced(self, pause: Pause) -> None:
        """With neither time nor id, a repeat shows by its length, which has seven decimals, and its size."""
        mark = (pause.duration_s, pause.heap_before_bytes)
        self.clashes += mark in self._recent_marks and pause.heap_before_bytes is not None
        if len(self._recent_marks) == _RECENT_IDS:
            self._recent_marks.clear()
        self._recent_marks.add(mark)

    def _add_record(self, record: Pause | CycleEnded, generation: str | None, comes_once: bool) -> None:
        self.records += 1
        gc_id, kind = record.gc_id, (record.name, generation)
        self._add_id(gc_id)
        if latest := self._latest.get(kind):
            is_repeat = record.time_s == latest.time_s and record.duration_s == latest.duration_s
            if gc_id <= latest.gc_id:
                self.clashes += gc_id < latest.gc_id or comes_once or (is_repeat and self.stretch.has_times)
            elif is_repeat and self.stretch.has_times and not self.stretch.has_ids:
                self.clashes += 1
        self._latest[kind] = record

    def impossibilities(self) -> Iterator[str]:
        span_s = self._last_s - (self._first_s or 0)
        if self.stretch.has_times and self._paused_s > span_s + STAMP_ERROR_S * self.records:
            yield (
                f"its pauses add up to {self._paused_s:.3f} s in {span_s:.3f} s, so its times are wrong "
                "or it mixes several JVMs"
            )
        if self._grown_bytes < -MB:
            yield (
                f"its heap shrinks by {-self._grown_bytes / MB:,.0f} MB between collections, so some are missing "
                "or it mixes several JVMs"
            )
        if (max_bytes := self.stretch.facts.get("heap_max_bytes")) and self._peak_bytes > _SIZE_ERROR * max_bytes + MB:
            yield (
                f"its heap holds {self._peak_bytes / MB:,.0f} MB, above its maximum of {max_bytes / MB:,.0f} MB, "
                "so the header is another JVM's or a line is damaged"
            )


class Checks:
    """Follows the records of one chain of files. Before they are tidied, any doubt raises `UntidyError`."""

    def __init__(self, is_tidied: bool) -> None:
        self.records = self.collections = 0
        self._is_tidied, self._clashes = is_tidied, 0
        self._check = StretchCheck(Stretch())
        self._impossibilities: dict[str, str] = {}

    def add(self, records: Iterable[Event | Stretch]) -> None:
        add = self._check.add
        for record in records:
            if isinstance(record, Stretch):
                self._begin(record)
                add = self._check.add
            else:
                add(record)
        if self._check.clashes and not self._is_tidied:
            raise UntidyError

    def _begin(self, stretch: Stretch) -> None:
        last = self._check
        self._close()
        is_expected = stretch.follows_missing_file or (last.has_launch and last.has_exit and not stretch.goes_back)
        has_anything = last.records or last.has_launch or last.has_exit
        if not self._is_tidied and (last.clashes or (has_anything and not is_expected)):
            raise UntidyError
        self._clashes += stretch.goes_back
        self._check = StretchCheck(stretch)

    def _close(self) -> None:
        check = self._check
        self.records += check.records
        self.collections += check.collections
        self._clashes += check.clashes
        for text in check.impossibilities():
            self._impossibilities.setdefault(text[:14], text)  # one of each kind

    def finish(self, name: str) -> list[str]:
        """The warnings."""
        self._close()
        disorder = f"{self._clashes} of its {self.records} GC records repeat an id, overlap or go back in time"
        if self._clashes > max(_TOLERATED_CLASHES, _TOLERATED_SHARE * self.records):
            raise InputError(
                f"{name}: {disorder}; it seems to mix several JVMs with nothing to tell their lines apart. "
                "Give each JVM's lines in a file of their own, or keep their prefixes (kubectl logs --prefix)"
            )
        texts = [f"{disorder}; are they another JVM's?"] if self._clashes else []
        return [f"{name}: {text}" for text in (*texts, *self._impossibilities.values())]
