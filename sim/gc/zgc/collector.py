"""What both ZGCs share: pages, the rules for a cycle over the whole heap, and how a collection is reported."""

import math
from abc import abstractmethod
from typing import NamedTuple

from sim.events import CycleEnded, CycleStarted, Generation, Stall
from sim.gc.collector import Vm
from sim.gc.concurrent.collector import ConcurrentCollector, NextLook
from sim.gc.zgc import heuristics, selection, triggers
from sim.gc.zgc.events import HeapSample
from sim.gc.zgc.settings import ZgcSettings
from sim.gc.zgc.statistics import CycleTimes
from sim.heap.interface import Census, Floats, Geometry, RegionIds
from sim.heap.pages import PagedHeap
from sim.machine.safepoint import Steps
from sim.scenario.resolved import ResolvedScenario

STALL, RATE, HIGH_USAGE = "Allocation Stall", "Allocation Rate", "High Usage"
WARMUP, PROACTIVE = "Warmup", "Proactive"
_MOST_STRANDED_SHARE = 0.25  # assumed


class Request(NamedTuple):
    """A collection to start."""

    cause: str
    is_minor: bool = False
    """Of the young generation alone."""


class Zgc(ConcurrentCollector):
    periodic_cause = "Timer"
    heap: PagedHeap

    def __init__(self, vm: Vm, settings: ZgcSettings, poll_s: float) -> None:
        super().__init__(vm, poll_s)
        self.settings, self.rules = settings, settings.rules.zgc
        self.whole = CycleTimes(vm.env.now)
        """Of the old generation's cycles, or the only generation's."""
        self.warmups = 0
        self.is_stalling = False
        self.headroom_bytes = heuristics.relocation_headroom_bytes(
            self.rules, self.max_bytes, settings.concurrent_threads, vm.scenario.platform.active_cpus
        )
        self.stranded_bytes = min(settings.stranded_bytes, _MOST_STRANDED_SHARE * self.max_bytes)
        if settings.uncommit:
            self.uncommit_after(settings.uncommit_delay_s)

    @abstractmethod
    def next_request(self) -> Request | NextLook:
        """The director's decision: a collection to start now, or how far off the next one is."""

    @abstractmethod
    def start(self, request: Request) -> None:
        """Unless the driver that would run it is busy."""

    @abstractmethod
    def stall(self, wanted_bytes: float) -> Steps[bool]: ...

    def relocation_set(
        self, census: Census, page_bytes: int, generation: Generation | None
    ) -> tuple[RegionIds, Floats]:
        """The pages of one size to relocate, in order, with their live bytes."""
        return selection.relocation_set(census, page_bytes, selection.FRAGMENTATION_LIMITS[generation])

    def consider(self) -> NextLook:
        decision = self.next_request()
        if isinstance(decision, NextLook):
            # The heap's use only changes by whole pages, so looking more often would show nothing.
            return NextLook(max(decision.slack_bytes, 2 * heuristics.SMALL_PAGE_BYTES), decision.slack_s)
        self.start(decision)
        return NextLook()

    @property
    def free_bytes(self) -> float:
        return self.spare_bytes(self.max_bytes) if self.rules.reserves_headroom else super().free_bytes

    @property
    def brief_pause_s(self) -> float:
        """A pause flips the colours, and fetches what each CPU has written: its allocation page and its counters."""
        costs, scenario = self.vm.prices.costs, self.vm.scenario
        seconds = costs.brief_pause_s * (costs.zgc_pause + scenario.platform.active_cpus * costs.zgc_pause_per_cpu)
        return seconds if scenario.gc.generational else seconds * costs.zgc_single_pause

    @classmethod
    def geometry(cls, scenario: ResolvedScenario) -> Geometry:
        small_bytes = heuristics.SMALL_PAGE_BYTES
        medium_bytes = heuristics.medium_page_bytes(scenario.rules.zgc, scenario.heap.max_bytes)
        return Geometry(small_bytes, heuristics.LARGEST_OBJECT_SHARE * small_bytes, medium_page_bytes=medium_bytes)

    def sample(self, generation: Generation | None) -> HeapSample:
        own_bytes = used_bytes = self.used_bytes
        if generation:
            young_bytes = min(self.heap.young_bytes, used_bytes)
            own_bytes = young_bytes if generation == "young" else used_bytes - young_bytes
        return HeapSample(self.committed_bytes, used_bytes, own_bytes, self.heap.allocated_bytes, self.is_stalling)

    @property
    def is_warm(self) -> bool:
        return self.warmups >= triggers.WARMUP_CYCLES

    def spare_bytes(self, capacity_bytes: int) -> float:
        """What the director takes as free."""
        return max(0.0, capacity_bytes - self.used_bytes - self.headroom_bytes)

    @property
    def high_usage_slack_bytes(self) -> float:
        if not self.rules.has_high_usage_rule:
            return math.inf
        return triggers.bytes_until_high_usage(self.spare_bytes(self.soft_max_bytes), self.soft_max_bytes)

    def whole_heap_cause(self, cycle_s: float) -> tuple[str | None, NextLook]:
        """The timer, warm-up and proactive rules, for a whole cycle of the given length."""
        idle_s, used_bytes = self.vm.env.now - self.whole.ended_s, self.used_bytes
        timer_s = triggers.seconds_until_timer(self.settings.interval_s, idle_s)
        if timer_s <= 0:
            return self.periodic_cause, NextLook()
        if not self.is_warm:
            slack_bytes = triggers.bytes_until_warmup(self.warmups, used_bytes, self.soft_max_bytes)
            return (WARMUP if slack_bytes <= 0 else None), NextLook(slack_bytes, timer_s)
        if not self.settings.proactive:
            return None, NextLook(slack_s=timer_s)
        growth_bytes = triggers.bytes_until_proactive(self.whole.used_after_bytes, used_bytes, self.soft_max_bytes)
        due_s = triggers.seconds_until_proactive(cycle_s, idle_s, has_grown=growth_bytes <= 0)
        look = NextLook(growth_bytes if growth_bytes > 0 else math.inf, min(due_s, timer_s))
        return (PROACTIVE if due_s <= 0 else None), look

    def wait_for_room(self, wanted_bytes: float) -> Steps[bool]:
        began_s, self.is_stalling = self.vm.env.now, True
        found = yield from self.stall(wanted_bytes)
        self.is_stalling = False
        self.vm.emit(Stall(time_s=self.vm.env.now, thread="main", duration_s=self.vm.env.now - began_s))
        return found

    def reported(self, name: str, cause: str, gc_id: int, steps: Steps[None]) -> Steps[None]:
        vm, began_s, before_bytes = self.vm, self.vm.env.now, round(self.used_bytes)
        vm.emit(CycleStarted(time_s=began_s, thread="ZDriver", gc_id=gc_id, name=name, cause=cause))
        yield from steps
        if cause == WARMUP or self.rules.any_cycle_warms_up:
            self.warmups += 1
        vm.emit(
            CycleEnded(
                time_s=vm.env.now,
                thread="ZDriver",
                gc_id=gc_id,
                name=name,
                cause=cause,
                duration_s=vm.env.now - began_s,
                heap_before_bytes=before_bytes,
                heap_after_bytes=round(self.used_bytes),
            )
        )
        self.announce_room()
        self.look_soon()
