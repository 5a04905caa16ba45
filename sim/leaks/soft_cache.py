"""A cache of soft references: it fills any heap, and gives way when the heap is full."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import Literal, NamedTuple

from sim.events import Event
from sim.leaks.ending import is_at_limit, thrashing_since
from sim.leaks.floors import Floor, Floors
from sim.leaks.trend import fit_trend
from sim.leaks.wording import rate, size
from sim.scenario.units import MB

_LEAST_DROP_SHARE = 0.2
_LEAST_CLIMB_S = 2  # assumed: what comes and goes faster is the work in hand, not a cache
_CROWDED_SHARE = 0.75
_UNUSED_S_PER_FREE_MB = 1  # SoftRefLRUPolicyMSPerMB's default


@dataclass(frozen=True)
class SoftCache:
    fill_bytes_per_s: float
    floor_bytes: float
    """What is left when it is cleared, or an upper bound on that."""
    cleared_by: Literal["last_resort", "age"] = "last_resort"
    """`age` is the less sure: a bounded cache that nearly fills the heap may look the same."""

    @property
    def description(self) -> str:
        then = "is dropped when it is full" if self.cleared_by == "last_resort" else "stops just short of its limit"
        return (
            f"Live data fills the heap at {rate(self.fill_bytes_per_s)} and {then}, as softly held data would; "
            f"if so, at most {size(self.floor_bytes)} is held firmly."
        )


class _Drop(NamedTuple):
    start: Floor
    """Where the climb to it began."""
    well_up: Floor
    """Three quarters of the way."""
    top: Floor
    bottom: Floor


def find_soft_cache(events: Iterable[Event], heap_max_bytes: float | None) -> SoftCache | None:
    """The events are those of one start of a JVM. A log does not name soft references, so this goes by the shape."""
    return soft_cache_in(Floors.of(events), heap_max_bytes)


def soft_cache_in(floors: Floors, heap_max_bytes: float | None) -> SoftCache | None:
    return _cleared_at_limit(floors, heap_max_bytes) or (
        _held_by_age(floors, heap_max_bytes) if heap_max_bytes else None
    )


def _held_by_age(floors: Floors, limit_bytes: float) -> SoftCache | None:
    """HotSpot's `LRUMaxHeapPolicy` keeps an entry a second for each free megabyte, so the climb lasts that long."""
    series = floors.series
    pinned = [floor for floor in series if floor.evidence != "bound"]
    late = [floor for floor in pinned if floor.served_s > (series[0].served_s + series[-1].served_s) / 2]
    if len(late) < 4 or thrashing_since(pinned, limit_bytes):
        return None
    level_bytes, used_bytes = median(each.held_bytes for each in late), median(each.used_bytes for each in late)
    knee = next(floor for floor in pinned if floor.held_bytes >= 0.97 * level_bytes)
    climb_s, kept_s = knee.served_s - series[0].served_s, (limit_bytes - used_bytes) / MB * _UNUSED_S_PER_FREE_MB
    is_level = knee.served_s < late[0].served_s and min(each.held_bytes for each in late) > 0.8 * level_bytes
    if not (is_level and used_bytes > _CROWDED_SHARE * limit_bytes and kept_s / 1.5 < climb_s < kept_s * 1.5):
        return None
    trend = fit_trend([floor for floor in series if knee.served_s - climb_s / 2 <= floor.served_s <= knee.served_s])
    if not trend or not trend.is_rising or trend.bytes_per_s * climb_s < level_bytes / 3:
        return None
    return SoftCache(trend.bytes_per_s, max(series[0].held_bytes, level_bytes - trend.bytes_per_s * climb_s), "age")


def _cleared_at_limit(floors: Floors, heap_max_bytes: float | None) -> SoftCache | None:
    if not (floors.recent and floors.first and floors.last):
        return None
    pinned = sorted(floors.recent)
    start = floors.first if len(pinned) < (floors.recent.maxlen or 0) else pinned[0]
    drops = list(_drops(start, pinned))
    forced = [drop for drop in drops if _is_forced(drop, heap_max_bytes)]
    # A program's own sawtooth also turns where there is room to spare.
    if len(forced) < 0.75 * len(drops):
        return None
    if len(forced) == 1 and not _is_from_limit(forced[0], heap_max_bytes):  # a surge may end at a stall by chance
        return None
    rates = {drop: _fill_rate(drop, pinned) for drop in forced}
    refilled = [drop for drop in forced if _refills(drop, rates[drop], [*pinned, floors.last])]
    if not refilled or len(refilled) < len(forced) / 2:
        return None
    last, end = forced[-1], floors.last
    is_overdue = end.served_s - last.bottom.served_s > last.top.served_s - last.start.served_s
    if is_overdue and end.held_bytes < (last.top.held_bytes + last.bottom.held_bytes) / 2:
        return None
    return SoftCache(median(rates.values()), min(drop.bottom.held_bytes for drop in forced))


def _drops(start: Floor, pinned: list[Floor]) -> Iterator[_Drop]:
    climb = [start]
    for top, bottom in pairwise(pinned):
        climb.append(top)
        garbage_share = 0.25 if top.evidence == "marked" else 0
        if bottom.held_bytes < (1 - _LEAST_DROP_SHARE - garbage_share) * top.held_bytes:
            yield _Drop(climb[0], climb[3 * len(climb) // 4 - 1], top, bottom)
            climb = [bottom]


def _is_forced(drop: _Drop, limit_bytes: float | None) -> bool:
    """The floor fell at once: from the heap's limit, or at the first stall of a climb."""
    if drop.top.served_s - drop.start.served_s < _LEAST_CLIMB_S:
        return False
    share = 1 if drop.top.evidence == "marked" else 1 / 4  # in a full heap, G1's last markings do not finish
    is_sudden = drop.bottom.served_s - drop.top.served_s < share * (drop.top.served_s - drop.start.served_s)
    is_first_stall = drop.start.stalls == drop.well_up.stalls < drop.bottom.stalls
    return is_sudden and (is_first_stall or _is_from_limit(drop, limit_bytes))


def _is_from_limit(drop: _Drop, limit_bytes: float | None) -> bool:
    """G1 may finish its last marking well before the heap is full. No garbage that it left explains so deep a fall."""
    top, bottom = drop.top, drop.bottom
    is_deep = (top.evidence, bottom.evidence) == ("marked", "exact") and bottom.held_bytes < 0.4 * top.held_bytes
    return is_at_limit(top, limit_bytes) or (is_deep and top.held_bytes > (limit_bytes or math.inf) / 2)


def _fill_rate(drop: _Drop, pinned: list[Floor]) -> float:
    """Up to nine tenths of the climb: the rest is slowed by the collector."""
    start, base_bytes = drop.start, drop.start.held_bytes
    if start.evidence == "bound" and drop.bottom.held_bytes < drop.top.held_bytes / 2:  # the program was still loading
        base_bytes = max(base_bytes, drop.bottom.held_bytes)
    wanted_bytes = base_bytes + 0.9 * (drop.top.held_bytes - base_bytes)
    climb = (f for f in pinned if f.evidence == "exact" and start.served_s < f.served_s < drop.top.served_s)
    high = next((floor for floor in climb if floor.held_bytes >= wanted_bytes), drop.top)
    return (high.held_bytes - base_bytes) / (high.served_s - start.served_s)


def _refills(drop: _Drop, fill_bytes_per_s: float, floors: list[Floor]) -> bool:
    """After a request that ran out of memory, the floor stays down. After the JVM's death, there is none."""
    bottom, refill_s = drop.bottom, (drop.top.held_bytes - drop.bottom.held_bytes) / max(fill_bytes_per_s, 1)
    later = [floor for floor in floors if floor.served_s > bottom.served_s + refill_s / 10]
    floor = next(
        (each for each in later if each.served_s > bottom.served_s + refill_s / 3), later[-1] if later else None
    )
    if floor is None or fill_bytes_per_s <= 0:
        return False
    return floor.held_bytes - bottom.held_bytes > fill_bytes_per_s * (floor.served_s - bottom.served_s) / 3
