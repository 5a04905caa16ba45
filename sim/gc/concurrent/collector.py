"""The memory accounting and the polling thread of a collector that runs beside the application."""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import simpy

from sim.events import Pause, Uncommitted
from sim.gc.collector import Collector, Vm
from sim.gc.concurrent.commitment import Commitment
from sim.gc.concurrent.history import AllocationHistory
from sim.gc.concurrent.stride import Stride
from sim.heap.interface import Allowance, RelocatingHeap
from sim.machine.safepoint import Result, Steps

_UNCOMMIT_CHECKS_PER_DELAY, _LEAST_UNCOMMIT_PERIOD_S = 10, 0.1  # assumed: memory goes back up to a tenth late


class NextLook(NamedTuple):
    """No rule can start a cycle before so much more is allocated, or so much time has passed."""

    slack_bytes: float = math.inf
    slack_s: float = math.inf

    def within(self, slack_bytes: float) -> "NextLook":
        return NextLook(min(self.slack_bytes, slack_bytes), self.slack_s)


class ConcurrentCollector(Collector):
    """HotSpot polls its rules many times a second. Here the polls that cannot fire are skipped."""

    relocates = True
    stranded_bytes: float = 0
    """Counted as in use, though it holds no object."""

    def __init__(self, vm: Vm, poll_s: float) -> None:
        super().__init__(vm)
        self.heap = cast(RelocatingHeap, vm.heap)
        self.max_bytes = vm.scenario.heap.max_bytes
        self.soft_max_bytes = vm.scenario.heap.soft_max_bytes or self.max_bytes
        self.history = AllocationHistory(vm.env.now, vm.heap.allocated_bytes)
        self.pending_bytes: dict[object, float] = {}
        """Regions that the heap has already emptied, and that their cycle's workers have yet to get through."""
        self._commitment = Commitment(vm.env.now, vm.scenario.heap.initial_bytes, vm.scenario.heap.min_bytes)
        self._stride, self._look_at_bytes = Stride(self.soft_max_bytes), math.inf
        self._look = vm.env.event()
        self._freed = vm.env.event()
        vm.env.process(self._poll(poll_s))

    @abstractmethod
    def consider(self) -> NextLook:
        """Start a cycle if a rule says so."""

    @abstractmethod
    def wait_for_room(self, wanted_bytes: float) -> Steps[bool]:
        """The heap is full. False is OutOfMemoryError."""

    @property
    def used_bytes(self) -> float:
        used_bytes = self.heap.occupied_bytes + sum(self.pending_bytes.values()) + self.stranded_bytes
        return min(used_bytes, self.max_bytes)

    @property
    def free_bytes(self) -> float:
        """What the application can still allocate."""
        return self.max_bytes - self.used_bytes

    @property
    def committed_bytes(self) -> int:
        self.note_use()
        return self._commitment.committed_bytes

    def note_use(self) -> None:
        """Commit what is in use. Each pause does so; call it too before freeing memory long after a pause."""
        geometry = self.heap.geometry
        self._commitment.note(self.vm.env.now, geometry.regions(self.used_bytes) * geometry.region_bytes)

    def uncommit_after(self, delay_s: float) -> None:
        """From now on, give back memory that has been unused for so long, down to the minimum heap."""
        if self.vm.scenario.heap.min_bytes < self.max_bytes:
            self.vm.env.process(self._uncommit(delay_s))

    def _uncommit(self, delay_s: float) -> Steps[None]:
        vm = self.vm
        while True:
            yield vm.env.timeout(max(delay_s / _UNCOMMIT_CHECKS_PER_DELAY, _LEAST_UNCOMMIT_PERIOD_S))
            self.uncommit_unused(vm.env.now - delay_s)

    def uncommit_unused(self, since_s: float) -> None:
        vm = self.vm
        self.note_use()
        if self._commitment.unused_bytes(since_s):
            self.catch_up()  # the mutators may have taken some of it since the heap was last told
            self.note_use()
            if size_bytes := self._commitment.uncommit(since_s):
                vm.pages.release_above(self.committed_bytes)
                vm.emit(Uncommitted(time_s=vm.env.now, thread="Uncommitter", size_bytes=size_bytes))

    def allowance(self) -> Allowance:
        self.history.add(self.vm.env.now, self.heap.allocated_bytes)
        room_bytes = self.room_bytes()
        return Allowance(room_bytes, room_bytes, room_bytes)

    def room_bytes(self) -> float:
        """What may be allocated before `make_room` is due."""
        return min(self.free_bytes, self._look_at_bytes - self.heap.allocated_bytes)

    def make_room(self, large_bytes: int) -> Steps[bool]:
        self.history.add(self.vm.env.now, self.heap.allocated_bytes)
        if self.heap.allocated_bytes + large_bytes >= self._look_at_bytes - 1:
            self.look_soon()
        wanted_bytes = max(large_bytes, 1024)
        if self.free_bytes >= wanted_bytes:
            return True
        return (yield from self.wait_for_room(max(wanted_bytes, self.heap.geometry.region_bytes / 2)))

    def catch_up(self) -> None:
        """Bring the heap and the history up to this moment."""
        self.vm.interrupt_mutators()
        self.history.add(self.vm.env.now, self.heap.allocated_bytes)

    def note_load(self, bytes_per_s: float) -> None:
        if self._stride.counts_on_rate:
            self.look_soon()
        self._stride.forget()

    def look_soon(self) -> None:
        self._look_at_bytes = math.inf
        if not self._look.triggered:
            self._look.succeed()

    def announce_room(self) -> None:
        """Memory was freed, or a cycle ended without freeing any."""
        self._freed.succeed()
        self._freed = self.vm.env.event()

    def next_announcement(self) -> simpy.Event:
        return self._freed

    def _poll(self, poll_s: float) -> Steps[None]:
        env = self.vm.env
        while True:
            self.catch_up()
            self._look = env.event()
            look = self.consider()
            self._look_at_bytes = self._stride.next_look_at_bytes(self.heap.allocated_bytes, look.slack_bytes)
            yield self._look | env.timeout(max(look.slack_s, poll_s)) if look.slack_s < math.inf else self._look
            yield env.timeout(self.seconds_until_poll(poll_s))

    def seconds_until_poll(self, poll_s: float) -> float:
        return -self.vm.env.now % poll_s

    @property
    def brief_pause_s(self) -> float:
        return self.vm.prices.costs.brief_pause_s

    def brief_pause(
        self, gc_id: int, name: str, action: Callable[[], Result], work_s: float = 0, **details: Any
    ) -> Steps[Result]:
        """Stop the world to change phase, and for `work_s` more. `details` are further fields of `Pause`."""

        def operation() -> Steps[Result]:
            began_s, cpu_s = self.vm.env.now, self.brief_pause_s + work_s
            result = action()
            yield from self.vm.vm_thread.wait_for_machine()
            yield self.vm.cpus.run("gc_pause", cpu_s)
            now_s = self.vm.env.now
            self.vm.emit(
                Pause(time_s=now_s, gc_id=gc_id, name=name, duration_s=now_s - began_s, cpu_s=cpu_s, **details)
            )
            return result

        return (yield from self.vm.vm_thread.execute(name.replace(" ", ""), operation()))
