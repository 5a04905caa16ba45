"""From a draft and the user's changes to a resolved scenario, and back to YAML."""

from collections.abc import Mapping
from typing import Any

import yaml

from sim.errors import InputError, SettingError, did_you_mean
from sim.scenario.collectors import descriptor_of
from sim.scenario.draft import Draft
from sim.scenario.ergonomics import Resolved, resolve
from sim.scenario.flags import apply_flags
from sim.scenario.limits import excesses
from sim.scenario.model import Scenario
from sim.scenario.presets import fill_costs
from sim.scenario.workload_presets import fill_workload


def apply_changes(draft: Draft, settings: Mapping[str, object], flags: str) -> tuple[Draft, list[str]]:
    """A copy of the draft with `settings` (by dotted key), then JVM `flags`, applied; and any warnings."""
    changed = draft.with_values(settings)
    return changed, apply_flags(changed, flags)


def resolve_draft(draft: Draft) -> Resolved:
    complete = draft.copy()
    warnings = fill_workload(complete)
    _fill_from_presets(complete)
    scenario = complete.validate(Scenario)
    if excess := next(excesses(scenario), None):
        raise InputError(draft.describe(*excess))
    try:
        resolved = resolve(scenario)
    except SettingError as error:
        raise InputError(draft.describe(error.key, error)) from error
    return Resolved(resolved.scenario, warnings + resolved.warnings)


def _fill_from_presets(draft: Draft) -> None:
    fill_costs(draft)
    barriers = draft.get(("barriers",))
    for name in barriers if isinstance(barriers, dict) else ():
        _fill_barrier(draft, name, descriptor_of(str(draft.get(("gc", "collector"))).lower()).barrier_definitions)


def _fill_barrier(draft: Draft, name: str, known: Mapping[str, Mapping[str, Any]]) -> None:
    """A built-in's keys carry over, except those that served the steps which the scenario replaces."""
    steps = draft.get(("barriers", name, "steps"))
    if name not in known:
        if steps is None and (hint := did_you_mean(name, known)):
            raise InputError(draft.describe(("barriers", name), f"a barrier of your own needs 'steps'{hint}"))
        return
    inherited = dict(known[name]) if draft.get(("barriers", name)) else {}
    if isinstance(steps, list):
        kinds = [step.get("do") for step in steps if isinstance(step, dict)]
        for key, user in (("callee", "call"), ("period", "read_counter")):
            if user not in kinds:
                inherited.pop(key, None)
    for key, value in inherited.items():
        draft.set_default(("barriers", name, key), value)


def scenario_data(scenario: Scenario) -> dict[str, Any]:
    return scenario.model_dump(mode="json", exclude_none=True)


class _Dumper(yaml.SafeDumper):
    """Writes each entry of a list on one line, as people write lifetimes and phases."""

    def represent_list(self, data: Any) -> yaml.SequenceNode:
        node = super().represent_list(data)
        node.flow_style = all(isinstance(item, yaml.ScalarNode) for item in node.value)
        for item in node.value:
            item.flow_style = True
        return node

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(list, _Dumper.represent_list)


def to_yaml(data: Mapping[str, Any]) -> str:
    return yaml.dump(dict(data), Dumper=_Dumper, sort_keys=False, width=200, allow_unicode=True)
