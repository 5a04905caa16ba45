"""The workload's phases, bursts and explicit collections, flattened into stages of constant behaviour."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

from sim.heap.interface import Activity
from sim.scenario.model import Scenario
from sim.scenario.workload import Burst, Phase, Workload

_SAME_INSTANT_S = 1e-9
_PLAIN = Phase.model_validate({"duration": "1s"})  # changes nothing


@dataclass(frozen=True, slots=True)
class Stage:
    """Lengths are in seconds of the schedule: arrival times if paced, else time at full speed."""

    phase_index: int
    length_s: float
    paced: bool
    load: float
    cpu_per_s: float
    """Fully compiled, barrier-free CPU time that one second of the schedule takes."""
    activity: Activity
    then_system_gc: bool


def stages(scenario: Scenario) -> Iterator[Stage]:
    """A batch's stages end with its work. A service's never end."""
    workload = scenario.workload
    stretch = workload.load if workload.mode == "batch" else 1
    end_s = scenario.duration_s * stretch if workload.mode == "batch" else math.inf
    gc_every_s = workload.system_gc_every_s or math.inf
    at_s, system_gcs = 0.0, 0
    phases = itertools.cycle(enumerate(workload.phases)) if workload.repeat_phases else enumerate(workload.phases)
    for index, phase in itertools.chain(phases, [(len(workload.phases), None)]):
        phase_end_s = min(end_s, at_s + phase.duration_s * stretch if phase else math.inf)
        while at_s < phase_end_s - _SAME_INSTANT_S:
            bursts = [_burst_at(burst, at_s) for burst in workload.bursts]
            gc_at_s = (system_gcs + 1) * gc_every_s
            until_s = min(phase_end_s, gc_at_s, at_s + scenario.duration_s, *(change_s for _, change_s in bursts))
            calls_gc = gc_at_s <= until_s + _SAME_INSTANT_S
            yield _stage(workload, index, math.prod(load for load, _ in bursts), until_s - at_s, calls_gc)
            at_s, system_gcs = until_s, system_gcs + calls_gc
        if at_s >= end_s - _SAME_INSTANT_S:
            return


def _burst_at(burst: Burst, at_s: float) -> tuple[float, float]:
    """A burst's load now, and when that next changes."""
    at_s += _SAME_INSTANT_S
    if at_s < burst.at_s:
        return 1, burst.at_s
    began_s = at_s - (at_s - burst.at_s) % (burst.every_s or math.inf)
    if at_s < began_s + burst.duration_s:
        return burst.load, began_s + burst.duration_s
    return 1, began_s + (burst.every_s or math.inf)


def _stage(workload: Workload, index: int, burst_load: float, length_s: float, calls_gc: bool) -> Stage:
    phase = workload.phases[index] if index < len(workload.phases) else _PLAIN
    paced = (phase.mode or workload.mode) == "service"
    load = workload.load * phase.load * burst_load if paced else 1
    own_bytes_per_s = workload.allocation_rate_bytes_per_s
    bytes_per_s = load * (
        own_bytes_per_s if phase.allocation_rate_bytes_per_s is None else phase.allocation_rate_bytes_per_s
    )
    cpu_per_s = load * (phase.busy_cores or workload.busy_cores)
    shares = phase.shares or [lifetime.share for lifetime in workload.lifetimes]
    references = workload.references
    activity = Activity(
        bytes_per_s=bytes_per_s,
        shares=tuple(share / sum(shares) for share in shares),
        work_per_s=bytes_per_s / own_bytes_per_s if own_bytes_per_s else load,
        old_to_young_stores_per_s=cpu_per_s * references.stores_per_s * references.old_to_young,
    )
    return Stage(index, length_s, paced, load, cpu_per_s, activity, calls_gc)
