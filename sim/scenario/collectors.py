"""Each collector's own ergonomics: its threads, its mode and its barriers."""

import math
from typing import Any

from sim.errors import SettingError
from sim.scenario.gc import G1_TIME_RATIO, Gc
from sim.scenario.heap import Heap
from sim.scenario.units import MB

ZGC_PAGE_BYTES = 2 * MB
_BARRIERS = {
    "serial": ("card_mark",),
    "parallel": ("card_mark",),
    "g1": ("g1_pre", "g1_post"),
    "zgc": ("zgc_load",),
    "shenandoah": ("shenandoah_load", "shenandoah_satb"),
}
_GENERATIONAL_ONLY = ("young_threads", "old_threads", "index_distributor", "index_increment")


def barriers_of(gc: Gc) -> tuple[str, ...]:
    return _BARRIERS.get(str(gc.collector), ()) + (("zgc_store",) if gc.generational else ())


def zgc_medium_page_bytes(max_bytes: int) -> int:
    size_bytes = min(1 << (max_bytes // 32).bit_length() - 1, 32 * MB)
    return size_bytes if size_bytes > ZGC_PAGE_BYTES else 0


def zgc_headroom_bytes(max_bytes: int, workers: int) -> int:
    """Kept free for the pages that relocation copies into."""
    return workers * ZGC_PAGE_BYTES + zgc_medium_page_bytes(max_bytes)


def resolve_gc(gc: Gc, collector: str, jdk: int, cpus: int, heap: Heap, warnings: list[str]) -> Gc:
    defaults: dict[str, Any] = {}
    if collector in ("parallel", "g1"):
        defaults["parallel_threads"] = gc.parallel_threads or (cpus if cpus <= 8 else 8 + 5 * (cpus - 8) // 8)
        defaults["dynamic_threads"] = gc.parallel_threads is None
    if collector == "g1":
        defaults["concurrent_threads"] = max(1, (defaults["parallel_threads"] + 2) // 4)
        gc = gc.model_copy(update={"time_ratio": gc.time_ratio or G1_TIME_RATIO})
        if (gc.young_min_percent or 0) > (gc.young_max_percent or 0):
            raise SettingError("gc.young_min_percent", "expected at most gc.young_max_percent")
    elif collector == "shenandoah":
        defaults["concurrent_threads"] = gc.concurrent_threads or max(1, min(cpus // 4, gc.parallel_threads or cpus))
        defaults["parallel_threads"] = max(cpus // 2, defaults["concurrent_threads"])
    elif collector == "zgc":
        gc = _without_idle_zgc_flags(gc, jdk, warnings)
        defaults = _zgc_defaults(gc, jdk, cpus, heap.max_bytes or 0)
    open_defaults = {name: value for name, value in defaults.items() if getattr(gc, name) is None}
    return _with_startable_threads(gc.model_copy(update=open_defaults | {"collector": collector}), jdk, warnings)


def _with_startable_threads(gc: Gc, jdk: int, warnings: list[str]) -> Gc:
    if not gc.parallel_threads or (gc.concurrent_threads or 0) <= gc.parallel_threads:
        return gc
    excess = f"gc.concurrent_threads ({gc.concurrent_threads}) is above gc.parallel_threads ({gc.parallel_threads})"
    if gc.collector == "g1" and jdk > 17:
        warnings.append(f"{excess}: JDK {jdk} allows that, but on JDK 17 java would not start")
        return gc
    warnings.append(f"{excess}, so java would not start; simulated with {gc.parallel_threads} of each")
    return gc.model_copy(update={"concurrent_threads": gc.parallel_threads})


def _without_idle_zgc_flags(gc: Gc, jdk: int, warnings: list[str]) -> Gc:
    """Those that `java` takes and then ignores."""
    if jdk >= 25 and gc.generational is False:
        warnings.append(f"JDK {jdk} has no single-generation ZGC, and ignores gc.generational")
        return gc.model_copy(update={"generational": True})
    if jdk != 21 or gc.generational:
        return gc
    idle = [name for name in _GENERATIONAL_ONLY if getattr(gc, name) is not None]
    warnings += [f"gc.{name} has no effect without gc.generational" for name in idle]
    return gc.model_copy(update=dict.fromkeys(idle))


def _zgc_defaults(gc: Gc, jdk: int, cpus: int, max_bytes: int) -> dict[str, Any]:
    generational = jdk == 25 if gc.generational is None else gc.generational
    if generational and jdk < 21:
        raise SettingError("gc.generational", f"JDK {jdk} has no generational ZGC")
    cpu_share = 0.25 if generational or gc.dynamic_threads else 0.125
    usual_workers = min(math.ceil(cpus * cpu_share), max(1, int(0.02 * max_bytes / ZGC_PAGE_BYTES)))
    workers = gc.concurrent_threads or max(usual_workers, gc.young_threads or 0, gc.old_threads or 0)
    defaults = {
        "generational": generational,
        "concurrent_threads": workers,
        "stranded_bytes": zgc_headroom_bytes(max_bytes, workers),
    }
    if not generational:
        for name in _GENERATIONAL_ONLY:
            if getattr(gc, name) is not None:
                raise SettingError(
                    f"gc.{name}", f"only generational ZGC has this, and JDK {jdk} runs a single generation here"
                )
        return defaults | {"spike_tolerance": 1 if gc.dynamic_threads else 2}
    for name in ("young_threads", "old_threads"):
        if (getattr(gc, name) or 0) > workers:
            raise SettingError(f"gc.{name}", f"expected at most gc.concurrent_threads ({workers})")
    return defaults | {
        "spike_tolerance": 2,
        "young_threads": workers,
        "old_threads": workers,
        "max_tenuring_threshold": min(15, math.ceil(max_bytes / 4 / zgc_headroom_bytes(max_bytes, workers))),
        "index_distributor": "found_old" if jdk == 25 else "claim_tree",
        "index_increment": "hotspot",
    }
