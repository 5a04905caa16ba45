"""How far a replay is from its log, in the figures that operators watch."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from sim.scenario.units import MB


class _Watched(NamedTuple):
    words: str
    topic: str
    slack: float
    """Added to both sides, so that a small figure cannot be off by a large factor."""


_WATCHED = {
    "collections": _Watched("collections", "collections", 2),
    "full_pauses": _Watched("full collections", "collections", 2),
    "paused_s": _Watched("paused time", "pauses", 0.02),
    "gc_active_s": _Watched("GC-active time", "GC time", 0.02),
    "pause_p95_s": _Watched("the 95th percentile of pauses", "pauses", 0.002),
    "heap_after_bytes": _Watched("the heap after collections", "memory", 4 * MB),
    "heap_after_max_bytes": _Watched("the most that a collection left", "memory", 4 * MB),
    "elapsed_s": _Watched("the run's length", "length", 0.01),
}


def gaps(logged: Mapping[str, float], replayed: Mapping[str, float]) -> dict[str, float]:
    """By what share the larger of the two exceeds the smaller, under each figure's name in words."""
    found = {}
    for name, (words, _, slack) in _WATCHED.items():
        if name in logged:
            low, high = sorted((logged[name] + slack, replayed.get(name, 0) + slack))
            found[words] = high / low - 1
    return found


def replay_error(each_gap: Mapping[str, float]) -> float:
    """A root mean square of the ratios' logarithms, so that one figure that is far off cannot hide among the others."""
    return math.expm1(math.sqrt(sum(math.log1p(gap) ** 2 for gap in each_gap.values()) / len(each_gap)))


def compared(each_gap: Mapping[str, float]) -> list[str]:
    """In brief, what the error covers. A log may not show all that is watched."""
    return list(dict.fromkeys(each.topic for each in _WATCHED.values() if each.words in each_gap))
