"""The remedies that give a JVM more room."""

from dataclasses import replace

from sim.events import JvmStarted
from sim.leaks.wording import duration
from sim.report.findings.finding import Remedy, round_size
from sim.report.quantities import size
from sim.report.subject import Subject
from sim.scenario.units import GB, MB

_BACK_TO_BACK = 0.9
_CACHE_PER_FREE_HEAP, _FIRM_SHARE = 0.25, 0.25
_COMPRESSED_BYTES = 31 * GB  # above this, references double in size, and a somewhat larger heap holds less


def larger_heap(subject: Subject, reason: str, times: int = 2) -> Remedy:
    """Unless a soft cache would only fill that too."""
    return earlier_clearing(subject) or _multiple_of_heap(subject, reason, times)


def earlier_clearing(subject: Subject) -> Remedy | None:
    """The cache settles at its rate times its entries' life, which is the flag's value for each free megabyte."""
    cache, present_ms = (
        subject.live_data.soft_cache,
        subject.scenario.gc.soft_ref_ms_per_mb if subject.scenario else 1000,
    )
    if not cache or not present_ms or subject.summary.outcome == "oom":
        return None
    wanted_ms = min(1000 * _CACHE_PER_FREE_HEAP * MB / cache.fill_bytes_per_s, present_ms / 4)
    flag = f"-XX:SoftRefLRUPolicyMSPerMB={int(float(f'{wanted_ms:.1g}'))}"
    reason = (
        "Unused entries then go before the heap is full, at the price of more misses. Better still, bound the cache."
    )
    if cache.cleared_by == "last_resort" and cache.floor_bytes < _FIRM_SHARE * (subject.heap_bytes or 0):
        return Remedy(reason, flag)
    remedy = _multiple_of_heap(subject, f"{reason} The larger heap is for what may be held firmly.", 2)
    return replace(remedy, flags=f"{remedy.flags} {flag}".strip())


def postponement(subject: Subject, wanted_bytes: float) -> str:
    if not (leak := subject.live_data.leak):
        return ""
    gain_s = (wanted_bytes - (subject.heap_bytes or 0)) / leak.bytes_per_s
    return f"With the leak, that only postpones the trouble, by about {duration(gain_s)}."


def _multiple_of_heap(subject: Subject, reason: str, times: int) -> Remedy:
    """Or of what did not fit in it."""
    if not subject.heap_bytes:
        return Remedy(f"Raise -Xmx, which this log does not tell. {reason}")
    wanted_bytes = times * max(subject.heap_bytes, float(subject.summary.figures.get("initial_data_mb", 0)) * MB)
    if subject.summary.collector != "zgc" and 1.25 * subject.heap_bytes <= _COMPRESSED_BYTES < wanted_bytes < 48 * GB:
        wanted_bytes = _COMPRESSED_BYTES
    settings = room_for(subject, wanted_bytes)
    memory_bytes = max((jvm.memory_bytes or 0 for jvm in subject.of(JvmStarted)), default=0)
    if not settings and 0 < 0.8 * memory_bytes < wanted_bytes:
        reason += f" That needs more than the {size(memory_bytes / MB)} of memory that the JVM saw."
    return Remedy(reason, f"-Xmx{round_size(wanted_bytes)}", settings, postponement(subject, wanted_bytes))


def room_for(subject: Subject, heap_bytes: float) -> dict[str, str]:
    """A container's limit grows with the heap, and with the collector's tables for it."""
    limit_bytes = subject.scenario and subject.scenario.platform.memory_limit_bytes
    growth_bytes = 1.2 * (heap_bytes - (subject.heap_bytes or 0))
    return {"platform.memory_limit": round_size(limit_bytes + growth_bytes)} if limit_bytes else {}


def room_for_cycles(subject: Subject) -> Remedy:
    """ZGC and Shenandoah race the application. If they never rest, they need much more heap, and any spare cores."""
    summary, reason = subject.summary, "The application lives on the free heap while a cycle runs."
    if (summary.gc_active_ms or 0) / 1e3 <= _BACK_TO_BACK * (summary.elapsed_s or 0):
        return larger_heap(subject, reason)
    remedy = larger_heap(subject, f"Cycles ran back to back. {reason}", times=3)
    for jvm in subject.of(JvmStarted)[-1:]:
        most = min((jvm.active_cpus or 0) // 2, jvm.parallel_workers or 1 << 16)
        if remedy.flags and jvm.concurrent_workers and jvm.concurrent_workers < most:
            return replace(remedy, flags=f"{remedy.flags} -XX:ConcGCThreads={min(2 * jvm.concurrent_workers, most)}")
    return remedy
