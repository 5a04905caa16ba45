"""Class metadata. Its growth causes collections, since only a trace of the whole heap finds dead classes."""

import math

from sim.events import Outcome
from sim.gc.collector import Collector
from sim.gc.sizing import SHRINK_STEPS
from sim.machine.safepoint import Steps

_LEAST_FREE, _MOST_FREE = 0.4, 0.7


class Metaspace:
    def __init__(self, collector: Collector) -> None:
        self._collector, self._env = collector, collector.vm.env
        scenario = collector.vm.scenario
        self._classes = scenario.workload.classes
        self._max_bytes = scenario.heap.metaspace_max_bytes or math.inf
        self._threshold_bytes = self._first_threshold_bytes = float(scenario.heap.metaspace_threshold_bytes)
        self._loaded_at_s = self._env.now + (0 if scenario.jit.warm else self._classes.loading_time_s)
        self._began_s = self._unloaded_at_s = self._env.now
        self._shrinks = 0
        self._resized = self._env.event()
        self.unload()

    @property
    def used_bytes(self) -> float:
        classes, now_s = self._classes, self._env.now
        loaded_bytes = classes.loaded_bytes * (1 - max(0.0, self._loaded_at_s - now_s) / classes.loading_time_s)
        leaked_bytes = classes.leak_bytes_per_s * (now_s - self._began_s)
        return loaded_bytes + leaked_bytes + classes.churn_bytes_per_s * (now_s - self._unloaded_at_s)

    def unload(self) -> None:
        """Dead classes go, and the threshold moves to leave room in proportion to the rest."""
        self._unloaded_at_s = self._env.now
        least_bytes, most_bytes = (
            max(self.used_bytes / (1 - free), self._first_threshold_bytes) for free in (_LEAST_FREE, _MOST_FREE)
        )
        excess_bytes = max(0.0, self._threshold_bytes - most_bytes)
        self._threshold_bytes = max(self._threshold_bytes - SHRINK_STEPS[self._shrinks] * excess_bytes, least_bytes)
        self._shrinks = min(self._shrinks + 1, len(SHRINK_STEPS) - 1) if excess_bytes else 0
        self._resized.succeed()
        self._resized = self._env.event()

    def watch(self) -> Steps[Outcome]:
        """Returns only when metaspace has run out."""
        classes, env = self._classes, self._env
        while True:
            room_bytes = min(self._threshold_bytes, self._max_bytes) - self.used_bytes
            if room_bytes < 1:
                yield from self._collector.trace_whole_heap("Metadata GC Threshold")
                if self._max_bytes - self.used_bytes < 0.001 * min(self._max_bytes, self.used_bytes):
                    return "oom"
                continue
            loading_s = self._loaded_at_s - env.now
            bytes_per_s = classes.churn_bytes_per_s + classes.leak_bytes_per_s
            bytes_per_s += classes.loaded_bytes / classes.loading_time_s * (loading_s > 1e-9)
            if not bytes_per_s:
                yield env.event()
            yield self._resized | env.timeout(
                min(room_bytes / bytes_per_s, loading_s if loading_s > 1e-9 else math.inf)
            )
