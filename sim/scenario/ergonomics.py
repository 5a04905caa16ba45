"""HotSpot's ergonomics: the value of every setting that a scenario leaves open."""

import math
from dataclasses import dataclass, field
from typing import Any, TypeVar

from sim.errors import SettingError
from sim.scenario.barriers import Barrier
from sim.scenario.collectors import barriers_of, resolve_gc
from sim.scenario.compilers import ignored_by_compiler
from sim.scenario.heap import Heap
from sim.scenario.heap_sizing import resolve_heap, round_up
from sim.scenario.jit import Jit
from sim.scenario.model import Scenario
from sim.scenario.platform import Platform
from sim.scenario.presets import builtin_barriers
from sim.scenario.section import For, Section, marker
from sim.scenario.strings import Strings
from sim.scenario.units import GB, MB, format_size

AnySection = TypeVar("AnySection", bound=Section)
Value = TypeVar("Value")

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
    heap = _for_collector(scenario.heap, "heap", collector, warnings)
    heap = resolve_heap(heap, collector, scenario.jdk, visible_memory_bytes(scenario.platform), warnings)
    gc = _for_collector(scenario.gc, "gc", collector, warnings)
    gc = resolve_gc(gc, collector, scenario.jdk, cpus, heap, warnings)
    # zArguments.cpp, initialize_heap_flags_and_sizes
    if gc.generational and not (heap.soft_max_bytes or scenario.heap.max_bytes or scenario.heap.max_ram_percent):
        heap = heap.model_copy(update={"soft_max_bytes": round_up(0.9 * given(heap.max_bytes), 2 * MB)})
    if gc.string_deduplication and scenario.jdk == 17 and collector not in ("g1", "shenandoah"):
        warnings.append(f"gc.string_deduplication has no effect under {collector} on JDK 17")
        gc = gc.model_copy(update={"string_deduplication": False})
    if scenario.workload.strings != Strings() and not gc.string_deduplication:
        warnings.append("workload.strings has no effect without gc.string_deduplication")
    warnings += _beyond_the_platform(scenario.platform, heap)
    touched_bytes = scenario.platform.costs.thread_memory_bytes
    if (heap.thread_stack_bytes or 0) > touched_bytes:
        warnings.append(
            f"heap.thread_stack only reserves addresses: a thread touches {format_size(touched_bytes)} of it "
            "(platform.costs.thread_memory)"
        )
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


def _resolve_jit(jit: Jit, cpus: int) -> Jit:
    log_cpus = cpus.bit_length() - 1
    threads = max(2, 3 * log_cpus * (max(log_cpus, 1).bit_length() - 1) // 2)
    both_compilers = jit.tiered and jit.top_tier == 4
    if both_compilers and jit.compiler_threads == 1:
        raise SettingError("jit.compiler_threads", "tiered compilation needs at least 2, one for C1 and one for C2")
    cache_bytes = jit.code_cache_bytes or (240 if both_compilers else 48) * MB
    if not 2 * MB <= cache_bytes <= 2 * GB:
        raise SettingError("jit.code_cache", f"expected 2m to 2g, got {format_size(cache_bytes)}")
    return jit.model_copy(
        update={
            "compiler_threads": jit.compiler_threads or threads,
            "code_cache_bytes": cache_bytes,
            "segmented": both_compilers and cache_bytes >= 240 * MB if jit.segmented is None else jit.segmented,
        }
    )
