"""A summary in words, for the terminal and for pages alike."""

from collections.abc import Iterable, Mapping

from sim.gclog.stops import OTHER_MAX, OTHER_TOTAL
from sim.reporting.evidence_text import evidence_rows
from sim.reporting.quantities import percent, size, span, span_s
from sim.reporting.resource_rows import cpu_rows, memory_rows
from sim.scenario.collectors import descriptor_of
from sim.summary import Summary

_FIGURES_IN_WORDS = (
    *("stuck_because", "slowest_to_safepoint", "slowest_to_safepoint_ms"),
    *("gc_worker_imbalance_percent", "buffer_waste_percent"),
    *("corruption", "unsound", "first_unsound_elision"),
)
_OUTCOMES = {
    "ok": "ok",
    "oom": "OutOfMemoryError",
    "killed": "killed",
    "corrupt": "heap corrupt",
    "stuck": "no progress",
}


def _spans(milliseconds: Mapping[str, float | None]) -> str:
    return ", ".join(f"{label} {span(value)}" for label, value in milliseconds.items())


def collector_name(collector: str | None) -> str:
    return descriptor_of(collector).title


def describe_jvm(summary: Summary) -> str:
    parts = (
        collector_name(summary.collector) + (f" on JDK {summary.jdk}" if summary.jdk else ""),
        summary.heap_max_mb and f"{size(summary.heap_max_mb)} heap",
        summary.cpus and f"{summary.cpus} CPU{'s' * (summary.cpus > 1)}",
    )
    return ", ".join(str(part) for part in parts if part)


def tolerable_lag_s(summary: Summary) -> float:
    return max(1, (summary.elapsed_s or 0) / 100)


def fell_behind(summary: Summary) -> bool:
    return (summary.behind_s or 0) > tolerable_lag_s(summary)


def describe_outcome(summary: Summary) -> str:
    if summary.outcome == "ok" and any(flaw_rows(summary)):
        return "finished, but unsound"
    if summary.outcome == "ok" and fell_behind(summary):
        return f"fell {span_s(summary.behind_s)} behind"
    return _OUTCOMES[summary.outcome] if summary.outcome else "-"


def flaw_rows(summary: Summary) -> Iterable[tuple[str, str]]:
    """What is wrong with the JVM's design. It belongs beside the outcome, which may well be `ok`."""
    figures = summary.figures
    if fault := figures.get("corruption"):
        yield "Corruption", str(fault)
    if flaws := figures.get("unsound"):
        yield "Unsound", str(flaws)
    if count := figures.get("unsound_elisions"):
        first = figures.get("first_unsound_elision", "'jvmsim compile' shows the paths")
        yield "Unsound elision", f"{count:,.0f} in all; {first}"


def _collections(summary: Summary) -> str:
    kinds = {
        "young": summary.young_pauses,
        "mixed": summary.mixed_pauses,
        "concurrent": summary.concurrent_cycles,
        "degenerated": summary.degenerated_pauses,
        "full": summary.full_pauses,
    }
    kinds["other"] = max(0, summary.collections - sum(kinds.values()))  # such as G1's undone cycles
    listed = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count or kind == "full")
    return f"{summary.collections:,} ({listed})"


def log_rows(summary: Summary) -> Iterable[tuple[str, str]]:
    if summary.collections or "live_mb" not in summary.figures:  # or else it is a histogram alone
        yield from _collection_rows(summary)
    yield from evidence_rows(summary)


def _collection_rows(summary: Summary) -> Iterable[tuple[str, str]]:
    yield "Elapsed", span_s(summary.elapsed_s)
    yield "Collections", _collections(summary)
    if summary.pauses:
        share = "" if summary.paused_percent is None else f", {percent(summary.paused_percent)} of the time"
        yield "Paused", f"{span(summary.pause_total_ms)} in {summary.pauses:,} pauses{share}"
        yield (
            "Pause length",
            _spans({"median": summary.pause_p50_ms, "p99": summary.pause_p99_ms, "longest": summary.pause_max_ms}),
        )
    yield from _logged_stop_rows(summary)
    if summary.stall_ms:
        yield "Stalled", f"{span(summary.stall_ms)} waiting for the collector to free memory"
    if summary.pacing_ms:
        yield "Paced", f"{span(summary.pacing_ms)} held back so that the collector could keep up"
    if summary.evacuation_failures:
        yield (
            "Out of room",
            f"{summary.evacuation_failures:,} pauses ran out of room to copy into; the heap is too tight",
        )
    if summary.heap_peak_mb:
        after = (
            f", at most {size(summary.heap_after_gc_max_mb)} after a collection" if summary.heap_after_gc_max_mb else ""
        )
        if after and summary.evacuation_failures:
            after += ", counting those that ran out of room"
        yield "Heap in use", f"peak {size(summary.heap_peak_mb)}{after}"
    if summary.allocation_mb_per_s:
        yield "Allocation", f"{size(summary.allocation_mb_per_s)}/s"
    if leak := summary.figures.get("leak"):
        yield "Leak", f"{leak} A cache that has yet to reach its bound looks the same."
    if cache := summary.figures.get("soft_cache"):
        yield "Soft cache", str(cache)


def _reach_row(summary: Summary) -> tuple[str, str]:
    total_ms, longest_ms = summary.safepoint_reach_total_ms, summary.safepoint_reach_max_ms
    return "To safepoint", _spans({"on top of the pauses": total_ms, "longest": longest_ms})


def _logged_stop_rows(summary: Summary) -> Iterable[tuple[str, str]]:
    if OTHER_TOTAL not in summary.figures:
        return
    if summary.safepoint_reach_max_ms is not None:
        yield _reach_row(summary)
    total_ms, longest_ms = (float(summary.figures[key]) for key in (OTHER_TOTAL, OTHER_MAX))
    if total_ms:
        yield "Other stops", _spans({"outside the pauses": total_ms, "longest": longest_ms})


def _thread_rows(figures: Mapping[str, float | str]) -> Iterable[tuple[str, str]]:
    """Under `detail: threads`."""
    if thread := figures.get("slowest_to_safepoint"):
        yield "Slowest thread", f"{thread} took {span(float(figures['slowest_to_safepoint_ms']))} to reach a safepoint"
    if (idle := figures.get("gc_worker_imbalance_percent")) is not None:
        yield "GC workers", f"waited for each other through {percent(float(idle))} of the parallel phases of pauses"
    if (waste := figures.get("buffer_waste_percent")) is not None:
        yield "Allocation buffers", f"their unused ends were {percent(float(waste))} of all allocation"


def run_rows(summary: Summary, has_requests: bool = True) -> Iterable[tuple[str, str]]:
    if reason := summary.figures.get("stuck_because"):
        yield "No progress", str(reason)
    if summary.collector_reason:
        yield "Why Serial", summary.collector_reason
    if summary.pauses:
        yield _reach_row(summary)
    yield (
        "Worst moments",
        f"ran {summary.mmu_100ms_percent:.0f}% of the worst 100 ms, {summary.mmu_1s_percent:.0f}% of the worst 1 s",
    )
    if summary.latency_p99_ms is not None:
        spans = _spans(
            {"median": summary.latency_p50_ms, "p99": summary.latency_p99_ms, "p99.9": summary.latency_p999_ms}
        )
        yield "Request latency", spans if has_requests else f"{spans} (only the delay that the JVM adds)"
    yield from cpu_rows(summary)
    yield from memory_rows(summary)
    yield (
        "Barriers",
        f"{percent(100 * (summary.barrier_cpu_s or 0) / (summary.mutator_cpu_s or 1))} of the application's CPU",
    )
    full = "; it filled, and compilation stopped" if summary.code_cache_fulls else ""
    yield "Code cache", f"peak {size(summary.code_cache_peak_mb)} from {summary.compilations:,} compilations{full}"
    yield from _thread_rows(summary.figures)
    for name, value in summary.figures.items():
        if name not in _FIGURES_IN_WORDS:
            yield name, value if isinstance(value, str) else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
