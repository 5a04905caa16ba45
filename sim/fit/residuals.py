"""The figures in which a replay has to match its log, each with its noise."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from sim.events import CycleEnded, Event, Pause, Traced, WorkloadPhase
from sim.fit.estimator import Residual
from sim.fit.observe import Observed, Subject
from sim.fit.parameters import pace_of
from sim.fit.schedule import Schedule
from sim.fit.stand_in import SHARED_FIGURES
from sim.fit.timeline import Timeline
from sim.scenario.resolved import ResolvedScenario
from sim.scenario.units import MB

# Assumed: the noise of each figure's logarithm, and its slack. A second run of a recorded JVM differs by about as much.
_OF_THE_RUN = {
    "collections": (0.03, 2),
    "cycles": (0.15, 2),
    "full_pauses": (0.08, 2),
    "evacuation_failures": (0.25, 2),
    "paused_s": (0.04, 0.02),
    "gc_active_s": (0.04, 0.02),
    "held_up_s": (0.25, 0.1),
    "pause_p95_s": (0.08, 0.001),
    "pause_max_s": (0.25, 0.002),
    "heap_after_bytes": (0.06, 2 * MB),
    "heap_after_max_bytes": (0.08, 2 * MB),
    "elapsed_s": (0.02, 0),
    "allocated_bytes": (0.02, 0),
}
_OF_THE_HEAP = {
    "survived_bytes": (0.08, 0.25 * MB),
    "promoted_bytes": (0.12, 8 * MB),
    "live_early_bytes": (0.06, 2 * MB),
    "live_late_bytes": (0.04, 2 * MB),
    "live_peak_bytes": (0.08, 2 * MB),
    "left_in_use_bytes": (0.05, 2 * MB),
    "large_bytes": (0.1, 8 * MB),
    "large_after_bytes": (0.1, 4 * MB),
    "undone_cycles": (0.3, 4),
    "not_emptied": (0.2, 0.02),
    "light_young_s": (0.2, 0.0003),
    "heavy_young_s_per_byte": (0.06, 0),
    "mixed_s": (0.12, 0.001),
}
_HEADLINES = ("collections", "full_pauses", "paused_s", "heap_after_bytes", "allocated_bytes", "elapsed_s")
_NEEDING_DETAILS = ("survived_bytes", "promoted_bytes", "heavy_young_s_per_byte")
_NOTABLE_LARGE = 0.02  # of the heap
_WORK_NOISE, _PACE_NOISE, _CPU_NOISE, _SERVICE_TIME_NOISE = 0.08, 0.05, 0.05, 0.03


def residuals_of(subject: Subject, phases_running_s: dict[str, float]) -> list[Residual]:
    hints, found = subject.hints, []
    for name, logged in figures_of(subject.logged).items():
        if subject.only_read and name not in SHARED_FIGURES:
            continue
        if name in _NEEDING_DETAILS and not subject.has_details:
            continue
        if name.startswith("large_") and logged < _NOTABLE_LARGE * subject.settings.heap.max_bytes:
            continue
        if name in _OF_THE_RUN:
            found.append(Residual(name, logged, *_OF_THE_RUN[name], tail_power=1.1 if name in _HEADLINES else 0.5))
        elif name in _OF_THE_HEAP:
            found.append(Residual(name, logged, *_OF_THE_HEAP[name]))
        else:  # the time of a kind of work, which is known the better the more often it ran
            runs = len(subject.logged.timeline.work[name])
            found.append(Residual(name, logged, _WORK_NOISE * (1 + 2 / runs), is_emergent=False))
    slack_s = 0.01 * (subject.logged.summary.elapsed_s or 0)
    found += [Residual(name, s, _PACE_NOISE, slack_s, is_emergent=False) for name, s in phases_running_s.items()]
    if hints.process_cpu:
        found.append(Residual("process_cores", hints.process_cpu, _CPU_NOISE))
    if hints.service_time_s:
        found.append(Residual("service_time_s", hints.service_time_s, _SERVICE_TIME_NOISE, is_emergent=False))
    return found


def figures_of(observed: Observed) -> dict[str, float]:
    """Of a log or a replay. Those that it does not show are left out."""
    summary, timeline, after_bytes = observed.summary, observed.timeline, heap_after_bytes(observed.events)
    figures = {
        "collections": summary.collections,
        "cycles": summary.concurrent_cycles,
        "full_pauses": summary.full_pauses + summary.degenerated_pauses,
        "evacuation_failures": summary.evacuation_failures,
        "paused_s": _seconds(summary.pause_total_ms) if summary.pauses else None,
        "gc_active_s": _seconds(summary.gc_active_ms),
        "held_up_s": _seconds(summary.stall_ms + summary.pacing_ms),
        "pause_p95_s": _seconds(summary.pause_p95_ms),
        "pause_max_s": _seconds(summary.pause_max_ms),
        "heap_after_bytes": _mean(after_bytes),
        "heap_after_max_bytes": max(after_bytes, default=None),
        "elapsed_s": summary.elapsed_s,
        "allocated_bytes": timeline.at_bytes,
        **_heap_figures(timeline),
        **{kind: _per_unit_s(runs) for kind, runs in timeline.work.items()},
    }
    return {name: value for name, value in figures.items() if value is not None}


def replayed_figures(replayed: Observed) -> dict[str, float]:
    """Also those that only a simulated run knows of itself."""
    summary, events = replayed.summary, replayed.events
    starts_s = [events[0].time_s, *(each.time_s for each in events if isinstance(each, WorkloadPhase) and each.index)]
    running_s = replayed.timeline.clock.running_s([*starts_s, events[-1].time_s]).tolist()
    figures = figures_of(replayed) | {pace_of(index): seconds for index, seconds in enumerate(running_s)}
    figures["process_cores"] = summary.cpu_mean_cores or 0
    figures["program_cores"] = figures["process_cores"] - (summary.gc_cpu_s or 0) / (summary.elapsed_s or 1)
    if service_ms := summary.figures.get("service_time_ms"):
        figures["service_time_s"] = float(service_ms) / 1e3
    return figures


def fixed_phases_running_s(scenario: ResolvedScenario, schedule: Schedule) -> dict[str, float]:
    """How long the log shows each phase of fixed work to have run. A replay adds warm-up and barriers by itself."""
    workload = scenario.workload
    edges_s = np.cumsum([0, *(each.duration_s for each in workload.phases)])
    running_s = np.diff(np.interp(edges_s, schedule.at_s, schedule.running_s)).tolist()
    return {
        pace_of(index): running_s[index]
        for index, each in enumerate(workload.phases)
        if (each.mode or workload.mode) == "batch"
    }


def heap_after_bytes(events: Sequence[Event]) -> list[int]:
    """What each collection left. A plain log of ZGC tells that only as a cycle ends."""
    cycle: type[Traced | CycleEnded] = Traced if any(type(each) is Traced for each in events) else CycleEnded
    return [
        each.heap_after_bytes
        for each in events
        if (isinstance(each, cycle) or (isinstance(each, Pause) and each.name.startswith(("Young", "Full"))))
        and each.heap_after_bytes is not None
    ]


def _heap_figures(timeline: Timeline) -> dict[str, float | None]:
    pins, cycles, half_bytes = timeline.pins, timeline.cycles, timeline.at_bytes / 2
    young = [each.live_bytes for each, _ in timeline.timed if not each.whole]
    # The pauses that copied least tell the fixed cost, and those that copied most the cost per byte.
    by_size = sorted(timeline.work.get("young", ()), key=lambda run: run[1])
    light, heavy = by_size[: len(by_size) // 3], by_size[len(by_size) - len(by_size) // 3 :]
    large_bytes = sum(each.large_bytes for each in timeline.intervals)
    reclaimed_bytes = sum(each.reclaimed_bytes for each in cycles)
    return {
        "survived_bytes": _mean(young or [each.copied_bytes for each in cycles]),
        "promoted_bytes": timeline.promoted_bytes if young else None,
        "live_early_bytes": _mean([each.live_bytes for each in pins if each.at_bytes < half_bytes]),
        "live_late_bytes": _mean([each.live_bytes for each in pins if each.at_bytes >= half_bytes]),
        "live_peak_bytes": max((each.live_bytes for each in pins), default=None),
        "left_in_use_bytes": _mean([each.heap_before_bytes - each.reclaimed_bytes for each in cycles]),
        "large_bytes": large_bytes,
        "large_after_bytes": _mean([each.live_bytes for each in timeline.large]),
        "undone_cycles": timeline.undone_cycles if large_bytes else None,
        "not_emptied": 1 - sum(each.emptied_bytes for each in cycles) / reclaimed_bytes if reclaimed_bytes else None,
        "light_young_s": _mean([seconds for seconds, _ in light]),
        "heavy_young_s_per_byte": _per_unit_s(heavy),
        "mixed_s": _mean(timeline.mixed_s) if len(timeline.mixed_s) > 2 else None,
    }


def _per_unit_s(runs: Sequence[tuple[float, float]]) -> float | None:
    return sum(seconds for seconds, _ in runs) / sum(size for _, size in runs) if runs else None


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None


def _seconds(milliseconds: float | None) -> float | None:
    return None if milliseconds is None else milliseconds / 1e3
