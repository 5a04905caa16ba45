"""For how long a log's safepoints stopped the application beyond the collector's pauses.

They are kept beside the events, so that they move nothing that is counted or fitted.
"""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import NamedTuple

from sim.summary import Summary

OTHER_TOTAL, OTHER_MAX, SHARE_OF_TIME = "other_stop_total_ms", "other_stop_max_ms", "beyond_pauses_percent"
"""Keys of a log's summary."""
LONG_STOP_MS = 200
"""Assumed. A longer wait or stop is told of."""
KEPT_FROM_S = 0.1
_MOST_KEPT = 1000


class Stop(NamedTuple):
    time_s: float | None
    """Of its end."""
    operation: str | None
    """Before JDK 9 a log does not name it."""
    reach_s: float
    other_s: float
    """At the safepoint, and in no pause."""
    paused_s: float


@dataclass
class Stops:
    """Of one stretch. Only long ones are kept one by one, and the sums are of the rest."""

    long: list[Stop] = field(default_factory=list)
    reach_s: float = 0
    other_s: float = 0
    reach_max_s: float = 0
    other_max_s: float = 0
    first_s: float | None = None
    last_s: float | None = None
    is_logged: bool = False
    tells_reach: bool = False
    """JDK 7 counts the wait for a safepoint as part of the stop."""

    def add_short(self, reach_s: float, other_s: float, reach_max_s: float, other_max_s: float) -> None:
        """The sums of some, and their longest."""
        self.reach_s += reach_s
        self.other_s += other_s
        if reach_max_s > self.reach_max_s:
            self.reach_max_s = reach_max_s
        if other_max_s > self.other_max_s:
            self.other_max_s = other_max_s

    def add_long(self, stop: Stop) -> None:
        self.long.append(stop)
        if len(self.long) > 4 * _MOST_KEPT:
            places = range(len(self.long))
            lengths = ([*map(attrgetter(name), self.long)] for name in ("reach_s", "other_s"))
            kept = {place for each in lengths for place in heapq.nlargest(_MOST_KEPT, places, each.__getitem__)}
            for each in (self.long[place] for place in places if place not in kept):
                self.add_short(each.reach_s, each.other_s, each.reach_s, each.other_s)
            self.long = [self.long[place] for place in sorted(kept)]

    @property
    def span_s(self) -> float:
        return 0 if self.first_s is None or self.last_s is None else max(0, self.last_s - self.first_s)

    def within(self, from_s: float, to_s: float) -> "Stops":
        """The short ones are taken to be spread evenly."""
        if self.first_s is None or self.last_s is None or (from_s <= self.first_s and self.last_s <= to_s):
            return self
        long = [each for each in self.long if each.time_s is not None and from_s <= each.time_s <= to_s]
        part = replace(self, long=long, first_s=max(from_s, self.first_s), last_s=min(to_s, self.last_s))
        share = part.span_s / self.span_s if self.span_s else 0
        reach_s, other_s = share * self.reach_s, share * self.other_s
        reach_max_s, other_max_s = (
            min(self.reach_max_s, reach_s, KEPT_FROM_S),
            min(self.other_max_s, other_s, KEPT_FROM_S),
        )
        return replace(part, reach_s=reach_s, other_s=other_s, reach_max_s=reach_max_s, other_max_s=other_max_s)


def with_stops(summary: Summary, of_stretches: Sequence[Stops]) -> Summary:
    if not (logged := [each for each in of_stretches if each.is_logged]):
        return summary
    long = [stop for each in logged for stop in each.long]
    # Without the pauses, only a long stop is looked at closely enough to tell it from a collection.
    others: list[Stop | Stops] = [*long, *(logged if summary.pauses is not None else ())]
    reach_s = math.fsum([*(each.reach_s for each in long), *(each.reach_s for each in logged)])
    other_s = math.fsum(each.other_s for each in others)
    other_max_s = max((each.other_s if isinstance(each, Stop) else each.other_max_s for each in others), default=0)
    figures = {OTHER_TOTAL: 1e3 * other_s, OTHER_MAX: 1e3 * other_max_s}
    if summary.elapsed_s is not None and (span_s := max(summary.elapsed_s, sum(each.span_s for each in logged))):
        figures[SHARE_OF_TIME] = min(100.0, 100 * (reach_s + other_s) / span_s)
    if any(each.tells_reach for each in logged):
        reach_max_s = max([*(each.reach_s for each in long), *(each.reach_max_s for each in logged)])
        summary = replace(summary, safepoint_reach_total_ms=1e3 * reach_s, safepoint_reach_max_ms=1e3 * reach_max_s)
    return replace(summary, figures={**summary.figures, **figures})


class BeyondPauses(NamedTuple):
    """Waits for safepoints and other stops together."""

    total_ms: float
    longest_ms: float
    percent: float
    """Of the time, or 0 if the log has no times."""

    @classmethod
    def of(cls, summary: Summary) -> "BeyondPauses | None":
        """None unless the summary is of a log with safepoint lines."""
        if OTHER_TOTAL not in summary.figures:
            return None
        total_ms, longest_ms, percent = (
            float(summary.figures.get(key, 0)) for key in (OTHER_TOTAL, OTHER_MAX, SHARE_OF_TIME)
        )
        total_ms += summary.safepoint_reach_total_ms or 0
        return cls(total_ms, max(longest_ms, summary.safepoint_reach_max_ms or 0), percent)
