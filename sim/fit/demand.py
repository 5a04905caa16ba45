"""How fast the program allocates over time, and how many cores that keeps busy."""

from dataclasses import dataclass

import numpy as np

from sim.fit.curves import corners
from sim.fit.observe import Subject
from sim.fit.schedule import Schedule
from sim.heap.interface import Floats

_MOST_LOADS, _MOST_BATCH_PHASES, _MOST_START_UP_PHASES = 96, 8, 3
_LEAST_CORES, _MOST_LOAD = 0.001, 1000
_NOTABLE = 0.02  # of the time or of the bytes: a briefer peak does not count
_EVEN_TRAFFIC = 1.6  # its peak over its mean


@dataclass(frozen=True)
class Demand:
    """In logged bytes that are not retained."""

    bytes_per_s: float
    """In the steady state, which is the mean of all that follows the start-up."""
    fixed: list[tuple[float, float]]
    """For each stretch of fixed work, its end and its rate."""
    loads: list[tuple[float, float]]
    """For each stretch of traffic, its start and its load."""
    busy_cores: float
    is_even: bool
    """It is a service whose traffic varies so little that bytes allocated stand for a time."""


def fit_demand(schedule: Schedule, flow_bytes: Floats, subject: Subject) -> Demand:
    at_s, fixed_until, hints = schedule.at_s, schedule.fixed_until, subject.hints
    cores = min(hints.threads or subject.settings.platform.cpus, subject.settings.platform.cpus)
    is_batch = hints.mode == "batch"
    steady_from = int(np.searchsorted(flow_bytes, flow_bytes[-1] / 4)) - 1 if is_batch else fixed_until
    bytes_per_s = max(float((flow_bytes[-1] - flow_bytes[steady_from]) / (at_s[-1] - at_s[steady_from])), 1)
    tolerance_bytes = max(float(np.median(np.diff(flow_bytes))) / 2, 0.002 * flow_bytes[-1])
    most = _MOST_BATCH_PHASES if is_batch else _MOST_START_UP_PHASES
    ends = corners(at_s[: fixed_until + 1], flow_bytes[: fixed_until + 1], tolerance_bytes, most + 1)
    fixed = list(zip(at_s[ends[1:]].tolist(), (np.diff(flow_bytes[ends]) / np.diff(at_s[ends])).tolist(), strict=True))
    if is_batch:
        return Demand(bytes_per_s, fixed, [], min(cores, hints.process_cpu or cores), is_even=False)

    ends = fixed_until + corners(at_s[fixed_until:], flow_bytes[fixed_until:], tolerance_bytes, _MOST_LOADS)
    length_s, size_bytes = np.diff(at_s[ends]), np.diff(flow_bytes[ends])
    loads = (size_bytes / length_s / bytes_per_s).clip(0, _MOST_LOAD)
    peak = max(
        1.0,
        loads[np.maximum(length_s / length_s.sum(), size_bytes / max(size_bytes.sum(), 1)) >= _NOTABLE].max(initial=0),
    )
    usual_cores = cores / 2 / peak
    if schedule.flat_out_bytes_per_s:
        all_bytes_per_s = (schedule.at_bytes[-1] - schedule.at_bytes[fixed_until]) / length_s.sum()
        usual_cores = cores * min(1 / peak, all_bytes_per_s / schedule.flat_out_bytes_per_s)
    busy_cores = min(max(hints.request_cores or hints.process_cpu or usual_cores, _LEAST_CORES), cores)
    points = list(zip(at_s[ends].tolist(), [*loads.tolist(), 1.0], strict=True)) if len(loads) > 1 else []
    return Demand(bytes_per_s, fixed, points, busy_cores, peak < _EVEN_TRAFFIC)
