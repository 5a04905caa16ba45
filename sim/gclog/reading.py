"""What the parsers remember between lines, and what they have read."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from sim.events import Event, Generation, JvmStarted, Pause, PhaseTime
from sim.gclog.dialects.zgc_balance import Balance
from sim.gclog.heap_bounds import HeapBounds
from sim.gclog.lines import EPOCH_S, clock_in, date_in
from sim.gclog.safepoints import SafepointReader
from sim.gclog.stops import Stops
from sim.gclog.text import Source
from sim.jdk.rules import LogSign

CLOCK_SLACK_S = 1.0  # threads write their lines slightly out of order
MOST_SKIPPED_IDS = 20  # collections that were cancelled, or that these tags do not show
SAME_ORIGIN_S = 60  # clocks drift
LONGEST_SILENCES = 5  # a log without GC ids is taken to lack a file after so many times its longest silence
_SAMPLES = 3
HELD_RECORDS = 4  # so many are not handed on at once, since a later line may add to them
_MOST_HELD = 10_000
_MOST_IN_A_SAFEPOINT = 32  # records
_MOST_OPEN = 1000  # collections whose last line never came are forgotten


@dataclass
class Stretch:
    """Precedes an unbroken run of events. It fills in as their lines are read."""

    facts: dict[str, Any] = field(default_factory=dict)
    """Of the JVM that is writing: fields of `JvmStarted`."""
    flags: str = ""
    origin: datetime | None = None
    has_times: bool = False
    has_uptimes: bool = False
    has_ids: bool = False
    signs: set[LogSign] = field(default_factory=set)
    """Of the JDK that wrote it, where its events do not show them."""
    source: Source | None = None
    """The file in which it begins."""
    is_launch: bool = False
    goes_back: bool = False
    """It begins because the clock jumped back, with no sign of a new start."""
    follows_missing_file: bool = False
    heap_bounds: HeapBounds = field(default_factory=HeapBounds)
    safepoints: SafepointReader = field(default_factory=SafepointReader)

    @property
    def stops(self) -> Stops:
        return self.safepoints.finished(self.origin)

    @property
    def header(self) -> JvmStarted:
        return JvmStarted(time_s=0, thread="main", **{"heap_max_bytes": self.heap_bounds.likeliest_bytes, **self.facts})


class Collection:
    """What the lines before a collection's last one have told."""

    __slots__ = ("details", "phases", "regions")

    def __init__(self) -> None:
        self.details: dict[str, Any] = {}
        self.regions: dict[str, tuple[int, int, int | None]] = {}
        self.phases: list[PhaseTime] = []


class Reading:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.records: list[Event | Stretch] = []
        """Read, and not yet handed on."""
        self.unread_lines = self.numbered_collections = 0
        self.unread_samples: list[str] = []
        self.numbered_samples: list[str] = []
        self.has_joined_lines = False
        self.missing_ids: list[range] = []
        self.decorators = ""
        self.gc_id = 0
        self.generation: Generation | None = None
        self.collection = Collection()
        self.notes: dict[str, Any] = {}
        """Whatever a collector's lines tell outside any one collection."""
        self.unclosed: Callable[[], Iterable[Event]] | None = None
        """Ends a collection that has no last line of its own, once something else follows."""
        self._others: dict[tuple[int, Generation | None], Collection] = {}
        self.begin_stretch(Stretch())

    def begin_stretch(self, stretch: Stretch) -> None:
        self.stretch, self.facts, stretch.source = stretch, stretch.facts, self.source
        self.records.append(stretch)
        self._begin_safepoint(may_lack_its_pause=not stretch.is_launch)
        self.balance = Balance()
        self.time_s = self._clock_s = self._zero_s = 0.0
        self._timed_decorators: str | None = None
        self._dates_to_seek = 2  # the first line may be cut off

    def begin_jvm(self, stretch: Stretch) -> None:
        self.collection, self._others, stretch.is_launch = Collection(), {}, True
        self.begin_stretch(stretch)

    def skip_gap(self) -> None:
        """What follows is from the same JVM, for all that the log tells, but does not join on."""
        self.begin_stretch(Stretch(dict(self.facts), self.stretch.flags))

    def read_safepoints(self, text: str) -> int:
        """Of a text between pauses. Returns how many it has."""
        since = self._settled_in_safepoint + self.records[self._safepoint_begins :][-_MOST_IN_A_SAFEPOINT:]
        paused_s = sum([record.duration_s for record in since if type(record) is Pause])
        if count := self.stretch.safepoints.read(text, paused_s, self._may_lack_its_pause):
            self._begin_safepoint(may_lack_its_pause=False)
        return count

    def _begin_safepoint(self, may_lack_its_pause: bool) -> None:
        self._safepoint_begins, self._may_lack_its_pause = len(self.records), may_lack_its_pause
        self._settled_in_safepoint: list[Event | Stretch] = []

    def count_unread(self, line: str) -> None:
        self._may_lack_its_pause = True
        self.unread_lines += 1
        if len(self.unread_samples) < _SAMPLES:
            self.unread_samples.append(line)

    def count_collection(self, first_line: str) -> None:
        """Whether or not any of its lines are understood."""
        self.numbered_collections += 1
        self.stretch.has_ids = True
        if self.numbered_collections <= _SAMPLES:
            self.numbered_samples.append(first_line)

    def take_settled(self) -> list[Event | Stretch]:
        """Hands on the records that no later line can change."""
        records, held = self.records, HELD_RECORDS
        if (unsettled := self.balance.unsettled) is not None:
            latest_first = enumerate(reversed(records[-_MOST_HELD:]), 1)
            if place := next((place for place, record in latest_first if record is unsettled), 0):
                held = max(held, place)
            else:
                self.balance = Balance()
        settled = records[:-held]
        del records[:-held]
        since = self._settled_in_safepoint + settled[self._safepoint_begins :]
        self._settled_in_safepoint = since[-_MOST_IN_A_SAFEPOINT:]
        self._safepoint_begins = max(0, self._safepoint_begins - len(settled))
        return settled

    def turn_to(self, gc_id: int, generation: Generation | None) -> None:
        """Lines of several collections may alternate."""
        left, others = self.collection, self._others
        if left.details or left.regions or left.phases:
            others[self.gc_id, self.generation], left = left, Collection()
            if len(others) > _MOST_OPEN:
                del others[next(iter(others))]
        self.gc_id, self.generation = gc_id, generation
        self.collection = others.pop((gc_id, generation), left)

    def close_collection(self) -> Collection:
        closed, self.collection = self.collection, Collection()
        return closed

    def now_s(self, lasted_s: float = 0.0) -> float:
        """The time of this line of a unified log, which may end something that lasted."""
        if (decorators := self.decorators) is not self._timed_decorators:
            if (clock_s := clock_in(decorators)) is None:
                pass
            elif self._clock_s <= clock_s < EPOCH_S and not self._dates_to_seek:  # nearly always, and quickly
                self.time_s = self._clock_s = clock_s
            else:
                self.set_clock(clock_s, decorators, lasted_s)
            self._timed_decorators = decorators
        return self.time_s

    def set_clock(self, clock_s: float, stamps: str, lasted_s: float = 0.0) -> None:
        """Uptimes stay as they are. Dates become seconds since the stretch's first record began."""
        if clock_s < self._clock_s - CLOCK_SLACK_S:
            self.skip_gap()
            self.stretch.goes_back = True
        if clock_s > EPOCH_S:
            if not self.stretch.has_times:
                self._zero_s = clock_s - lasted_s
            elif not self._zero_s:  # a damaged line has lost its uptime
                return
            self.time_s = round(clock_s - self._zero_s, 6)
        else:
            self.time_s = clock_s
        self._clock_s = clock_s
        if self._dates_to_seek:
            self._find_origin(stamps)

    def _find_origin(self, stamps: str) -> None:
        self._dates_to_seek -= 1
        self.stretch.has_times, self.stretch.has_uptimes = True, not self._zero_s
        with suppress(OverflowError, ValueError, OSError):
            date = date_in(stamps) or (datetime.fromtimestamp(self._clock_s, UTC) if self._zero_s else None)
            if date and not self.stretch.origin:
                self.stretch.origin = date - timedelta(seconds=self.time_s)
