"""Moments when the machine is busy with something else, such as swapping or a blocked write to the log."""

import heapq
import math

from sim.scenario.platform import Platform


class Interference:
    def __init__(self, platform: Platform) -> None:
        self._due = sorted((each.at_s, each.delay_s, each.every_s or math.inf) for each in platform.interference)

    def take_delay_s(self, now_s: float) -> float:
        """The longest delay among the moments that have passed since the last call."""
        due, longest_s = self._due, 0.0
        while due and due[0][0] <= now_s:
            at_s, delay_s, every_s = due[0]
            longest_s = max(longest_s, delay_s)
            next_s = at_s + ((now_s - at_s) // every_s + 1) * every_s
            heapq.heapreplace(due, (max(next_s, math.nextafter(now_s, math.inf)), delay_s, every_s))
        return longest_s
