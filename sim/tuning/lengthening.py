"""A service goes on after its log ends, so a goal must not be met by putting collections off."""

from sim.scenario.resolved import ResolvedScenario
from sim.scenario.units import MB
from sim.summary import Summary

_LEAST_COLLECTIONS, _MOST_PAUSES = 5, 400
_LEAST_GROWTH, _BLIND_GROWTH, _OVERSHOOT = 1.5, 8, 1.3
_LONGEST_S, _UPTIME_S = 6 * 3600, 30 * 86400
_FULL_COLLECTION_AT = 0.9  # of the window


def has_collected_old(summary: Summary) -> bool:
    # G1's first marking frees little before the mixed pauses that follow it.
    return bool(summary.full_pauses or summary.mixed_pauses or summary.concurrent_cycles > 1)


def is_settled(summary: Summary) -> bool:
    """A longer run would show nothing new."""
    return summary.collections >= _LEAST_COLLECTIONS and has_collected_old(summary)


def old_fills_in_s(summary: Summary, promoted_bytes_per_s: float) -> float | None:
    """At the latest, from the end of the run. None if it was collected already, or would outlast the process."""
    free_bytes = ((summary.heap_max_mb or 0) - (summary.heap_after_gc_max_mb or 0)) * MB
    if has_collected_old(summary) or promoted_bytes_per_s * _UPTIME_S <= max(free_bytes, 0):
        return None
    return max(free_bytes, 0) / promoted_bytes_per_s


def longer_s(length_s: float, summary: Summary, promoted_bytes_per_s: float) -> float | None:
    """How long the next run should be, if this one shows too little and a longer one is affordable."""
    if summary.collections < _LEAST_COLLECTIONS:
        growth = 2 * _LEAST_COLLECTIONS / summary.collections if summary.collections else _BLIND_GROWTH
    elif (fills_in_s := old_fills_in_s(summary, promoted_bytes_per_s)) is not None:
        growth = max(_LEAST_GROWTH, _OVERSHOOT * (1 + fills_in_s / length_s))
    else:
        return None
    growth = min(growth, _MOST_PAUSES / (summary.pauses or 1), _LONGEST_S / length_s)
    return length_s * growth if growth >= _LEAST_GROWTH else None


def lengthened(window: ResolvedScenario, length_s: float) -> ResolvedScenario:
    """A busiest window that goes on. It leaks no more, since no setting would outlast a leak."""
    workload = window.workload
    update = {
        "phases": tuple(phase.model_copy(update={"duration_s": length_s}) for phase in workload.phases),
        "classes": workload.classes.model_copy(update={"leak_bytes_per_s": 0}),
    }
    return window.model_copy(update={"duration_s": length_s, "workload": workload.model_copy(update=update)})


def with_full_collection(window: ResolvedScenario) -> ResolvedScenario:
    """Brings forward one that lies too many pauses ahead to wait for, or is too rare."""
    workload = window.workload.model_copy(update={"system_gc_every_s": _FULL_COLLECTION_AT * window.duration_s})
    gc = window.gc.model_copy(update={"disable_explicit": False, "explicit_concurrent": False})
    return window.model_copy(update={"workload": workload, "gc": gc})
