"""A prediction as one screen of text."""

from dataclasses import fields, replace
from typing import Any

from rich.console import RenderableType
from rich.table import Table

from sim.experiment.predict import Prediction
from sim.fit.fitting import Fit
from sim.report.terminal import listing, side_by_side
from sim.summary import Summary

_ENDINGS = {"ok": "finish", "oom": "run out of memory", "killed": "are killed", "stuck": "make no progress"}


def fit_screen(fit: Fit) -> list[RenderableType]:
    table = side_by_side({"Logged": fit.logged, "Replayed": fit.replayed})
    return [table, _replay_error(fit), listing("Assumed", fit.assumptions)]


def prediction_screen(prediction: Prediction) -> list[RenderableType]:
    fit = prediction.fit
    changes = [
        f"{key}: {' -> '.join('unset' if value is None else str(value) for value in pair)}"
        for key, pair in prediction.changes.items()
    ]
    return [
        listing("Changed from the log", changes or ["nothing"]),
        _table(prediction),
        "\n".join(filter(None, (_replay_error(fit), _other_endings(prediction)))),
        listing("Assumed", fit.assumptions),
    ]


def _replay_error(fit: Fit) -> str:
    return f"Replay error: {fit.replay_error:.1%}. Trust a prediction no further than Replayed matches Logged."


def _other_endings(prediction: Prediction) -> str:
    outcomes = prediction.outcomes
    others = [
        f"{count} of {sum(outcomes.values())} {_ENDINGS.get(outcome, outcome)}"
        for outcome, count in outcomes.items()
        if outcome != prediction.predicted.outcome
    ]
    return f"The outcome is a close call: of the variants behind the range, {' and '.join(others)}." if others else ""


def _table(prediction: Prediction) -> Table:
    columns = {"Logged": prediction.fit.logged, "Replayed": prediction.fit.replayed, "Predicted": prediction.predicted}
    ends = (_end_of_range(prediction, 0), _end_of_range(prediction, 1)) if prediction.ranges else None
    return side_by_side(columns, ends)


def _end_of_range(prediction: Prediction, end: int) -> Summary:
    predicted = prediction.predicted
    values: dict[str, Any] = {
        name: type(getattr(predicted, name))(prediction.ranges[name][end])
        for name in (field.name for field in fields(Summary))
        if name in prediction.ranges
    }
    return replace(predicted, **values)
