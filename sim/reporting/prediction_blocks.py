"""What a page says of a prediction: how far to trust it, what was changed, and what was assumed."""

from collections.abc import Iterator, Mapping

from sim.predicting.changes import generations_note
from sim.reporting.findings.finding import Level
from sim.reporting.goal_screen import goal_screen
from sim.reporting.page import Block, Card, Cell, Table
from sim.reporting.stored_prediction import StoredPrediction
from sim.reporting.verdicts import SAME_WITHIN, Column, cells, in_words, rows_of
from sim.scenario.resolved import ResolvedScenario
from sim.summary import Summary

RANGES_NOTE = "Under a predicted figure is its 80% range. 'May be' means that the range does not settle it."
WITHHELD = "No predicted figures are shown, since they would be guesses."
_MAIN_CHANGES = ("workload.load", "gc.collector", "jdk", "heap.max")


def trust_card(prediction: StoredPrediction, prefix: str = "") -> Card:
    lines = [sentence(reason) for reason in prediction.trust_reasons]
    if prediction.replay_error_percent is not None:
        lines.append(f"Replay error: {prediction.replay_error_percent:.1f}%, between the log and its simulation.")
    if prediction.trust == "none":
        lines.append(WITHHELD)
    elif not prediction.ranges:
        lines.append("It was made without ranges, so no figure says how far off it may be.")
    if prediction.trust_step:
        lines.append(f"To raise the trust: {prediction.trust_step}.")
    return Card(f"{prefix}Trust: {prediction.trust}", lines, "good" if prediction.trust == "good" else "warning")


def sentence(words: str) -> str:
    return f"{words[:1].upper()}{words[1:].removesuffix('.')}."


def changes_card(prediction: StoredPrediction, asked: ResolvedScenario | None, prefix: str = "") -> Card:
    lines = described(prediction.changes) or ["Nothing: it is a replay."]
    if asked and "gc.collector" in prediction.changes and (note := generations_note(asked)):
        lines.append(f"{note}.")
    return Card(f"{prefix}Changed from the log", lines)


def described(changes: Mapping[str, tuple[object, object]]) -> list[str]:
    """The load comes first, since no other figure can be read without it. Derived settings follow the main ones."""
    lines = []
    for key, (was, now) in sorted(changes.items(), key=lambda item: (*_MAIN_CHANGES, item[0]).index(item[0])):
        line = f"{key}: {_written(was)} → {_written(now)}"
        if key == "workload.load" and isinstance(was, int | float) and isinstance(now, int | float) and was:
            line = f"{now / was:.3g} times the load ({line})"
        lines.append(line)
    return lines


def _written(value: object) -> str:
    return "unset" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


def goal_cards(prediction: StoredPrediction, prefix: str = "") -> Iterator[Card]:
    if goal := prediction.goal:
        title, *lines = (line.strip() for line in goal_screen(goal).plain.splitlines())
        level: Level = "good" if goal.holds and not goal.at_risk and prediction.trust == "good" else "warning"
        yield Card(
            f"{prefix}In the prediction, {title[0].lower()}{title[1:]}", [sentence(line) for line in lines], level
        )


def assumptions_card(prediction: StoredPrediction, prefix: str = "") -> Card:
    return Card(f"{prefix}Assumed", [sentence(each) for each in prediction.assumptions], wide=True)


def prediction_cards(prediction: StoredPrediction, asked: ResolvedScenario | None, prefix: str = "") -> Iterator[Card]:
    """Each title begins with the `prefix`."""
    yield from (trust_card(prediction, prefix), changes_card(prediction, asked, prefix))
    if prediction.trust != "none":
        yield from goal_cards(prediction, prefix)
        same = f"No cost moves by over {SAME_WITHIN:.0%}."
        if {prediction.predicted.outcome, _baseline(prediction).outcome} - {"ok", None}:
            same = "A run that ends early has no figures to compare."
        against = "the replay of the log" if prediction.replayed else "the log"
        yield Card(f"{prefix}Against {against}", list(in_words(_predicted(prediction))) or [same])


def figure_blocks(prediction: StoredPrediction) -> Iterator[Block]:
    columns = {"Logged": cells(Column(prediction.logged))}
    if prediction.replayed:
        columns["Replayed"] = cells(Column(prediction.replayed))
    if prediction.trust != "none":
        columns["Predicted"] = _predicted(prediction)
    caption = RANGES_NOTE if prediction.ranges else ""
    yield Table("", ["", *columns], rows_of(list(columns.values())), caption=caption)
    yield assumptions_card(prediction)


def _baseline(prediction: StoredPrediction) -> Summary:
    """The replay, if there was one: it shares the model's errors, and has the figures that a log lacks."""
    return prediction.replayed or prediction.logged


def _predicted(prediction: StoredPrediction) -> dict[str, Cell]:
    return cells(Column(prediction.predicted, prediction.ends, is_guess=True), against=Column(_baseline(prediction)))
