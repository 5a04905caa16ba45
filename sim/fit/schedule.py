"""When the work in a log was asked for, which is earlier than it was done wherever the JVM held it up."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sim.fit.curves import running_total
from sim.fit.timeline import Timeline
from sim.heap.interface import Floats
from sim.scenario.units import GB

_FASTEST_BYTES_PER_S = 100 * GB  # a stretch of a few milliseconds can seem faster, by rounding
_HELD_UP = 0.35  # of the time stopped, in an interval or over it and its neighbours
_STARVED = 0.1  # threads that run for so little of the time hardly get going, so their pace says nothing
_NEIGHBOURS = 2
_RECENT = 0.15  # of the log: the traffic before a hold-up is the mean over so long
_DRAINING = 0.25  # a backlog that the log never shows served still goes, by this share of the time
_LONGEST_START_UP_S, _START_UP_SHARE = 300, 0.25
_HURRIED, _LOADING = 1.5, 0.25  # a start-up allocates so many times as fast, or retains such a share


@dataclass(frozen=True)
class Schedule:
    """Arrays with an entry for each edge between the log's intervals."""

    logged_s: Floats
    at_s: Floats
    """When the traffic that was served then had arrived; for fixed work, the time that it takes unhindered."""
    at_bytes: Floats
    running_s: Floats
    fixed_until: int
    """The edge up to which the work is fixed: a batch's last, or the end of a service's start-up."""
    flat_out_bytes_per_s: float | None
    """What a service allocated per second that it ran, while it was held up for long."""

    @classmethod
    def of(cls, timeline: Timeline, retained_bytes: Floats, is_batch: bool, from_launch: bool) -> Self:
        """`retained_bytes` is how much of each interval's allocation went to retained data."""
        logged_s = np.maximum.accumulate([timeline.start_s or 0, *(each.end_s for each in timeline.intervals)])
        size_bytes = np.array([each.size_bytes for each in timeline.intervals])
        wall_s, running_s = np.diff(logged_s).clip(1e-4), timeline.clock.running_s(logged_s)
        stopped_s = timeline.clock.stopped_s(logged_s)
        stopped = np.maximum(stopped_s / wall_s, _smoothed(stopped_s) / _smoothed(wall_s))
        fixed = len(wall_s) if is_batch else _start_up(wall_s, running_s, size_bytes, retained_bytes) * from_launch
        is_held_up = (stopped > _HELD_UP)[fixed:]
        paced_s = _arrivals_s(wall_s[fixed:], running_s[fixed:], (size_bytes - retained_bytes)[fixed:], is_held_up)
        length_s = np.concatenate((running_s[:fixed], paced_s)).clip(size_bytes / _FASTEST_BYTES_PER_S)
        flat_out = None
        if wall_s[fixed:][is_held_up].sum() > 0.1 * wall_s.sum():
            flat_out = float(size_bytes[fixed:][is_held_up].sum() / running_s[fixed:][is_held_up].sum())
        return cls(
            logged_s, running_total(length_s), running_total(size_bytes), running_total(running_s), fixed, flat_out
        )

    def scheduled_s(self, logged_s: float) -> float:
        return float(np.interp(logged_s, self.logged_s, self.at_s))

    def when_allocated_s(self, at_bytes: Floats) -> Floats:
        return np.interp(at_bytes, self.at_bytes, self.at_s)


def _smoothed(values: Floats) -> Floats:
    return np.convolve(values, np.ones(2 * _NEIGHBOURS + 1))[_NEIGHBOURS:-_NEIGHBOURS]


def _start_up(wall_s: Floats, running_s: Floats, size_bytes: Floats, retained_bytes: Floats) -> int:
    """How many intervals it lasts: so long as they have mostly loaded data, or run much faster than the traffic."""
    early = int(np.searchsorted(np.cumsum(wall_s), min(_START_UP_SHARE * wall_s.sum(), _LONGEST_START_UP_S)))
    usual_bytes_per_s = size_bytes[early:].sum() / running_s[early:].sum()
    is_unusual = (size_bytes > _HURRIED * usual_bytes_per_s * running_s) | (retained_bytes > _LOADING * size_bytes)
    if retained_bytes[early:].sum() > _LOADING * size_bytes[early:].sum():
        return 0
    score = running_total(np.where(is_unusual, size_bytes, -size_bytes)[:early])
    return int(score.argmax())


def _arrivals_s(wall_s: Floats, running_s: Floats, size_bytes: Floats, is_held_up: np.ndarray) -> Floats:
    """How many seconds of traffic each interval served. In a hold-up, traffic keeps arriving as it did before."""
    healthy_s, healthy_bytes = (running_total(each * ~is_held_up) for each in (wall_s, size_bytes))
    recent_s, lag_s, bytes_per_s = _RECENT * wall_s.sum(), 0.0, np.inf
    lengths_s = wall_s.copy()
    for index in range(len(wall_s)):
        if not (lag_s or is_held_up[index]):
            continue
        if not lag_s:
            since = int(np.searchsorted(healthy_s, healthy_s[index] - recent_s))
            until = index if healthy_s[index] > recent_s / 3 else len(wall_s)
            seen_s = healthy_s[until] - healthy_s[since]
            bytes_per_s = (
                max(healthy_bytes[until] - healthy_bytes[since], 1) / seen_s if seen_s > recent_s / 3 else np.inf
            )
        least_s = running_s[index] if is_held_up[index] else (1 + _DRAINING) * wall_s[index]
        if bytes_per_s < np.inf and running_s[index] < _STARVED * wall_s[index]:
            least_s = 0
        lengths_s[index] = min(max(size_bytes[index] / bytes_per_s, least_s), wall_s[index] + lag_s)
        lag_s = max(0.0, round(lag_s + wall_s[index] - lengths_s[index], 9))
    return lengths_s
