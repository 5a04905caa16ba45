"""ZGC with a single generation: JDK 11 and 17, and 21 without -XX:+ZGenerational."""

import math

import simpy

from sim.gc.collector import Vm
from sim.gc.concurrent.collector import NextLook
from sim.gc.soft import clear_all_soft_references
from sim.gc.zgc import heuristics
from sim.gc.zgc.allocation_rate import Forecast, single_forecast, static_forecast
from sim.gc.zgc.collector import HIGH_USAGE, PROACTIVE, RATE, STALL, Request, Zgc
from sim.gc.zgc.cycle import Cycle
from sim.gc.zgc.events import SoftReferencesCleared, WorkersChosen
from sim.gc.zgc.settings import ZgcSettings
from sim.gc.zgc.statistics import RATE_MEMORY_S, TICK_S, rate_by_time
from sim.heap.interface import Marking
from sim.machine.safepoint import Steps

_BOOSTED_CAUSES = (STALL, "System.gc()")  # zDriver.cpp, select_active_worker_threads_static
_NOTABLE_RATE_CHANGE = 1.25  # the simulator's own: a lesser one cannot use up the margin by which polls are skipped


class SingleGenerationZgc(Zgc):
    def __init__(self, vm: Vm) -> None:
        super().__init__(vm, ZgcSettings.of(vm.scenario), TICK_S)
        self._running: simpy.Process | None = None
        self._has_stalled = False  # since the last cycle began
        self._begun = self._ended = 0
        self._load_bytes_per_s = self._steady_from_s = 0.0

    @property
    def _is_busy(self) -> bool:
        return bool(self._running and self._running.is_alive)

    def next_request(self) -> Request | NextLook:
        """xDirector.cpp, make_gc_decision."""
        if self._is_busy:
            return NextLook()
        if self._has_stalled and self.rules.collects_after_stall:
            return Request(STALL)
        cause, look = self.whole_heap_cause(self.whole.cost.duration_s(self.settings.concurrent_threads))
        if cause and cause != PROACTIVE:
            return Request(cause)
        rate_bytes = self._forecast().slack_bytes(self.spare_bytes(self.soft_max_bytes)) if self.warmups else math.inf
        if rate_bytes <= 0:
            return Request(RATE)
        if (usage_bytes := self.high_usage_slack_bytes) <= 0:
            return Request(HIGH_USAGE)
        return Request(cause) if cause else look.within(min(rate_bytes, usage_bytes))

    def _forecast(self) -> Forecast:
        settings, cost, now_s = self.settings, self.whole.cost, self.vm.env.now
        rate = rate_by_time(self.history, now_s, self.rules.smooths_allocation_rate)
        free_bytes, most = self.spare_bytes(self.soft_max_bytes), settings.concurrent_threads
        if not settings.dynamic_threads:
            return static_forecast(rate, settings.spike_tolerance, free_bytes, cost, most, TICK_S)
        idle_s = now_s - self.whole.ended_s
        return single_forecast(rate, settings.spike_tolerance, free_bytes, cost, idle_s, most, self.is_warm)

    def workers_for(self, cause: str) -> int:
        """zDriver.cpp, select_active_worker_threads."""
        most = self.settings.concurrent_threads
        if self.settings.dynamic_threads:
            return self._forecast().workers if cause == RATE else most
        if cause in _BOOSTED_CAUSES:
            return max(
                most, heuristics.parallel_workers(self.rules, self.vm.scenario.platform.active_cpus, self.max_bytes)
            )
        return most

    def note_load(self, bytes_per_s: float) -> None:
        """While a change of rate passes through the samples, their spread can fire the rule. So no poll is skipped."""
        super().note_load(bytes_per_s)
        low, high = sorted((bytes_per_s, self._load_bytes_per_s))
        if high > _NOTABLE_RATE_CHANGE * low:
            self._load_bytes_per_s, self._steady_from_s = bytes_per_s, self.vm.env.now + RATE_MEMORY_S
            self.look_soon()

    def consider(self) -> NextLook:
        look = super().consider()
        return look._replace(slack_s=0) if self.vm.env.now < self._steady_from_s and not self._is_busy else look

    def start(self, request: Request) -> None:
        if not self._is_busy:
            gc_id, cause = next(self.vm.gc_ids), request.cause
            steps = self._collect(gc_id, cause, self.workers_for(cause))
            self._running = self.vm.env.process(self.reported("Garbage Collection", cause, gc_id, steps))

    def _collect(self, gc_id: int, cause: str, workers: int) -> Steps[None]:
        vm = self.vm
        if cause == STALL:
            clear_all_soft_references(vm)
            vm.emit(SoftReferencesCleared(time_s=vm.env.now, gc_id=gc_id, generation=None))
        vm.emit(WorkersChosen(time_s=vm.env.now, gc_id=gc_id, generation=None, workers=workers))
        cycle = Cycle(self, gc_id, None, lambda: workers)
        marking = yield from cycle.start_marking(self._begin_marking)
        yield from cycle.mark(marking)
        yield from cycle.select(marking)
        self.activity = "relocation"
        yield from cycle.start_relocation(self.heap.relocate_old)
        yield from cycle.relocate()
        self.activity = "idle"
        cycle.close(self.whole)
        self._ended += 1

    def _begin_marking(self) -> Marking:
        self.activity, self._has_stalled = "marking", False
        self._begun += 1
        self.heap.promote_eden()
        return self.heap.begin_marking()

    def stall(self, wanted_bytes: float) -> Steps[bool]:
        """xPageAllocator.cpp, check_out_of_memory: wait until a cycle that began after the stall has ended."""
        last_chance, self._has_stalled = self._begun + 1, True
        while self.free_bytes < wanted_bytes and self._ended < last_chance:
            self.start(Request(STALL))
            yield self.next_announcement()
        return self.free_bytes >= wanted_bytes

    def trace_whole_heap(self, cause: str) -> Steps[None]:
        while self._running and self._is_busy:
            yield self._running
        self.catch_up()
        self.start(Request(cause))
        assert self._running
        yield self._running
