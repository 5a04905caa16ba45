"""Class metadata. Its growth causes collections, since only a trace of the whole heap finds dead classes."""

import math
from collections.abc import Callable

from sim.gc.collector import Collector
from sim.gc.sizing import SHRINK_STEPS
from sim.machine.safepoint import Steps

METADATA_THRESHOLD = "Metadata GC Threshold"
_LEAST_FREE, _MOST_FREE = 0.4, 0.7


class Metaspace:
    """It grows with the mutators' progress, in seconds of their schedule."""

    def __init__(self, collector: Collector, request_gc: Callable[[str], None]) -> None:
        scenario = collector.vm.scenario
        self._collector, self._request_gc = collector, request_gc
        self._classes = scenario.workload.classes
        self._max_bytes = scenario.heap.metaspace_max_bytes or math.inf
        self._threshold_bytes = self._first_threshold_bytes = float(scenario.heap.metaspace_threshold_bytes)
        self._loading_left_s = 0 if scenario.jit.warm else self._classes.loading_time_s
        self._live_bytes = float(self._classes.loaded_bytes if scenario.jit.warm else 0)
        self._dead_bytes = 0.0
        self._awaiting_gc = False
        self._shrinks = 0
        self.unload()

    @property
    def used_bytes(self) -> float:
        return self._live_bytes + self._dead_bytes

    @property
    def _room_bytes(self) -> float:
        """Once a collection has been asked for, metaspace expands until it comes."""
        return (self._max_bytes if self._awaiting_gc else min(self._threshold_bytes, self._max_bytes)) - self.used_bytes

    def seconds_left(self, load: float) -> float:
        """Until it has no room, or grows at another rate."""
        return self.seconds_to_grow(max(0.0, self._room_bytes), load)

    def seconds_to_grow(self, growth_bytes: float, load: float) -> float:
        """Until it is so much larger, or grows at another rate."""
        classes = self._classes
        is_loading = bool(classes.loaded_bytes) and self._loading_left_s > 1e-9
        bytes_per_s = load * (classes.churn_bytes_per_s + classes.leak_bytes_per_s)
        bytes_per_s += is_loading * classes.loaded_bytes / classes.loading_time_s
        grown_s = growth_bytes / bytes_per_s if bytes_per_s else math.inf
        return min(grown_s, self._loading_left_s) if is_loading else grown_s

    def advance(self, seconds: float, load: float) -> None:
        classes, loading_s = self._classes, min(seconds, self._loading_left_s)
        self._loading_left_s -= loading_s
        self._live_bytes += classes.loaded_bytes * loading_s / classes.loading_time_s
        self._live_bytes += classes.leak_bytes_per_s * load * seconds
        self._dead_bytes += classes.churn_bytes_per_s * load * seconds

    def make_room(self) -> Steps[bool]:
        """At the threshold the program goes on; at the maximum it waits. False is OutOfMemoryError."""
        if self._room_bytes >= 1:
            return True
        if self._max_bytes - self.used_bytes >= 1:
            self._awaiting_gc = True
            self._request_gc(METADATA_THRESHOLD)
            return True
        yield from self._collector.trace_whole_heap(METADATA_THRESHOLD)
        return self.used_bytes < 0.999 * self._max_bytes

    def unload(self) -> None:
        """Dead classes go, and the threshold moves to leave room in proportion to the rest."""
        self._dead_bytes, self._awaiting_gc = 0.0, False
        least_bytes, most_bytes = (
            max(self.used_bytes / (1 - free), self._first_threshold_bytes) for free in (_LEAST_FREE, _MOST_FREE)
        )
        excess_bytes = max(0.0, self._threshold_bytes - most_bytes)
        self._threshold_bytes = max(self._threshold_bytes - SHRINK_STEPS[self._shrinks] * excess_bytes, least_bytes)
        self._shrinks = min(self._shrinks + 1, len(SHRINK_STEPS) - 1) if excess_bytes else 0
