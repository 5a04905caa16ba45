"""Corrects an estimate by what its replay did differently from the log.

The replay is observed exactly as the log was. So whatever the simulation adds by itself (warm-up, barriers, contention
for the CPUs, dead data that is copied) is divided out of the estimate, and not counted twice.
"""

import math
from dataclasses import replace
from statistics import fmean

import numpy as np

from sim.events import Traced, WorkloadPhase
from sim.fit.copying import most_noise
from sim.fit.estimate import FASTEST_BYTES_PER_S, Estimate
from sim.fit.hints import LogHints
from sim.fit.observe import Observed, Subject
from sim.fit.refine_costs import match_costs, scale_cost
from sim.fit.shapes import LEAK
from sim.fit.timeline import Timeline
from sim.scenario.model import Scenario
from sim.scenario.units import KB, MB
from sim.summary import Summary

_COMPILERS_SPARE = 0.5  # of their time
_LEAST_NOISE = 0.02


def refine(estimate: Estimate, subject: Subject, replayed: Observed) -> Estimate:
    logged, settings, hints = subject.logged.timeline, subject.settings, subject.hints
    if replayed.summary.outcome != "ok":
        return _scale_survivors(estimate, 0.85, with_leak=True)
    estimate = _match_pace(estimate, replayed, subject.until_s)
    if _fell_behind(replayed.summary) and not (hints.process_cpu or hints.request_cores):
        estimate = replace(estimate, busy_cores=estimate.busy_cores / 2)  # the logged service kept its own pace
    estimate = match_costs(estimate, logged, replayed.timeline, settings, logged.kinds_of_work)
    match_noise = _match_caution if logged.cycles else _match_tail
    estimate = match_noise(estimate, subject.logged.summary, replayed.summary)
    estimate = _match_survival(estimate, logged, replayed.timeline)
    estimate = _match_live(estimate, logged, replayed.timeline)
    if logged.cycles and replayed.timeline.cycles:
        estimate = _match_clumps(estimate, logged.cycles, replayed.timeline.cycles, settings)
        estimate = _match_stranded(estimate, logged.cycles, replayed.timeline.cycles, settings)
    if hints.service_time_s and (service_ms := replayed.summary.figures.get("service_time_ms")):
        factor = _clamp(hints.service_time_s * 1e3 / float(service_ms), 0.5, 2)
        estimate = replace(estimate, busy_cores=min(estimate.busy_cores * factor, hints.request_cores or 0))
    if hints.rss_bytes:
        modelled_mb = (replayed.summary.rss_peak_mb or 0) - (replayed.summary.rss_other_mb or 0)
        estimate = replace(estimate, native_bytes=max(0.0, hints.rss_bytes - modelled_mb * MB))
    return _match_cpu(estimate, replayed.summary, settings, hints) if hints.process_cpu else estimate


def _clamp(value: float, least: float, most: float) -> float:
    return min(max(value, least), most)


def _fell_behind(replayed: Summary) -> bool:
    return (replayed.behind_s or 0) > 0.02 * (replayed.elapsed_s or 0)


def _match_pace(estimate: Estimate, replayed: Observed, until_s: float | None) -> Estimate:
    """Fixed work must take the logged time. Phases that the replay did not reach follow the last that it did."""
    events, phases, count = replayed.events, estimate.phases, len(estimate.length_s)
    starts_s = [event.time_s for event in events if isinstance(event, WorkloadPhase) and 0 < event.index < count]
    took_s = replayed.timeline.clock.running_s([events[0].time_s, *starts_s, events[-1].time_s])
    replayed_shares = (1 + ((until_s or np.inf) - np.cumsum(phases.wall_s)) / phases.wall_s).clip(0.01, 1)
    factors = ((phases.running_s * replayed_shares)[: len(took_s)] / took_s).clip(0.2, 3)
    factors = np.pad(factors, (0, count - len(factors)), "edge")
    length_s = estimate.length_s * np.where(estimate.fixed_work, factors, 1)
    return replace(estimate, length_s=np.maximum(length_s, phases.size_bytes / FASTEST_BYTES_PER_S))


def _match_tail(estimate: Estimate, logged: Summary, replayed: Summary) -> Estimate:
    """The longest pauses must stand as far above the mean."""
    wanted, found = (
        (each.pause_p95_ms or 1) * (each.pauses or 1) / (each.pause_total_ms or 1) for each in (logged, replayed)
    )
    noise = estimate.noise + 0.4 * math.log(wanted / found)
    return replace(estimate, noise=_clamp(noise, _LEAST_NOISE, most_noise(logged.collections, False)))


def _match_caution(estimate: Estimate, logged: Summary, replayed: Summary) -> Estimate:
    """ZGC and Shenandoah start their cycles the earlier, the more those have varied in length."""
    shortfall = math.log((logged.collections + 1) / (replayed.collections + 1))
    noise = estimate.noise + shortfall
    return replace(estimate, noise=_clamp(noise, _LEAST_NOISE, most_noise(logged.collections, True)))


def _match_survival(estimate: Estimate, logged: Timeline, replayed: Timeline) -> Estimate:
    """Collections must find as much alive."""
    if not logged.timed or not replayed.timed:
        return estimate
    wanted, found = (
        sum(each.live_bytes for each, _ in timeline.timed) / len(timeline.timed) for timeline in (logged, replayed)
    )
    return _scale_survivors(estimate, _clamp(wanted / max(found, 1), 0.85, 1.15) ** 0.5, with_leak=False)


def _match_live(estimate: Estimate, logged: Timeline, replayed: Timeline) -> Estimate:
    """A look at the old generation takes some garbage for live data. The longest mortal lifetime gives it back."""
    seen = [[each.live_bytes for each in timeline.small if each.whole] for timeline in (logged, replayed)]
    mortal = [each for each in estimate.classes[1:] if each.shape is not LEAK and not each.is_large]
    if not (all(seen) and mortal) or logged.cycles:
        return estimate
    wanted_bytes, found_bytes = (min(each[len(each) // 3 :]) for each in seen)
    longest = max(mortal, key=lambda each: each.shape.scale_bytes)
    alive_bytes = longest.shape.scale_bytes * longest.bytes_by_phase.sum() / estimate.phases.size_bytes.sum()
    factor = _clamp(1 + 0.6 * (wanted_bytes - found_bytes) / max(alive_bytes, wanted_bytes / 3, 1), 0.9, 1.1)
    changed = replace(longest, shape=replace(longest.shape, scale_bytes=longest.shape.scale_bytes * factor))
    return replace(estimate, classes=[changed if each is longest else each for each in estimate.classes])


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


def _match_clumps(estimate: Estimate, logged: list[Traced], replayed: list[Traced], settings: Scenario) -> Estimate:
    """As many regions must die whole."""
    wanted, found = (
        1.01 - sum(each.emptied_bytes for each in cycles) / max(sum(each.reclaimed_bytes for each in cycles), 1)
        for cycles in (logged, replayed)
    )
    clump_bytes = (estimate.clump_bytes or settings.workload.clump_bytes) * _clamp(found / wanted, 1 / 4, 4)
    return replace(estimate, clump_bytes=_clamp(clump_bytes, KB, 2 * MB))


def _match_stranded(estimate: Estimate, logged: list[Traced], replayed: list[Traced], settings: Scenario) -> Estimate:
    """Cycles must leave as much of the heap in use."""
    if settings.gc.stranded_bytes is None:
        return estimate
    wanted, found = (
        fmean(each.heap_before_bytes - each.reclaimed_bytes for each in cycles) for cycles in (logged, replayed)
    )
    stranded_bytes = settings.gc.stranded_bytes if estimate.stranded_bytes is None else estimate.stranded_bytes
    stranded_bytes += 0.7 * (wanted - found)
    return replace(estimate, stranded_bytes=_clamp(stranded_bytes, 0, 4 * settings.gc.stranded_bytes))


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
        busy_cores = _clamp(busy_cores * (1 + own_s / mutator_s), max(busy_cores / 2, 0.001), most_cores)
        missing_s -= mutator_s * (busy_cores / estimate.busy_cores - 1)
    if compiler_s and abs(missing_s) > 0.05 * compiler_s:
        estimate = scale_cost(estimate, "c2_bytecode_s", 1 + missing_s / compiler_s, 3, settings)
    return replace(estimate, busy_cores=busy_cores)
