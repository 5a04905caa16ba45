"""The figures of a run or a log. One tally of events serves both."""

import json
import math
from array import array
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

from sim.events import (
    CodeCacheFull,
    CycleEnded,
    CycleStarted,
    Event,
    Figure,
    JvmExited,
    JvmStarted,
    Outcome,
    Pause,
    Safepoint,
)
from sim.scenario.units import MB

SUMMARY_FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class Summary:
    """`summary.json`, and what `inspect --json` prints. None is what a log does not tell."""

    format: int = SUMMARY_FORMAT
    outcome: Outcome | None = None
    collector: str | None = None
    jdk: int | None = None
    cpus: int | None = None
    heap_max_mb: float | None = None
    elapsed_s: float | None = None
    collections: int = 0
    young_pauses: int = 0
    mixed_pauses: int = 0
    full_pauses: int = 0
    concurrent_cycles: int = 0
    evacuation_failures: int = 0
    gc_active_ms: float | None = None
    pauses: int = 0
    pause_total_ms: float = 0
    pause_p50_ms: float | None = None
    pause_p95_ms: float | None = None
    pause_p99_ms: float | None = None
    pause_max_ms: float | None = None
    paused_percent: float | None = None
    safepoint_reach_total_ms: float | None = None
    safepoint_reach_max_ms: float | None = None
    heap_peak_mb: float | None = None
    heap_after_gc_max_mb: float | None = None
    allocation_mb_per_s: float | None = None
    latency_p50_ms: float | None = None
    latency_p99_ms: float | None = None
    latency_p999_ms: float | None = None
    behind_s: float | None = None
    mutator_cpu_s: float | None = None
    barrier_cpu_s: float | None = None
    gc_cpu_s: float | None = None
    compiler_cpu_s: float | None = None
    throttled_s: float | None = None
    compilations: int | None = None
    code_cache_peak_mb: float | None = None
    code_cache_fulls: int | None = None
    figures: Mapping[str, float | str] = field(default_factory=dict)
    """Results of mechanisms that only some runs have. In files, they are keys like any other."""

    def as_dict(self) -> dict[str, object]:
        values = asdict(self) | dict(self.figures)
        del values["figures"]
        return {name: round(value, 6) if isinstance(value, float) else value for name, value in values.items()}

    def as_json(self) -> str:
        return json.dumps(self.as_dict(), indent=2) + "\n"


class Tally:
    """A listener that keeps little but the pause lengths, so that long runs stay small."""

    def __init__(self) -> None:
        self.started = JvmStarted(time_s=0)
        self.reach_total_s = self.reach_max_s = 0.0
        self.code_cache_fulls = 0
        self._figures: dict[str, float | str] = {}
        self._pauses_ms = array("d")
        self._counts = dict.fromkeys(
            ("collections", "young_pauses", "mixed_pauses", "full_pauses", "concurrent_cycles", "evacuation_failures"),
            0,
        )
        self._peak_bytes = self._after_gc_bytes = self._allocated_bytes = 0
        self._elapsed_s = self._active_s = self._allocating_s = 0.0
        self.begin_life()

    def begin_life(self) -> None:
        """What follows comes from another start of the JVM."""
        self._now_s: float | None = None
        self._active_until_s = 0.0
        self._open_cycles: set[int] = set()
        self._gc_ids: set[int] = set()
        self._last_used: tuple[float, int] | None = None

    def __call__(self, event: Event) -> None:
        began_s = event.time_s - getattr(event, "duration_s", 0)
        before_s = began_s if self._now_s is None else self._now_s
        self._now_s = max(before_s, event.time_s)
        self._elapsed_s += self._now_s - before_s
        if self._open_cycles or isinstance(event, Pause):
            self._active_s += max(
                0.0, self._now_s - max(before_s if self._open_cycles else began_s, self._active_until_s)
            )
            self._active_until_s = self._now_s
        match event:
            case JvmStarted():
                self.started = event
            case Pause():
                self._add_pause(event)
            case CycleStarted():
                self._add_collection(event.gc_id)
                self._open_cycles.add(event.gc_id)
                self._counts["concurrent_cycles"] += "Undo" not in event.name
            case CycleEnded():
                self._add_collection(event.gc_id)
                self._open_cycles.discard(event.gc_id)
            case Safepoint():
                self.reach_total_s += event.reach_s
                self.reach_max_s = max(self.reach_max_s, event.reach_s)
            case Figure():
                self._figures[event.name] = event.value
            case CodeCacheFull():
                self.code_cache_fulls += 1
            case JvmExited(heap_used_bytes=int(used_bytes)):
                self._add_occupancy(event.time_s, used_bytes, used_bytes)

    def _add_collection(self, gc_id: int) -> None:
        self._counts["collections"] += gc_id not in self._gc_ids
        self._gc_ids.add(gc_id)

    def _add_pause(self, pause: Pause) -> None:
        self._add_collection(pause.gc_id)
        self._pauses_ms.append(pause.duration_s * 1e3)
        kind = "mixed" if pause.name == "Young (Mixed)" else pause.name.partition(" ")[0].lower()
        collects = f"{kind}_pauses" in self._counts
        if collects:
            self._counts[f"{kind}_pauses"] += 1
        self._counts["evacuation_failures"] += pause.evacuation_failed
        if pause.heap_before_bytes is not None and pause.heap_after_bytes is not None:
            self._add_occupancy(pause.time_s, pause.heap_before_bytes, pause.heap_after_bytes)
            self._after_gc_bytes = max(self._after_gc_bytes, pause.heap_after_bytes * collects)

    def _add_occupancy(self, time_s: float, before_bytes: int, after_bytes: int) -> None:
        if self._last_used:
            self._allocating_s += time_s - self._last_used[0]
            self._allocated_bytes += before_bytes - self._last_used[1]
        self._last_used = (time_s, after_bytes)
        self._peak_bytes = max(self._peak_bytes, before_bytes)

    def summary(self) -> Summary:
        pauses_ms, started = sorted(self._pauses_ms), self.started
        p50, p95, p99, longest = (
            pauses_ms[math.ceil(share * len(pauses_ms)) - 1] if pauses_ms else None for share in (0.5, 0.95, 0.99, 1)
        )
        return Summary(
            collector=started.collector,
            jdk=started.jdk,
            cpus=started.active_cpus,
            heap_max_mb=started.heap_max_bytes and started.heap_max_bytes / MB,
            elapsed_s=self._elapsed_s,
            gc_active_ms=self._active_s * 1e3,
            pauses=len(pauses_ms),
            pause_total_ms=math.fsum(pauses_ms),
            pause_p50_ms=p50,
            pause_p95_ms=p95,
            pause_p99_ms=p99,
            pause_max_ms=longest,
            paused_percent=sum(pauses_ms) / 10 / self._elapsed_s if self._elapsed_s else None,
            heap_peak_mb=self._peak_bytes / MB or None,
            heap_after_gc_max_mb=self._after_gc_bytes / MB or None,
            allocation_mb_per_s=self._allocated_bytes / MB / self._allocating_s if self._allocating_s else None,
            figures=self._figures,
            **self._counts,  # type: ignore[arg-type]
        )
