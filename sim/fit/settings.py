"""The JVM's settings, as far as a log shows them. Whatever ergonomics explains is left to ergonomics."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sim.errors import split_key
from sim.events import JvmStarted, Pause, Traced
from sim.fit.jdk import likeliest_jdk
from sim.fit.runs import LoggedRun
from sim.gc.generational.spaces import YOUNG_SPACES
from sim.jdk.table import JDKS
from sim.scenario.collectors import descriptor_of
from sim.scenario.draft import Draft
from sim.scenario.load import resolve_draft, scenario_data
from sim.scenario.model import FORMAT_VERSION
from sim.scenario.units import GB, MB, format_size

_TOUCH_S_PER_MB, _LONGEST_SET_UP_S = (0.25e-3, 3e-3), 0.05  # assumed: recorded JVMs take 0.5 to 2.5 ms, and 6 ms
_TIMED_PAUSE_S = 0.025  # CPU times come in steps of 10 ms


def logged_settings(run: LoggedRun, jdk: int | None, cpus: int | None = None) -> tuple[Draft, list[str], list[str]]:
    """The settings, what had to be assumed, and warnings."""
    log, header = run.log, replace(run.header, jdk=jdk or run.header.jdk, active_cpus=cpus or run.header.active_cpus)
    pauses = [event for event in run.events if isinstance(event, Pause)]
    jvm = _completed(run, header, pauses)
    draft = Draft(log.name, _essentials(log.name, jvm))
    if jvm.heap_initial_bytes == jvm.heap_max_bytes:  # said outright, so that a new -Xmx moves it too
        fixed_size = {"initial": _size(jvm.heap_max_bytes), **_young_generation(pauses, jvm.heap_max_bytes or 0)}
        draft.set(("heap",), fixed_size, log.name)
    elif _keeps_space_ratios(jvm) and (young := _growing_young_generation(pauses, jvm.heap_initial_bytes or 0)):
        draft.set(("heap",), young, log.name)
    for key, value in _further_settings(jvm, pauses, not run.from_launch).items():
        ergonomic = Draft("", scenario_data(resolve_draft(draft).scenario)).get(split_key(key))
        if value is not None and ergonomic is not None and value != ergonomic:
            draft.set(split_key(key), value, log.name)
    assumed = {
        f"JDK {jvm.jdk}'s rules; the log names no JDK (--log-jdk)": not header.jdk,
        f"a heap of {draft.data['heap']['max']}, the largest that the log shows": not header.heap_max_bytes,
        f"{jvm.active_cpus} CPUs; the log names none (--log-flags -XX:ActiveProcessorCount=N)": not header.active_cpus,
        "AlwaysPreTouch, since the heap was slow to set up": jvm.pretouch and header.pretouch is None,
    }
    unmodelled = f"the log is from JDK {header.jdk}, which is not modelled; it is replayed under JDK {jvm.jdk}'s rules"
    warnings = [unmodelled] if header.jdk not in (None, jvm.jdk) else []
    return draft, [assumption for assumption, holds in assumed.items() if holds], warnings


def _completed(run: LoggedRun, header: JvmStarted, pauses: Sequence[Pause]) -> JvmStarted:
    """The header, with what the collections suggest wherever it is silent, and the nearest JDK that is modelled."""
    capacities_bytes = [pause.heap_capacity_bytes for pause in pauses if pause.heap_capacity_bytes]
    used_bytes = [event.heap_before_bytes for event in run.events if isinstance(event, Traced)]
    max_bytes = header.heap_max_bytes or max([*capacities_bytes, *used_bytes, 16 * MB]) // MB * MB
    generational = header.generational or any(pause.generation for pause in pauses)
    initial_bytes = header.heap_initial_bytes or _initial_bytes(header, pauses, max_bytes)
    was_touched = (run.from_launch and _took_time_to_touch(run.events[0].time_s, initial_bytes)) or None
    return replace(
        header,
        jdk=likeliest_jdk(run, header.jdk, generational).version,
        generational=generational,
        active_cpus=header.active_cpus or _cpus_for(_workers(pauses)) or 4,
        memory_bytes=header.memory_bytes or max(16 * GB, 2 * max_bytes),
        heap_max_bytes=max_bytes,
        heap_initial_bytes=initial_bytes,
        pretouch=was_touched if header.pretouch is None else header.pretouch,
        region_bytes=header.region_bytes or _region_bytes(pauses),
    )


def _initial_bytes(header: JvmStarted, pauses: Sequence[Pause], max_bytes: int) -> int:
    """Serial's and Parallel's logged capacity lacks a survivor space, which is up to a third of what is not old."""
    first = next((pause for pause in pauses if pause.heap_capacity_bytes), None)
    if not (first and first.heap_capacity_bytes):
        return max_bytes
    if descriptor_of(header.collector).traits.has_contiguous_spaces and first.old and first.old.capacity_bytes:
        is_fixed = first.heap_capacity_bytes >= max_bytes - (max_bytes - first.old.capacity_bytes) / YOUNG_SPACES
        return max_bytes if is_fixed else first.heap_capacity_bytes
    return first.heap_capacity_bytes


def _took_time_to_touch(first_line_s: float, initial_bytes: int) -> bool:
    """JDK 11 does not log AlwaysPreTouch, but its first line follows the heap's set-up."""
    least_s, most_s = (each * initial_bytes / MB for each in _TOUCH_S_PER_MB)
    return max(least_s, _LONGEST_SET_UP_S) < first_line_s < most_s


def _keeps_space_ratios(jvm: JvmStarted) -> bool:
    collector = descriptor_of(jvm.collector)
    return collector.traits.has_contiguous_spaces and "adaptive_size" not in collector.settings.defaults()


def _essentials(log_name: str, jvm: JvmStarted) -> dict[str, Any]:
    return {
        "format": FORMAT_VERSION,
        "name": Path(log_name).name.removesuffix(".gz").removesuffix(".log"),
        "duration": "1s",
        "jdk": jvm.jdk,
        "platform": {"cpus": jvm.active_cpus, "memory": _size(jvm.memory_bytes)},
        "heap": {"max": _size(jvm.heap_max_bytes)},
        "gc": {"collector": jvm.collector},
    }


def _further_settings(jvm: JvmStarted, pauses: Sequence[Pause], warm: bool) -> dict[str, object]:
    """By key, in an order in which each one's default follows from those before it."""
    explicit = next((pause for pause in pauses if pause.cause == "System.gc()"), None)
    return {
        "gc.generational": jvm.generational,
        "gc.mode": "generational" if jvm.generational else None,
        "gc.heuristics": jvm.heuristics,
        "heap.initial": _size(jvm.heap_initial_bytes),
        "heap.min": _size(jvm.heap_min_bytes),
        "heap.region_size": _size(jvm.region_bytes),
        "heap.pretouch": jvm.pretouch,
        "heap.compressed_oops": jvm.compressed_oops,
        "heap.compact_headers": jvm.compact_headers if JDKS[jvm.jdk or 0].compact_headers != "absent" else None,
        "gc.parallel_threads": jvm.parallel_workers,
        "gc.concurrent_threads": jvm.concurrent_workers,
        "gc.explicit_concurrent": explicit and explicit.name != "Full",
        "gc.periodic_concurrent": not any(each.name == "Full" and "Periodic" in (each.cause or "") for each in pauses),
        "jit.warm": warm,
    }


def _size(size_bytes: int | None) -> str | None:
    return format_size(size_bytes) if size_bytes else None


def _young_generation(pauses: Sequence[Pause], max_bytes: int) -> dict[str, object]:
    """Serial and Parallel show the old generation's size, and so -Xmn or NewRatio."""
    old_bytes = next((pause.old.capacity_bytes for pause in pauses if pause.old and pause.old.capacity_bytes), None)
    if not old_bytes or old_bytes >= max_bytes:
        return {}
    ratio, young = old_bytes / (max_bytes - old_bytes), format_size(max_bytes - old_bytes)
    if ratio > 0.5 and abs(ratio / round(ratio) - 1) < 0.03 and round(ratio) <= 4:
        return {} if round(ratio) == 2 else {"new_ratio": round(ratio)}
    return {"young_min": young, "young_max": young}


def _growing_young_generation(pauses: Sequence[Pause], initial_bytes: int) -> dict[str, object]:
    """In a heap that grows, a young generation that starts far from its usual third was given its size."""
    sizes_bytes = [
        (p.eden.capacity_bytes or 0) + 2 * (p.survivor.capacity_bytes or 0) for p in pauses if p.eden and p.survivor
    ]
    if not any(sizes_bytes) or sizes_bytes[0] < 0.4 * initial_bytes:
        return {}
    return {
        "young_min": _size(sizes_bytes[0]),
        "young_max": _size(sizes_bytes[0]) if len(set(sizes_bytes)) == 1 else None,
    }


def _workers(pauses: Sequence[Pause]) -> int:
    """As logged, or else as the CPU time of the longer pauses suggests. 0 if neither tells."""
    cores = sorted((pause.cpu_s or 0) / pause.duration_s for pause in pauses if pause.duration_s > _TIMED_PAUSE_S)
    busiest = round(cores[len(cores) * 9 // 10]) if cores else 0
    return max((pause.workers or 0 for pause in pauses), default=0) or (busiest if busiest > 1 else 0)


def _cpus_for(workers: int) -> int:
    """The inverse of HotSpot's rule for the number of workers."""
    return workers if workers <= 8 else 8 + math.ceil(8 * (workers - 8) / 5)


def _region_bytes(pauses: Sequence[Pause]) -> int | None:
    """Every space is whole regions, so the smallest step between their sizes is one region."""
    combined = 0
    for pause in pauses:
        for space in filter(None, (pause.eden, pause.survivor, pause.old) if pause.humongous else ()):
            combined |= space.before_bytes | space.after_bytes
    return min(max(combined & -combined, MB), 32 * MB) if combined else None
