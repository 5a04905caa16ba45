"""The phases of one ZGC cycle over one generation, or over the whole heap (zGeneration.cpp, collect)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sim.events import Generation, Traced
from sim.gc.gang import Phase
from sim.gc.records import ConcurrentPhases
from sim.gc.zgc.collector import Zgc
from sim.gc.zgc.events import HeapSample, PagesCounted
from sim.gc.zgc.heuristics import FORWARDING_BYTES_PER_OBJECT, SMALL_PAGE_BYTES
from sim.gc.zgc.selection import count_pages
from sim.gc.zgc.statistics import CycleTimes
from sim.heap.interface import Census, Marking, RegionIds, Relocated, no_regions
from sim.heap.pages import PageKind
from sim.machine.safepoint import Result, Steps

_STEPS = 4  # the simulator's own, per long phase: between them workers can be added, and relocated pages are freed
_SET_UP_SHARE = 0.3  # assumed, of the forwarding tables' cost
_HANDSHAKES = 2  # assumed


class Cycle:
    def __init__(
        self,
        collector: Zgc,
        gc_id: int,
        generation: Generation | None,
        workers: Callable[[], int],
        adjust_workers: Callable[[], None] = lambda: None,
    ) -> None:
        self._collector, self._vm, self._gc_id = collector, collector.vm, gc_id
        self._generation, self._adjust_workers = generation, adjust_workers
        thread = {None: "ZDriver", "young": "ZWorkerYoung", "old": "ZWorkerOld"}[generation]
        self.phases = ConcurrentPhases(self._vm, gc_id, thread, workers, generation)
        self.began_s = self._vm.env.now
        self.samples: list[HeapSample] = []
        self.live_bytes = self.reclaimed_bytes = 0.0
        self._used_seen_bytes: list[float] = []  # around each time that pages are freed

    def _pause(self, name: str, action: Callable[[], Result], **details: Any) -> Steps[Result]:
        return self._collector.brief_pause(self._gc_id, name, action, generation=self._generation, **details)

    def _sample(self) -> None:
        self.samples.append(self._collector.sample(self._generation))

    @property
    def _paused_roots_s(self) -> float:
        prices = self._vm.prices
        return prices.thread_roots_s + prices.costs.vm_roots_s if self._collector.rules.scans_roots_in_pauses else 0

    def start_marking(self, begin: Callable[[], Result], cause: str | None = None) -> Steps[Result]:
        marking = yield from self._pause("Mark Start", begin, cause=cause, work_s=self._paused_roots_s)
        self._sample()
        return marking

    def mark(self, marking: Marking, extra_s: float = 0) -> Steps[None]:
        """From after the Mark Start pause until the relocation set can be chosen."""
        vm, prices, costs, young = self._vm, self._vm.prices, self._vm.prices.costs, self._generation == "young"
        self._before_bytes = self._collector.used_bytes
        self._pages = self._collector.heap.marked_pages(young)
        self._live = marking.step(float("inf"))
        self.live_bytes = self._live.size_bytes
        object_s = costs.mark_object_s * (costs.zgc_young_marking if young else costs.zgc_marking)
        roots_s = costs.vm_roots_s + costs.remark_s if young else costs.mark_roots_s
        mark_s = prices.mark_s(self._live, object_s) + extra_s + prices.thread_roots_s + prices.weak_roots_s + roots_s
        part = Phase("Mark", mark_s / _STEPS, traced=self._live.step(1 / _STEPS))
        with self.phases.named("Concurrent Mark"):
            for step in range(1, _STEPS + 1):
                self._adjust_workers()
                yield from self.phases.work(part)
                self._collector.heap.progress("young marking" if young else "old marking", step / _STEPS)
        yield from self._pause("Mark End", self._sample)
        rules = self._collector.rules
        if not rules.prepares_relocation_set:
            yield from self.phases.run(Phase("Concurrent Mark Free", 0, parallel=False))
        if not young:
            name = "Concurrent Process Non-Strong" + ("" if self._generation else " References")
            yield from self.phases.run(Phase(name, costs.remark_s + vm.references.take_all()))
            if rules.unloads_classes:
                vm.unload()
        yield from self.phases.run(Phase("Concurrent Reset Relocation Set", costs.brief_pause_s, parallel=False))
        if rules.prepares_relocation_set:
            yield from self.phases.run(Phase("Concurrent Destroy Detached Pages", 0, parallel=False))

    def select(self, marking: Marking) -> Steps[None]:
        """zGeneration.cpp, select_relocation_set: free the empty pages, and choose among the others of each size."""
        collector, costs = self._collector, self._vm.prices.costs
        with self.phases.named("Concurrent Select Relocation Set"):
            census = self._freeing(marking.finish)
            self._emptied_bytes = self.reclaimed_bytes
            self._used_seen_bytes.append(collector.used_bytes)
            collector.announce_room()
            small_ids, self._page_live_bytes = collector.relocation_set(census, SMALL_PAGE_BYTES, self._generation)
            self._selected: dict[PageKind, RegionIds] = {"small": small_ids, "medium": self._select_medium()}
            moving_objects = self._live.objects * float(self._page_live_bytes.sum()) / max(self.live_bytes, 1)
            tables_s = _SET_UP_SHARE * moving_objects * costs.zgc_forwarding_s
            select_s = _HANDSHAKES * costs.housekeeping_s + len(census.ids) * costs.region_s
            if not collector.rules.prepares_relocation_set:
                select_s += tables_s
            yield from self.phases.work(Phase("Select", select_s, parallel=False))
        if collector.rules.prepares_relocation_set:
            yield from self.phases.run(Phase("Concurrent Prepare Relocation Set", tables_s, parallel=False))

    def _select_medium(self) -> RegionIds:
        if not (pages := self._pages.get("medium")):
            return no_regions()
        alive = pages.live_bytes > 0
        census = Census(pages.ids[alive], pages.size_bytes[alive], pages.live_bytes[alive])
        return self._collector.relocation_set(census, int(pages.size_bytes[0]), self._generation)[0]

    def _freeing(self, action: Callable[[], Result]) -> Result:
        self._collector.catch_up()
        self._note_peak()
        before_bytes = self._collector.heap.occupied_bytes
        result = action()
        self.reclaimed_bytes += before_bytes - self._collector.heap.occupied_bytes
        return result

    def _note_peak(self) -> None:
        self._collector.note_use()
        self._used_seen_bytes.append(self._collector.used_bytes)

    def start_relocation(self, relocate_small: Callable[[RegionIds], Relocated]) -> Steps[None]:
        def relocate() -> Relocated:
            medium = self._collector.heap.relocate_medium(self._selected["medium"])
            small = relocate_small(self._selected["small"])
            return Relocated(small.copied + medium, small.promoted_bytes)

        def empty_pages() -> None:
            self._sample()
            self._relocated = self._freeing(relocate)
            self._collector.pending_bytes[self] = self.reclaimed_bytes - self._emptied_bytes

        yield from self._pause("Relocate Start", empty_pages, work_s=self._paused_roots_s)

    def relocate(self) -> Steps[None]:
        """The sparsest pages go first, so most of the memory comes back early."""
        collector = self._collector
        prices, copied, total_bytes = self._vm.prices, self._relocated.copied, collector.pending_bytes[self]
        total_s = prices.relocate_s(copied) + (1 - _SET_UP_SHARE) * copied.objects * prices.costs.zgc_forwarding_s
        weights = self._page_live_bytes + 1 if len(self._page_live_bytes) else np.ones(_STEPS)
        done_share, total_weight = 0.0, weights.sum()
        with self.phases.named("Concurrent Relocate"):
            for part in np.array_split(weights, _STEPS) if any(map(len, self._selected.values())) else ():
                share = float(part.sum() / total_weight)
                self._adjust_workers()
                yield from self.phases.work(Phase("Relocate", share * total_s, moved_bytes=share * copied.size_bytes))
                done_share += share
                collector.heap.progress("copying", done_share)
                self._note_peak()
                collector.pending_bytes[self] -= total_bytes * len(part) / len(weights)
                collector.announce_room()
        del collector.pending_bytes[self]

    def close(self, times: CycleTimes, typical: bool = True, **details: Any) -> None:
        """A cycle that is not `typical` stays out of the averages. `details` are further fields of `Traced`."""
        collector, now_s = self._collector, self._vm.env.now
        collector.catch_up()
        self._sample()
        parallel_s, worker_s = self.phases.parallel_s, self.phases.worker_s
        if typical:
            times.add(now_s - self.began_s - parallel_s, worker_s, self.reclaimed_bytes)
        times.end(now_s, workers=round(worker_s / parallel_s, 6) if parallel_s else 1)
        times.live_bytes, times.used_after_bytes = self.live_bytes, collector.used_bytes
        labels: dict[str, Any] = {
            "time_s": now_s,
            "thread": "ZDriver",
            "gc_id": self._gc_id,
            "generation": self._generation,
        }
        used_bytes = [*self._used_seen_bytes, *(sample.used_bytes for sample in self.samples)]
        self._vm.emit(
            PagesCounted(
                samples=tuple(self.samples),
                highest_bytes=max(used_bytes),
                lowest_bytes=min(used_bytes),
                pages=tuple(count_pages(self._pages, self._selected)),
                forwarding_bytes=self._relocated.copied.objects * FORWARDING_BYTES_PER_OBJECT,
                **labels,
            )
        )
        self._vm.emit(
            Traced(
                duration_s=now_s - self.began_s,
                heap_before_bytes=round(self._before_bytes),
                heap_after_bytes=round(collector.used_bytes),
                live_bytes=round(self.live_bytes),
                reclaimed_bytes=round(self.reclaimed_bytes),
                emptied_bytes=round(self._emptied_bytes),
                copied_bytes=round(self._relocated.copied.size_bytes),
                promoted_bytes=round(self._relocated.promoted_bytes),
                heap_peak_bytes=round(max(used_bytes)),
                heap_capacity_bytes=max(sample.capacity_bytes for sample in self.samples),
                **labels,
                **details,
            )
        )
