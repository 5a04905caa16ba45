"""How much of any stretch of a log the application had to itself."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from sim.events import CycleEnded, Event, Pause
from sim.heap.interface import Floats


class Coverage:
    """Time that any of some spans covers."""

    def __init__(self, spans_s: Iterable[tuple[float, float]]) -> None:
        at_s, total_s = [-1.0], [0.0]
        for start_s, end_s in sorted(spans_s):
            start_s = max(start_s, at_s[-1])
            if end_s > start_s:
                at_s += [start_s, end_s]
                total_s += [total_s[-1], total_s[-1] + end_s - start_s]
        self._points = np.array(at_s), np.array(total_s)

    def between(self, edges_s: ArrayLike) -> Floats:
        covered_s: Floats = np.diff(np.interp(np.asarray(edges_s, float), *self._points))
        return covered_s


class Clock:
    def __init__(self, events: Sequence[Event], cycle_loss: float) -> None:
        """`cycle_loss` is the share of its CPU that the application loses to a concurrent cycle."""
        pauses_s = [(each.start_s, each.time_s) for each in events if isinstance(each, Pause)]
        cycles_s = [(each.time_s - each.duration_s, each.time_s) for each in events if isinstance(each, CycleEnded)]
        self.paused = Coverage(pauses_s)
        self._collecting = Coverage(pauses_s + cycles_s)
        self._cycle_loss = cycle_loss

    def running_s(self, edges_s: ArrayLike) -> Floats:
        """For each stretch between the edges, how long its work would have taken with no collector in the way."""
        paused_s = self.paused.between(edges_s)
        lost_s = paused_s + self._cycle_loss * (self._collecting.between(edges_s) - paused_s)
        running_s: Floats = np.maximum(np.diff(np.asarray(edges_s, float)) - lost_s, 1e-4)
        return running_s
