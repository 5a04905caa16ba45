"""The JVM's settings, as far as a log shows them. Whatever ergonomics explains is left to ergonomics."""

from collections.abc import Sequence
from pathlib import Path

from sim.errors import split_key
from sim.events import Event, JvmStarted, Pause, Traced
from sim.gclog.reader import GcLog
from sim.scenario.draft import Draft
from sim.scenario.load import resolve_draft, scenario_data
from sim.scenario.model import FORMAT_VERSION, JDKS
from sim.scenario.units import GB, MB, format_size


def logged_settings(log: GcLog, events: Sequence[Event], assumptions: list[str]) -> Draft:
    started = events[0] if isinstance(events[0], JvmStarted) else JvmStarted(time_s=0)
    pauses = [event for event in events if isinstance(event, Pause)]
    capacities_bytes = [pause.heap_capacity_bytes for pause in pauses if pause.heap_capacity_bytes]
    used_bytes = [event.heap_before_bytes for event in events if isinstance(event, Traced)]
    max_bytes = started.heap_max_bytes or max([*capacities_bytes, *used_bytes, 16 * MB])
    workers = max((pause.workers or 0 for pause in pauses), default=0)
    cpus = started.active_cpus or _cpus_for(workers) or 4
    generational = started.generational or any(pause.generation for pause in pauses)
    possible = [jdk for jdk in JDKS if log.collector != "zgc" or jdk != (17 if generational else 25)]
    jdk = min(possible, key=lambda modelled: abs(modelled - (started.jdk or 17)))
    for unknown, assumption in (
        (
            jdk != started.jdk,
            f"JDK {jdk}'s rules; the log {f'is from JDK {started.jdk}' if started.jdk else 'names no JDK'}",
        ),
        (not started.heap_max_bytes, f"a maximum heap of {format_size(max_bytes)}, the largest that the log shows"),
        (not started.active_cpus, f"{cpus} CPUs; the log does not say"),
    ):
        if unknown:
            assumptions.append(assumption)
    initial_bytes = started.heap_initial_bytes or min(capacities_bytes[:1], default=max_bytes)
    data = {
        "format": FORMAT_VERSION,
        "name": Path(log.name).name.removesuffix(".gz").removesuffix(".log"),
        "duration": "1s",
        "jdk": jdk,
        "platform": {"cpus": cpus, "memory": format_size(started.memory_bytes or max(16 * GB, 2 * max_bytes))},
        "heap": {"max": format_size(max_bytes)},
        "gc": {"collector": log.collector},
    }
    draft = Draft(log.name, data)
    if initial_bytes == max_bytes:  # said outright, so that a new -Xmx moves it too
        draft.set(("heap", "initial"), format_size(initial_bytes), log.name)
    if log.collector == "zgc" and jdk == 21 and generational:
        draft.set(("gc", "generational"), True, log.name)
    for key, value in _young_generation(pauses, max_bytes).items() if initial_bytes == max_bytes else ():
        draft.set(("heap", key), value, log.name)
    shown: dict[str, object] = {
        "heap.initial": format_size(initial_bytes),
        "heap.min": started.heap_min_bytes and format_size(started.heap_min_bytes),
        "heap.region_size": (region_bytes := started.region_bytes or _region_bytes(pauses))
        and format_size(region_bytes),
        "heap.pretouch": started.pretouch,
        "heap.compressed_oops": started.compressed_oops,
        "heap.compact_headers": started.compact_headers if jdk >= 25 else None,
        "gc.parallel_threads": started.parallel_workers,
        "gc.concurrent_threads": started.concurrent_workers,
        "gc.explicit_concurrent": next(("Full" not in p.name for p in pauses if p.cause == "System.gc()"), None),
        "jit.warm": not isinstance(events[0], JvmStarted),
    }
    for key, value in shown.items():
        ergonomic = Draft("", scenario_data(resolve_draft(draft).scenario)).get(split_key(key))
        if value is not None and ergonomic is not None and value != ergonomic:
            draft.set(split_key(key), value, log.name)
    return draft


def _young_generation(pauses: Sequence[Pause], max_bytes: int) -> dict[str, object]:
    """Serial and Parallel show the old generation's size, and so -Xmn or NewRatio."""
    old_bytes = next((pause.old.capacity_bytes for pause in pauses if pause.old and pause.old.capacity_bytes), None)
    if not old_bytes or old_bytes >= max_bytes:
        return {}
    ratio, young = old_bytes / (max_bytes - old_bytes), format_size(max_bytes - old_bytes)
    if ratio > 0.5 and abs(ratio / round(ratio) - 1) < 0.03 and round(ratio) <= 4:
        return {} if round(ratio) == 2 else {"new_ratio": round(ratio)}
    return {"young_min": young, "young_max": young}


def _cpus_for(workers: int) -> int:
    """The inverse of HotSpot's rule for the number of workers."""
    return workers if workers <= 8 else 8 + -(8 * (8 - workers) // 5)


def _region_bytes(pauses: Sequence[Pause]) -> int | None:
    """Every space is whole regions, so the smallest step between their sizes is one region."""
    combined = 0
    for pause in pauses:
        for space in filter(None, (pause.eden, pause.survivor, pause.old) if pause.humongous else ()):
            combined |= space.before_bytes | space.after_bytes
    return min(max(combined & -combined, MB), 32 * MB) if combined else None
