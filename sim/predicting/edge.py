"""A log tells the live set only within an interval. This asks whether the answer changes within it."""

import math
from collections.abc import Callable
from typing import NamedTuple

from sim.errors import InputError
from sim.fit.evidence import Evidence
from sim.fit.live_data import peak_live_bytes
from sim.fit.parameters import adjusted
from sim.predicting.busiest import StandIn
from sim.scenario.draft import Draft
from sim.scenario.load import scenario_data
from sim.scenario.resolved import ResolvedScenario
from sim.scenario.units import MB, format_size
from sim.simulation import build_runnable, simulate
from sim.summary import Summary

# Assumed, as factors on the live data. Between two pins, data that comes and goes may peak unseen.
_PINNED, _UNSEEN_PEAK, _UNPINNED_LEAST = 1.1, 1.4, 0.5
_HOLDING = ("retained", "leak", "lifetime", "large_lifetime")
_HEAP_STEP, _MOST_STEPS = 1.25, 8
_ACTIVE_SLACK_MS = 20


class Extremes(NamedTuple):
    """The same question with the least and with the most live data that the log allows."""

    lean: Summary
    heavy: Summary
    edge_bytes: tuple[float, float] | None
    """If they end differently: a heap that is too small even for the one, and one that suffices even for the other."""

    @property
    def swing(self) -> float:
        """How many times as long the collector is active with the most, for each second of the run."""
        lean, heavy = (
            ((each.gc_active_ms or 0) + _ACTIVE_SLACK_MS) / (each.elapsed_s or 1) for each in (self.lean, self.heavy)
        )
        return heavy / lean


def extremes(central: StandIn, evidence: Evidence) -> Extremes:
    scenario = central.scenario
    least = adjusted(
        scenario, dict.fromkeys((*_HOLDING, "transient"), 1 / _PINNED if evidence.sees_old else _UNPINNED_LEAST)
    )
    most = with_most_live_data(scenario, evidence)
    lean, heavy = simulate(least), simulate(most)
    outcomes = {lean.outcome, heavy.outcome, central.summary.outcome}
    if len(outcomes) == 1 or "killed" in outcomes:
        return Extremes(lean, heavy, None)
    heap_bytes = scenario.heap.max_bytes
    too_small_bytes = (
        heap_bytes if lean.outcome != "ok" else _walk(least, 1 / _HEAP_STEP, lambda ends_well: not ends_well)
    )
    enough_bytes = heap_bytes if heavy.outcome == "ok" else _walk(most, _HEAP_STEP, bool)
    return Extremes(lean, heavy, (too_small_bytes, enough_bytes))


def with_most_live_data(scenario: ResolvedScenario, evidence: Evidence) -> ResolvedScenario:
    most = adjusted(scenario, dict.fromkeys(_HOLDING, _PINNED) | {"transient": _UNSEEN_PEAK})
    live_set_bytes = most.workload.live_set_bytes + round(evidence.unpinned_bytes * scenario.workload.load)
    return most.model_copy(update={"workload": most.workload.model_copy(update={"live_set_bytes": live_set_bytes})})


def _walk(scenario: ResolvedScenario, step: float, is_far_enough: Callable[[bool], bool]) -> float:
    """Changes the heap by steps, from its own size or from that of the live data, whichever is further on."""
    further = min if step < 1 else max
    heap_bytes = further(scenario.heap.max_bytes, peak_live_bytes(scenario) * (_HEAP_STEP**2 if step < 1 else 1))
    for _ in range(_MOST_STEPS):
        heap_bytes = math.ceil(heap_bytes * step / (2 * MB)) * 2 * MB
        if is_far_enough(_finishes_in(scenario, heap_bytes)):
            break
    return heap_bytes


def _finishes_in(scenario: ResolvedScenario, heap_bytes: float) -> bool:
    draft = Draft(scenario.name, scenario_data(scenario))
    sized = ("initial", "min", "soft_max", "young_min", "young_max", "region_size")
    draft.set(
        ("heap",), dict.fromkeys(sized) | {"max": format_size(heap_bytes), "initial": format_size(heap_bytes)}, ""
    )
    try:
        return simulate(build_runnable(draft).scenario).outcome == "ok"
    except InputError:  # no JVM starts in so little
        return False
