"""An estimate, written as a short scenario that a person can read and edit."""

import math
from typing import Any

import numpy as np

from sim.fit.estimate import Estimate, ObjectClass
from sim.fit.hints import LogHints
from sim.fit.shapes import LEAK
from sim.heap.interface import Floats
from sim.scenario.draft import Draft
from sim.scenario.units import KB, MB, format_duration, format_size, format_size_range

_LEAST_LOAD = 0.001
_MOST_BUSY = 0.7  # of its cores, for a logged service that kept up with its traffic


def as_draft(estimate: Estimate, settings: Draft, hints: LogHints, until_s: float | None = None) -> Draft:
    """The logged settings, with the estimate's workload and costs. `until_s` ends it so far into the log."""
    draft = settings.copy()
    data, platform = draft.data, draft.data["platform"]
    logged_s = until_s or estimate.phases.wall_s.sum()
    data["duration"] = _time(_scheduled_s(estimate, logged_s) if hints.mode == "batch" else logged_s, 5)
    data["workload"] = _workload(estimate, hints, cores=min(estimate.threads, platform["cpus"]))
    data["heap"] = {key: value for key, value in data["heap"].items() if value is not None}
    platform["noise"] = _rounded(estimate.noise, 2)
    for name, cost in estimate.costs.items():
        written = _time(cost, 3) if name.endswith("_s") else _rounded(cost, 3)
        platform.setdefault("costs", {})[name.removesuffix("_s")] = written
    if estimate.stranded_bytes is not None:
        data["gc"]["stranded"] = _size(estimate.stranded_bytes, MB)
    return draft


def _workload(estimate: Estimate, hints: LogHints, cores: int) -> dict[str, Any]:
    by_class = np.array([each.bytes_by_phase for each in estimate.classes])
    size_bytes, length_s = by_class.sum(axis=0), estimate.length_s
    steady = estimate.fixed_work == (hints.mode == "batch")
    bytes_per_s = max(size_bytes[steady].sum() / length_s[steady].sum(), 1.0)
    work_s_per_logged_byte = size_bytes.sum() / estimate.phases.size_bytes.sum() / bytes_per_s
    last_shares = zip(estimate.classes, _shares(by_class[:, -1]), strict=True)
    phases = [
        _pace(estimate, index, size_bytes[index] / length_s[index], bytes_per_s, hints, cores)
        | {"shares": _shares(by_class[:, index])}
        for index in range(len(length_s))
    ]
    workload = {
        "mode": hints.mode,
        "threads": estimate.threads,
        "busy_cores": max(_rounded(estimate.busy_cores, 3), _LEAST_LOAD),
        "requests": _requests(estimate, hints),
        "warm_up": _time(estimate.warm_up_s, 3) if estimate.warm_up_s else None,
        "allocation_rate": _rate(bytes_per_s),
        "live_set": _size(estimate.live_set_bytes, MB),
        "clump": estimate.clump_bytes and _size(estimate.clump_bytes, KB),
        "native_memory": None if estimate.native_bytes is None else _size(estimate.native_bytes, MB),
        "system_gc_every": _system_gc_period(estimate),
        **estimate.class_loading,
        "lifetimes": [
            _lifetime(each, share, work_s_per_logged_byte, estimate.wall_clock_kinds) for each, share in last_shares
        ],
        "expire_by": "arrivals"
        if any(each.shape.kind in estimate.wall_clock_kinds for each in estimate.classes)
        else None,
        "phases": phases if len(phases) > 1 else None,
    }
    return {key: value for key, value in workload.items() if value is not None}


def _requests(estimate: Estimate, hints: LogHints) -> dict[str, Any] | None:
    """The service time is written without what the logged JVM's barriers and compilers added to it."""
    if not (hints.request_cores and hints.service_time_s):
        return None
    service_s = hints.service_time_s * estimate.busy_cores / hints.request_cores
    return {"rate": hints.request_rate, "service_time": _time(service_s)}


def _lifetime(objects: ObjectClass, share: float, work_s_per_byte: float, on_wall: frozenset[str]) -> dict[str, Any]:
    shape = objects.shape
    keys = {
        "share": share,
        shape.kind: True if shape is LEAK else _time(shape.scale_bytes * work_s_per_byte, 3),
        "clock": "wall" if shape.kind in on_wall else None,
        "size": objects.sizes and format_size_range(objects.sizes),
    }
    return {key: value for key, value in keys.items() if value is not None}


def _pace(
    estimate: Estimate, index: int, bytes_per_s: float, usual_bytes_per_s: float, hints: LogHints, cores: int
) -> dict[str, Any]:
    """A phase's length and speed."""
    phase: dict[str, Any] = {"duration": _time(estimate.length_s[index])}
    load = bytes_per_s / usual_bytes_per_s
    if hints.mode == "batch":
        return phase | {"allocation_rate": _rate(bytes_per_s)}
    if estimate.fixed_work[index]:
        return phase | {"mode": "batch", "allocation_rate": _rate(bytes_per_s), "busy_cores": 1}
    if _LEAST_LOAD <= load <= min(_MOST_BUSY * cores / estimate.busy_cores, 1 / _LEAST_LOAD):
        return phase | {"load": _rounded(load)}
    busy_cores = min(max(load * estimate.busy_cores, _LEAST_LOAD), _MOST_BUSY * cores)
    return phase | {"allocation_rate": _rate(bytes_per_s), "busy_cores": _rounded(busy_cores, 3)}


def _system_gc_period(estimate: Estimate) -> str | None:
    """As many calls as were logged, the last of them when it was."""
    if not (calls := len(estimate.system_gcs_s)):
        return None
    last_s = _scheduled_s(estimate, estimate.system_gcs_s[-1])
    return _time(max(last_s / calls, 1.001 * estimate.length_s.sum() / (calls + 1)))


def _scheduled_s(estimate: Estimate, logged_s: float) -> float:
    return float(np.interp(logged_s, np.cumsum([0, *estimate.phases.wall_s]), np.cumsum([0, *estimate.length_s])))


def _shares(bytes_by_class: Floats) -> list[float]:
    shares = [_rounded(round(share, 7)) for share in bytes_by_class / max(bytes_by_class.sum(), 1)]
    largest = int(np.argmax(shares))
    shares[largest] = round(shares[largest] + 1 - math.fsum(shares), 7)
    return shares


def _rounded(value: float, digits: int = 4) -> float:
    return float(f"{value:.{digits}g}")


def _time(seconds: float, digits: int = 4) -> str:
    return format_duration(_rounded(seconds, digits))


def _size(size_bytes: float, unit_bytes: int) -> str:
    return format_size(round(size_bytes / unit_bytes) * unit_bytes)


def _rate(bytes_per_s: float) -> str:
    return f"{_rounded(bytes_per_s / MB):g}m/s"
