"""The Python API: what the commands do, as functions. Bad input raises `InputError`."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sim.events import Listener
from sim.fit.hints import LogHints
from sim.goals import parse_limits
from sim.inputs.scenario_file import read_scenario, with_settings
from sim.inputs.sorting import read_inputs, summarise_inputs
from sim.running.run import run_into
from sim.scenario.draft import Draft
from sim.scenario.model import Scenario
from sim.scenario.resolved import as_resolved
from sim.simulation import build_runnable, simulate
from sim.store import claim_folder
from sim.store.files import RUN_FILES, TUNING_FILES
from sim.store.inputs import read_from, sources_of
from sim.summary import Summary
from sim.sweeping.folder import claim_sweep_folder
from sim.sweeping.plan import plan_sweep
from sim.sweeping.sweep import SweepRow, run_plan
from sim.workers import open_workers

if TYPE_CHECKING:
    from sim.fit.fitting import Fit
    from sim.predicting.predict import Prediction

FilePath = str | os.PathLike[str]


def _warn(messages: list[str]) -> None:
    for message in messages:
        warnings.warn(message, stacklevel=3)


def _draft_of(source: FilePath | Mapping[str, object]) -> Draft:
    return Draft("scenario", dict(source)) if isinstance(source, Mapping) else read_scenario(Path(source))


def load_scenario(
    source: FilePath | Mapping[str, object], *, settings: Mapping[str, object] | None = None, flags: str = ""
) -> Scenario:
    """A scenario from a YAML file or a mapping of the same shape. `settings` and `flags` are `--set` and `--flags`."""
    draft = _draft_of(source)
    resolved = build_runnable(with_settings(draft, settings or {}), flags=flags)
    _warn(resolved.warnings)
    return read_from(draft.files, resolved.scenario)


def run_scenario(
    scenario: Scenario, *, out: FilePath | None = None, overwrite: bool = False, on_event: Listener | None = None
) -> Summary:
    """Simulate a loaded scenario. With `out`, also write a run folder there."""
    listeners, resolved = [on_event] if on_event else [], as_resolved(scenario)
    if out is None:
        return simulate(resolved, listeners)
    with claim_folder(Path(out), scenario.name, RUN_FILES, sources_of(scenario), overwrite) as folder:
        return run_into(folder, resolved, listeners)


def run_sweep(
    path: FilePath,
    *,
    out: FilePath | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    on_row: Callable[[SweepRow], object] | None = None,
    scheduler: str | None = None,
) -> list[SweepRow]:
    """Run a sweep file on `jobs` processes (default: one per CPU), or on the Dask cluster at `scheduler`.

    With `out`, also write `results.csv` there, resuming from the runs that it already holds.
    """
    plan = plan_sweep(Path(path))
    _warn(plan.warnings)
    with (
        open_workers(jobs if len(plan.runs) > 1 else 1, scheduler) as workers,
        nullcontext() if out is None else claim_sweep_folder(plan, Path(out), overwrite) as folder,
    ):
        return run_plan(plan, folder, workers, on_row)


def inspect_log(*paths: FilePath) -> Summary:
    """Summarise a real or simulated GC log, in one file or several. A leak or a soft cache is among its `figures`."""
    summary, messages = summarise_inputs([Path(path) for path in paths])
    _warn(messages)
    return summary


def fit_log(*paths: FilePath, hints: LogHints | None = None) -> "Fit":
    """Find a scenario that reproduces a GC log."""
    from sim.fit.fitting import fit_scenario  # SciPy is slow to import

    fit = fit_scenario(read_inputs([Path(path) for path in paths]), hints or LogHints())
    _warn(fit.warnings)
    return read_from(map(Path, paths), fit)


def predict(
    fit: "Fit",
    *,
    settings: Mapping[str, object] | None = None,
    flags: str = "",
    out: FilePath | None = None,
    overwrite: bool = False,
    ranges: bool = False,
) -> "Prediction":
    """Run a fitted scenario under other settings, such as `{"jdk": 25, "platform.cpus": 4, "workload.load": 2}`.

    `ranges` adds an 80% range for each figure, and takes nine more runs.
    """
    from sim.fit.fitting import fitted_draft
    from sim.predicting.changes import changed_scenario
    from sim.predicting.predict import conclude, keep, with_ranges

    resolved = changed_scenario(fitted_draft(fit), settings or {}, flags, fit)
    _warn(resolved.warnings)
    scenario = resolved.scenario

    def concluded(predicted: Summary) -> "Prediction":
        prediction, central = conclude(fit, scenario, predicted, flags)
        return with_ranges(prediction, scenario, central) if ranges else prediction

    if out is None:
        return concluded(simulate(scenario))
    with claim_folder(Path(out), scenario.name, RUN_FILES, sources_of(fit), overwrite) as folder:
        prediction = concluded(run_into(folder, scenario))
        keep(prediction, folder)
    return prediction


def tune(
    source: "Fit | FilePath | Mapping[str, object]",
    goal: Mapping[str, str],
    *,
    headroom: float = 1,
    minimise: str | None = None,
    maximise: str | None = None,
    core_price: float | None = None,
    gb_price: float | None = None,
    collectors: Sequence[str] = (),
    jdks: Sequence[int] = (),
    cpus: Sequence[int] = (),
    settings: Mapping[str, object] | None = None,
    flags: str = "",
    jobs: int | None = None,
    scheduler: str | None = None,
    out: FilePath | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Search for a goal such as `{"max_pause": "100ms"}`, from a fit, a log, or a scenario's file or mapping.

    Returns what `tuning.json` holds.
    """
    from sim.fit.fitting import Fit
    from sim.tuning import findings, search
    from sim.tuning.goal import Goal
    from sim.tuning.problem import is_scenario_file, pose
    from sim.tuning.space import parse_space

    asked = Goal.as_asked(parse_limits(goal), headroom, minimise, maximise, core_price, gb_price)
    space = parse_space(*map(_as_options, (collectors, jdks, cpus)))
    if not (isinstance(source, Fit | Mapping) or is_scenario_file(Path(source))):
        source = fit_log(source)
    program = source if isinstance(source, Fit) else _draft_of(source)
    problem = pose(program, asked, space, settings or {}, flags)
    _warn(problem.warnings)
    inputs = sources_of(program) if isinstance(program, Fit) else program.files
    name = f"tune-{problem.source.name}"
    with nullcontext() if out is None else claim_folder(Path(out), name, TUNING_FILES, inputs, overwrite) as folder:
        tuning = search.tune(problem, jobs, scheduler=scheduler)
        if folder:
            findings.keep(tuning, folder)
    return findings.findings(tuning)


def _as_options(values: Sequence[object] | int) -> list[str]:
    return [str(values)] if isinstance(values, str | int) else list(map(str, values))


def report(*paths: FilePath, out: FilePath | None = None, overwrite: bool = False) -> Path:
    """Draw a run's or a sweep's folder, or a GC log, in one HTML file. Returns its path."""
    from sim.reporting.writing import write_report

    written = write_report(list(map(Path, paths)), None if out is None else Path(out), overwrite)
    _warn(list(written.page.warnings))
    return written.path


def compare(*paths: FilePath, out: FilePath = "comparison.html", overwrite: bool = False) -> Path:
    """Lay run folders and GC logs over each other in one HTML file. Returns its path."""
    from sim.reporting.writing import write_comparison

    written = write_comparison(list(map(Path, paths)), Path(out), overwrite)
    _warn(list(written.page.warnings))
    return written.path
