"""How workers share out the indices of ZGC's page table.

A distributor's `work` is one worker's part. It yields after each step, which is where other workers get their turn.
"""

from collections.abc import Generator, Iterator
from typing import NamedTuple, Protocol

_FAN_OUT = 16
_COUNTERS_PER_LINE = 16
_STRIPES = 64
_BITS_PER_WORD = 64
_NO_INDICES = range(0)


class Step(NamedTuple):
    """Increments of a counter on one cache line, and the indices that they claimed."""

    line: tuple[int, int]
    increments: int = 0
    indices: range = _NO_INDICES
    words: int = 0


class Distributor(Protocol):
    def work(self) -> Iterator[Step]: ...


class Counters:
    """Shared counters. A claim may take a batch of values, and counts as that many increments."""

    def __init__(self, atomic: bool) -> None:
        self._values: dict[tuple[int, int], int] = {}
        self._atomic = atomic

    def claim(
        self, level: int, node: int, limit: int, batch: int = 1, first_index: int | None = None, per_line: int = 1
    ) -> Generator[Step, None, range]:
        """The values claimed; none once the counter has reached the limit. With `first_index`, they are indices."""
        start = self._values.get((level, node), 0)
        values = range(start, min(start + batch, limit))
        increments = len(values) or 1
        if self._atomic:
            self._values[level, node] = start + increments
        indices = _NO_INDICES if first_index is None else range(first_index + values.start, first_index + values.stop)
        yield Step((level, node // per_line), increments, indices)
        if not self._atomic:  # whatever another worker wrote in between is lost
            self._values[level, node] = start + increments
        return values


class ClaimTree:
    """Three levels that fan out by 16, over leaves of equal segments. Workers claim downward, then steal."""

    def __init__(self, size: int, atomic: bool, batch: int, fan_out: int = _FAN_OUT) -> None:
        self._counters, self._batch, self._fan_out = Counters(atomic), batch, fan_out
        self._segment = size // fan_out**3

    def work(self) -> Iterator[Step]:
        yield from self._claim_below(0, 0)
        yield from self._steal_below(0, 0)

    def _claim_below(self, level: int, node: int) -> Iterator[Step]:
        claim = self._counters.claim
        if level == 3:
            while (yield from claim(level, node, self._segment, self._batch, node * self._segment, _COUNTERS_PER_LINE)):
                pass
        else:
            while child := (yield from claim(level, node, self._fan_out, per_line=_COUNTERS_PER_LINE)):
                yield from self._claim_below(level + 1, node * self._fan_out + child.start)

    def _steal_below(self, level: int, node: int) -> Iterator[Step]:
        for child in range(node * self._fan_out, (node + 1) * self._fan_out):
            yield from self._claim_below(level + 1, child)
            if level < 2:
                yield from self._steal_below(level + 1, child)


class Striped:
    """Equal stripes, each counter on a line of its own. Workers take whole stripes, then help with every one."""

    def __init__(self, size: int, atomic: bool, batch: int) -> None:
        self._counters, self._batch = Counters(atomic), batch
        self._length = size // _STRIPES

    def work(self) -> Iterator[Step]:
        while stripe := (yield from self._counters.claim(0, 0, _STRIPES)):
            yield from self._drain(stripe.start)
        for number in range(_STRIPES):
            yield from self._drain(number)

    def _drain(self, stripe: int) -> Iterator[Step]:
        while (yield from self._counters.claim(1, stripe, self._length, self._batch, stripe * self._length)):
            pass


class FoundOld:
    """JDK 25: a bitmap has a bit for each old page, and workers move one cursor from set bit to set bit."""

    def __init__(self, size: int, atomic: bool, batch: int, old_indices: range) -> None:
        self._counters, self._batch = Counters(atomic), batch
        self._size, self._old_indices = size, old_indices
        self._searched = 0

    def work(self) -> Iterator[Step]:
        old = self._old_indices
        while found := (yield from self._counters.claim(0, 0, len(old), self._batch)):
            indices = old[found.start : found.stop]
            yield Step((0, 0), indices=indices, words=self._search_to(indices[-1] + 1))
        # Nothing moves the cursor past the last set bit, so every worker reads the rest of the bitmap.
        yield Step((1, 0), words=(self._size - (old[-1] + 1 if old else 0)) // _BITS_PER_WORD)

    def _search_to(self, index: int) -> int:
        words = max(0, -(-index // _BITS_PER_WORD) - self._searched)
        self._searched += words
        return words
