"""The most that a figure of a run can be, however wrong the model is."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from sim.runtime.progress import planned_s
from sim.scenario.collectors import traits_of
from sim.scenario.descriptor import Traits
from sim.scenario.resolved import ResolvedScenario
from sim.scenario.units import MB

_CAN_HAPPEN: Mapping[str, Callable[[Traits], bool]] = {
    "young_pauses": lambda traits: not traits.is_concurrent,
    "evacuation_failures": lambda traits: not traits.is_concurrent,
    "mixed_pauses": lambda traits: traits.sizes_young_by_pause_goal,
    "full_pauses": lambda traits: not traits.stalls,
    "degenerated_pauses": lambda traits: traits.paces,
    "concurrent_cycles": lambda traits: not traits.has_contiguous_spaces,
    "stall_ms": lambda traits: traits.stalls,
    "stall_max_ms": lambda traits: traits.stalls,
    "pacing_ms": lambda traits: traits.paces,
}
_WITHIN_THE_HEAP = ("heap_peak_mb", "heap_after_gc_max_mb", "rss_heap_mb", "humongous_waste_mb")


def ceilings_of(scenario: ResolvedScenario) -> dict[str, float]:
    """The ceilings that the scenario sets and its summary does not tell, by the summary's keys."""
    platform = scenario.platform
    cores = float(min(platform.cpus, platform.cpu_limit or math.inf))
    ceilings = {"cpu_mean_cores": cores, "cpu_peak_cores": cores}
    if scenario.workload.mode == "service":
        ceilings["elapsed_s"] = planned_s(scenario)
    if platform.memory_limit_bytes:
        ceilings["rss_peak_mb"] = platform.memory_limit_bytes / MB
    if scenario.jit.code_cache_bytes:
        ceilings["code_cache_peak_mb"] = scenario.jit.code_cache_bytes / MB
    if scenario.gc.pacing is False:
        ceilings["pacing_ms"] = 0
    return ceilings


def can_happen(key: str, collector: str | None) -> bool:
    return key not in _CAN_HAPPEN or _CAN_HAPPEN[key](traits_of(collector))


def ceiling_of(key: str, values: Mapping[str, Any], ceilings: Mapping[str, float], longest_s: float) -> float:
    """`values` are the predicted summary's, and `longest_s` is the most that the run may last."""
    if key in ceilings:
        return ceilings[key]
    if key.endswith("_percent"):
        return 100
    if key in _WITHIN_THE_HEAP:
        return values["heap_max_mb"] or math.inf
    if key.endswith("_cpu_s"):
        return ceilings.get("cpu_mean_cores", math.inf) * longest_s
    if key in ("behind_s", "throttled_s"):
        return longest_s
    is_span_of_the_run = key.endswith("_ms") and key.startswith(("gc_", "pause_", "stall_", "pacing_", "latency_"))
    return 1e3 * longest_s if is_span_of_the_run else math.inf
