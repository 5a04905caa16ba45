"""A first estimate of the workload from a timeline, and how an estimate is written as a scenario."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim.events import Event
from sim.fit.copying import Copying, fit_copying
from sim.fit.hints import LogHints
from sim.fit.lifetimes import LEAK, Shape, fit_survivors
from sim.fit.phases import Phases, find_phases
from sim.fit.side_effects import class_loading, times_of_cause_s
from sim.fit.timeline import Timeline
from sim.heap.interface import Floats, Geometry
from sim.heap.layout import density, mean_size_bytes
from sim.scenario.draft import Draft
from sim.scenario.model import Scenario
from sim.scenario.units import KB, MB, SizeRange, format_duration, format_size, format_size_range

_SHORT_LIVED_BYTES = 32 * KB  # assumed: the rest dies within so much allocation, which no log can resolve
_LOADING_LEAK_SHARE = 0.25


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
    clump_bytes: float | None = None
    stranded_bytes: float | None = None


def estimate_workload(
    timeline: Timeline, settings: Scenario, geometry: Geometry, hints: LogHints, events: Sequence[Event]
) -> Estimate:
    phases = find_phases(timeline)
    edges_bytes = phases.edges_bytes
    small = fit_survivors(timeline.small, edges_bytes, timeline.initial_bytes, max_mortal=2)
    copying = fit_copying(timeline, small, edges_bytes)
    classes = []
    kept_bytes = {shape: shares * phases.size_bytes for shape, shares in small.shares.items()}
    for shape, size_bytes in _with_remainder(kept_bytes, phases.small_bytes).items():
        object_bytes = copying.object_bytes.get(shape) if copying else None
        inflation = density(settings, object_bytes or mean_size_bytes(settings.workload.object_size)).inflation
        classes.append(
            ObjectClass(shape, SizeRange(object_bytes, object_bytes) if object_bytes else None, size_bytes / inflation)
        )
    if phases.large_bytes.any():
        classes += _large_classes(timeline, phases, geometry)
    threads = hints.threads or settings.platform.cpus
    cores = min(threads, settings.platform.cpus)
    fixed_work = _start_up(phases, small.shares.get(LEAK)) | (hints.mode == "batch")
    if settings.jit.warm and hints.mode == "service":
        fixed_work[:] = False
    return Estimate(
        phases=phases,
        classes=classes,
        live_set_bytes=small.initial_bytes
        / density(settings, mean_size_bytes(settings.workload.object_size)).inflation,
        fixed_work=fixed_work,
        length_s=np.where(fixed_work, phases.running_s, phases.wall_s),
        busy_cores=min(
            cores, hints.request_cores or hints.process_cpu or (cores if hints.mode == "batch" else cores / 2)
        ),
        threads=threads,
        class_loading=class_loading(events, settings),
        costs=_fixed_cost(copying, timeline, settings),
        noise=copying.noise if copying else settings.platform.noise,
        system_gcs_s=times_of_cause_s(events, "System.gc"),
    )


def _fixed_cost(copying: Copying | None, timeline: Timeline, settings: Scenario) -> dict[str, float]:
    if not copying:
        return {}
    name = "mark_roots_s" if timeline.timed[0][0].whole else "vm_roots_s"
    usual_s = getattr(settings.platform.costs, name)
    return {name: max(usual_s + copying.fixed_s - timeline.prices.fixed_s, usual_s / 4)}


def _with_remainder(kept_bytes: dict[Shape, Floats], allocated_bytes: Floats) -> dict[Shape, Floats]:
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
    kept_bytes = {shape: shares * phases.size_bytes for shape, shares in large.shares.items()}
    parts = _with_remainder(kept_bytes, phases.large_bytes).items()
    return [
        ObjectClass(shape, sizes, size_bytes * filled, is_large=True)
        for shape, size_bytes in parts
        if size_bytes.sum() > least_bytes / 2
    ]


def _start_up(phases: Phases, leak_shares: Floats | None) -> NDArray[np.bool_]:
    """A service's first phases are fixed work while they load data, or run much faster than its traffic does."""
    early = np.cumsum(phases.wall_s) < phases.wall_s.sum() / 4
    rates = phases.size_bytes / phases.wall_s
    hurried = rates > 1.5 * phases.size_bytes[~early].sum() / phases.wall_s[~early].sum()
    loading = hurried if leak_shares is None else hurried | (leak_shares > _LOADING_LEAK_SHARE)
    up_to_last: NDArray[np.bool_] = np.cumsum((early & loading)[::-1])[::-1] > 0
    return up_to_last


def _rounded(value: float, digits: int = 4) -> float:
    return float(f"{value:.{digits}g}")


def _time(seconds: float, digits: int = 4) -> str:
    return format_duration(_rounded(seconds, digits))


def _rate(bytes_per_s: float) -> str:
    return f"{_rounded(bytes_per_s / MB):g}m/s"


def _shares(bytes_by_class: Floats) -> list[float]:
    shares = [_rounded(round(share, 7)) for share in bytes_by_class / max(bytes_by_class.sum(), 1)]
    largest = int(np.argmax(shares))
    shares[largest] = round(shares[largest] + 1 - math.fsum(shares), 7)
    return shares


def as_draft(estimate: Estimate, settings: Draft, hints: LogHints) -> Draft:
    by_class = np.array([each.bytes_by_phase for each in estimate.classes])
    size_bytes, length_s = by_class.sum(axis=0), estimate.length_s
    steady = ~estimate.fixed_work if hints.mode == "service" else estimate.fixed_work
    bytes_per_s = max(size_bytes[steady].sum() / length_s[steady].sum(), 1.0)
    work_s_per_logged_byte = size_bytes.sum() / estimate.phases.size_bytes.sum() / bytes_per_s
    workload: dict[str, Any] = {
        "mode": hints.mode,
        "threads": estimate.threads,
        "busy_cores": _rounded(estimate.busy_cores, 3),
        "allocation_rate": _rate(bytes_per_s),
        "live_set": format_size(round(estimate.live_set_bytes / MB) * MB),
        **estimate.class_loading,
        "lifetimes": [
            _lifetime(each, share, work_s_per_logged_byte)
            for each, share in zip(estimate.classes, _shares(by_class[:, -1]), strict=True)
        ],
    }
    if estimate.clump_bytes:
        workload["clump"] = format_size(estimate.clump_bytes // KB * KB)
    if len(length_s) > 1:
        workload["phases"] = [
            _phase(estimate, index, by_class[:, index], bytes_per_s, hints, settings) for index in range(len(length_s))
        ]
    if calls_s := estimate.system_gcs_s:
        last_s = np.interp(calls_s[-1], np.cumsum([0, *estimate.phases.wall_s]), np.cumsum([0, *length_s]))
        workload["system_gc_every"] = _time(max(last_s / len(calls_s), 1.001 * length_s.sum() / (len(calls_s) + 1)))
    if hints.request_cores:
        workload["requests"] = {"rate": hints.request_rate, "service_time": hints.service_time}
    draft = settings.copy()
    draft.data["duration"] = _time((length_s if hints.mode == "batch" else estimate.phases.wall_s).sum(), 5)
    draft.data["platform"]["noise"] = _rounded(estimate.noise, 2)
    if estimate.costs:
        draft.data["platform"]["costs"] = {
            name.removesuffix("_s"): _time(cost, 3) if name.endswith("_s") else _rounded(cost, 3)
            for name, cost in estimate.costs.items()
        }
    if estimate.stranded_bytes is not None:
        draft.data["gc"]["stranded"] = format_size(round(estimate.stranded_bytes / MB) * MB)
    draft.data["workload"] = workload
    return draft


def _lifetime(objects: ObjectClass, share: float, work_s_per_byte: float) -> dict[str, Any]:
    shape = objects.shape
    life = True if shape is LEAK else _time(shape.scale_bytes * work_s_per_byte, 3)
    return {"share": share, shape.kind: life} | ({"size": format_size_range(objects.sizes)} if objects.sizes else {})


def _phase(
    estimate: Estimate, index: int, bytes_by_class: Floats, usual_bytes_per_s: float, hints: LogHints, settings: Draft
) -> dict[str, Any]:
    length_s = estimate.length_s[index]
    bytes_per_s = bytes_by_class.sum() / length_s
    phase: dict[str, Any] = {"duration": _time(length_s)}
    cores = min(estimate.threads, settings.data["platform"]["cpus"])
    load = bytes_per_s / usual_bytes_per_s
    if hints.mode == "batch":
        phase["allocation_rate"] = _rate(bytes_per_s)
    elif estimate.fixed_work[index]:
        phase |= {"mode": "batch", "allocation_rate": _rate(bytes_per_s), "busy_cores": 1}
    elif load >= 0.001 and load * estimate.busy_cores <= 0.7 * cores:
        phase["load"] = _rounded(load)
    else:  # the logged process kept up, so this traffic must have been cheaper per byte
        phase |= {
            "allocation_rate": _rate(bytes_per_s),
            "busy_cores": _rounded(min(max(load * estimate.busy_cores, 0.001), 0.7 * cores), 3),
        }
    return phase | {"shares": _shares(bytes_by_class)}
