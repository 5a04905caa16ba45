"""The curve of retained data, split into what lasts for good and what is dropped again."""

import math
from bisect import bisect_right
from itertools import accumulate, pairwise
from typing import NamedTuple

from sim.scenario.workload import Workload


class Slope(NamedTuple):
    lasting_bytes_per_s: float = 0.0
    passing_bytes_per_s: float = 0.0
    """Negative while data is dropped."""


class RetainedCurve:
    """What lasts is the least that the curve will ever be again. So a dropped report leaves the data beneath it."""

    def __init__(self, workload: Workload) -> None:
        points = [(each.at_s * workload.stretch, each.size_bytes) for each in workload.retained] or [(0, 0)]
        floors = list(accumulate((size for _, size in reversed(points)), min))[::-1]
        self.first_lasting_bytes, self.first_passing_bytes = floors[0], points[0][1] - floors[0]
        self._ends_s, self._slopes = [points[0][0]], [Slope()]
        for ((from_s, from_bytes), (to_s, to_bytes)), floor_bytes in zip(pairwise(points), floors[1:], strict=True):
            bytes_per_s = (to_bytes - from_bytes) / (to_s - from_s)
            if floor_bytes > from_bytes:
                self._ends_s.append(min(to_s, from_s + (floor_bytes - from_bytes) / bytes_per_s))
                self._slopes.append(Slope(lasting_bytes_per_s=bytes_per_s))
            self._ends_s.append(to_s)
            self._slopes.append(Slope(passing_bytes_per_s=bytes_per_s))
        self._ends_s.append(math.inf)
        self._slopes.append(Slope())

    def slope_at(self, at_s: float) -> tuple[Slope, float]:
        """The slope, and when it next changes."""
        index = bisect_right(self._ends_s, at_s)
        return self._slopes[index], self._ends_s[index]
