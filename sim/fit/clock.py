"""How much of any stretch of a log the application had to itself."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from sim.events import CycleEnded, Event, Paced, Pause, Stall
from sim.heap.interface import Floats

_LINE_LAG_S = 0.003  # a cycle's statistics are written just after it
_LEAST_RUNNING = 0.005  # of any stretch, since times are rounded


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
        pauses_s = [(each.time_s - each.duration_s, each.time_s) for each in events if isinstance(each, Pause | Stall)]
        cycles_s = [(each.time_s - each.duration_s, each.time_s) for each in events if isinstance(each, CycleEnded)]
        self.paused = Coverage(pauses_s)
        self._collecting = Coverage(pauses_s + cycles_s)
        self._cycle_loss = cycle_loss
        # A log has only each cycle's sum of pacing, so the replay's is summed likewise and spread over the cycle.
        paced = np.array([(each.time_s, each.duration_s) for each in events if isinstance(each, Paced)]).reshape(-1, 2)
        ends_s = np.array([events[0].time_s, *(end_s for _, end_s in cycles_s)])
        self._paced_points = (
            ends_s,
            np.concatenate(([0], np.cumsum(paced[:, 1])))[np.searchsorted(paced[:, 0], ends_s + _LINE_LAG_S)],
        )

    def stopped_s(self, edges_s: ArrayLike) -> Floats:
        """For each stretch between the edges, how long the application was paused, stalled or paced."""
        paced_s: Floats = np.diff(np.interp(np.asarray(edges_s, float), *self._paced_points))
        return self.paused.between(edges_s) + paced_s

    def running_s(self, edges_s: ArrayLike) -> Floats:
        """For each stretch between the edges, how long its work would have taken with no collector in the way."""
        paused_s, wall_s = self.stopped_s(edges_s), np.diff(np.asarray(edges_s, float))
        lost_s = paused_s + self._cycle_loss * (self._collecting.between(edges_s) - paused_s).clip(0)
        running_s: Floats = np.maximum(wall_s - lost_s, _LEAST_RUNNING * wall_s + 1e-5)
        return running_s
