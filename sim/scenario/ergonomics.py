"""HotSpot's ergonomics: the value of every setting that a scenario leaves open."""

import math
from dataclasses import dataclass, field
from typing import Any, TypeVar

from sim.errors import SettingError
from sim.scenario.barriers import Barrier
from sim.scenario.collectors import barriers_of, resolve_gc
from sim.scenario.compilers import ignored_by_compiler
from sim.scenario.heap import Heap
from sim.scenario.jit import Jit
from sim.scenario.model import Scenario
from sim.scenario.platform import Platform
from sim.scenario.presets import builtin_barriers
from sim.scenario.section import For, Section, marker
from sim.scenario.strings import Strings
from sim.scenario.units import GB, MB, TB, format_size

AnySection = TypeVar("AnySection", bound=Section)
Value = TypeVar("Value")

MAX_HEAP_BYTES = 16 * TB
_SMALL_DEFAULT_HEAP_BYTES = 126 * MB
_SERVER_MEMORY_BYTES = 1792 * MB


@dataclass(frozen=True)
class Resolved:
    """A scenario with nothing left to ergonomics."""

    scenario: Scenario
    warnings: list[str] = field(default_factory=list)


def given(value: Value | None) -> Value:
    """A setting that resolution has filled in for the collector that reads it."""
    assert value is not None, "the scenario was not resolved"
    return value


def resolve(scenario: Scenario) -> Resolved:
    """Fill in what is open and check what is not. Resolving the result again changes nothing."""
    warnings = ignored_by_compiler(scenario)
    cpus = active_cpus(scenario.platform)
    collector = scenario.gc.collector or _default_collector(scenario.platform, warnings)
    heap = _resolve_heap(_for_collector(scenario.heap, "heap", collector, warnings), collector, scenario)
    gc = resolve_gc(_for_collector(scenario.gc, "gc", collector, warnings), collector, scenario.jdk, cpus, heap)
    if gc.generational and not (heap.soft_max_bytes or scenario.heap.max_bytes):
        heap = heap.model_copy(update={"soft_max_bytes": _round_up(0.9 * given(heap.max_bytes), 2 * MB)})
    if gc.string_deduplication and scenario.jdk == 17 and collector not in ("g1", "shenandoah"):
        warnings.append(f"gc.string_deduplication has no effect under {collector} on JDK 17")
        gc = gc.model_copy(update={"string_deduplication": False})
    if scenario.workload.strings != Strings() and not gc.string_deduplication:
        warnings.append("workload.strings has no effect without gc.string_deduplication")
    warnings += _beyond_the_platform(scenario.platform, heap)
    if scenario.heap.max_bytes and scenario.heap.max_ram_percent != Heap().max_ram_percent:
        warnings.append("heap.max_ram_percent has no effect while heap.max is set")
    own_barriers = {name: Barrier(**builtin_barriers()[name]) for name in barriers_of(gc)}
    for name in scenario.barriers.keys() & builtin_barriers().keys() - own_barriers.keys():
        warnings.append(f"barriers.{name} belongs to another collector, so {collector} ignores it")
    update = {
        "platform": scenario.platform.model_copy(update={"active_cpus": cpus}),
        "heap": heap,
        "gc": gc,
        "jit": _resolve_jit(scenario.jit, cpus),
        "barriers": own_barriers
        | {name: b for name, b in scenario.barriers.items() if name in own_barriers or name not in builtin_barriers()},
    }
    return Resolved(scenario.model_copy(update=update), sorted(warnings))


def active_cpus(platform: Platform) -> int:
    quota = platform.cpu_limit if platform.container_support else None
    return platform.active_cpus or min(platform.cpus, math.ceil(quota or platform.cpus))


def visible_memory_bytes(platform: Platform) -> int:
    return (platform.memory_limit_bytes if platform.container_support else None) or platform.memory_bytes


def why_serial(platform: Platform) -> str | None:
    """What keeps HotSpot from choosing G1 on this platform, if anything does."""
    memory_bytes = visible_memory_bytes(platform)
    lacks = {
        "1 CPU": active_cpus(platform) < 2,
        f"{memory_bytes // MB} MB of memory": memory_bytes < _SERVER_MEMORY_BYTES,
    }
    if not (seen := " and ".join(what for what, is_short in lacks.items() if is_short)):
        return None
    return f"the JVM sees only {seen}, and G1 is the default from 2 CPUs and {_SERVER_MEMORY_BYTES // MB} MB"


def _beyond_the_platform(platform: Platform, heap: Heap) -> list[str]:
    limit_bytes = platform.memory_limit_bytes
    conditions = {
        "heap.initial is above platform.memory; swapping and failures to commit are not simulated": (
            not limit_bytes and given(heap.initial_bytes) > platform.memory_bytes
        ),
        "heap.max leaves no room under platform.memory_limit, so the process is killed before the heap is full": (
            limit_bytes and given(heap.max_bytes) >= limit_bytes
        ),
        f"platform.cpu_limit has no effect above platform.cpus ({platform.cpus})": (
            (platform.cpu_limit or 0) > platform.cpus
        ),
    }
    return [warning for warning, holds in conditions.items() if holds]


def _default_collector(platform: Platform, warnings: list[str]) -> str:
    if not (reason := why_serial(platform)):
        return "g1"
    warnings.append(f"no collector is named, so HotSpot chooses Serial: {reason}")
    return "serial"


def _for_collector(section: AnySection, key: str, collector: str, warnings: list[str]) -> AnySection:
    """Give the collector's settings their defaults, and drop those that it ignores."""
    update: dict[str, Any] = {}
    for name, info in type(section).model_fields.items():
        users = marker(info, For)
        if users and getattr(section, name) is None:
            update[name] = users.defaults.get(collector)
        elif users and collector not in users.defaults:
            warnings.append(f"{key}.{info.alias} has no effect under {collector}")
            update[name] = None
    return section.model_copy(update=update)


def _round_up(size_bytes: float, unit_bytes: int) -> int:
    return math.ceil(size_bytes / unit_bytes) * unit_bytes


def _resolve_heap(heap: Heap, collector: str, scenario: Scenario) -> Heap:
    memory_bytes = visible_memory_bytes(scenario.platform)
    default_max = max(memory_bytes * heap.max_ram_percent / 100, min(memory_bytes / 2, _SMALL_DEFAULT_HEAP_BYTES))
    max_bytes = heap.max_bytes or max(round(default_max), heap.initial_bytes or 0, heap.min_bytes or 0)
    default_initial = max(memory_bytes * heap.initial_ram_percent / 100, heap.min_bytes or 8 * MB)
    initial_bytes = heap.initial_bytes or min(round(default_initial), max_bytes)
    min_bytes = heap.min_bytes or heap.initial_bytes or min(8 * MB, initial_bytes)
    if not 4 * MB <= max_bytes <= MAX_HEAP_BYTES:
        raise SettingError("heap.max", f"expected 4m to 16t, got {format_size(max_bytes)}")
    _at_most("heap.initial", initial_bytes, "heap.max", max_bytes)
    _at_most("heap.min", min_bytes, "heap.initial", initial_bytes)
    _at_most("heap.soft_max", heap.soft_max_bytes, "heap.max", max_bytes)
    _at_most("heap.young_max", heap.young_max_bytes, "heap.max", max_bytes)
    _at_most("heap.young_min", heap.young_min_bytes, "heap.max", max_bytes)
    _at_most("heap.young_min", heap.young_min_bytes, "heap.young_max", heap.young_max_bytes)
    if (heap.min_free_percent or 0) > (100 if heap.max_free_percent is None else heap.max_free_percent):
        raise SettingError("heap.min_free_percent", "expected at most heap.max_free_percent")
    if heap.compact_headers and scenario.jdk < 25:
        raise SettingError("heap.compact_headers", f"JDK {scenario.jdk} has no UseCompactObjectHeaders; 25 has")
    if heap.object_alignment_bytes not in (8, 16, 32, 64, 128, 256):
        raise SettingError("heap.object_alignment", "expected a power of two from 8b to 256b")
    can_compress = collector != "zgc" and max_bytes <= 4 * GB * heap.object_alignment_bytes - 32 * MB
    region_bytes = _g1_region_bytes(heap, max_bytes, scenario.jdk) if collector == "g1" else None
    alignment_bytes = max(2 * MB, region_bytes or 0)
    return heap.model_copy(
        update={
            "max_bytes": _round_up(max_bytes, alignment_bytes),
            "initial_bytes": _round_up(initial_bytes, alignment_bytes),
            "min_bytes": _round_up(min_bytes, alignment_bytes),
            "max_ram_percent": Heap().max_ram_percent,  # it has done its work
            "region_size_bytes": region_bytes,
            "compressed_oops": can_compress and heap.compressed_oops is not False,
        }
    )


def _at_most(key: str, size_bytes: int | None, limit_key: str, limit_bytes: int | None) -> None:
    if size_bytes and limit_bytes and size_bytes > limit_bytes:
        raise SettingError(key, f"{format_size(size_bytes)} is above {limit_key} ({format_size(limit_bytes)})")


def _g1_region_bytes(heap: Heap, max_bytes: int, jdk: int) -> int:
    region_bytes = heap.region_size_bytes
    if region_bytes is None:
        return min(max(1 << (max(1, max_bytes // 2048) - 1).bit_length(), MB), 32 * MB)
    largest_bytes = (32 if jdk == 17 else 512) * MB
    if region_bytes.bit_count() != 1 or not MB <= region_bytes <= largest_bytes:
        raise SettingError("heap.region_size", f"expected a power of two from 1m to {format_size(largest_bytes)}")
    if 4 * region_bytes > max_bytes:
        raise SettingError("heap.region_size", f"expected at most a quarter of heap.max ({format_size(max_bytes)})")
    return region_bytes


def _resolve_jit(jit: Jit, cpus: int) -> Jit:
    log_cpus = cpus.bit_length() - 1
    threads = max(2, 3 * log_cpus * (max(log_cpus, 1).bit_length() - 1) // 2)
    both_compilers = jit.tiered and jit.stop_at_tier == 4
    if both_compilers and jit.compiler_threads == 1:
        raise SettingError("jit.compiler_threads", "tiered compilation needs at least 2, one for C1 and one for C2")
    cache_bytes = jit.code_cache_bytes or (240 if both_compilers else 48) * MB
    if not 2 * MB <= cache_bytes <= 2 * GB:
        raise SettingError("jit.code_cache", f"expected 2m to 2g, got {format_size(cache_bytes)}")
    return jit.model_copy(
        update={
            "compiler_threads": jit.compiler_threads or threads,
            "code_cache_bytes": cache_bytes,
            "segmented": jit.tiered and cache_bytes >= 240 * MB if jit.segmented is None else jit.segmented,
        }
    )
