"""HotSpot's tiered policy: the counts at which a method moves up."""

import math
from dataclasses import dataclass

import numpy as np

from sim.heap.interface import Floats


@dataclass(frozen=True)
class Threshold:
    calls: int
    min_calls: int
    calls_and_back_edges: int
    back_edges: int
    queue_per_thread: int
    """This many waiting methods per compiler thread double the counts."""

    def reached_after_s(self, calls_per_s: Floats, back_edges_per_s: Floats) -> Floats:
        """The work after which each method's counters reach these counts. It grows in proportion to them."""
        with np.errstate(divide="ignore", over="ignore"):
            busy_s = np.maximum(
                self.min_calls / calls_per_s, self.calls_and_back_edges / (calls_per_s + back_edges_per_s)
            )
            return np.minimum(busy_s, np.minimum(self.calls / calls_per_s, self.back_edges / back_edges_per_s))


TO_C1 = Threshold(200, 100, 2000, 60_000, queue_per_thread=5)
TO_C2 = Threshold(5000, 600, 15_000, 40_000, queue_per_thread=3)

# With C2 this far behind, per thread, new methods skip profiling; they resume it at the lower figure.
DELAY_PROFILING_AT, RESUME_PROFILING_AT = 5, 2


def crowding(fullness: float) -> float:
    """Once the code cache is half full, C1's counts grow steeply, to leave the rest to C2."""
    return math.exp(min(max(0, fullness - 2), 100))
