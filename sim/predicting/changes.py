"""A fitted scenario under the user's changes: what carries over from the log, and what does not."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from sim.errors import KeyPath, split_key
from sim.fit.fitting import Fit, evidence_of, fitted_draft, logged_scenario
from sim.fit.parameters import NUISANCES
from sim.inputs.scenario_file import with_settings
from sim.jdk.rules import Jdk
from sim.jdk.table import JDKS
from sim.scenario.collectors import descriptor_of, users_of
from sim.scenario.command_line import has_flag
from sim.scenario.descriptor import Descriptor
from sim.scenario.draft import Draft
from sim.scenario.ergonomics import Resolved, why_client_collector
from sim.scenario.flags import modelled_flags, rules_of
from sim.scenario.gc import Gc
from sim.scenario.heap import Heap
from sim.scenario.load import apply_changes, scenario_data
from sim.scenario.resolved import ResolvedScenario
from sim.simulation import build_runnable

_COLLECTOR, _GENERATIONAL, _MODE = ("gc", "collector"), ("gc", "generational"), ("gc", "mode")
_SET_BY_XMS = ("heap", "min")  # on a JDK without MinHeapSize too


def changed_scenario(
    fitted: Draft, settings: Mapping[str, object], flags: str, fit: Fit | None = None, original: Draft | None = None
) -> Resolved:
    """Settings from the log that the new collector or JDK lacks are dropped; those that the user gives are not.

    With the `fit` behind them, so is what only made up for the model of the logged collector. If `fitted` is a written
    scenario that was changed already, `original` is that scenario as written.
    """
    changed, warnings = apply_changes(with_settings(fitted, settings), {}, flags)
    original = fitted_draft(fit) if fit else original or fitted
    collector, before, after = (
        descriptor_of(str(changed.get(_COLLECTOR)).lower()),
        rules_of(original),
        rules_of(changed),
    )
    lacking = set(_unused_keys(collector))
    if len(collector.generational_modes(after)) == 1:
        lacking |= {_GENERATIONAL, _MODE} if changed.get(_MODE) == "generational" else {_GENERATIONAL}
    if after is not before or not fit:
        lacking |= keys_without_flag(after)
    if fit and collector.name not in evidence_of(fit).collectors:
        lacking |= {path for path in NUISANCES.values() if changed.get(path) == original.get(path)}
    _drop(changed, lacking, fitted)
    if after is not before:  # what had no flag was that JDK's default, and the new one has its own
        _drop(changed, keys_without_flag(before), original)
    warnings += _let_workload_through(fitted, changed)
    resolved = build_runnable(changed)
    if fit and changed.origins.get(_COLLECTOR) == original.origins.get(_COLLECTOR):
        warnings += _default_collector_changes(fit, resolved.scenario)
    return Resolved(resolved.scenario, warnings + resolved.warnings)


def _default_collector_changes(fit: Fit, asked: ResolvedScenario) -> list[str]:
    """A log does not show whether its collector was named or was the default, which a small container changes."""
    reason = why_client_collector(asked.platform, asked.rules)
    if not reason or asked.gc.collector != asked.rules.server_collector:
        return []
    logged, fallback = logged_scenario(fit), descriptor_of(asked.rules.client_collector).title
    if why_client_collector(logged.platform, logged.rules):
        return []
    return [f"this assumes -XX:+{asked.collector.flag}; without it a real JVM runs {fallback} here, since {reason}"]


def keys_without_flag(jdk: Jdk) -> set[KeyPath]:
    """Those that only another JDK lets one set. Whether there are generations is each collector's to say."""
    return {
        path
        for name, (path, _) in modelled_flags().items()
        if not has_flag(name, jdk) and any(has_flag(name, other) for other in JDKS.values())
    } - {_GENERATIONAL, _SET_BY_XMS}


def _unused_keys(collector: Descriptor) -> Iterator[KeyPath]:
    for section, model in (("heap", Heap), ("gc", Gc)):
        for name, declared in model.model_fields.items():
            if name not in collector.settings.defaults() and users_of(name):
                yield section, declared.alias or name


def _drop(changed: Draft, paths: Iterable[KeyPath], source: Draft) -> None:
    """Those that are still as the `source` gave them."""
    for path in paths:
        if changed.get(path) is not None and changed.origins.get(path) == source.origins.get(path):
            changed.set(path, None, source.source)


def _let_workload_through(fitted: Draft, changed: Draft) -> list[str]:
    """The log's phases have shares and rates of their own, which would silently overrule the user's."""
    phases, live_set, retained = changed.get(("workload", "phases")), ("workload", "live_set"), ("workload", "retained")
    warnings = []
    if (
        changed.get(live_set) != fitted.get(live_set)
        and changed.get(retained)
        and changed.get(retained) == fitted.get(retained)
    ):
        warnings.append(
            "the fitted workload.retained comes on top of the new live_set; --set workload.retained=[] drops it"
        )
    if not phases or phases != fitted.get(("workload", "phases")):
        return warnings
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


def differences(before: ResolvedScenario, after: ResolvedScenario) -> dict[str, tuple[object, object]]:
    was, now = scenario_data(before), scenario_data(after)
    logged, changed = dict(_leaves(was)), dict(_leaves(now))
    # Another collector has other settings and barriers; listing each would bury the ones that matter.
    keys = (
        [key for key in logged if key in changed and split_key(key) not in NUISANCES.values()]
        if logged["gc.collector"] != changed["gc.collector"]
        else logged | changed
    )
    found = {key: (logged.get(key), changed.get(key)) for key in keys if logged.get(key) != changed.get(key)}
    found = {key: pair for key, pair in found.items() if not f"{key}.".startswith("workload.demand.")}
    if was["workload"].get("demand") != now["workload"].get("demand"):  # an exported series has thousands of points
        found["workload.demand"] = (_demand_in_brief(before), _demand_in_brief(after))
    return found


def is_no_easier(logged: ResolvedScenario, asked: ResolvedScenario) -> bool:
    """It is the logged JVM, at most under more load or a memory limit."""
    is_same_jvm = differences(logged, asked).keys() <= {"workload.load", "platform.memory_limit"}
    return is_same_jvm and asked.workload.load >= logged.workload.load


def _demand_in_brief(scenario: ResolvedScenario) -> str:
    loads = [point.load for point in scenario.workload.demand]
    return f"{len(loads):,} point(s) with loads of {min(loads):.3g} to {max(loads):.3g}" if loads else "level"


def generations_note(asked: ResolvedScenario) -> str | None:
    """For a collector that could have two generations on this JDK, and has one."""
    collector = asked.collector
    flags, modes = collector.generational_flags, collector.generational_modes(asked.rules)
    if not flags or len(modes) == 1 or collector.is_generational(asked.gc):
        return None
    return f"{collector.title} on JDK {asked.jdk} has one generation here; {flags} gives it two"


def _leaves(data: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in data.items():
        if isinstance(value, list) and any(isinstance(item, dict) for item in value):
            value = dict(enumerate(value))
        yield from _leaves(value, f"{prefix}{key}.") if isinstance(value, dict) else [(f"{prefix}{key}", value)]
