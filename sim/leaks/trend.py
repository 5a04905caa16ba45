"""A straight line through floors, and how sure its slope is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from sim.leaks.floors import Evidence, Floor
from sim.scenario.units import MB

_ROUNDING_BYTES = MB / math.sqrt(12)  # the standard deviation of a figure that a log cuts to whole megabytes
_STUDENT_T = (63.7, 9.92, 5.84, 4.60, 4.03, 3.71, 3.50, 3.36, 3.25, 3.17)  # one-sided 0.5%, by degrees of freedom


@dataclass(frozen=True)
class Trend:
    bytes_per_s: float
    error_bytes_per_s: float
    """The slope's standard error."""
    scatter_bytes: float
    degrees_of_freedom: int
    intercepts_bytes: dict[Evidence, float]

    @property
    def is_rising(self) -> bool:
        """Level floors would rise as clearly in one log of 200."""
        critical = _STUDENT_T[min(self.degrees_of_freedom, len(_STUDENT_T)) - 1]
        return self.degrees_of_freedom > 0 and self.bytes_per_s > critical * self.error_bytes_per_s

    def at(self, served_s: float, evidence: Evidence = "exact") -> float:
        return self.intercepts_bytes.get(evidence, min(self.intercepts_bytes.values())) + self.bytes_per_s * served_s


def fit_trend(floors: Sequence[Floor]) -> Trend | None:
    """Least squares over the served clock. Kinds of evidence share the slope, and each has its own height."""
    kinds = {kind: [each for each in floors if each.evidence == kind] for kind in {each.evidence for each in floors}}
    means = {
        kind: (fmean(each.served_s for each in group), fmean(each.held_bytes for each in group))
        for kind, group in kinds.items()
    }
    centred = [(each.served_s - means[each.evidence][0], each.held_bytes - means[each.evidence][1]) for each in floors]
    if (spread := sum(x * x for x, _ in centred)) < 1e-12:
        return None
    slope = sum(x * y for x, y in centred) / spread
    freedom = len(floors) - len(kinds) - 1
    scatter = max(_ROUNDING_BYTES, math.sqrt(sum((y - slope * x) ** 2 for x, y in centred) / max(freedom, 1)))
    intercepts = {kind: y - slope * x for kind, (x, y) in means.items()}
    return Trend(slope, scatter / math.sqrt(spread), scatter, freedom, intercepts)


def lower_envelope(floors: Sequence[Floor], periods: int = 12) -> list[Floor]:
    """The lowest of each kind in each period. Neighbours err alike, so a thousand are no surer than these few."""
    start_s = floors[0].served_s
    period_s = (floors[-1].served_s - start_s) / periods * 1.000001 or 1
    lowest: dict[tuple[float, Evidence], Floor] = {}
    for floor in floors:
        key = ((floor.served_s - start_s) // period_s, floor.evidence)
        if key not in lowest or floor.held_bytes < lowest[key].held_bytes:
            lowest[key] = floor
    return sorted(lowest.values())
