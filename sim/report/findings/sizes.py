"""The remedies that give a JVM more room."""

from dataclasses import replace

from sim.events import JvmExited, JvmStarted
from sim.report.findings.finding import Remedy, round_size
from sim.report.subject import Subject

_BACK_TO_BACK = 0.9


def larger_heap(subject: Subject, reason: str, times: int = 2) -> Remedy:
    """A multiple of the heap, or of what did not fit in it."""
    if not subject.heap_bytes:
        return Remedy(f"Raise -Xmx, which this log does not tell. {reason}")
    wanted_bytes = times * max([subject.heap_bytes, *(each.heap_used_bytes or 0 for each in subject.of(JvmExited))])
    return Remedy(reason, f"-Xmx{round_size(wanted_bytes)}", room_for(subject, wanted_bytes))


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
