"""A first estimate of the workload from a timeline."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim.events import Event
from sim.fit.copying import Copying, fit_copying
from sim.fit.hints import LogHints
from sim.fit.lifetimes import Survivors, fit_survivors
from sim.fit.phases import Phases, find_phases
from sim.fit.shapes import LEAK, Shape
from sim.fit.side_effects import class_loading, times_of_cause_s
from sim.fit.timeline import USUAL_LOCALITY, Timeline
from sim.gc.registry import collector_type
from sim.heap.interface import Floats, Geometry
from sim.heap.layout import density, mean_size_bytes
from sim.scenario.model import Scenario
from sim.scenario.units import GB, KB, SizeRange

FASTEST_BYTES_PER_S = 200 * GB  # a phase of a few milliseconds can seem faster, by rounding
_SHORT_LIVED_BYTES = 32 * KB  # assumed: the rest dies within so much allocation, which no log can resolve
_LOADING_LEAK_SHARE = 0.25
_LONGEST_START_UP_S, _LONGEST_WARM_UP_S = 300, 120
_EVEN_TRAFFIC = 1.6
_BARE_REMARK_S, _REMARK_S_PER_METHOD = 0.3e-3, 0.7e-6  # unloading visits all code; as in the recordings


@dataclass(frozen=True)
class ObjectClass:
    shape: Shape
    sizes: SizeRange | None
    bytes_by_phase: Floats
    """In the workload's own layout."""
    is_large: bool = False


@dataclass(frozen=True)
class Estimate:
    phases: Phases
    classes: list[ObjectClass]
    """The first is what dies at once."""
    live_set_bytes: float
    fixed_work: NDArray[np.bool_]
    length_s: Floats
    """Of each phase, in the scenario's schedule."""
    busy_cores: float
    threads: int
    class_loading: dict[str, Any]
    costs: dict[str, float]
    """Those that differ from the preset's, by their names in `Costs`."""
    noise: float
    system_gcs_s: list[float]
    wall_clock_kinds: frozenset[str]
    """The shapes of lifetime that run by the wall clock."""
    warm_up_s: float
    native_bytes: float | None = None
    clump_bytes: float | None = None
    stranded_bytes: float | None = None


def estimate_workload(timeline: Timeline, settings: Scenario, hints: LogHints, events: Sequence[Event]) -> Estimate:
    phases = find_phases(timeline)
    small = fit_survivors(timeline.small, phases.edges_bytes, timeline.initial_bytes, max_mortal=2)
    copying = fit_copying(timeline, small, phases.edges_bytes)
    classes = _small_classes(small, copying.object_bytes if copying else {}, phases, settings)
    if phases.large_bytes.any():
        classes += _large_classes(timeline, phases, collector_type(settings).geometry(settings))
    loading = class_loading(events, settings)
    threads = hints.threads or settings.platform.cpus
    cores = min(threads, settings.platform.cpus)
    fixed_work = np.full(len(phases.wall_s), hints.mode == "batch")
    if not settings.jit.warm:
        fixed_work |= _start_up(phases, small.shares.get(LEAK))
    usual_cores = cores if hints.mode == "batch" else cores / 2 / _peak_over_mean(phases, ~fixed_work)
    is_even = hints.mode == "service" and _peak_over_mean(phases, ~fixed_work) < _EVEN_TRAFFIC
    return Estimate(
        phases=phases,
        classes=classes,
        live_set_bytes=small.initial_bytes / inflation(settings),
        fixed_work=fixed_work,
        length_s=np.where(fixed_work, phases.running_s, phases.wall_s).clip(phases.size_bytes / FASTEST_BYTES_PER_S),
        busy_cores=min(cores, hints.request_cores or hints.process_cpu or usual_cores),
        threads=threads,
        class_loading=loading,
        costs=_first_costs(copying, timeline, settings, loading),
        noise=copying.noise if copying else settings.platform.noise,
        system_gcs_s=times_of_cause_s(events, "System.gc"),
        # What a service drops at a fixed age is most likely under a time to live. Lifetimes are fitted in bytes
        # allocated, though, and those stand for a time only while the traffic is even.
        wall_clock_kinds=frozenset(["age"] if is_even else []),
        warm_up_s=0 if settings.jit.warm else min(phases.wall_s[~fixed_work].sum() / 4, _LONGEST_WARM_UP_S),
    )


def _peak_over_mean(phases: Phases, paced: NDArray[np.bool_]) -> float:
    """The fastest that a service allocated between its pauses, over its mean rate."""
    size_bytes, wall_s = phases.size_bytes[paced], phases.wall_s[paced]
    peak = np.max((size_bytes / phases.running_s[paced])[wall_s >= 0.02 * wall_s.sum()])
    return max(1.0, float(peak * wall_s.sum() / max(size_bytes.sum(), 1)))


def inflation(settings: Scenario, sizes: SizeRange | None = None) -> float:
    """Logged bytes per byte of the workload's own layout."""
    return density(settings, mean_size_bytes(sizes or settings.workload.object_size)).inflation


def _small_classes(
    small: Survivors, object_bytes: dict[Shape, int], phases: Phases, settings: Scenario
) -> list[ObjectClass]:
    sizes = {shape: SizeRange(size_bytes, size_bytes) for shape, size_bytes in object_bytes.items()}
    return [
        ObjectClass(shape, sizes.get(shape), size_bytes / inflation(settings, sizes.get(shape)))
        for shape, size_bytes in _bytes_by_shape(small, phases, phases.small_bytes).items()
    ]


def _first_costs(
    copying: Copying | None, timeline: Timeline, settings: Scenario, loading: dict[str, Any]
) -> dict[str, float]:
    usual = settings.platform.costs
    costs = {"copy_object_s": usual.copy_object_s * USUAL_LOCALITY}
    if "methods" in loading:
        costs["remark_s"] = _BARE_REMARK_S + loading["methods"]["count"] * _REMARK_S_PER_METHOD
    if copying:
        is_g1 = settings.gc.collector == "g1"
        name = "g1_roots_s" if is_g1 else "mark_roots_s" if timeline.timed[0][0].whole else "vm_roots_s"
        usual_s = getattr(usual, name)
        costs[name] = max(usual_s + copying.fixed_s - timeline.prices.fixed_s, usual_s / 4)
    return costs


def _bytes_by_shape(survivors: Survivors, phases: Phases, allocated_bytes: Floats) -> dict[Shape, Floats]:
    """Each phase's allocation, shared out among the surviving classes and a first one that dies at once."""
    kept_bytes = {shape: shares * phases.size_bytes for shape, shares in survivors.shares.items()}
    total_bytes = sum(kept_bytes.values(), np.zeros(len(allocated_bytes)))
    fitting = np.minimum(1, allocated_bytes / total_bytes.clip(1))
    rest = {Shape("mean", _SHORT_LIVED_BYTES): (allocated_bytes - total_bytes).clip(0)}
    return rest | {shape: size_bytes * fitting for shape, size_bytes in kept_bytes.items()}


def _large_classes(timeline: Timeline, phases: Phases, geometry: Geometry) -> list[ObjectClass]:
    """A log counts large objects' regions and not their sizes, so those are assumed: up to 8 times the least."""
    least_bytes = int(geometry.large_above_bytes)
    sizes = SizeRange(least_bytes + KB, 8 * least_bytes)
    samples_bytes = np.geomspace(sizes.low_bytes, sizes.high_bytes, 1000)
    filled = samples_bytes.sum() / (np.ceil(samples_bytes / geometry.region_bytes).sum() * geometry.region_bytes)
    large = fit_survivors(timeline.large, phases.edges_bytes, 0, max_mortal=1)
    parts = _bytes_by_shape(large, phases, phases.large_bytes).items()
    return [
        ObjectClass(shape, sizes, size_bytes * filled, is_large=True)
        for shape, size_bytes in parts
        if size_bytes.sum() > least_bytes / 2
    ]


def _start_up(phases: Phases, leak_shares: Floats | None) -> NDArray[np.bool_]:
    """A service's first phases are fixed work while they load data, or run much faster than its traffic does."""
    early = np.cumsum(phases.wall_s) < min(phases.wall_s.sum() / 4, _LONGEST_START_UP_S)
    rates = phases.size_bytes / phases.wall_s
    hurried = rates > 1.5 * phases.size_bytes[~early].sum() / phases.wall_s[~early].sum()
    loading = hurried if leak_shares is None else hurried | (leak_shares > _LOADING_LEAK_SHARE)
    up_to_last: NDArray[np.bool_] = np.cumsum((early & loading)[::-1])[::-1] > 0
    return up_to_last
