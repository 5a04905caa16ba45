"""A scenario as the user gives it: a file, settings, and the file of demand that either may name."""

from collections.abc import Mapping
from pathlib import Path

from sim.errors import InputError
from sim.inputs.demand_file import inline_demand
from sim.scenario.draft import Draft


def read_scenario(path: Path) -> Draft:
    try:
        draft = Draft.read(path)
    except InputError as error:
        if isinstance(error.__cause__, IsADirectoryError):
            raise InputError(f"{path}: is a folder; expected a YAML file, such as a run's scenario.yaml") from error
        if not isinstance(error.__cause__, OSError) and ".log" in path.suffixes and path.suffix != ".yaml":
            raise InputError(f"{path}: expected a scenario's YAML file; for a GC log, use 'jvmsim predict'") from error
        raise
    if "grid" in draft.data or ("scenario" in draft.data and "duration" not in draft.data):
        raise InputError(f"{path}: this is a sweep, not a scenario; use 'jvmsim sweep'")
    draft.set_default(("name",), path.stem)
    inline_demand(draft, path.parent)
    return draft


def with_settings(draft: Draft, settings: Mapping[str, object]) -> Draft:
    """A copy with the user's `--set`, where a file is relative to the working directory."""
    changed = draft.with_values(settings)
    inline_demand(changed, Path())
    return changed
