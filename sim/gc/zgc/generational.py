"""Generational ZGC: minor collections of the young generation, which can run during the old part of a major one."""

from functools import partial

import numpy as np
import simpy

from sim.events import Generation
from sim.gc.collector import Vm
from sim.gc.concurrent.collector import NextLook
from sim.gc.soft import clear_all_soft_references
from sim.gc.zgc import selection
from sim.gc.zgc.collector import STALL, Request, Zgc
from sim.gc.zgc.cycle import Cycle
from sim.gc.zgc.director import Director
from sim.gc.zgc.events import (
    GenerationStarted,
    HeapSample,
    Purpose,
    SoftReferencesCleared,
    TenuringChosen,
    WorkersChosen,
)
from sim.gc.zgc.remap import PageTableWalk
from sim.gc.zgc.settings import GenerationalZgcSettings
from sim.heap.interface import MAX_AGE, Floats, Marking, YoungMarking
from sim.machine.safepoint import Steps

_POLL_S = 0.01  # zDirector.hpp, decision_hz
# zDriver.cpp, should_preclean_young: these first promote all that is young.
_PRECLEANING_CAUSES = ("System.gc()", "Heap Dump Initiated GC", "Heap Inspection Initiated GC")


def _is_running(process: simpy.Process | None) -> bool:
    return bool(process and process.is_alive)


class GenerationalZgc(Zgc):
    settings: GenerationalZgcSettings

    def __init__(self, vm: Vm) -> None:
        super().__init__(vm, GenerationalZgcSettings.of(vm.scenario), _POLL_S)
        self._director = Director(self, self.settings)
        self._walk = PageTableWalk(vm, self.settings)
        self._driver_lock = simpy.Resource(vm.env)
        """Held by a young cycle, and by an old one while it remaps roots."""
        self._minor: simpy.Process | None = None
        self._major: simpy.Process | None = None
        self._old_mark_start: tuple[Marking, HeapSample] | None = None
        self._young_running = self._old_running = False
        self._stall_saw_young = self._stall_saw_old = self._is_out_of_memory = False

    def next_request(self) -> Request | NextLook:
        major_is_young = _is_running(self._major) and not self._old_running
        may_start_minor = not (_is_running(self._minor) or major_is_young)
        return self._director.decide(may_start_minor, not _is_running(self._major), self._is_stalling_for_old)

    def tenuring_threshold(self, live_bytes_by_age: Floats, garbage_bytes: float, allocated_bytes: float) -> int:
        """The age at which this young cycle promotes."""
        most = self.settings.max_tenuring_threshold
        return selection.tenuring_threshold(
            live_bytes_by_age, garbage_bytes, allocated_bytes, self.soft_max_bytes, most
        )

    def seconds_until_poll(self, poll_s: float) -> float:
        """Besides its ticks, each sample of the allocation rate wakes the director, and so does a minor's end."""
        waits_for_tick = self.is_stalling and self._director.young.ended_s < self.vm.env.now
        return super().seconds_until_poll(poll_s) if waits_for_tick else 0

    @property
    def _is_stalling_for_old(self) -> bool:
        """zPageAllocator.cpp, is_alloc_stalling_for_old."""
        return self.is_stalling and self._stall_saw_young and not self._stall_saw_old

    def start(self, request: Request) -> None:
        if _is_running(self._minor if request.is_minor else self._major):
            return
        director = self._director
        if self.is_stalling:
            director.workers = director.most
        elif request.is_minor:
            director.choose_workers("minor_during_old" if _is_running(self._major) else "normal")
        else:
            director.choose_workers("start_major")
        if request.is_minor:
            self._minor = self.vm.env.process(self._collect_minor(request.cause))
        else:
            self._major = self.vm.env.process(self._collect_major(request.cause))

    def _collect_minor(self, cause: str) -> Steps[None]:
        with self._driver_lock.request() as held:
            yield held
            gc_id = next(self.vm.gc_ids)
            yield from self.reported("Minor Collection", cause, gc_id, self._collect_young_only(gc_id))

    def _collect_young_only(self, gc_id: int) -> Steps[None]:
        self._report_workers(gc_id, "young")
        yield from self._collect_young(gc_id)

    def _report_workers(self, gc_id: int, generation: Generation) -> None:
        workers = getattr(self._director.workers, generation)
        self.vm.emit(WorkersChosen(time_s=self.vm.env.now, gc_id=gc_id, generation=generation, workers=workers))

    def _collect_major(self, cause: str) -> Steps[None]:
        held = self._driver_lock.request()
        yield held
        gc_id = next(self.vm.gc_ids)
        yield from self.reported("Major Collection", cause, gc_id, self._collect_both(gc_id, cause, held))

    def _collect_both(self, gc_id: int, cause: str, held: simpy.resources.resource.Request) -> Steps[None]:
        """zDriver.cpp, ZDriverMajor::gc."""
        is_last_resort = cause == STALL or self._is_stalling_for_old
        precleans = is_last_resort or cause in _PRECLEANING_CAUSES
        self._report_workers(gc_id, "young")
        self._report_workers(gc_id, "old")
        if is_last_resort:
            clear_all_soft_references(self.vm)
        if precleans:
            yield from self._collect_young(gc_id, "Promote All")
        yield from self._collect_young(gc_id, "Collect Roots" if precleans else None, starts_old=True)
        self._driver_lock.release(held)
        self._old_running = True
        self.announce_room()
        self.look_soon()
        yield from self._collect_old(gc_id, is_last_resort)
        self._old_running, self._is_out_of_memory = False, is_last_resort and self._stall_saw_old
        self._show_activity()

    def _show_activity(self) -> None:
        """The barriers' slow paths are open from a mark start until that generation's pages are relocated."""
        self.activity = "marking" if self._young_running or self._old_running else "idle"

    def _collect_young(self, gc_id: int, purpose: Purpose | None = None, starts_old: bool = False) -> Steps[None]:
        director, heap, vm = self._director, self.heap, self.vm

        def adjust_workers() -> None:
            if not self.is_stalling:
                director.adjust_workers(self._old_running)

        vm.emit(GenerationStarted(time_s=vm.env.now, gc_id=gc_id, generation="young", purpose=purpose))
        cycle = Cycle(self, gc_id, "young", lambda: director.workers.young, adjust_workers)
        marking = yield from cycle.start_marking(
            partial(self._begin_marking, starts_old), "Major" if starts_old else None
        )
        yield from cycle.mark(marking, extra_s=heap.take_cards() * vm.prices.costs.card_scan_s)
        threshold = 0 if purpose == "Promote All" else self._choose_threshold(*cycle.samples)
        vm.emit(TenuringChosen(time_s=vm.env.now, gc_id=gc_id, generation="young", threshold=threshold))
        yield from cycle.select(marking)
        yield from cycle.start_relocation(partial(heap.relocate_young, tenuring_threshold=threshold))
        yield from cycle.relocate()
        self._young_running = False
        self._show_activity()
        cycle.close(director.young, typical=not purpose, tenuring_threshold=threshold)

    def _choose_threshold(self, mark_start: HeapSample, mark_end: HeapSample) -> int:
        live_bytes = np.zeros(MAX_AGE + 1)
        for pages in self.heap.marked_pages(young=True).values():
            live_bytes += np.bincount(pages.ages, pages.live_bytes, len(live_bytes))
        garbage_bytes = max(0.0, mark_start.generation_bytes - live_bytes.sum())
        return self.tenuring_threshold(live_bytes, garbage_bytes, mark_end.allocated_bytes - mark_start.allocated_bytes)

    def _begin_marking(self, starts_old: bool) -> YoungMarking:
        self._young_running = self._stall_saw_young = True
        self._show_activity()
        self._director.collections_since_major = 0 if starts_old else self._director.collections_since_major + 1
        if starts_old:
            self._old_mark_start, self._stall_saw_old = (self.heap.begin_marking(), self.sample("old")), True
        return self.heap.begin_young_marking()

    def _collect_old(self, gc_id: int, clears_soft: bool) -> Steps[None]:
        director, env = self._director, self.vm.env
        cycle = Cycle(self, gc_id, "old", lambda: director.workers.old)
        self.vm.emit(GenerationStarted(time_s=env.now, gc_id=gc_id, generation="old"))
        if clears_soft:
            self.vm.emit(SoftReferencesCleared(time_s=env.now, gc_id=gc_id, generation="old"))
        assert self._old_mark_start
        marking, sample = self._old_mark_start
        cycle.samples.append(sample)
        yield from cycle.mark(marking)
        yield from cycle.select(marking)
        with self._driver_lock.request() as held:
            yield held
            # No young cycle can run now, so its workers may as well help.
            began_s, workers = env.now, min(sum(director.workers), director.most.old)
            with cycle.phases.named("Concurrent Remap Roots"):
                yield from self._walk.run(workers)
            cycle.phases.count_parallel(env.now - began_s, workers)
            yield from cycle.start_relocation(self.heap.relocate_old)
        yield from cycle.relocate()
        cycle.close(director.old)

    def stall(self, wanted_bytes: float) -> Steps[bool]:
        """zPageAllocator.cpp, restart_gc: a young cycle, then a major collection, each begun after the stall."""
        self._stall_saw_young = self._stall_saw_old = self._is_out_of_memory = False
        self._director.workers = self._director.most
        while self.free_bytes < wanted_bytes:
            if self._is_out_of_memory:
                return False
            if not (self._stall_saw_young and self._young_running):
                self.start(Request(STALL, is_minor=not self._stall_saw_young))
            yield self.next_announcement()
        return True

    def trace_whole_heap(self, cause: str) -> Steps[None]:
        """zCollectedHeap.cpp, collect: with all the workers."""
        while self._major and self._major.is_alive:
            yield self._major
        self.catch_up()
        self.start(Request(cause))
        self._director.workers = self._director.most
        assert self._major
        yield self._major
