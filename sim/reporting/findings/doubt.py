"""The findings of a predicted run are guesses. Its ranges say how good."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sim.predicting.ranges import MODEL_ERRORS, widened
from sim.reporting.findings.finding import Finding
from sim.reporting.goal_screen import ENDINGS
from sim.reporting.quantities import percent, span, span_s
from sim.reporting.stored_prediction import StoredPrediction
from sim.reporting.summary_text import fell_behind
from sim.scenario.collectors import traits_of

_LIKELY_SHARE = 0.8
_NOUNS = {
    "full_pauses": "full collections",
    "evacuation_failures": "evacuation failures",
    "degenerated_pauses": "degenerated cycles",
    "concurrent_cycles": "concurrent cycles",
    "stall_ms": "stalls",
    "pacing_ms": "pacing",
    "paused_percent": "the share paused",
    "pause_max_ms": "the longest pause",
    "behind_s": "the traffic's wait at the end",
    "throttled_s": "throttling",
    "code_cache_fulls": "full code caches",
}


def as_guesses(findings: Sequence[Finding], prediction: StoredPrediction) -> list[Finding]:
    if prediction.trust == "none":
        return []
    shown = {finding.figure for finding in findings}
    return [*(_doubted(finding, prediction) for finding in findings), *_within_range(prediction, shown)]


def _doubted(finding: Finding, prediction: StoredPrediction) -> Finding:
    """It is likely only if the prediction is trusted, and the fault is still there at the bottom of its range."""
    is_firm, spread = False, "No range covers this."
    if finding.figure == "outcome" and (outcomes := prediction.outcomes):
        alike, total = outcomes.get(str(prediction.predicted.outcome), 0), sum(outcomes.values())
        is_firm, spread = alike >= _LIKELY_SHARE * total, f"{alike} of the {total} variants of the workload end so."
    elif finding.figure in prediction.ranges:
        is_firm, spread = prediction.ranges[finding.figure][0] > finding.above, _range(prediction, finding.figure)
    return replace(
        finding,
        doubt="likely" if is_firm and prediction.trust == "good" else "possible",
        evidence=f"As simulated: {finding.evidence} {spread}",
    )


def _range(prediction: StoredPrediction, figure: str) -> str:
    show = {"ms": span, "s": span_s, "percent": percent}.get(figure.rpartition("_")[2], lambda count: f"{count:,.0f}")
    return f"The 80% range of {_NOUNS[figure]} is {' to '.join(dict.fromkeys(map(show, prediction.ranges[figure])))}."


def _within_range(prediction: StoredPrediction, shown: set[str]) -> Iterator[Finding]:
    """The faults that the predicted run escapes, and that others which fit the log as well do not."""
    total = sum(prediction.outcomes.values())
    for outcome, count in prediction.outcomes.items():
        if outcome not in ("ok", prediction.predicted.outcome):
            evidence = f"The predicted run does not, but {count} of the {total} variants of the workload do."
            yield Finding("serious", f"The JVM {ENDINGS.get(outcome, outcome)}", evidence, doubt="possible")
    if not (ends := prediction.ends):
        return
    top, traits = ends[1], traits_of(prediction.predicted.collector)
    in_any_range = _rare_in_any_range(prediction)
    reached = {
        "full_pauses": ("Full collections", top.full_pauses > in_any_range and not traits.has_contiguous_spaces),
        "evacuation_failures": ("Evacuation fails", top.evacuation_failures > in_any_range),
        "degenerated_pauses": ("Cycles degenerate", top.degenerated_pauses > in_any_range and traits.paces),
        "stall_ms": ("Allocation stalls", top.stall_ms > 0),
        "behind_s": ("The service falls behind", top.outcome == "ok" and fell_behind(top)),
    }
    for figure, (title, is_reached) in reached.items():
        if is_reached and figure not in shown and (figure == "behind_s" or not getattr(prediction.predicted, figure)):
            evidence = f"The predicted run escapes this. {_range(prediction, figure)}"
            yield Finding("warning", title, evidence, doubt="possible")


def _rare_in_any_range(prediction: StoredPrediction) -> int:
    """The model's own error puts so many rare events at the top of a range, though no variant had any."""
    kinds = ["switch"] if "gc.collector" in prediction.changes else MODEL_ERRORS
    of_model = max(errors["rare"] for kind, errors in MODEL_ERRORS.items() if kind in kinds)
    error = math.hypot(of_model, math.log1p((prediction.replay_error_percent or 0) / 100))
    return max(1, round(widened(0, (0, 0), error, "rare")[1]))
