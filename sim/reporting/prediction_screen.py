"""A prediction as one screen of text."""

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from sim.fit.fitting import Fit, evidence_of
from sim.fit.misfit import compared
from sim.predicting.changes import generations_note
from sim.predicting.predict import Prediction, ends_of_ranges
from sim.predicting.trust import Verdict, verdict_on_fit
from sim.reporting.terminal import listing, plain, side_by_side
from sim.scenario.resolved import ResolvedScenario
from sim.summary import Summary

_ENDINGS = {"ok": "finish", "oom": "run out of memory", "killed": "are killed", "stuck": "make no progress"}
_STYLES = {"good": "bold green", "rough": "bold yellow", "none": "bold red"}


def trust_screen(verdict: Verdict) -> Text:
    lines = [*verdict.reasons, *([f"To raise it: {verdict.step}"] if verdict.step else [])]
    return plain(f"Trust: {verdict.trust}", _STYLES[verdict.trust]) + plain(
        "".join(f"\n  {each}" for each in lines), "not bold default"
    )


def fit_screen(fit: Fit) -> list[RenderableType]:
    return [
        trust_screen(verdict_on_fit(fit)),
        *_leak(fit),
        _replay(fit),
        _replay_error(fit),
        listing("Assumed", fit.assumptions),
    ]


def prediction_screen(prediction: Prediction, asked: ResolvedScenario) -> list[RenderableType]:
    """With no trust there are no predicted figures, only the replay that fell short."""
    fit, is_trusted = prediction.fit, prediction.trust != "none"
    changes = [
        f"{key}: {' -> '.join('unset' if value is None else str(value) for value in pair)}"
        for key, pair in prediction.changes.items()
    ] or ["nothing"]
    if note := generations_note(asked):
        changes.append(note)
    withheld = "No predicted figures are shown, since they would be guesses."
    return [
        trust_screen(Verdict(prediction.trust, prediction.trust_reasons, prediction.trust_step)),
        *_leak(fit),
        listing("Changed from the log", changes),
        _table(prediction) if is_trusted else _replay(fit),
        "\n".join(filter(None, (_replay_error(fit), _other_endings(prediction) if is_trusted else withheld))),
        listing("Assumed", fit.assumptions),
    ]


def _leak(fit: Fit) -> list[Text]:
    leak = evidence_of(fit).leak
    return [listing("The log shows a leak", [leak.description])] if leak else []


def _replay(fit: Fit) -> RenderableType:
    return side_by_side(_columns(fit))


def _columns(fit: Fit) -> dict[str, Summary]:
    return {"Logged": fit.logged} | ({"Replayed": fit.replayed} if fit.replayed else {})


def _replay_error(fit: Fit) -> str:
    if fit.replay_error is None:
        return "There was no replay."
    return f"Replay error: {fit.replay_error:.1%}, in {', '.join(compared(evidence_of(fit).gaps))}."


def _other_endings(prediction: Prediction) -> str:
    outcomes = prediction.outcomes
    others = [
        f"{count} of {sum(outcomes.values())} {_ENDINGS.get(outcome, outcome)}"
        for outcome, count in outcomes.items()
        if outcome != prediction.predicted.outcome
    ]
    return f"The outcome is a close call: of the variants behind the range, {' and '.join(others)}." if others else ""


def _table(prediction: Prediction) -> Table:
    columns = _columns(prediction.fit) | {"Predicted": prediction.predicted}
    return side_by_side(columns, ends_of_ranges(prediction.predicted, prediction.ranges))
