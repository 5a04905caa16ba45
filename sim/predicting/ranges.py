"""An 80% range for each figure of a prediction: its variants' spread, and the model's own error on such a question."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sim.fit.evidence import Evidence
from sim.predicting.busiest import StandIn
from sim.predicting.ceilings import can_happen, ceiling_of
from sim.predicting.compilers import other_programs
from sim.predicting.questions import Kind
from sim.predicting.variants import variants
from sim.scenario.resolved import ResolvedScenario
from sim.simulation import simulate
from sim.summary import Summary
from sim.workers import open_workers

_SETTINGS = ("format", "jdk", "cpus", "heap_max_mb", "cpu_peak_window_s")
_GROUPS = {
    "count": ("collections", "young_pauses", "mixed_pauses", "pauses"),
    "rare": ("full_pauses", "degenerated_pauses", "concurrent_cycles", "evacuation_failures"),
    "time": ("gc_active_ms", "pause_total_ms", "paused_percent", "gc_cpu_s", "stall_ms", "pacing_ms"),
    "pause": ("pause_p50_ms", "pause_p95_ms", "pause_p99_ms", "pause_max_ms", "stall_max_ms"),
    "latency": ("latency_p50_ms", "latency_p99_ms", "latency_p999_ms"),
    "speed": ("elapsed_s", "cpu_mean_cores", "cpu_peak_cores", "mutator_cpu_s"),
}
GROUP_OF = {key: group for group, keys in _GROUPS.items() for key in keys}
# Assumed, and added before an error multiplies: a rare event may happen that no variant has, and a real machine's
# scheduler delays requests by a millisecond or two where the simulated one does not.
_FLOORS = {"rare": 1, "latency": 2}
# Calibrated, by validation/scoring/left_out.py: how far the logarithm of each end must move, beyond the variants' own
# spread, for the range to hold 80% of the recorded figures. A replay's are assumed.
MODEL_ERRORS: Mapping[Kind, Mapping[str, float]] = {
    "replay": {"count": 0.03, "rare": 0.1, "time": 0.05, "pause": 0.1, "latency": 0.2, "speed": 0.0},
    "resize": {"count": 0.1, "rare": 0.6, "time": 0.25, "pause": 0.5, "latency": 0.6, "speed": 0.15},
    "change": {"count": 0.25, "rare": 0.65, "time": 0.2, "pause": 0.25, "latency": 0.75, "speed": 0.0},
    "switch": {"count": 0.15, "rare": 0.3, "time": 0.4, "pause": 0.45, "latency": 1.25, "speed": 0.2},
}


@dataclass(frozen=True)
class Ranges:
    figures: dict[str, tuple[float, float]]
    """By the summary's keys, among the variants that end as the prediction does."""
    outcomes: dict[str, int]
    """How many of the variants end in each way."""


def spread_of_variants(central: StandIn, predicted: Summary, evidence: Evidence, jobs: int | None) -> Ranges:
    """The least and the most that they give. Their spread around a window is carried over to the whole run."""
    with open_workers(jobs) as workers:
        runs = workers.map(simulate, [(each,) for each in variants(central.scenario, evidence)])
    return _spread_of(runs, central, predicted)


def with_other_programs(spread: Ranges, central: StandIn, predicted: Summary, logged: ResolvedScenario) -> Ranges:
    """Widened by how the tiers' speeds differ between programs, which is independent of what the variants vary."""
    runs = [simulate(each) for each in other_programs(logged, central.scenario)]
    values, figures = predicted.as_dict(), dict(spread.figures)
    for key, (low, high) in _spread_of(runs, central, predicted).figures.items():
        value = values[key]
        assert isinstance(value, int | float)
        least, most = figures.get(key, (value, value))
        figures[key] = _beyond_both(value, least, low, -1), _beyond_both(value, most, high, 1)
    return Ranges(figures, spread.outcomes)


def _beyond_both(value: float, one: float, other: float, sign: int) -> float:
    if min(value, one, other) <= 0:
        return max(one, other) if sign > 0 else min(one, other)
    end = value * math.exp(sign * math.hypot(math.log(one / value), math.log(other / value)))
    return round(end) if isinstance(value, int) else end


def _spread_of(runs: Sequence[Summary], central: StandIn, predicted: Summary) -> Ranges:
    alike = [run.as_dict() for run in runs if run.outcome == central.summary.outcome]
    centres, figures = central.summary.as_dict(), {}
    for key, value in predicted.as_dict().items():
        centre = centres.get(key)
        others = [each for run in alike if isinstance(each := run.get(key), int | float)]
        if others and isinstance(value, int | float) and isinstance(centre, int | float) and key not in _SETTINGS:
            low, high = (_carried_over(end(centre, *others), centre, value) for end in (min, max))
            figures[key] = low, high
    return Ranges(figures, dict(Counter(str(run.outcome) for run in runs)))


def with_model_error(
    spread: Ranges, predicted: Summary, kind: Kind, replay_error: float, ceilings: Mapping[str, float] | None = None
) -> Ranges:
    guess = Guess(predicted.as_dict(), spread.figures, replay_error, ceilings or {})
    return Ranges({key: guess.range_of(key, MODEL_ERRORS[kind]) for key in spread.figures}, spread.outcomes)


class Guess(NamedTuple):
    """All that a range needs but the model's error."""

    values: Mapping[str, Any]
    """The predicted summary's."""
    spread: Mapping[str, tuple[float, float]]
    replay_error: float
    ceilings: Mapping[str, float]
    """As `ceilings_of` gives them."""

    def range_of(self, key: str, model_errors: Mapping[str, float]) -> tuple[float, float]:
        """It holds the predicted value, also where that is just over a limit, as a quota's period allows."""
        value, (low, high) = self.values[key], self.spread[key]
        is_service_length = key == "elapsed_s" and self.values["behind_s"] is not None  # it runs as long as asked
        if is_service_length and self.values["outcome"] == "ok":
            return value, value
        if key in GROUP_OF and not is_service_length and (high or can_happen(key, self.values["collector"])):
            error = math.hypot(model_errors[GROUP_OF[key]], math.log1p(self.replay_error))
            low, high = widened(value, (low, high), error, GROUP_OF[key])
            if isinstance(value, int):
                low, high = round(low), round(high)
        has_length = key != "elapsed_s" and "elapsed_s" in self.spread
        longest_s = self.range_of("elapsed_s", model_errors)[1] if has_length else math.inf
        return low, min(high, max(value, ceiling_of(key, self.values, self.ceilings, longest_s)))


def widened(value: float, ends: tuple[float, float], error: float, group: str) -> tuple[float, float]:
    """The two kinds of doubt are independent, so their logarithms add in squares."""
    floor = _FLOORS.get(group, 0)
    low, centre, high = ends[0] + floor, value + floor, ends[1] + floor
    if not centre:
        return low, high * math.exp(error)
    below, above = math.log(centre / low) if low else math.inf, math.log(high / centre)
    low, high = centre / math.exp(math.hypot(below, error)), centre * math.exp(math.hypot(above, error))
    return max(0.0, low - floor), high - floor


def _carried_over(end: float, centre: float, value: float) -> float:
    """What lies as far from `value` as `end` does from `centre`: by ratio, unless one of the two is zero."""
    return value * end / centre if value and centre else max(0.0, value + end - centre)
