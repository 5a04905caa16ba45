"""A fitted scenario under other settings."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from sim.errors import KeyPath
from sim.fit.fitting import Fit, fitted_draft
from sim.scenario.draft import Draft
from sim.scenario.ergonomics import Resolved
from sim.scenario.load import apply_changes, scenario_data
from sim.scenario.model import Scenario
from sim.scenario.section import For, marker, settings_of
from sim.simulation import build_runnable
from sim.summary import Summary


@dataclass(frozen=True)
class Prediction:
    fit: Fit
    changes: dict[str, tuple[object, object]]
    """Each setting that differs from the log's, by dotted key: the logged value and the new one."""
    predicted: Summary


def changed_scenario(fitted: Draft, settings: Mapping[str, object], flags: str) -> Resolved:
    """Settings from the log that the new collector or JDK lacks are dropped; those that the user gives are not."""
    changed, warnings = apply_changes(fitted, settings, flags)
    collector, jdk = str(changed.get(("gc", "collector"))).lower(), str(changed.get(("jdk",)))
    lacking: dict[KeyPath, bool] = {("gc", "generational"): jdk != "21", ("heap", "compact_headers"): jdk != "25"}
    for path, field, _ in settings_of(Scenario):
        users = marker(field, For)
        is_the_logs = changed.get(path) is not None and changed.origins.get(path) == fitted.origins.get(path)
        if is_the_logs and (lacking.get(path) or (users and collector not in users.defaults)):
            changed.set(path, None, fitted.source)
    resolved = build_runnable(changed)
    return Resolved(resolved.scenario, warnings + resolved.warnings)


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
