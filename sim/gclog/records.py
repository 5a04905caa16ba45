"""From log files, in any order, to one stream of records."""

import itertools
from collections.abc import Iterator, Sequence

from sim.errors import InputError
from sim.events import OutOfMemory
from sim.gclog.checks import Checks, UntidyError, watched
from sim.gclog.parser import Parser, Records
from sim.gclog.parts import Part, blocks_of, in_order
from sim.gclog.reading import Reading, Stretch
from sim.gclog.refusals import mostly_unread, other_runtime, refuse_unmodelled, without_gc_lines
from sim.gclog.text import Source

_OPEN_COLLECTIONS = 2  # a file may begin in one, and end in another
_TOLERATED_SHARE = 0.02


def _tolerated(count: int) -> float:
    """So many losses among so many need no other explanation."""
    return max(_OPEN_COLLECTIONS, _TOLERATED_SHARE * count)


def read_records(sources: Sequence[Source], warnings: list[str], are_tidied: bool) -> Iterator[Records]:
    """In batches. A `Stretch` precedes each unbroken run of events, and may have none."""
    chains = [
        _Chain(parts, are_tidied)
        for sender in dict.fromkeys(source.sender for source in sources)
        for parts in in_order([source for source in sources if source.sender == sender])
    ]
    for chain in chains:
        yield from chain.records(warnings)
    faults = [chain.fault for chain in chains if chain.fault]
    if len(faults) == len(chains):
        raise InputError(faults[0])
    warnings += faults


class _Chain:
    """One parser reads on from file to file, since rotation may fall in the middle of a record."""

    def __init__(self, parts: list[Part], is_tidied: bool) -> None:
        self.fault: str | None = None
        """Why it gave nothing. Beside other files, that is only a warning."""
        self._parts, self._is_tidied = parts, is_tidied
        self._unread_lines = 0

    def records(self, warnings: list[str]) -> Iterator[Records]:
        parser, checks, has_events = Parser(self._parts[0].source), Checks(self._is_tidied), False
        reading = parser.reading
        for part, following in zip(self._parts, [*self._parts[1:], None], strict=True):
            name, blocks = part.source.name, blocks_of(part, warnings)
            blocks = blocks if self._is_tidied else watched(blocks)
            reading.source, opening = part.source, next(blocks, "")
            finishes = not following or bool(following.gap)
            for records in parser.parse(itertools.chain([opening], blocks), finishes):
                refuse_unmodelled(reading, name)
                if reading.has_joined_lines and not self._is_tidied:
                    raise UntidyError
                checks.add(records)
                has_events = has_events or any(not isinstance(record, Stretch | OutOfMemory) for record in records)
                # An application's own log may lie beside the JVM's, and its errors have no place in time.
                yield records if has_events else [record for record in records if isinstance(record, Stretch)]
            if following and following.gap:
                warnings.append(f"{name}: {following.gap}; is a rotated file left out?")
                reading.skip_gap()
                reading.stretch.follows_missing_file = True
            warnings += self._losses(reading, name)
        name = self._parts[0].source.name
        if self._unread_lines > _tolerated(checks.records) and not self._is_tidied:
            raise UntidyError
        warnings += checks.finish(name)
        if unread := self._mostly_unread(reading, checks):
            self.fault = f"{name}: {other_runtime(opening) or unread}"
            if has_events:
                raise InputError(self.fault)
        elif not has_events:
            self.fault = f"{name}: {other_runtime(opening) or without_gc_lines(opening)}"
        elif (untold := reading.numbered_collections - checks.collections) > _tolerated(checks.collections):
            warnings.append(
                f"{name}: {untold} collection(s) have no pause or cycle that was understood, and are left out"
            )

    def _mostly_unread(self, reading: Reading, checks: Checks) -> str | None:
        if self._unread_lines > checks.records:
            return mostly_unread(
                self._unread_lines, self._unread_lines + checks.records, "GC records", reading.unread_samples
            )
        untold = reading.numbered_collections - checks.collections
        if untold > checks.collections:
            return mostly_unread(untold, reading.numbered_collections, "collections", reading.numbered_samples)
        return None

    def _losses(self, reading: Reading, name: str) -> Iterator[str]:
        if reading.unread_lines:
            yield f"{name}: {reading.unread_lines} GC line(s) were cut off or not understood"
        if gaps := reading.missing_ids:
            others = f", and {len(gaps) - 1} more such runs" if gaps[1:] else ""
            yield f"{name}: GC({gaps[0][0]}) to GC({gaps[0][-1]}) are missing{others}; their time is left out"
        self._unread_lines += reading.unread_lines
        reading.unread_lines, reading.missing_ids = 0, []
