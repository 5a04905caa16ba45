"""The tables that ZGC prints after a cycle, in the columns of zStat.cpp."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache

from sim.events import Traced
from sim.gc.zgc.events import PageCount, PagesCounted
from sim.heap.pages import PageKind
from sim.scenario.units import MB

MOMENTS = ("Mark Start", "Mark End", "Relocate Start", "Relocate End")
_KINDS: tuple[PageKind, ...] = ("small", "medium", "large")
_NOT_APPLICABLE = f"{'-':>9}"


def _row(first: str, cells: Iterable[str], width: int = 18) -> str:
    return " ".join([first, *[cell.ljust(width) for cell in cells], ""])


@cache
def _heading(indent: int, names: tuple[str, ...], width: int = 18) -> str:
    return _row(" " * indent, (f"{name:^{width}}" for name in names), width)


def _mb(size_bytes: float) -> int:
    return int(size_bytes) // MB


@lru_cache(maxsize=8192)
def _size(size_mb: int, percent: int, gap: str, width: int) -> str:
    return f"{str(size_mb).rjust(width)}M{gap}({percent}%)"


def _sum(counts: Iterable[PageCount]) -> PageCount:
    return PageCount("small", 0, *map(sum, zip((0,) * 6, *(count[2:] for count in counts), strict=True)))


def stall_rows(counted: PagesCounted) -> list[str]:
    """One thread stands for all, as in the lines of the stalls."""
    cells = (f"{int(sample.is_stalling):^16}" for sample in counted.samples)
    return [_heading(20, MOMENTS, 16), _row(f"{'Allocation Stalls:':<20}", cells, 16)]


class Tables:
    def __init__(self, max_bytes: int, has_medium_pages: bool) -> None:
        self._max_bytes = max_bytes
        self._kinds = [kind for kind in _KINDS if has_medium_pages or kind != "medium"]

    def size(self, size_bytes: float, gap: str = "", width: int = 0) -> str:
        return _size(int(size_bytes) // MB, round(100 * size_bytes / self._max_bytes), gap, width)

    def _cell(self, size_bytes: float | None) -> str:
        return _NOT_APPLICABLE if size_bytes is None else self.size(max(0.0, size_bytes), " ", 8)

    def _sizes(self, name: str, sizes_bytes: Iterable[float | None]) -> str:
        return _row(f"{name + ':':>10}", map(self._cell, sizes_bytes))

    def heap_rows(self, counted: PagesCounted, reserve_bytes: int = 0) -> Iterator[str]:
        capacities = [sample.capacity_bytes for sample in counted.samples]
        used = [sample.used_bytes for sample in counted.samples]
        high, low = counted.highest_bytes, counted.lowest_bytes
        yield _heading(10, (*MOMENTS, "High", "Low"))
        yield self._sizes("Capacity", [*capacities, max(capacities), min(capacities)])
        if reserve_bytes:
            yield self._sizes("Reserve", [min(reserve_bytes, self._max_bytes - each) for each in (*used, low, high)])
        yield self._sizes("Free", [self._max_bytes - reserve_bytes - each for each in (*used, low, high)])
        yield self._sizes("Used", [*used, high, low])

    def cycle_rows(self, counted: PagesCounted, traced: Traced) -> Iterator[str]:
        """With one generation they go on from the heap's rows, and with two they are a table of their own."""
        start, *later = counted.samples
        reclaimed = (0, traced.emptied_bytes, traced.reclaimed_bytes)
        garbage_bytes = start.generation_bytes - traced.live_bytes
        if traced.generation == "old":  # what comes to it is what is promoted
            allocated = [
                now.generation_bytes - start.generation_bytes + freed
                for now, freed in zip(later, reclaimed, strict=True)
            ]
        else:
            allocated = [now.allocated_bytes - start.allocated_bytes for now in later]
        rows: dict[str, Sequence[float | None]] = {
            "Live": (None, traced.live_bytes, traced.live_bytes, traced.live_bytes - traced.promoted_bytes),
            "Garbage": (None, *(garbage_bytes - freed for freed in reclaimed)),
            "Allocated": (None, *allocated),
            "Reclaimed": (None, None, *reclaimed[1:]),
        }
        if not traced.generation:
            order = ("Live", "Allocated", "Garbage", "Reclaimed")
            yield from (self._sizes(name, (*rows[name], None, None)) for name in order)
            return
        yield _heading(10, MOMENTS)
        yield self._sizes("Used", (sample.generation_bytes for sample in counted.samples))
        yield from (self._sizes(name, sizes_bytes) for name, sizes_bytes in rows.items())
        if traced.generation == "young":
            yield self._sizes("Promoted", (None, None, 0, traced.promoted_bytes))
        yield self._sizes("Compacted", (None, None, None, traced.copied_bytes))

    def page_rows(self, counted: PagesCounted) -> Iterator[str]:
        """No page is ever compacted in place here."""
        if counted.generation:
            if not counted.pages:
                return
            names = ("Candidates", "Selected", "In-Place", "Size", "Empty", "Relocated")
            yield _row(" " * 20, (f"{name:>12}" for name in names), 12)
        for kind in self._kinds:
            total, title = _sum(count for count in counted.pages if count.kind == kind), f"{kind.title()} Pages:"
            size, empty, relocated = (
                f"{_mb(each)}M" for each in (total.size_bytes, total.empty_bytes, total.relocated_bytes)
            )
            if counted.generation:
                cells = (total.pages, total.selected, 0, size, empty, relocated)
                yield _row(f"{title:<20}", (f"{cell:>12}" for cell in cells), 12)
            else:
                yield f"{title} {total.pages} / {size}, Empty: {empty}, Relocated: {relocated}, In-Place: 0"
        yield f"Forwarding Usage: {_mb(counted.forwarding_bytes)}M"

    def age_rows(self, counted: PagesCounted) -> Iterator[str]:
        if not counted.pages:
            return
        yield "Age Table:"
        yield _heading(11, ("Live", "Garbage", "Small", "Medium", "Large"))
        for age in range(max(count.age for count in counted.pages) + 1):
            by_kind = {count.kind: count for count in counted.pages if count.age == age}
            total = _sum(by_kind.values())
            sizes = (total.live_bytes if total.live_bytes >= 1 else None, total.size_bytes - total.live_bytes)
            pages = (
                f"{each.pages:7} / {each.selected}" if (each := by_kind.get(kind)) else f"{0:7} / 0" for kind in _KINDS
            )
            yield _row(f"{f'Survivor {age}' if age else 'Eden':<11}", (*map(self._cell, sizes), *pages))
