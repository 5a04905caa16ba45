"""Paced work: a service cannot run ahead of its traffic, and works flat out while it is behind."""

import simpy

from sim.machine.cpu import Job
from sim.runtime.latency import Latency

_CAUGHT_UP_S = 1e-9


class PacedJob(Job):
    def __init__(
        self,
        env: simpy.Environment,
        seconds: float,
        cpu_per_s: float,
        threads: int,
        lag_s: float,
        latency: Latency,
        load: float,
    ) -> None:
        """Serve `seconds` of traffic, of which the first arrived `lag_s` ago."""
        super().__init__(env, "mutator", seconds * cpu_per_s, threads)
        self._cpu_per_s, self._latency, self._load = cpu_per_s, latency, load
        self._lag_s = lag_s if lag_s > _CAUGHT_UP_S else 0.0

    def wanted_cores(self) -> float:
        return self.threads if self._lag_s else min(self._cpu_per_s, self.threads)

    def run_for(self, seconds: float) -> None:
        super().run_for(seconds)
        served_s = seconds * self.cores / self._cpu_per_s
        before_s, after_s = self._lag_s, self._lag_s + seconds - served_s
        self._lag_s = after_s if after_s > _CAUGHT_UP_S else 0.0
        self._latency.add(served_s, self._load, before_s, self._lag_s)

    def seconds_to_change(self) -> float:
        seconds = super().seconds_to_change()
        if self._lag_s and (gain := self.cores / self._cpu_per_s - 1) > 0:
            return min(seconds, self._lag_s / gain)
        return seconds
