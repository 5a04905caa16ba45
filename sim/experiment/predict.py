"""A fitted scenario under other settings."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sim.errors import KeyPath
from sim.experiment.caveats import caveats
from sim.experiment.ranges import Ranges, predict_ranges
from sim.experiment.store import write_whole
from sim.experiment.store.files import PREDICTION
from sim.fit.fitting import Fit, fitted_draft
from sim.scenario.draft import Draft
from sim.scenario.ergonomics import Resolved
from sim.scenario.load import apply_changes, scenario_data
from sim.scenario.model import Scenario
from sim.scenario.section import For, marker, settings_of
from sim.simulation import build_runnable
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


def conclude(fit: Fit, scenario: Scenario, predicted: Summary, with_ranges: bool, jobs: int | None = 1) -> Prediction:
    ranges = predict_ranges(fit, scenario, predicted, jobs) if with_ranges else Ranges({}, {})
    changes = differences(fit, scenario)
    return Prediction(fit, changes, predicted, caveats(fit, scenario), ranges.figures, ranges.outcomes)


def keep(prediction: Prediction, folder: Path) -> None:
    """Write what the prediction adds to its run folder."""
    fit = prediction.fit
    content = {
        "format": PREDICTION_FORMAT,
        "replay_error_percent": round(100 * fit.replay_error, 2),
        "changes": prediction.changes,
        "assumptions": fit.assumptions,
        "warnings": fit.warnings + prediction.caveats,
        "outcomes": prediction.outcomes,
        "ranges": {key: [round(end, 6) for end in ends] for key, ends in prediction.ranges.items()},
        "logged": fit.logged.as_dict(),
        "replayed": fit.replayed.as_dict(),
    }
    write_whole(folder / PREDICTION, json.dumps(content, indent=2) + "\n")


def changed_scenario(fitted: Draft, settings: Mapping[str, object], flags: str) -> Resolved:
    """Settings from the log that the new collector or JDK lacks are dropped; those that the user gives are not."""
    changed, warnings = apply_changes(fitted, settings, flags)
    collector, jdk = str(changed.get(("gc", "collector"))).lower(), str(changed.get(("jdk",)))
    lacking: dict[KeyPath, bool] = {("gc", "generational"): jdk != "21", ("heap", "compact_headers"): jdk != "25"}
    for path, declared, _ in settings_of(Scenario):
        users = marker(declared, For)
        is_the_logs = changed.get(path) is not None and changed.origins.get(path) == fitted.origins.get(path)
        if is_the_logs and (lacking.get(path) or (users and collector not in users.defaults)):
            changed.set(path, None, fitted.source)
    warnings += _let_workload_through(fitted, changed)
    resolved = build_runnable(changed)
    return Resolved(resolved.scenario, warnings + resolved.warnings)


def _let_workload_through(fitted: Draft, changed: Draft) -> list[str]:
    """The log's phases have shares and rates of their own, which would silently overrule the user's."""
    phases = changed.get(("workload", "phases"))
    if not phases or phases != fitted.get(("workload", "phases")):
        return []
    warnings = []
    if _shares(changed) != _shares(fitted):
        for phase in phases:
            phase.pop("shares", None)
        warnings.append("the new shares of workload.lifetimes hold in every phase, start-up included")
    rate = ("workload", "allocation_rate")
    if changed.get(rate) != fitted.get(rate) and (own := sum("allocation_rate" in phase for phase in phases)):
        warnings.append(f"{own} of the {len(phases)} fitted phases keep an allocation rate of their own; see --load")
    return warnings


def _shares(draft: Draft) -> list[str] | None:
    """As text, which is how `--set` gives them. What is malformed is left for validation to report."""
    lifetimes = draft.get(("workload", "lifetimes"))
    if not isinstance(lifetimes, list):
        return None
    return [str(each.get("share")) for each in lifetimes if isinstance(each, dict)]


def differences(fit: Fit, scenario: Scenario) -> dict[str, tuple[object, object]]:
    logged, changed = (
        dict(_leaves(scenario_data(each))) for each in (build_runnable(fitted_draft(fit)).scenario, scenario)
    )
    # Another collector has other settings and barriers; listing each would bury the ones that matter.
    keys = (
        [key for key in logged if key in changed]
        if logged["gc.collector"] != changed["gc.collector"]
        else logged | changed
    )
    return {key: (logged.get(key), changed.get(key)) for key in keys if logged.get(key) != changed.get(key)}


def _leaves(data: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in data.items():
        if isinstance(value, list) and any(isinstance(item, dict) for item in value):
            value = dict(enumerate(value))
        yield from _leaves(value, f"{prefix}{key}.") if isinstance(value, dict) else [(f"{prefix}{key}", value)]
