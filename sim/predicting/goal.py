"""What a goal adds to the doubts of an answer."""

from collections.abc import Iterator

from sim.fit.fitting import Fit
from sim.goals import MEASURES, Limits, measured
from sim.predicting.doubts import Doubt
from sim.summary import Summary


def doubts_of_goal(fit: Fit, limits: Limits, predicted: Summary) -> Iterator[Doubt]:
    """Each limit that the answer keeps by less than the replay falls short of the log."""
    if not fit.replayed:
        return
    figures, real, simulated = measured(predicted), measured(fit.logged), measured(fit.replayed)
    for key in (key for key in limits if key in figures and key in real and key in simulated):
        if figures[key] <= limits[key] and figures[key] * real[key] > limits[key] * simulated[key]:
            reason = (
                f"the replay's {MEASURES[key].label} is only {simulated[key] / real[key]:.0%} of the log's, "
                "and the same error here would break the goal"
            )
            yield Doubt("rough", reason, "find the log's longest pauses with 'jvmsim report', and load-test the answer")
