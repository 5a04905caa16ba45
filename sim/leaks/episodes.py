"""Stretches of a log in which the live data was far too much for the heap, or may have been growing."""

import math
from dataclasses import dataclass
from itertools import groupby, pairwise

from sim.leaks.floors import Floor

_BLOCKED_SHARE, _LEAST_COLLECTIONS, _LEAST_S = 0.5, 4, 1
_SURGE_SHARE_OF_HEAP, _RISE_SHARE_OF_HEAP = 0.25, 0.1
_LEVEL_WITHIN = 0.05
_BRIEF_LULL = 0.25  # of the thrashing on either side; it does not make one incident into two


@dataclass(frozen=True)
class Thrashing:
    start_s: float
    end_s: float
    blocked_share: float
    held_bytes: int
    """The most that a collection left meanwhile."""


@dataclass(frozen=True)
class Surge:
    start_s: float
    end_s: float
    """The old collections before and after it."""
    peak_bytes: int
    usual_bytes: int


@dataclass(frozen=True)
class Rise:
    from_bytes: int
    to_bytes: int


def lasting_rise(series: list[Floor], heap_bytes: float) -> Rise | None:
    """The floor rose after the log's first quarter, and is not seen to level off. Unlike a leak, it may be garbage."""
    if not series:
        return None
    start_s, quarter_s = series[0].time_s, (series[-1].time_s - series[0].time_s) / 4

    def lowest_bytes(begin: int, end: float = math.inf) -> int:
        floors = (each for each in series if begin * quarter_s <= each.time_s - start_s < end * (quarter_s or 1))
        return min((floor.held_bytes for floor in floors), default=0)

    early, third, last = lowest_bytes(1), lowest_bytes(2, 3), lowest_bytes(3)
    is_level = math.isclose(third, last, rel_tol=_LEVEL_WITHIN)
    return Rise(early, last) if last - early > _RISE_SHARE_OF_HEAP * heap_bytes and not is_level else None


def longest_thrashing(series: list[Floor], heap_bytes: float) -> Thrashing | None:
    """One old collection follows another in a crowded heap, and the application hardly runs between them."""

    def is_blocked(pair: tuple[Floor, Floor]) -> bool:
        earlier, later = pair
        return later.blocked_s - earlier.blocked_s >= _BLOCKED_SHARE * (later.time_s - earlier.time_s)

    episodes: list[list[Floor]] = []
    pairs = pairwise(floor for floor in series if floor.evidence == "exact")
    for run in (list(group) for blocked, group in groupby(pairs, is_blocked) if blocked):
        floors = [run[0][0], *(later for _, later in run)]
        if len(run) < _LEAST_COLLECTIONS or _most_held_bytes(floors) <= heap_bytes / 2:
            continue
        lull_s = floors[0].time_s - episodes[-1][-1].time_s if episodes else math.inf
        if episodes and lull_s < _BRIEF_LULL * min(_length_s(episodes[-1]), _length_s(floors)):
            episodes[-1] += floors
        else:
            episodes.append(floors)
    if not episodes or _length_s(longest := max(episodes, key=_length_s)) <= _LEAST_S:
        return None
    share = min(1, (longest[-1].blocked_s - longest[0].blocked_s) / _length_s(longest))
    return Thrashing(longest[0].time_s, longest[-1].time_s, share, _most_held_bytes(longest))


def _length_s(floors: list[Floor]) -> float:
    return floors[-1].time_s - floors[0].time_s


def _most_held_bytes(floors: list[Floor]) -> int:
    """The first collection only marks the beginning."""
    return max(floor.held_bytes for floor in floors[1:])


def highest_surge(series: list[Floor], heap_bytes: float) -> Surge | None:
    """Live data that came and went. Markings leave garbage behind, so each kind of evidence is set against its own."""
    for evidence in ("exact", "marked"):
        floors = [floor for floor in series if floor.evidence == evidence]
        peak = max(floors, key=lambda floor: floor.held_bytes, default=None)
        if not peak or not (later := [floor for floor in floors if floor.time_s > peak.time_s]):
            continue
        usual_bytes = min(floor.held_bytes for floor in later)
        low = [floor.time_s for floor in series if floor.held_bytes < (2 * usual_bytes + peak.held_bytes) / 3]
        start_s = max((time_s for time_s in low if time_s < peak.time_s), default=None)
        if peak.held_bytes - usual_bytes > _SURGE_SHARE_OF_HEAP * heap_bytes and start_s is not None:
            return Surge(start_s, min(time_s for time_s in low if time_s > peak.time_s), peak.held_bytes, usual_bytes)
    return None
