"""How far a replay is from its log, in the figures that operators watch."""

import math
from collections.abc import Mapping

from sim.scenario.units import MB

# What each is called, and a slack that is added to both sides so that a small figure cannot be off by a large factor.
_WATCHED = {
    "collections": ("collections", 2),
    "full_pauses": ("full collections", 2),
    "paused_s": ("paused time", 0.02),
    "gc_active_s": ("GC-active time", 0.02),
    "pause_p95_s": ("the 95th percentile of pauses", 0.002),
    "heap_after_bytes": ("the heap after collections", 4 * MB),
    "heap_after_max_bytes": ("the most that a collection left", 4 * MB),
    "elapsed_s": ("the run's length", 0.01),
}


def gaps(logged: Mapping[str, float], replayed: Mapping[str, float]) -> dict[str, float]:
    """By what share the larger of the two exceeds the smaller, under each figure's name in words."""
    found = {}
    for name, (words, slack) in _WATCHED.items():
        if name in logged:
            low, high = sorted((logged[name] + slack, replayed.get(name, 0) + slack))
            found[words] = high / low - 1
    return found


def replay_error(each_gap: Mapping[str, float]) -> float:
    """A root mean square of the ratios' logarithms, so that one figure that is far off cannot hide among the others."""
    return math.expm1(math.sqrt(sum(math.log1p(gap) ** 2 for gap in each_gap.values()) / len(each_gap)))
