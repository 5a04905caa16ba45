"""The work of one Shenandoah cycle. It keeps track of what is left, so that a pause can finish it."""

from dataclasses import dataclass

from sim.events import Traced
from sim.gc.concurrent.collector import ConcurrentCollector
from sim.gc.shenandoah.heuristics import Heuristics
from sim.heap.interface import Marking, Work, no_regions
from sim.scenario.ergonomics import given
from sim.scenario.units import KB

_COUNT_OVERFLOW_BYTES = 512 * KB


@dataclass
class Task:
    """One long phase."""

    point: str
    left_s: float
    progress_bytes: float
    """What the pacer is told in all."""


class Cycle:
    def __init__(self, collector: ConcurrentCollector, heuristics: Heuristics) -> None:
        self._collector, self._heuristics, self._vm = collector, heuristics, collector.vm
        self._marking: Marking | None = None
        self._live = self._copied = Work()
        self.tasks: list[Task] = []
        self.collection_set_bytes = self.reserve_used_bytes = 0.0
        self.is_marked = False

    @property
    def point(self) -> str:
        """Where a degenerated collection would take over."""
        return (
            self.tasks[0].point
            if self.tasks
            else "Update Refs"
            if self.is_marked
            else "Mark"
            if self._marking
            else "Outside of Cycle"
        )

    @property
    def has_begun(self) -> bool:
        return self._marking is not None

    def begin_marking(self) -> float:
        """Returns the bytes that it will find alive."""
        collector, prices = self._collector, self._vm.prices
        self._began_s, self._before_bytes = self._vm.env.now, collector.used_bytes
        collector.heap.promote_eden()
        self._marking = collector.heap.begin_marking()
        self._live = self._marking.step(float("inf"))
        collector.activity = "marking"
        mark_s = prices.costs.mark_roots_s + prices.thread_roots_s + prices.weak_roots_s
        mark_s += prices.mark_s(self._live) * prices.costs.shenandoah_marking + self._vm.references.take_all()
        # A worker reports a region's live bytes only as its count overflows, so of small regions not at all.
        unreported = (
            _COUNT_OVERFLOW_BYTES
            * given(self._vm.scenario.gc.concurrent_threads)
            / collector.heap.geometry.region_bytes
        )
        self.tasks = [Task("Mark", mark_s, self._live.size_bytes * max(0.0, 1 - unreported))]
        return self._live.size_bytes

    def finish_marking(self) -> None:
        """Free the regions that are all garbage. If those hold most of it, that is the whole cycle."""
        collector, heap, prices = self._collector, self._collector.heap, self._vm.prices
        assert self._marking is not None
        occupied_bytes, region_bytes = heap.occupied_bytes, heap.geometry.region_bytes
        census = self._marking.finish()
        self._emptied_bytes = immediate_bytes = occupied_bytes - heap.occupied_bytes
        garbage_bytes = immediate_bytes + float((census.used_bytes - census.live_bytes).sum())
        enough = immediate_bytes > garbage_bytes * (0.7 if self._vm.scenario.jdk == 25 else 0.9)
        ids = no_regions() if enough else self._heuristics.collection_set(census, region_bytes, collector.free_bytes)
        self._copied = heap.relocate_old(ids).copied
        self._reclaimed_bytes = occupied_bytes - heap.occupied_bytes
        self.collection_set_bytes = collector.pending_bytes[self] = len(ids) * region_bytes
        self.reserve_used_bytes, self.is_marked, self.tasks = self._copied.size_bytes, True, []
        collector.activity = "relocation" if len(ids) else "idle"
        if len(ids):
            self.tasks = [
                Task("Evacuation", prices.relocate_s(self._copied), self.collection_set_bytes),
                Task(
                    "Update Refs",
                    self._live.objects * prices.costs.update_object_s,
                    collector.used_bytes - self.collection_set_bytes,
                ),
            ]
        self._vm.unload()

    def finish(self, gc_id: int) -> None:
        collector, now_s = self._collector, self._vm.env.now
        collector.catch_up()
        del collector.pending_bytes[self]
        collector.activity, self.reserve_used_bytes = "idle", 0.0
        self._vm.emit(
            Traced(
                time_s=now_s,
                thread="Shenandoah Control Thread",
                gc_id=gc_id,
                duration_s=now_s - self._began_s,
                heap_before_bytes=round(self._before_bytes),
                heap_after_bytes=round(collector.used_bytes),
                live_bytes=round(self._live.size_bytes),
                reclaimed_bytes=round(self._reclaimed_bytes),
                emptied_bytes=round(self._emptied_bytes),
                copied_bytes=round(self._copied.size_bytes),
            )
        )
