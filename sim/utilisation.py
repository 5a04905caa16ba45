"""Minimum mutator utilisation: the least share of any window in which the application could run."""

from collections import deque

from sim.events import Event, Paced, Safepoint, Stall


class Utilisation:
    """A listener. The worst window ends where a hold-up ends, so only those need a look."""

    def __init__(self, window_s: float) -> None:
        self.least = 1.0
        self._window_s = window_s
        self._spans: deque[tuple[float, float]] = deque()
        self._held_s = 0.0

    def __call__(self, event: Event) -> None:
        if isinstance(event, Safepoint):
            self._add(event.time_s - event.stopped_s - event.reach_s, event.time_s)
        elif isinstance(event, (Stall, Paced)):
            self._add(event.time_s - event.duration_s, event.time_s)

    def _add(self, start_s: float, end_s: float) -> None:
        spans = self._spans
        while spans and spans[-1][1] > start_s:  # a stall may span safepoints
            earlier_start_s, earlier_end_s = spans.pop()
            self._held_s -= earlier_end_s - earlier_start_s
            start_s = min(start_s, earlier_start_s)
        spans.append((start_s, end_s))
        self._held_s += end_s - start_s
        opens_s = end_s - self._window_s
        while spans[0][1] <= opens_s:
            gone_start_s, gone_end_s = spans.popleft()
            self._held_s -= gone_end_s - gone_start_s
        held_s = self._held_s - max(0.0, opens_s - spans[0][0])
        self.least = min(self.least, max(0.0, 1 - held_s / self._window_s))
