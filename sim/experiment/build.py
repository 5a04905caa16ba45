"""A scenario that is not only well formed, but that this simulator can run."""

from collections.abc import Mapping

from sim.errors import InputError, SettingError
from sim.runtime.jvm import collector_type
from sim.scenario.draft import Draft
from sim.scenario.ergonomics import Resolved
from sim.scenario.load import apply_changes, resolve_draft


def build_runnable(draft: Draft, settings: Mapping[str, object] | None = None, flags: str = "") -> Resolved:
    changed, warnings = apply_changes(draft, settings or {}, flags)
    resolved = resolve_draft(changed)
    try:
        collector_type(resolved.scenario)
    except SettingError as error:
        raise InputError(changed.describe(error.key, error)) from error
    return Resolved(resolved.scenario, warnings + resolved.warnings)
