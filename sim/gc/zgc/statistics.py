"""What ZGC's director knows: how long cycles take, and how fast the application allocates."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.gc.averages import DecayingAverage
from sim.gc.concurrent.history import AllocationHistory
from sim.heap.interface import Floats

ONE_IN_1000 = 3.290527
"""Standard deviations that a normal variable exceeds so rarely."""
_LAST_TWO_SECONDS = np.arange(-19, 1) / 10


class CycleTimes:
    """Of one generation's cycles."""

    def __init__(self, now_s: float) -> None:
        self._serial_s, self._worker_s = DecayingAverage(0.7), DecayingAverage(0.7)
        self.reclaimed_bytes = DecayingAverage(0.7)
        self.ended_s = now_s
        self.workers = 1.0
        self.live_bytes = self.used_after_bytes = 0.0

    def add(self, duration_s: float, parallel_s: float, worker_s: float) -> None:
        self._serial_s.add(duration_s - parallel_s)
        self._worker_s.add(worker_s)
        self.workers = worker_s / parallel_s if parallel_s else 1

    @property
    def serial_s(self) -> float:
        return self._serial_s.upper(ONE_IN_1000)

    @property
    def worker_s(self) -> float:
        return self._worker_s.upper(ONE_IN_1000)

    def duration_s(self, workers: int = 1) -> float:
        return self.serial_s + self.worker_s / workers

    def workers_for(self, deadline_s: float) -> float:
        return self.worker_s / max(deadline_s - self.serial_s, 0.001)


@cache
def _line_fit(count: int) -> Floats:
    """The weights that give the mean and the slope of so many evenly spaced samples."""
    steps = np.arange(count) - (count - 1) / 2
    return np.array([np.full(count, 1 / count), steps / max(float(steps @ steps), 1)])


class Rate(NamedTuple):
    """Bytes per second."""

    mean: float = 0
    deviation: float = 0
    trend: float = 0

    @classmethod
    def of(cls, samples: Floats) -> "Rate":
        if not (count := len(samples)):
            return cls()
        mean, slope = _line_fit(count).dot(samples).tolist()
        variance = float(samples.dot(samples)) / count - mean**2
        return cls(mean, math.sqrt(max(0.0, variance)), mean + slope * (count + 1) / 2)

    @property
    def unsteadiness(self) -> float:
        return self.deviation / (self.mean + 1)

    def guarded(self, spike_tolerance: float) -> float:
        """The rate to plan for, allowing for spikes and for how unsteady it has been."""
        return (max(self.trend, self.mean) * spike_tolerance + ONE_IN_1000 * self.deviation + 1) * (
            1 + self.unsteadiness
        )

    def plain(self) -> float:
        return (self.mean + 1) * (1 + self.unsteadiness)


def rate_by_time(history: AllocationHistory, now_s: float) -> Rate:
    """Single generation: ten samples, 100 ms apart, each of the second before it."""
    totals_bytes = history.bytes_at(now_s + _LAST_TWO_SECONDS)
    return Rate.of(totals_bytes[10:] - totals_bytes[:10])


def rate_by_bytes(history: AllocationHistory, soft_max_bytes: int) -> Rate:
    """Generational: a sample for each 128th of the heap allocated, each over the hundred before it."""
    step_bytes = soft_max_bytes / 128
    count = min(int((history.total_bytes - history.oldest[1]) / step_bytes), 200)
    steps_ago, starts, steps_covered = _sample_windows(count)
    times_s = history.times_at(history.total_bytes - step_bytes * steps_ago)
    spans_s = times_s[count + 1 - len(starts) :] - times_s[starts]
    return Rate.of(steps_covered * step_bytes / np.maximum(spans_s, 1e-6))


@cache
def _sample_windows(count: int) -> tuple[Floats, NDArray[np.intp], Floats]:
    """Of the last hundred samples among so many steps: each edge's age, each window's first edge, and its length."""
    ends = np.arange(max(1, count - 99), count + 1)
    starts = np.maximum(ends - 100, 0)
    return np.arange(count, -1, -1, dtype=float), starts, (ends - starts).astype(float)
