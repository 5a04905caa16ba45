"""A fitted scenario under other settings."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from sim.fit.fitting import Fit, baseline_of, evidence_of, logged_scenario
from sim.goals import GoalCheck, Limits, measured
from sim.predicting.busiest import StandIn, stand_in
from sim.predicting.caveats import caveats
from sim.predicting.ceilings import ceilings_of
from sim.predicting.changes import differences, is_no_easier
from sim.predicting.compilers import changes_compilers
from sim.predicting.doubts import Trust
from sim.predicting.edge import extremes
from sim.predicting.questions import Question
from sim.predicting.ranges import spread_of_variants, with_model_error, with_other_programs
from sim.predicting.trust import Verdict, verdict_on_answer, verdict_on_fit
from sim.scenario.flags import unmodelled_words
from sim.scenario.resolved import ResolvedScenario
from sim.store import write_whole
from sim.store.files import PREDICTION
from sim.summary import Summary

PREDICTION_FORMAT = 1


@dataclass(frozen=True)
class Prediction:
    fit: Fit
    changes: dict[str, tuple[object, object]]
    """Each setting that differs from the log's, by dotted key: the logged value and the new one."""
    predicted: Summary
    caveats: list[str] = field(default_factory=list)
    """Where the question leaves what was validated, or needs what the log did not show."""
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    """An 80% range for each figure of the summary, if ranges were asked for."""
    outcomes: dict[str, int] = field(default_factory=dict)
    """How many of the variants behind the ranges end in each way."""
    trust: Trust = "rough"
    """`good`, `rough` or `none`. With `none`, the predicted figures say nothing."""
    trust_reasons: list[str] = field(default_factory=list)
    trust_step: str | None = None
    """The one step that would raise the trust most."""


def conclude(
    fit: Fit, scenario: ResolvedScenario, predicted: Summary, flags: str, limits: Limits | None = None
) -> tuple[Prediction, StandIn]:
    """The prediction with its verdict, and the run that its variants would vary."""
    logged, central = logged_scenario(fit), stand_in(scenario, predicted)
    bounds = None if verdict_on_fit(fit).trust == "none" else extremes(central, evidence_of(fit))
    verdict = verdict_on_answer(
        fit, Question(logged, scenario, unmodelled_words(flags), limits or {}), predicted, bounds
    )
    changes = differences(logged, scenario)
    if fit.logged.jdk not in (None, scenario.jdk):  # the real one, where the replay had the rules of the nearest
        changes["jdk"] = (fit.logged.jdk, scenario.jdk)
    if only_read := evidence_of(fit).only_read:
        changes["gc.collector"] = (only_read, scenario.gc.collector)
    prediction = Prediction(fit, changes, predicted, caveats(fit, scenario), {}, {}, *verdict)
    return prediction, central


def with_ranges(
    prediction: Prediction, scenario: ResolvedScenario, central: StandIn, jobs: int | None = 1
) -> Prediction:
    fit, predicted = prediction.fit, prediction.predicted
    spread = spread_of_variants(central, predicted, evidence_of(fit), jobs)
    question = Question(logged_scenario(fit), scenario)
    if changes_compilers(question, baseline_of(fit), predicted):
        spread = with_other_programs(spread, central, predicted, question.logged)
    kind = question.kind(evidence_of(fit))
    ranges = with_model_error(spread, predicted, kind, fit.replay_error or 0, ceilings_of(scenario))
    return replace(prediction, ranges=ranges.figures, outcomes=ranges.outcomes)


def ends_of_ranges(predicted: Summary, ranges: Mapping[str, tuple[float, float]]) -> tuple[Summary, Summary] | None:
    """The predicted summary with each figure at the bottom of its range, and at the top."""

    def at(end: int) -> Summary:
        values: dict[str, Any] = {
            each.name: type(value)(ranges[each.name][end])
            for each in fields(Summary)
            if each.name in ranges and isinstance(value := getattr(predicted, each.name), int | float)
        }
        return replace(predicted, **values)

    return (at(0), at(1)) if ranges else None


def check_goal(prediction: Prediction, scenario: ResolvedScenario, limits: Limits) -> GoalCheck | None:
    """None if there is no goal, or no figure that is more than a guess."""
    if not limits or prediction.trust == "none":
        return None
    fit, ends = prediction.fit, ends_of_ranges(prediction.predicted, prediction.ranges)
    logged = measured(fit.logged) if fit.replayed and is_no_easier(logged_scenario(fit), scenario) else {}
    return GoalCheck(limits, prediction.predicted, measured(ends[1]) if ends else {}, logged, prediction.outcomes)


def keep(prediction: Prediction, folder: Path, goal: GoalCheck | None = None) -> None:
    """Write what the prediction adds to its run folder."""
    write_whole(folder / PREDICTION, json.dumps(findings(prediction, goal), indent=2) + "\n")


def findings(prediction: Prediction, goal: GoalCheck | None) -> dict[str, object]:
    """What `prediction.json` holds."""
    fit = prediction.fit
    return {
        "format": PREDICTION_FORMAT,
        **Verdict(prediction.trust, prediction.trust_reasons, prediction.trust_step).as_keys(),
        "replay_error_percent": fit.replay_error and round(100 * fit.replay_error, 2),
        "changes": prediction.changes,
        "assumptions": fit.assumptions,
        "warnings": fit.warnings + prediction.caveats,
        "leak": asdict(leak) if (leak := evidence_of(fit).leak) else None,
        "outcomes": prediction.outcomes,
        "ranges": {key: [round(end, 6) for end in ends] for key, ends in prediction.ranges.items()},
        "logged": fit.logged.as_dict(),
        "replayed": fit.replayed and fit.replayed.as_dict(),
        "predicted": prediction.predicted.as_dict(),
        "goal": goal and goal.as_dict(),
    }
