"""A sweep file, and the runs that it asks for. All of them are checked before any starts."""

import itertools
import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from sim.errors import InputError, split_key
from sim.scenario.draft import Draft
from sim.scenario.flags import apply_flags
from sim.scenario.load import read_scenario
from sim.scenario.model import FORMAT_VERSION, FormatVersion, Scenario
from sim.scenario.section import Section
from sim.simulation import build_runnable

MAX_RUNS = 100_000


class Sweep(Section):
    """A scenario, run at every combination of some settings."""

    format: FormatVersion = FORMAT_VERSION
    """Version of this file's format."""
    scenario: str
    """The scenario's file, relative to this one."""
    set: dict[str, Any] = Field(default_factory=dict)
    """Settings for every run, by dotted key."""
    grid: dict[str, Annotated[tuple[Any, ...], Field(min_length=1)]]
    """A list of values for each dotted key. The key `flags` takes lines of JVM flags."""
    replicates: Annotated[int, Field(ge=1)] = 1
    """Runs per combination, with seeds counting up from the scenario's."""
    keep_runs: bool = False
    """Keep each run's folder, with its events, under `runs/`."""


@dataclass(frozen=True)
class PlannedRun:
    run_id: str
    parameters: dict[str, str]
    replicate: int
    scenario: Scenario


@dataclass(frozen=True)
class SweepPlan:
    name: str
    runs: list[PlannedRun]
    keep_runs: bool
    warnings: list[str]


def plan_sweep(path: Path) -> SweepPlan:
    file = Draft.read(path)
    if "grid" not in file.data and "duration" in file.data:
        raise InputError(f"{path}: this is a scenario, not a sweep; use 'jvmsim run'")
    sweep = file.validate(Sweep)
    count = math.prod(map(len, sweep.grid.values())) * sweep.replicates
    if count > MAX_RUNS:
        raise InputError(file.describe(("grid",), f"{count} runs, over the limit of {MAX_RUNS}"))
    if not (scenario_path := path.parent / sweep.scenario).is_file():
        raise InputError(
            file.describe(("scenario",), f"found no file {scenario_path}; the path is relative to the sweep")
        )
    base = read_scenario(scenario_path)
    fixed = {key: (value, file.where(("set", key))) for key, value in (file.get(("set",)) or {}).items()}
    runs: list[PlannedRun] = []
    warnings = _apply(base, fixed)
    for choices in itertools.product(*(enumerate(file.get(("grid", key))) for key in sweep.grid)):
        draft, point = base.copy(), dict(zip(sweep.grid, choices, strict=True))
        parameters = {key: value if isinstance(value, str) else json.dumps(value) for key, (_, value) in point.items()}
        try:
            warnings += _apply(
                draft, {key: (value, file.where(("grid", key, index))) for key, (index, value) in point.items()}
            )
            resolved = build_runnable(draft)
        except InputError as error:
            raise InputError(
                f"{error}\n(in {path}, with {', '.join(f'{k}={v}' for k, v in parameters.items())})"
            ) from error
        warnings += resolved.warnings
        for replicate in range(sweep.replicates):
            scenario = resolved.scenario.model_copy(update={"seed": resolved.scenario.seed + replicate})
            runs.append(PlannedRun(f"run-{len(runs) + 1:0{len(str(count))}}", parameters, replicate, scenario))
    return SweepPlan(path.stem, runs, sweep.keep_runs, list(dict.fromkeys(warnings)))


def _apply(draft: Draft, changes: dict[str, tuple[Any, str]]) -> list[str]:
    """Each change is a value and where it was written. Flags go first, so that none overrides a key beside it."""
    flags = changes.get("flags", ("", ""))[0] or ""
    warnings = apply_flags(draft, " ".join(map(str, flags)) if isinstance(flags, list) else str(flags))
    for key, (value, origin) in changes.items():
        if key != "flags":
            draft.set(split_key(key), value, origin)
    return warnings
