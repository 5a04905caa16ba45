"""Summaries as one screen of text. Everything is `Text`, so nothing that a user wrote is read as markup."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from sim.report.quantities import cores, percent, span_s
from sim.report.quantities import size as size
from sim.report.quantities import span as span
from sim.report.resource_rows import cpu_rows, memory_rows, rss_peak
from sim.scenario.model import Scenario
from sim.scenario.units import MB
from sim.summary import Summary

_NAMES = {"g1": "G1", "zgc": "ZGC"}
_OUTCOMES = {
    "ok": "ok",
    "oom": "OutOfMemoryError",
    "killed": "killed",
    "corrupt": "heap corrupt",
    "stuck": "no progress",
}


def plain(text: object, style: str = "") -> Text:
    """Control characters are shown, not obeyed."""
    return Text("".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in str(text)), style)


def _spans(milliseconds: Mapping[str, float | None]) -> str:
    return ", ".join(f"{label} {span(value)}" for label, value in milliseconds.items())


def _jvm(summary: Summary) -> str:
    collector = _NAMES.get(str(summary.collector), str(summary.collector).capitalize())
    parts = (
        collector + (f" on JDK {summary.jdk}" if summary.jdk else ""),
        summary.heap_max_mb and f"{size(summary.heap_max_mb)} heap",
        summary.cpus and f"{summary.cpus} CPU{'s' * (summary.cpus > 1)}",
    )
    return ", ".join(str(part) for part in parts if part)


def _fell_behind(summary: Summary) -> bool:
    return (summary.behind_s or 0) > max(1, (summary.elapsed_s or 0) / 100)


def _outcome(summary: Summary) -> str:
    if summary.outcome == "ok" and _fell_behind(summary):
        return f"fell {span_s(summary.behind_s)} behind"
    return _OUTCOMES[summary.outcome] if summary.outcome else "-"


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


def _log_rows(summary: Summary) -> Iterable[tuple[str, str]]:
    yield "Elapsed", span_s(summary.elapsed_s)
    yield "Collections", _collections(summary)
    if summary.pauses:
        share = "" if summary.paused_percent is None else f", {percent(summary.paused_percent)} of the time"
        yield "Paused", f"{span(summary.pause_total_ms)} in {summary.pauses:,} pauses{share}"
        yield (
            "Pause length",
            _spans({"median": summary.pause_p50_ms, "p99": summary.pause_p99_ms, "longest": summary.pause_max_ms}),
        )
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
        yield "Heap in use", f"peak {size(summary.heap_peak_mb)}{after}"
    if summary.allocation_mb_per_s:
        yield "Allocation", f"{size(summary.allocation_mb_per_s)}/s"


def _run_rows(summary: Summary) -> Iterable[tuple[str, str]]:
    if reason := summary.figures.get("stuck_because"):
        yield "No progress", str(reason)
    if summary.collector_reason:
        yield "Why Serial", summary.collector_reason
    if summary.pauses:
        yield (
            "To safepoint",
            _spans(
                {"on top of the pauses": summary.safepoint_reach_total_ms, "longest": summary.safepoint_reach_max_ms}
            ),
        )
    yield (
        "Worst moments",
        f"ran {summary.mmu_100ms_percent:.0f}% of the worst 100 ms, {summary.mmu_1s_percent:.0f}% of the worst 1 s",
    )
    if summary.latency_p99_ms is not None:
        yield (
            "Request latency",
            _spans({"median": summary.latency_p50_ms, "p99": summary.latency_p99_ms, "p99.9": summary.latency_p999_ms}),
        )
    yield from cpu_rows(summary)
    yield from memory_rows(summary)
    yield (
        "Barriers",
        f"{percent(100 * (summary.barrier_cpu_s or 0) / (summary.mutator_cpu_s or 1))} of the application's CPU",
    )
    full = "; it filled, and compilation stopped" if summary.code_cache_fulls else ""
    yield "Code cache", f"peak {size(summary.code_cache_peak_mb)} from {summary.compilations:,} compilations{full}"
    for name, value in summary.figures.items():
        if name != "stuck_because":
            yield name, value if isinstance(value, str) else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def _grid(rows: Iterable[tuple[str, str]]) -> Table:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold", no_wrap=True)
    for label, value in rows:
        grid.add_row(plain(label), plain(value))
    return grid


def log_screen(name: str, summary: Summary) -> RenderableType:
    return Group(plain(f"{name}: {_jvm(summary)}\n", "bold"), _grid(_log_rows(summary)))


def run_screen(scenario: Scenario, summary: Summary) -> RenderableType:
    outcome, limit_bytes = _outcome(summary), scenario.platform.memory_limit_bytes
    if limit_bytes and summary.outcome == "killed" and (summary.rss_peak_mb or 0) * MB > limit_bytes:
        outcome += f" for passing the memory limit of {limit_bytes / MB:,.0f} MB"
    rows = [("Outcome", outcome), *_log_rows(summary), *_run_rows(summary)]
    return Group(plain(f"{scenario.name}: {_jvm(summary)}\n", "bold"), _grid(rows))


_COMPARED: dict[str, Callable[[Summary], str]] = {
    "Outcome": _outcome,
    "Elapsed": lambda summary: span_s(summary.elapsed_s),
    "Collections": lambda summary: f"{summary.collections:,}",
    "Full collections": lambda summary: f"{summary.full_pauses:,}",
    "GC active": lambda summary: span(summary.gc_active_ms),
    "Paused": lambda summary: span(summary.pause_total_ms),
    "Share paused": lambda summary: percent(summary.paused_percent),
    "p99 pause": lambda summary: span(summary.pause_p99_ms),
    "Longest pause": lambda summary: span(summary.pause_max_ms),
    "Stalled or paced": lambda summary: span(summary.stall_ms + summary.pacing_ms or None),
    "Heap after GC": lambda summary: size(summary.heap_after_gc_max_mb),
    "p99 latency": lambda summary: span(summary.latency_p99_ms),
    "Mean CPU": lambda summary: cores(summary.cpu_mean_cores),
    "Peak CPU": lambda summary: cores(summary.cpu_peak_cores),
    "Throttled": lambda summary: span_s(summary.throttled_s or None),
    "Process memory": rss_peak,
}


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]], left_columns: int) -> Table:
    table = Table(box=None, pad_edge=False)
    for index, heading in enumerate(headings):
        table.add_column(plain(heading), justify="left" if index < left_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(plain, row))
    return table


def side_by_side(columns: Mapping[str, Summary]) -> Table:
    rows = ([label, *map(show, columns.values())] for label, show in _COMPARED.items())
    table = _table(["", *columns], (row for row in rows if set(row[1:]) != {"-"}), left_columns=1)
    if reasons := {name: summary.collector_reason for name, summary in columns.items() if summary.collector_reason}:
        table.caption = plain("\n".join(f"{name} runs Serial: {reason}" for name, reason in reasons.items()))
        table.caption_justify = "left"
    return table


def listing(heading: str, lines: Iterable[str]) -> Text:
    return plain(heading, "bold") + plain("".join(f"\n  {line}" for line in lines), "not bold")
