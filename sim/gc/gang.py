"""GC worker threads. A collection is a sequence of phases, and the gang turns them into simulated time."""

import math
from collections.abc import Iterable, Sequence
from statistics import NormalDist
from typing import NamedTuple

import simpy

from sim.events import PhaseTime
from sim.machine.cpu import Account, Cpus
from sim.machine.safepoint import Steps
from sim.scenario.costs import Costs
from sim.scenario.model import Scenario
from sim.streams import random_stream

_GOLDEN_STEP, _NORMAL = (math.sqrt(5) - 1) / 2, NormalDist()


class Phase(NamedTuple):
    name: str
    cpu_s: float
    parallel: bool = True


class Gang:
    """The calling process stands for all the workers of a task, since they share its work evenly."""

    def __init__(self, env: simpy.Environment, scenario: Scenario, cpus: Cpus, costs: Costs, account: Account) -> None:
        self._env, self._cpus, self._costs = env, cpus, costs
        self._account: Account = account
        self._noise = scenario.platform.noise
        self._quantile = random_stream(scenario.seed, f"noise {account}").random()

    def run(self, phases: Sequence[Phase], workers: int, luck: float | None = None) -> Steps[tuple[PhaseTime, ...]]:
        """If the caller is interrupted, the workers stop too."""
        luck, times = luck or self.draw_luck(), []
        for phase in phases:
            times.append(PhaseTime(phase.name, (yield from self.run_phase(phase, workers, luck))))
        return tuple(times)

    def run_phase(self, phase: Phase, workers: int, luck: float) -> Steps[float]:
        """Returns how long it took."""
        began_s, cpu_s, threads = self._env.now, phase.cpu_s * luck, workers if phase.parallel else 1
        if threads > 1:
            rivals = min(threads, self._cpus.count) - 1
            cpu_s = cpu_s * (1 + self._costs.contention * rivals) + threads * self._costs.worker_start_s
        job = self._cpus.run(self._account, cpu_s, threads)
        try:
            yield job
        except simpy.Interrupt:
            self._cpus.cancel(job)
            raise
        return self._env.now - began_s

    def run_each(self, workers: Sequence[Iterable[float]]) -> Steps[None]:
        """Workers that differ, a process each. Each one yields the CPU time of its next piece of work."""
        yield self._env.all_of(
            [self._env.process(self._work_alone(pieces_s, index)) for index, pieces_s in enumerate(workers)]
        )

    def _work_alone(self, pieces_s: Iterable[float], index: int) -> Steps[None]:
        luck = self.draw_luck()
        yield self._env.timeout(index * self._costs.worker_start_s)  # they are woken one after another
        for cpu_s in pieces_s:
            yield self._cpus.run(self._account, cpu_s * luck)

    def draw_luck(self) -> float:
        """How much longer than usual some work takes. The draws spread evenly, so that a short run is a typical one."""
        self._quantile = (self._quantile + _GOLDEN_STEP) % 1
        return math.exp(self._noise * (_NORMAL.inv_cdf(self._quantile or 0.5) - self._noise / 2))
