"""The scenario that a log suggests before anything is simulated: the mean of the estimator's prior."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from sim.events import Pause
from sim.fit.class_loading import class_loading
from sim.fit.copying import Copying, fit_copying
from sim.fit.curves import running_total
from sim.fit.demand import Demand, fit_demand
from sim.fit.forced import find_forced
from sim.fit.interference import find_delays
from sim.fit.measured import Measured
from sim.fit.monitored import monitored_rate_per_s
from sim.fit.observe import Subject
from sim.fit.parameters import COSTS_PER_OBJECT, clamp
from sim.fit.populations import Population, fit_population
from sim.fit.schedule import Schedule
from sim.fit.shapes import Shape
from sim.fit.soft import fit_soft
from sim.fit.timeline import USUAL_LOCALITY, Sighting
from sim.leaks import Leak, SoftCache, find_leak, find_soft_cache
from sim.scenario.platform import Delay, Platform
from sim.scenario.production import DemandPoint, ForcedCollection, RetainedPoint
from sim.scenario.resolved import ResolvedScenario
from sim.scenario.units import SizeRange
from sim.scenario.workload import Lifetime, Phase, Requests, Workload

_LONGEST_WARM_UP_S = 120
_BARE_REMARK_S, _REMARK_S_PER_METHOD = 0.3e-3, 0.7e-6  # unloading visits all code; as in the recordings
_LIVES_PER_RUN_IN, _COLLECTIONS_PER_RUN_IN, _MOST_COLLECTIONS_PER_RUN_IN = 4, 20, 400
_COPY_WASTE_PERCENT = 5.0  # half of what HotSpot aims to stay under, TargetPLABWastePct
_MOST_DEARER = 10
_NOTABLE_REFERENCES = 0.05  # of the paused time


@dataclass(frozen=True)
class FirstGuess:
    scenario: ResolvedScenario
    schedule: Schedule
    leak: Leak | None
    soft_cache: SoftCache | None
    shares: Mapping[Shape, float]
    """Of the small objects that outlive eden."""
    copying: Copying | None

    def under(self, subject: Subject) -> Self:
        """The same program and machine, in the JVM of another guess at its flags."""
        update = {name: getattr(self.scenario, name) for name in ("duration_s", "workload", "platform")}
        return replace(self, scenario=_jvm(subject).model_copy(update=update))


def first_guess(subject: Subject, pooled: Sequence[Sighting] = (), like: FirstGuess | None = None) -> FirstGuess:
    """`pooled` are further sightings, from other runs. `like` gives the lifetimes and what they cost to copy."""
    settings, hints, events, timeline = subject.settings, subject.hints, subject.run.events, subject.logged.timeline
    soft_cache = find_soft_cache(events, settings.heap.max_bytes)
    leak = None if soft_cache else find_leak(events, settings.heap.max_bytes)
    seen = replace(timeline, small=[*timeline.small, *pooled])
    population = fit_population(seen, subject, leak, soft_cache, like.shares if like else None)
    copying = like.copying if like else fit_copying(timeline, population.small, settings.platform.costs)
    population = replace(population, object_bytes=copying.object_bytes) if copying else population
    population = _with_measured_sizes(population, Measured.of(subject.run))
    at_bytes = running_total(np.array([each.size_bytes for each in timeline.intervals]))
    schedule = Schedule.of(
        timeline, np.diff(population.risen_bytes(at_bytes)), hints.mode == "batch", subject.run.from_launch
    )
    demand = fit_demand(schedule, at_bytes - population.risen_bytes(at_bytes), subject)
    workload = _workload(subject, schedule, demand, population)
    if soft_cache and (soft_bytes := population.soft_bytes_per_byte):
        workload = workload.model_copy(update={"soft": fit_soft(timeline, soft_cache, demand.bytes_per_s * soft_bytes)})
    update = {
        "duration_s": schedule.at_s[-1] if hints.mode == "batch" else schedule.logged_s[-1] - schedule.logged_s[0],
        "workload": workload,
        "platform": _platform(subject, copying, workload),
    }
    return FirstGuess(
        _jvm(subject).model_copy(update=update), schedule, leak, soft_cache, population.small.shares, copying
    )


def _with_measured_sizes(population: Population, measured: Measured) -> Population:
    population = replace(population, garbage_bytes=measured.garbage_bytes)
    if not (size_bytes := measured.object_bytes(population.large.lasting_bytes)):
        return population
    settings, count = population.settings, len(population.small.shares) + 1
    keys = {"class_mix": measured.class_mix, "object_size": SizeRange(size_bytes, size_bytes)}
    settings = settings.model_copy(update={"workload": settings.workload.model_copy(update=keys)})
    return replace(population, settings=settings, object_bytes=[size_bytes] * count)


def _jvm(subject: Subject) -> ResolvedScenario:
    """Only a log whose evacuations fail shows how much room copying wastes."""
    settings = subject.settings
    if settings.gc.copy_waste_percent is None or not subject.logged.summary.evacuation_failures:
        return settings
    return settings.model_copy(
        update={"gc": settings.gc.model_copy(update={"copy_waste_percent": _COPY_WASTE_PERCENT})}
    )


def _workload(subject: Subject, schedule: Schedule, demand: Demand, population: Population) -> Workload:
    hints, events = subject.hints, subject.run.events
    lifetimes = population.lifetimes(demand.bytes_per_s, by_wall=demand.is_even)
    own_bytes = population.own_bytes_per_byte
    retained = _retained(population, schedule)
    live_set_bytes = min(each.size_bytes for each in retained)
    retained = [each.model_copy(update={"size_bytes": each.size_bytes - live_set_bytes}) for each in retained]
    paced_s = schedule.at_s[-1] - schedule.at_s[schedule.fixed_until]
    keys: dict[str, Any] = {
        "mode": hints.mode,
        "threads": hints.threads or subject.settings.platform.cpus,
        "busy_cores": demand.busy_cores,
        "allocation_rate_bytes_per_s": demand.bytes_per_s * own_bytes,
        "live_set_bytes": live_set_bytes + population.initial_large_bytes,
        "object_size": population.kept_sizes,
        "lifetimes": lifetimes,
        "expire_by": "arrivals" if any(each.clock == "wall" for each in lifetimes) else "time",
        "warm_up_s": min(paced_s / 4, _LONGEST_WARM_UP_S) * subject.run.from_launch,
        "run_in_s": 0 if subject.run.from_launch else _run_in_s(subject, lifetimes),
        "phases": tuple(_phases(demand, population, schedule, hints.mode == "batch")),
        "demand": tuple(DemandPoint.model_construct(at_s=at_s, load=load) for at_s, load in demand.loads),
        "retained": tuple(retained) if any(each.size_bytes for each in retained) else (),
        "forced_collections": tuple(
            ForcedCollection.model_construct(**each._asdict()) for each in find_forced(events, schedule.scheduled_s)
        ),
        "weak_references_per_s": _references_per_s(subject),
        "class_mix": population.settings.workload.class_mix,
        **class_loading(events, subject.settings),
        **Measured.of(subject.run).workload_keys(subject.settings),
    }
    if (parallelism := subject.logged.timeline.parallelism) and parallelism.sharers:
        keys["span_share"] = 1 / parallelism.sharers
    if hints.request_cores and hints.service_time_s:
        rate_per_s = hints.request_cores / hints.service_time_s
        keys["requests"] = Requests.model_construct(rate_per_s=rate_per_s, service_time_s=hints.service_time_s)
    elif monitored_per_s := monitored_rate_per_s(hints, subject.run):
        service_time_s = demand.busy_cores / monitored_per_s
        keys["requests"] = Requests.model_construct(rate_per_s=monitored_per_s, service_time_s=service_time_s)
    return subject.settings.workload.model_copy(update=keys)


def _retained(population: Population, schedule: Schedule) -> list[RetainedPoint]:
    small = population.small
    times_s, sizes_bytes = (
        schedule.when_allocated_s(small.retained_at_bytes),
        small.retained_bytes / population.kept_inflation,
    )
    times_s[0] = 0
    return [
        RetainedPoint.model_construct(at_s=at_s, size_bytes=size_bytes)
        for at_s, size_bytes in zip(times_s.tolist(), sizes_bytes.tolist(), strict=True)
    ]


def _phases(demand: Demand, population: Population, schedule: Schedule, is_batch: bool) -> list[Phase]:
    """Fixed work has rates of its own. Shares differ only before a leak begins, and as large objects come."""
    changes_s = schedule.when_allocated_s(np.array(population.changes_at_bytes))
    ends_s = np.unique(np.round([0, *(end_s for end_s, _ in demand.fixed), *changes_s], 3))
    phases = []
    for start_s, end_s in zip(ends_s.tolist(), ends_s[1:].tolist(), strict=False):
        middle_s = (start_s + end_s) / 2
        middle_bytes = float(np.interp(middle_s, schedule.at_s, schedule.at_bytes))
        keys: dict[str, Any] = {"shares": population.shares_at(middle_bytes)}
        if (bytes_per_s := next((rate for until_s, rate in demand.fixed if middle_s < until_s), None)) is not None:
            keys["allocation_rate_bytes_per_s"] = bytes_per_s * population.own_bytes_per_byte_at(middle_bytes)
            keys |= {} if is_batch else {"mode": "batch", "busy_cores": 1}
        phases.append(Phase.model_construct(duration_s=end_s - start_s, **keys))
    return phases


def _run_in_s(subject: Subject, lifetimes: Sequence[Lifetime]) -> float:
    """Long enough for the collector to learn, and for mortal data to reach its steady amount."""
    summary = subject.logged.summary
    interval_s = (summary.elapsed_s or 0) / summary.collections
    longest_s = max(each.mean_s or (each.age_s or 0) / 2 for each in lifetimes)
    wanted_s = max(_LIVES_PER_RUN_IN * longest_s, _COLLECTIONS_PER_RUN_IN * interval_s)
    return min(wanted_s, _MOST_COLLECTIONS_PER_RUN_IN * interval_s)


def _references_per_s(subject: Subject) -> float:
    """As many weak references as take the logged time."""
    summary = subject.logged.summary
    spent_s = sum(each.reference_s or 0 for each in subject.run.events if isinstance(each, Pause))
    if spent_s <= _NOTABLE_REFERENCES * (summary.pause_total_ms or 0) / 1e3:
        return 0
    return spent_s / subject.settings.platform.costs.weak_reference_s / (summary.elapsed_s or 1)


def _platform(subject: Subject, copying: Copying | None, workload: Workload) -> Platform:
    settings, timeline = subject.settings, subject.logged.timeline
    usual = settings.platform.costs
    costs = {"copy_object_s": usual.copy_object_s * USUAL_LOCALITY}
    if workload.methods != settings.workload.methods:
        costs["remark_s"] = _BARE_REMARK_S + workload.methods.count * _REMARK_S_PER_METHOD
    if timeline.parallelism:
        costs["pause_setup_s"] = timeline.parallelism.serial_s
    if copying:
        has_region_roots = settings.collector.traits.has_remembered_sets
        name = "g1_roots_s" if has_region_roots else "mark_roots_s" if timeline.timed[0][0].whole else "vm_roots_s"
        usual_s = getattr(usual, name)
        costs[name] = max(usual_s + copying.fixed_s - timeline.prices.fixed_s, usual_s / 4)
        if workload.class_mix.classes:  # the sizes are known, so the time tells what an object costs
            factor = clamp(workload.object_size.low_bytes / copying.mean_object_bytes, 1 / _MOST_DEARER, _MOST_DEARER)
            costs |= {name: costs.get(name, getattr(usual, name)) * factor for name in COSTS_PER_OBJECT}
    interference = tuple(
        Delay.model_construct(**each._replace(at_s=each.at_s + workload.run_in_s)._asdict())
        for each in find_delays(subject.run.events)
    )
    return settings.platform.model_copy(update={"costs": usual.model_copy(update=costs), "interference": interference})
