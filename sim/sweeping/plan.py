"""The runs that a sweep's file asks for. All of them are checked before any starts."""

import itertools
import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import TypeAdapter

from sim.errors import InputError, KeyPath, SettingError, join_key
from sim.gc.plugins import load_plugin
from sim.gc.registry import collector_type
from sim.inputs.demand_file import inline_demand
from sim.inputs.scenario_file import read_scenario
from sim.scenario.draft import Draft
from sim.scenario.limits import MAX_RUNS
from sim.scenario.load import resolve_draft
from sim.scenario.model import Scenario
from sim.simulation import build_runnable
from sim.store import reporting_os_errors
from sim.store.version import SIMULATOR, collector_version, digest
from sim.sweeping.changes import Change, Changes, apply, column_of, setting_of
from sim.sweeping.file import Sweep
from sim.sweeping.jobs import pack
from sim.sweeping.sample import sampled_points


@dataclass(frozen=True)
class Point:
    parameters: dict[str, str]
    first_seed: int
    packed_scenario: bytes = b""
    fingerprint: str = ""
    error: str = ""
    """Why no JVM can have these settings."""


@dataclass(frozen=True)
class PlannedRun:
    run_id: str
    point: Point
    replicate: int
    seed: int
    key: str
    """Runs with the same key have the same result."""


@dataclass(frozen=True)
class SweepPlan:
    name: str
    points: list[Point]
    runs: list[PlannedRun]
    keep_runs: bool
    warnings: list[str]
    inputs: frozenset[Path]
    """The files that it was read from."""

    @property
    def parameters(self) -> list[str]:
        return list(self.points[0].parameters)

    @cached_property
    def fingerprint(self) -> str:
        return digest([(point.parameters, point.error) for point in self.points], [run.key for run in self.runs])


def plan_sweep(path: Path, on_progress: Callable[[int, int], object] | None = None) -> SweepPlan:
    """`on_progress` is told how many points are checked, and how many there are."""
    file = Draft.read(path)
    if "scenario" not in file.data and "grid" not in file.data and "duration" in file.data:
        raise InputError(f"{path}: this is a scenario, not a sweep; use 'jvmsim run'")
    sweep = file.validate(Sweep)
    count = max(len(sweep.list), 1) * math.prod(map(len, sweep.grid.values()))
    count *= sweep.sample.count if sweep.sample else 1
    if (runs := count * sweep.replicates) > MAX_RUNS:
        size = f"{runs:,}" if runs < 10**15 else f"about 10^{math.log10(runs):.0f}"
        raise InputError(f"{path}: {size} runs, over the limit of {MAX_RUNS:,}")
    _load_plugins(file, sweep, path.parent)
    base, keys = _read_base(file, path.parent / sweep.scenario), _swept_keys(file, sweep)
    warnings = dict.fromkeys(apply(base, _written_at(file, ("set",), file.get(("set",)) or {})))
    inline_demand(base, path.parent)
    points: list[Point] = []
    if on_progress:
        on_progress(0, count)
    for changes in _combinations(file, sweep):
        parameters = {column_of(key): str(changes.get(key, "")) for key in keys}
        try:
            point, point_warnings = _point(base.copy(), changes, parameters, path.parent)
        except InputError as error:
            raise InputError(f"{error}\n(in {path}{_with(parameters)})") from error
        points.append(point)
        warnings |= dict.fromkeys(point_warnings)
        if on_progress:
            on_progress(len(points), count)
    notes = [*_one_of_each_kind(warnings), *_note_impossible(path, points)]
    return SweepPlan(
        path.stem, points, list(_runs(points, sweep)), sweep.keep_runs, notes, frozenset(file.files | base.files)
    )


def _load_plugins(file: Draft, sweep: Sweep, folder: Path) -> None:
    for index, name in enumerate(sweep.plugins):
        try:
            load_plugin(folder / name)
        except InputError as error:
            raise InputError(file.describe(("plugins", index), error)) from error


def _read_base(file: Draft, path: Path) -> Draft:
    with reporting_os_errors(path):
        if not path.is_file():
            raise InputError(file.describe(("scenario",), f"found no file {path}; the path is relative to the sweep"))
    return read_scenario(path)


def _swept_keys(file: Draft, sweep: Sweep) -> list[str]:
    """Two keys that change one setting would label a run with a value that it did not have."""
    listed = {key: ("list", index, key) for index, entry in enumerate(file.get(("list",)) or ()) for key in entry}
    crossed: list[KeyPath] = [("grid", key) for key in sweep.grid]
    crossed += [("sample", "ranges", key) for key in sweep.sample.ranges] if sweep.sample else []
    seen: dict[KeyPath, KeyPath] = {setting_of(key): path for key, path in listed.items()}
    for path in crossed:
        if (other := seen.setdefault(setting_of(str(path[-1])), path)) != path:
            raise InputError(file.describe(path, f"already swept as {join_key(other)}, at {file.where(other)}"))
    return [*listed, *(str(path[-1]) for path in crossed)]


def _written_at(file: Draft, path: KeyPath, values: dict[str, object]) -> Changes:
    return {key: Change(value, file.where((*path, key))) for key, value in values.items()}


def _combinations(file: Draft, sweep: Sweep) -> Iterator[Changes]:
    """Values come from the file as written, since validation drops the nulls that unset a key."""
    axes = [[_written_at(file, ("list", n), entry) for n, entry in enumerate(file.get(("list",)) or [{}])]]
    for key in sweep.grid:
        values = enumerate(file.get(("grid", key)))
        axes.append([{key: Change(value, file.where(("grid", key, index)))} for index, value in values])
    if sweep.sample:
        axes.append(sampled_points(file, sweep.sample))
    for parts in itertools.product(*axes):
        yield {key: change for part in parts for key, change in part.items()}


def _point(draft: Draft, changes: Changes, parameters: dict[str, str], folder: Path) -> tuple[Point, list[str]]:
    """A value that is wrong by itself raises. Values that cannot hold together make a point with an error."""
    warnings = apply(draft, changes)
    inline_demand(draft, folder)
    try:
        resolved = build_runnable(draft)
    except InputError as error:
        if not isinstance(cause := error.__cause__, SettingError) or _names_no_collector(draft):
            raise
        seed = TypeAdapter(int).validate_python(draft.get(("seed",)) or Scenario.model_fields["seed"].default)
        return Point(parameters, seed, error=f"impossible: {join_key(cause.key)}: {cause}"), warnings
    scenario = resolved.scenario
    fingerprint = digest(SIMULATOR, collector_version(str(scenario.gc.collector)), scenario.model_dump_json())
    return Point(parameters, scenario.seed, pack(scenario), fingerprint), warnings + resolved.warnings


def _names_no_collector(draft: Draft) -> bool:
    try:
        collector_type(resolve_draft(draft).scenario)
    except (InputError, SettingError) as error:
        return isinstance(error, SettingError)
    return False


def _with(parameters: dict[str, str]) -> str:
    listed = ", ".join(f"{column}={value}" for column, value in parameters.items() if value)
    return listed and f", with {listed}"


def _one_of_each_kind(warnings: Iterable[str]) -> list[str]:
    """Points differ in their numbers, and so would thousands of warnings."""
    kinds: dict[str, list[str]] = {}
    for warning in warnings:
        kinds.setdefault(re.sub(r"\b\d[\d.]*[a-z]*|(?<=-X..)\d[\d.]*[a-z]*", "", warning), []).append(warning)
    return [first + f" (and {len(rest):,} more like it)" * bool(rest) for first, *rest in kinds.values()]


def _note_impossible(path: Path, points: list[Point]) -> list[str]:
    impossible = [point for point in points if point.error]
    if not impossible:
        return []
    example = f"the first{_with(impossible[0].parameters)}, is {impossible[0].error}"
    if len(impossible) == len(points):
        raise InputError(f"{path}: no point of this sweep can exist; {example}")
    return [f"{len(impossible)} of {len(points)} points cannot exist, and get rows that say why; {example}"]


def _runs(points: list[Point], sweep: Sweep) -> Iterable[PlannedRun]:
    digits = len(str(len(points) * sweep.replicates))
    for number, (point, replicate) in enumerate(itertools.product(points, range(sweep.replicates)), 1):
        run_id, seed = f"run-{number:0{digits}}", point.first_seed + replicate
        # A kept run's events carry its id.
        yield PlannedRun(run_id, point, replicate, seed, digest(point.fingerprint, seed, sweep.keep_runs and run_id))
