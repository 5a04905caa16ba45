"""Puts several files in order: which continue one another, which overlap, and which are from separate starts."""

import itertools
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sim.events import Event, JvmExited, JvmStarted
from sim.gclog.lines import compiled
from sim.gclog.parser import Parser
from sim.gclog.reading import CLOCK_SLACK_S, LONGEST_SILENCES, SAME_ORIGIN_S, Stretch
from sim.gclog.text import Source, read_blocks

_GC_ID = compiled(r"GC\((\d+)\) ")
_RECORD = compiled(r"(?m)^.*(?:GC\(\d+\) .*\d(?:m?s|%\))|\d{6} secs\].*) *$")


@dataclass
class Part:
    source: Source
    shared_lines: int = 0
    """So many of its first lines are also the last of the part before."""
    gap: str | None = None
    """What is missing between the two."""


class _End(NamedTuple):
    """The first or the last records of a file."""

    events: list[Event]
    stretch: Stretch
    gc_ids: set[int]

    def clock_s(self, event: Event, dated: bool) -> float:
        return event.time_s + (self.stretch.origin.timestamp() if dated and self.stretch.origin else 0)


class _File(NamedTuple):
    source: Source
    head: _End
    tail: _End


def in_order(sources: Sequence[Source]) -> list[list[Part]]:
    """Chains of files, each continuing the one before."""
    if len(sources) == 1:
        return [[Part(sources[0])]]
    files = [_sample(source) for source in dict.fromkeys(sources)]
    empty = [[Part(file.source)] for file in files if not (file.head.events and file.tail.events)]
    files = [file for file in files if file.head.events and file.tail.events]
    dated = all(file.head.stretch.origin and file.tail.stretch.origin for file in files)
    files.sort(key=lambda file: (file.head.clock_s(file.head.events[0], dated), min(file.head.gc_ids, default=0)))
    joints: list[tuple[tuple[float, float], int, int, Part]] = []
    copies = set()
    for (place, one), (next_place, other) in itertools.permutations(enumerate(files), 2):
        shared_lines, is_copy = _overlap(one, other, dated)
        if is_copy and place not in copies:
            copies.add(next_place)
        elif shared_lines:
            joints.append(((-1, -shared_lines), place, next_place, Part(other.source, shared_lines)))
        elif distance := _distance(one.tail, other.head, dated):
            joints.append((distance, place, next_place, Part(other.source, gap=_gap(one.tail, other.head, dated))))
    # The closest joints first. Each chain is known by the place of its first file, and lists places and parts.
    chains = {place: [(place, Part(file.source))] for place, file in enumerate(files) if place not in copies}
    for _, place, next_place, part in sorted(joints, key=lambda joint: joint[:3]):
        first = next((first for first, chain in chains.items() if chain[-1][0] == place), next_place)
        if first != next_place and next_place in chains:
            chains[first] += [(next_place, part), *chains.pop(next_place)[1:]]
    return [[part for _, part in chain] for chain in chains.values()] + empty


def blocks_of(part: Part, warnings: list[str]) -> Iterator[str]:
    """Without the lines that were read already."""
    to_skip = part.shared_lines
    for block in read_blocks(part.source, warnings):
        *skipped, rest = block.split("\n", to_skip)
        to_skip -= len(skipped)
        yield "" if to_skip else rest


def _sample(source: Source) -> _File:
    first: list[str] = []
    last: deque[str] = deque(maxlen=3)
    for block in read_blocks(source, []):
        if "GC" in block or not first:
            last.append(block)
            first += [block] * (len(first) < 2)
    return _File(source, _end(source, first, 0), _end(source, last, -1))


def _end(source: Source, blocks: Sequence[str], which: int) -> _End:
    ends = []
    for record in itertools.chain.from_iterable(Parser(source).parse(blocks)):
        if isinstance(record, Stretch):
            ends.append(_End([], record, set()))
        else:
            ends[-1].events.append(record)
    end = ([each for each in ends if each.events] or ends)[which]
    if any(_GC_ID.search(block) for block in blocks):  # JDK 8's ids are only counted from the start of the sample
        end.gc_ids.update(gc_id for event in end.events if (gc_id := getattr(event, "gc_id", None)) is not None)
    return end


def _lines(source: Source) -> Iterator[str]:
    return (line for block in read_blocks(source, []) for line in block.removesuffix("\n").split("\n"))


def _overlap(one: _File, other: _File, dated: bool) -> tuple[int, bool]:
    """How many of the other file's first lines are in the one, and whether that is all of them."""
    begins_s = other.head.clock_s(other.head.events[0], dated)
    earliest_s, latest_s = one.head.clock_s(one.head.events[0], dated), one.tail.clock_s(one.tail.events[-1], dated)
    if not earliest_s - CLOCK_SLACK_S <= begins_s <= latest_s + CLOCK_SLACK_S:
        return 0, False
    later = enumerate(_lines(other.source), 1)
    count, record = next(((count, line) for count, line in later if count > 1 and _RECORD.match(line)), (0, ""))
    if not record or not any(record in block for block in read_blocks(one.source, [])):
        return 0, False
    earlier = _lines(one.source)
    if record not in earlier:  # which leaves it just past that line
        return 0, False
    for (_, line), earlier_line in zip(later, itertools.chain(earlier, [None]), strict=False):
        if line != earlier_line:
            is_over = earlier_line is None or (line.startswith(earlier_line) and next(earlier, None) is None)
            return count * is_over, False
        count += 1
    return count, True


def _distance(tail: _End, head: _End, dated: bool) -> tuple[float, float] | None:
    """In collections and seconds; None if the head cannot follow the tail."""
    silence_s = head.clock_s(head.events[0], dated) - tail.clock_s(tail.events[-1], dated)
    collectors = {end.stretch.facts.get("collector") for end in (tail, head)} - {None}
    is_earlier = head.gc_ids and tail.gc_ids and max(head.gc_ids) < min(tail.gc_ids)
    is_another_jvm = isinstance(head.events[0], JvmStarted) or isinstance(tail.events[-1], JvmExited)
    if is_another_jvm or is_earlier or len(collectors) > 1 or silence_s < -CLOCK_SLACK_S:
        return None
    launch, other_launch = (end.stretch.origin if end.stretch.has_uptimes else None for end in (tail, head))
    if launch and other_launch and abs((launch - other_launch).total_seconds()) > SAME_ORIGIN_S:
        return None
    lead = max(tail.gc_ids) - max(head.gc_ids) if head.gc_ids and tail.gc_ids else 0
    return len(_missing_ids(tail, head)) + max(0, lead), abs(silence_s)


def _missing_ids(tail: _End, head: _End) -> range:
    next_id = max(tail.gc_ids, default=-1) + 1
    return range(next_id, min((gc_id for gc_id in head.gc_ids if gc_id >= next_id), default=0) if tail.gc_ids else 0)


def _gap(tail: _End, head: _End, dated: bool) -> str | None:
    if tail.gc_ids and head.gc_ids:
        return f"GC({missing[0]}) to GC({missing[-1]}) are missing" if (missing := _missing_ids(tail, head)) else None
    silence_s = head.clock_s(head.events[0], dated) - tail.clock_s(tail.events[-1], dated)
    pairs = [pair for end in (tail, head) for pair in itertools.pairwise(end.events)]
    silences_s = [later.time_s - event.time_s for event, later in pairs if not isinstance(event, JvmStarted)]
    is_missing = silences_s and silence_s > LONGEST_SILENCES * max(silences_s)
    return f"{silence_s:.1f} s between two files have no collections" if is_missing else None
