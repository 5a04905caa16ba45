"""The remedies that give a JVM more room."""

import math
from dataclasses import replace

from sim.events import JvmStarted, Pause
from sim.leaks.wording import duration
from sim.reporting.findings.finding import Remedy, round_size
from sim.reporting.quantities import size
from sim.reporting.subject import Subject
from sim.scenario.collectors import traits_of
from sim.scenario.units import GB, MB, format_size

MEMORY_LIMIT = "platform.memory_limit"
LIMIT_PER_HEAP = 1.2
_BACK_TO_BACK, _MOSTLY_PACED = 0.9, 0.5
_COLLECTIONS_TO_GROW = 10
_GROWN = 0.85  # of the limit; Parallel leaves a survivor space out of the capacity that it logs
_OFTEN_THROTTLED = 0.05
_CACHE_PER_FREE_HEAP = 0.25
_SMALL_FLOOR_SHARE = 0.25
_DEFAULT_SOFT_REF_MS_PER_MB = 1000
_COMPRESSED_BYTES = 31 * GB  # above this, references double in size, and a somewhat larger heap holds less


def larger_heap(subject: Subject, reason: str) -> Remedy:
    """Unless a soft cache would only fill that too."""
    return with_more_quota(subject, earlier_clearing(subject) or _more_room(subject, reason))


def earlier_clearing(subject: Subject) -> Remedy | None:
    """The cache settles at its rate times its entries' life, which is the flag's value for each free megabyte."""
    cache, scenario = subject.live_data.soft_cache, subject.scenario
    present_ms = scenario.gc.soft_ref_ms_per_mb if scenario else subject.logged_flag("SoftRefLRUPolicyMSPerMB")
    present_ms = _DEFAULT_SOFT_REF_MS_PER_MB if present_ms is None else present_ms
    if not cache or not present_ms or subject.summary.outcome == "oom":
        return None
    wanted_ms = min(1000 * _CACHE_PER_FREE_HEAP * MB / cache.fill_bytes_per_s, present_ms / 4)
    flag = f"-XX:SoftRefLRUPolicyMSPerMB={int(float(f'{wanted_ms:.1g}'))}"
    reason = "Unused entries then go before the heap is full, so more look-ups miss. Better still, bound the cache."
    if cache.cleared_by == "last_resort" and cache.floor_bytes < _SMALL_FLOOR_SHARE * (subject.heap_bytes or 0):
        return Remedy(reason, flag)
    return with_flags(_more_room(subject, f"{reason} The larger heap is for what may be held firmly."), flag)


def with_flags(remedy: Remedy, flags: str, reason: str = "") -> Remedy:
    return replace(remedy, flags=f"{remedy.flags} {flags}".strip(), reason=f"{remedy.reason} {reason}".strip())


def postponement(subject: Subject, added_bytes: float) -> str:
    if not (leak := subject.live_data.leak):
        return ""
    return f"If it is a leak, that only postpones the trouble, by about {duration(added_bytes / leak.bytes_per_s)}."


def room_for(subject: Subject, heap_bytes: float) -> dict[str, str]:
    """A container's limit grows with the heap, and with the collector's tables for it."""
    limit_bytes = subject.scenario and subject.scenario.platform.memory_limit_bytes
    growth_bytes = LIMIT_PER_HEAP * (heap_bytes - (subject.heap_bytes or 0))
    return {MEMORY_LIMIT: round_size(limit_bytes + growth_bytes)} if limit_bytes else {}


def most_committed_bytes(subject: Subject) -> int:
    return max((pause.heap_capacity_bytes or 0 for pause in subject.of(Pause)), default=0)


def _more_room(subject: Subject, reason: str) -> Remedy:
    if not (heap_bytes := subject.heap_bytes):
        return Remedy(f"Raise -Xmx, which this log does not tell. {reason}")
    if traits_of(subject.summary.collector).is_concurrent:
        return _room_for_cycles(subject, heap_bytes, reason)
    committed_bytes = most_committed_bytes(subject)
    has_had_time = subject.summary.collections >= _COLLECTIONS_TO_GROW and subject.summary.outcome != "oom"
    if has_had_time and 0 < committed_bytes <= heap_bytes / 2:
        reason = (
            f"The heap never grew beyond {size(committed_bytes / MB)}, so a higher limit would change nothing. {reason}"
        )
        return Remedy(
            reason, f"-Xms{format_size(heap_bytes)}", caveat="It would not mend a leak." * bool(subject.live_data.leak)
        )
    # Serial and Parallel grow only at full collections, and then by little.
    starts_small = any((jvm.heap_initial_bytes or heap_bytes) < heap_bytes for jvm in subject.of(JvmStarted))
    grows_slowly = starts_small and not traits_of(subject.summary.collector).has_equal_regions
    stays_small = has_had_time and 0 < committed_bytes < _GROWN * heap_bytes
    return multiple_of_heap(subject, heap_bytes, 2, reason, is_fixed=grows_slowly or stays_small)


def multiple_of_heap(subject: Subject, heap_bytes: int, times: int, reason: str, is_fixed: bool = False) -> Remedy:
    """Or of what did not fit in it."""
    wanted_bytes = times * max(heap_bytes, subject.scenario.workload.live_set_bytes if subject.scenario else 0)
    if (
        traits_of(subject.summary.collector).compresses_oops
        and 1.25 * heap_bytes <= _COMPRESSED_BYTES < wanted_bytes < 48 * GB
    ):
        wanted_bytes = _COMPRESSED_BYTES
    settings, wanted = room_for(subject, wanted_bytes), round_size(wanted_bytes)
    memory_bytes = max((jvm.memory_bytes or 0 for jvm in subject.of(JvmStarted)), default=0)
    if not settings and 0 < 0.8 * memory_bytes < wanted_bytes:
        reason += f" That needs more than the {size(memory_bytes / MB)} of memory that the JVM saw."
    flags = f"-Xms{wanted} -Xmx{wanted}" if is_fixed else f"-Xmx{wanted}"
    return Remedy(reason, flags, settings, postponement(subject, wanted_bytes - heap_bytes))


def _room_for_cycles(subject: Subject, heap_bytes: int, reason: str) -> Remedy:
    """ZGC and Shenandoah race the application. If they never rest, they need much more heap, and any spare cores."""
    summary, elapsed_ms = subject.summary, (subject.summary.elapsed_s or 0) * 1e3
    if (
        elapsed_ms
        and summary.pacing_ms
        and summary.pacing_ms + (summary.pause_total_ms or 0) > _MOSTLY_PACED * elapsed_ms
    ):
        remedy = multiple_of_heap(subject, heap_bytes, 4, f"The application was held back most of the time. {reason}")
    elif (summary.gc_active_ms or 0) > _BACK_TO_BACK * elapsed_ms:
        remedy = multiple_of_heap(subject, heap_bytes, 3, f"Cycles ran back to back. {reason}")
    else:
        return multiple_of_heap(subject, heap_bytes, 2, reason)
    for jvm in subject.of(JvmStarted)[-1:]:
        most = min((jvm.active_cpus or 0) // 2, jvm.parallel_workers or 1 << 16)
        if jvm.concurrent_workers and jvm.concurrent_workers < most:
            return with_flags(remedy, f"-XX:ConcGCThreads={min(2 * jvm.concurrent_workers, most)}")
    return remedy


def with_more_quota(subject: Subject, remedy: Remedy) -> Remedy:
    """Where a run's quota stopped it so often that no heap alone would make its collections quick."""
    scenario, summary = subject.scenario, subject.summary
    if not (
        scenario
        and scenario.platform.cpu_limit
        and (summary.throttled_s or 0) > _OFTEN_THROTTLED * (summary.elapsed_s or 0)
    ):
        return remedy
    wanted = min(scenario.platform.cpus, math.ceil(2 * scenario.platform.cpu_limit))
    reason = f"{remedy.reason} The collector also waited for the CPU quota."
    return replace(remedy, reason=reason, settings={**remedy.settings, "platform.cpu_limit": wanted})
