"""An 80% range for each figure of a prediction, from simulating its variants."""

from collections import Counter
from dataclasses import dataclass

from sim.experiment.busiest import busiest_window
from sim.experiment.variants import variants
from sim.experiment.workers import Workers
from sim.fit.fitting import Fit, evidence_of
from sim.scenario.model import Scenario
from sim.simulation import simulate
from sim.summary import Summary

_MOST_PAUSES = 800  # in one variant's run
_SETTINGS = ("format", "jdk", "cpus", "heap_max_mb", "cpu_peak_window_s")


@dataclass(frozen=True)
class Ranges:
    figures: dict[str, tuple[float, float]]
    """By the summary's keys, among the variants that end as the prediction does."""
    outcomes: dict[str, int]
    """How many of the variants end in each way."""


def predict_ranges(fit: Fit, scenario: Scenario, predicted: Summary, jobs: int | None) -> Ranges:
    """A long run's variants cover its busiest window, and their spread around that window's figures carries over."""
    central = predicted
    if (pauses := predicted.pauses or 0) > _MOST_PAUSES:
        window = busiest_window(scenario, (predicted.elapsed_s or 0) * _MOST_PAUSES / pauses)
        if (sampled := simulate(window)).outcome == predicted.outcome:  # else the window cannot stand for the run
            scenario, central = window, sampled
    with Workers(jobs) as workers:
        runs = workers.map(simulate, [(each,) for each in variants(scenario, evidence_of(fit), fit.replay_error)])
    outcomes = dict(Counter(str(run.outcome) for run in runs))
    alike = [run.as_dict() for run in runs if run.outcome == central.outcome]
    centres, figures = central.as_dict(), {}
    for key, value in predicted.as_dict().items():
        centre = centres.get(key)
        others = [each for run in alike if isinstance(each := run.get(key), int | float)]
        if others and isinstance(value, int | float) and isinstance(centre, int | float) and key not in _SETTINGS:
            low, high = (_carried_over(end(centre, *others), centre, value) for end in (min, max))
            figures[key] = low, high
    return Ranges(figures, outcomes)


def _carried_over(end: float, centre: float, value: float) -> float:
    """What lies as far from `value` as `end` does from `centre`: by ratio, unless one of the two is zero."""
    return value * end / centre if value and centre else max(0.0, value + end - centre)
