"""Shenandoah's adaptive heuristics: when to start a cycle, and which regions to evacuate."""

import math
from collections import deque
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from sim.gc.averages import DecayingAverage
from sim.gc.concurrent.collector import NextLook
from sim.gc.concurrent.history import AllocationHistory
from sim.heap.interface import Census, RegionIds

EVACUATION_RESERVE = 0.05
_EVACUATION_WASTE = 1.2
_GARBAGE_THRESHOLD = 0.25
_LEARNING_CYCLES, _LEARNING_FREE = 5, 0.7
_SPIKE_HEADROOM = 0.05
_LONGEST_IDLE_S = 300
_SAMPLE_S = 0.1
_FIRST_MARGIN, _LEAST_MARGIN, _MOST_MARGIN = 1.8, 0.319, 3.291


def _deviation(samples: Sequence[float]) -> float:
    """Standard. On so few samples, numpy is slower."""
    return math.dist(samples, [fmean(samples)] * len(samples)) / math.sqrt(len(samples))


class _AllocationRate:
    """Sampled ten times a second between cycles. A whole cycle gives one sample."""

    def __init__(self, history: AllocationHistory, now_s: float) -> None:
        self._history, self._sampled_s = history, now_s
        self._samples: deque[float] = deque(maxlen=100)
        self._recent, self._long_run = DecayingAverage(0.5), DecayingAverage(0.5)

    def sample(self, now_s: float, as_one: bool = False) -> None:
        if not (count := int((now_s - self._sampled_s) / _SAMPLE_S)):
            return
        times_s = (
            np.array([self._sampled_s, now_s])
            if as_one
            else self._sampled_s + _SAMPLE_S * np.arange(max(0, count - 100), count + 1)
        )
        self._sampled_s = float(times_s[-1])
        rates = (np.diff(self._history.bytes_at(times_s)) / np.diff(times_s)).tolist()
        self._samples.extend(rates[:-8])  # earlier ones have faded from the decaying averages
        for rate in rates[-8:]:
            self._samples.append(rate)
            self._recent.add(rate)
            self._long_run.add(sum(self._samples) / len(self._samples))

    def upper(self, margin: float) -> float:
        return self._recent.mean + margin * self._long_run.deviation

    def spike(self, threshold: float) -> float:
        """The newest sample, if it stands out by so many standard deviations."""
        if not self._samples:
            return 0
        mean, newest = fmean(self._samples), self._samples[-1]
        return newest if newest > 1.001 * mean and newest - mean > threshold * _deviation(self._samples) else 0


class Heuristics:
    def __init__(self, history: AllocationHistory, now_s: float, capacity_bytes: int, min_free_percent: float) -> None:
        self._capacity_bytes, self._min_free_bytes = capacity_bytes, capacity_bytes * min_free_percent / 100
        self._rate = _AllocationRate(history, now_s)
        self._cycle_s = DecayingAverage(0.5)
        self._free_after_bytes: deque[float] = deque(maxlen=10)
        self._margin = self._spike_threshold = _FIRST_MARGIN
        self._penalty_percent = self._learnt = 0
        self._ended_s, self._trigger = now_s, ""

    def trigger(self, free_bytes: float, now_s: float) -> str | NextLook:
        self._rate.sample(now_s)
        headroom_bytes = max(0.0, free_bytes - (_SPIKE_HEADROOM + self._penalty_percent / 100) * self._capacity_bytes)
        cycle_s = self._cycle_s.upper(self._margin)
        slack_bytes = {
            "Free is below minimum threshold": free_bytes - self._min_free_bytes,
            "Learning": free_bytes - _LEARNING_FREE * self._capacity_bytes
            if self._learnt < _LEARNING_CYCLES
            else math.inf,
            "Average allocation rate": headroom_bytes - cycle_s * self._rate.upper(self._margin),
            "Instantaneous allocation rate": headroom_bytes - cycle_s * self._rate.spike(self._spike_threshold),
        }
        idle_left_s = self._ended_s + _LONGEST_IDLE_S - now_s
        fired = [name for name, slack in slack_bytes.items() if slack < 0] + ["Time since last GC"] * (idle_left_s <= 0)
        self._trigger = fired[0] if fired else ""
        return self._trigger or NextLook(min(slack_bytes.values()), idle_left_s)

    def collection_set(self, census: Census, region_bytes: int, free_bytes: float) -> RegionIds:
        """By most garbage, while the copies fit the reserve."""
        garbage_bytes = census.used_bytes - census.live_bytes
        order = np.argsort(-garbage_bytes, kind="stable")
        most_copied_bytes = EVACUATION_RESERVE * self._capacity_bytes / _EVACUATION_WASTE
        lacking_bytes = self._min_free_bytes + most_copied_bytes - free_bytes
        needed = (np.cumsum(garbage_bytes[order]) < lacking_bytes) & (garbage_bytes[order] >= 1)
        worthwhile = needed | (garbage_bytes[order] > _GARBAGE_THRESHOLD * region_bytes)
        return census.ids[order[worthwhile & (np.cumsum(census.live_bytes[order]) <= most_copied_bytes)]]

    def after_cycle(self, duration_s: float, free_bytes: float, now_s: float) -> None:
        """Ending with unusually much free relaxes the rule that started the cycle; with little, tightens it."""
        self._cycle_s.add(duration_s)
        self._learnt += 1
        self._penalty_percent = max(0, self._penalty_percent - 1)
        earlier = self._free_after_bytes or [free_bytes]
        deviation_bytes = _deviation(earlier)
        score = (free_bytes - fmean(earlier)) / max(deviation_bytes, 1)
        self._free_after_bytes.append(free_bytes)
        if abs(score) > 0.5 and deviation_bytes > 1:
            self._tighten(-score / 100, margin="Average" in self._trigger, spike="Instantaneous" in self._trigger)
        self._end(now_s)

    def after_failure(self, severity: int, now_s: float) -> None:
        """1 for a degenerated collection, 2 for a full one."""
        self._penalty_percent = min(100, self._penalty_percent + 10 * severity)
        self._tighten(0.1 * severity, margin=True, spike=True)
        self._end(now_s)

    def learn_again(self) -> None:
        self._learnt, self._trigger = 0, ""

    def _tighten(self, amount: float, margin: bool, spike: bool) -> None:
        self._margin = min(max(self._margin + amount * margin, _LEAST_MARGIN), _MOST_MARGIN)
        self._spike_threshold = min(max(self._spike_threshold - amount * spike, _LEAST_MARGIN), _MOST_MARGIN)

    def _end(self, now_s: float) -> None:
        self._ended_s = now_s
        self._rate.sample(now_s, as_one=True)
