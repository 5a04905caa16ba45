"""Corrects an estimate by what its replay did differently from the log.

The replay is observed exactly as the log was. So whatever the simulation adds by itself (warm-up, barriers, contention
for the CPUs, dead data that is copied) is divided out of the estimate, and not counted twice.
"""

import math
from dataclasses import replace
from statistics import fmean

import numpy as np

from sim.events import Traced, WorkloadPhase
from sim.fit.copying import MOST_NOISE
from sim.fit.estimate import Estimate
from sim.fit.hints import LogHints
from sim.fit.lifetimes import LEAK
from sim.fit.observe import Observed, Subject
from sim.fit.timeline import USUAL_LOCALITY, Timeline
from sim.scenario.model import Scenario
from sim.scenario.units import KB, MB
from sim.summary import Summary

# The costs that set the time of each kind of work in a timeline.
COSTS_OF = {
    "young": ("copy_object_s", "copy_kb_s", "vm_roots_s", "g1_roots_s"),
    "mark": ("mark_object_s",),
    "scan": ("scan_object_s",),
    "update": ("update_object_s",),
    "remark": ("remark_s",),
    "full": ("full_mark_object_s", "compact_object_s"),
    "zgc_mark": ("zgc_marking",),
    "zgc_young_mark": ("zgc_young_marking",),
    "relocate": ("relocation", "zgc_forwarding_s"),
    "housekeeping": ("housekeeping_s",),
}
# Which kinds of tracing one that no log timed is like. The first that was timed leads.
_LEADERS = {"mark": ("young",), "scan": ("mark", "young"), "update": ("mark", "young"), "full": ("young",)}
_MAX_COST_FACTOR = 20
_COMPILERS_SPARE = 0.5  # of their time


def replay_error(logged: Summary, replayed: Summary) -> float:
    """The mean relative error of the figures that operators watch."""
    figures = {"collections": 2, "pause_total_ms": 20, "gc_active_ms": 20, "elapsed_s": 0.01}  # each with a slack
    pairs = [
        sorted((getattr(side, name) or 0) + slack for side in (logged, replayed)) for name, slack in figures.items()
    ]
    held_up_s = abs(logged.stall_ms + logged.pacing_ms - replayed.stall_ms - replayed.pacing_ms) / 1e3
    errors = [*(high / low - 1 for low, high in pairs), held_up_s / (logged.elapsed_s or 1)]
    return sum(errors) / len(pairs) + (replayed.outcome != "ok")


def misfit(logged: Summary, replayed: Summary) -> float:
    """What picks the best of several replays: their error, and a little the length of the longest pauses."""
    low, high = sorted((each.pause_p95_ms or 0) + 1 for each in (logged, replayed))
    return replay_error(logged, replayed) + 0.1 * (high / low - 1)


def refine(estimate: Estimate, subject: Subject, replayed: Observed, until_s: float | None) -> Estimate:
    """With `until_s`, the replay covered only so much of the log."""
    logged, settings, hints = subject.logged.timeline, subject.settings, subject.hints
    if replayed.summary.outcome != "ok":
        return _scale_survivors(estimate, 0.85, with_leak=True)
    estimate = _match_pace(estimate, replayed, until_s)
    estimate = match_costs(estimate, logged, replayed.timeline, settings, logged.kinds_of_work)
    estimate = _match_tail(estimate, subject.logged.summary, replayed.summary) if not logged.cycles else estimate
    estimate = _match_survival(estimate, logged, replayed.timeline)
    if logged.cycles and replayed.timeline.cycles:
        estimate = _match_placement(estimate, logged.cycles, replayed.timeline.cycles, settings)
    if hints.rss_bytes:
        modelled_mb = (replayed.summary.rss_peak_mb or 0) - (replayed.summary.rss_other_mb or 0)
        estimate = replace(estimate, native_bytes=max(0.0, hints.rss_bytes - modelled_mb * MB))
    return _match_cpu(estimate, replayed.summary, settings, hints) if hints.process_cpu else estimate


def _match_pace(estimate: Estimate, replayed: Observed, until_s: float | None) -> Estimate:
    """Fixed work must take the logged time. Phases that the replay did not reach follow the last that it did."""
    events, phases, count = replayed.events, estimate.phases, len(estimate.length_s)
    starts_s = [event.time_s for event in events if isinstance(event, WorkloadPhase) and 0 < event.index < count]
    took_s = replayed.timeline.clock.running_s([events[0].time_s, *starts_s, events[-1].time_s])
    covered = (1 + ((until_s or np.inf) - np.cumsum(phases.wall_s)) / phases.wall_s).clip(0.01, 1)
    factors = ((phases.running_s * covered)[: len(took_s)] / took_s).clip(0.2, 3)
    factors = np.pad(factors, (0, count - len(factors)), "edge")
    return replace(estimate, length_s=estimate.length_s * np.where(estimate.fixed_work, factors, 1))


def _time_per_unit_s(timeline: Timeline, kind: str) -> float:
    runs = timeline.work[kind]
    return sum(seconds for seconds, _ in runs) / max(sum(size for _, size in runs), 1e-9)


def match_costs(
    estimate: Estimate, logged: Timeline, replayed: Timeline, settings: Scenario, kinds: set[str]
) -> Estimate:
    for kind, names in ((kind, names) for kind, names in COSTS_OF.items() if kind in kinds):
        wanted_s, took_s = _time_per_unit_s(logged, kind), _time_per_unit_s(replayed, kind)
        for name in names if wanted_s and took_s else ():
            estimate = _scale_cost(estimate, name, min(max(wanted_s / took_s, 1 / 3), 3), _MAX_COST_FACTOR, settings)
    return estimate


def follow_timed_costs(estimate: Estimate, timed: set[str], settings: Scenario) -> Estimate:
    """Tracing that no log timed is as much dearer or cheaper than usual as the tracing that one did."""
    usual, costs = settings.platform.costs, dict(estimate.costs)
    for kind, leaders in _LEADERS.items():
        if kind not in timed and (leader := next((each for each in leaders if each in timed), None)):
            leading = COSTS_OF[leader][0]
            usual_s = getattr(usual, leading) * (USUAL_LOCALITY if leader == "young" else 1)
            costs |= {name: getattr(usual, name) * costs.get(leading, usual_s) / usual_s for name in COSTS_OF[kind]}
    return replace(estimate, costs=costs)


def _scale_cost(estimate: Estimate, name: str, factor: float, max_factor: float, settings: Scenario) -> Estimate:
    """It stays within `max_factor` of the preset's, or of its estimate if that is further off."""
    usual = getattr(settings.platform.costs, name)
    cost = estimate.costs.get(name, usual)
    scaled = min(max(cost * factor, min(cost, usual / max_factor)), max(cost, usual * max_factor))
    return replace(estimate, costs=estimate.costs | {name: scaled})


def _match_tail(estimate: Estimate, logged: Summary, replayed: Summary) -> Estimate:
    """The longest pauses must stand as far above the mean."""
    wanted, found = (
        (each.pause_p95_ms or 1) * (each.pauses or 1) / (each.pause_total_ms or 1) for each in (logged, replayed)
    )
    return replace(estimate, noise=min(max(estimate.noise + 0.4 * math.log(wanted / found), 0.02), MOST_NOISE))


def _match_survival(estimate: Estimate, logged: Timeline, replayed: Timeline) -> Estimate:
    """Collections must find as much alive."""
    if not logged.timed or not replayed.timed:
        return estimate
    wanted, found = (
        sum(each.live_bytes for each, _ in timeline.timed) / len(timeline.timed) for timeline in (logged, replayed)
    )
    return _scale_survivors(estimate, min(max(wanted / max(found, 1), 0.85), 1.15) ** 0.5, with_leak=False)


def _scale_survivors(estimate: Estimate, factor: float, with_leak: bool) -> Estimate:
    """Move bytes between the short-lived class and the other classes of small objects."""
    short_lived, *others = estimate.classes
    spare_bytes = short_lived.bytes_by_phase
    for index, each in enumerate(others):
        if not each.is_large and (with_leak or each.shape is not LEAK):
            moved_bytes = np.minimum(each.bytes_by_phase * (factor - 1), spare_bytes)
            others[index] = replace(each, bytes_by_phase=each.bytes_by_phase + moved_bytes)
            spare_bytes = spare_bytes - moved_bytes
    live_set_bytes = estimate.live_set_bytes * (factor if with_leak else 1)
    return replace(
        estimate, classes=[replace(short_lived, bytes_by_phase=spare_bytes), *others], live_set_bytes=live_set_bytes
    )


def _match_placement(estimate: Estimate, logged: list[Traced], replayed: list[Traced], settings: Scenario) -> Estimate:
    """As many regions must die whole, and cycles must leave as much of the heap in use."""
    wanted, found = (
        1.01 - sum(each.emptied_bytes for each in cycles) / max(sum(each.reclaimed_bytes for each in cycles), 1)
        for cycles in (logged, replayed)
    )
    clump_bytes = (estimate.clump_bytes or settings.workload.clump_bytes) * min(max(found / wanted, 1 / 4), 4)
    estimate = replace(estimate, clump_bytes=min(max(clump_bytes, KB), 2 * MB))
    if settings.gc.stranded_bytes is None:
        return estimate
    wanted, found = (
        fmean(each.heap_before_bytes - each.reclaimed_bytes for each in cycles) for cycles in (logged, replayed)
    )
    stranded_bytes = settings.gc.stranded_bytes if estimate.stranded_bytes is None else estimate.stranded_bytes
    return replace(
        estimate, stranded_bytes=min(max(stranded_bytes + 0.7 * (wanted - found), 0), 4 * settings.gc.stranded_bytes)
    )


def _match_cpu(estimate: Estimate, replayed: Summary, settings: Scenario, hints: LogHints) -> Estimate:
    """A service takes the CPU time that is missing, unless its requests are known. A batch leaves it to the compilers
    first, since its threads are most likely busy."""
    mutator_s, gc_s, compiler_s = (
        cpu_s or 0 for cpu_s in (replayed.mutator_cpu_s, replayed.gc_cpu_s, replayed.compiler_cpu_s)
    )
    missing_s = (hints.process_cpu or 0) * (replayed.elapsed_s or 0) - mutator_s - gc_s - compiler_s
    busy_cores = estimate.busy_cores
    if mutator_s and not hints.request_cores:
        most_cores = min(estimate.threads, settings.platform.cpus) * (1 if hints.mode == "batch" else 0.8)
        own_s = missing_s + _COMPILERS_SPARE * compiler_s * (hints.mode == "batch")
        busy_cores = min(max(busy_cores * (1 + own_s / mutator_s), busy_cores / 2, 0.001), most_cores)
        missing_s -= mutator_s * (busy_cores / estimate.busy_cores - 1)
    if compiler_s and abs(missing_s) > 0.05 * compiler_s:
        estimate = _scale_cost(estimate, "c2_bytecode_s", 1 + missing_s / compiler_s, 3, settings)
    return replace(estimate, busy_cores=busy_cores)
