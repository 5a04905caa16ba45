"""Pauses that waited for the machine: their real time far exceeds what their CPU time explains."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, median
from typing import NamedTuple

from sim.events import Event, Pause

_CPU_STEP_S = 0.01  # CPU times come in such steps
_LEAST_DELAY_S = 0.05
_IDLE, _UNUSUAL = 1.25, 2.5  # real time over CPU time, and over the time that the usual workers would have taken
_LISTED = 8  # the longest delays keep their own times, and the others are pooled


class Delay(NamedTuple):
    at_s: float
    """From the log's start."""
    delay_s: float
    every_s: float


def _delays_s(events: Sequence[Event]) -> dict[int, float]:
    """By position among the events."""
    timed = {
        index: (each.name == "Full", each.duration_s, each.cpu_s + _CPU_STEP_S)
        for index, each in enumerate(events)
        if isinstance(each, Pause) and each.cpu_s is not None and each.duration_s > _CPU_STEP_S
    }
    usual_cores = {
        kind: max(1.0, median(cpu_s / real_s for is_full, real_s, cpu_s in timed.values() if is_full == kind))
        for kind in {is_full for is_full, _, _ in timed.values()}
    }
    return {
        index: real_s - cpu_s / usual_cores[is_full]
        for index, (is_full, real_s, cpu_s) in timed.items()
        if real_s > max(_IDLE * cpu_s + _LEAST_DELAY_S, _UNUSUAL * cpu_s / usual_cores[is_full])
    }


def without_delays(events: Sequence[Event]) -> Sequence[Event]:
    """Each pause only as long as its work."""
    delays_s = _delays_s(events)
    return [
        replace(each, duration_s=each.duration_s - delays_s[index])
        if index in delays_s and isinstance(each, Pause)
        else each
        for index, each in enumerate(events)
    ]


def find_delays(events: Sequence[Event]) -> list[Delay]:
    """What the machine did once in the log, it does again in each further stretch as long."""
    delays_s, start_s, length_s = _delays_s(events), events[0].time_s, events[-1].time_s - events[0].time_s
    ends_s = [(index, each.time_s) for index, each in enumerate(events) if isinstance(each, Pause)]
    previous_end_s = {index: end_s for (index, _), (_, end_s) in zip(ends_s[1:], ends_s, strict=False)}
    longest_first = sorted(delays_s, key=lambda index: -delays_s[index])
    found = [
        Delay(previous_end_s.get(index, start_s) - start_s, delays_s[index], length_s + delays_s[index])
        for index in longest_first[:_LISTED]
    ]
    if others := longest_first[_LISTED:]:
        every_s = length_s / len(others)
        found.append(Delay(every_s / 2, fmean(delays_s[index] for index in others), every_s))
    return sorted(found)
