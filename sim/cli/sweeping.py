"""`sweep`."""

from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from sim.cli.console import show, warn
from sim.experiment.folders import claim_folder
from sim.experiment.sweep import run_plan
from sim.experiment.sweep_plan import plan_sweep
from sim.report.terminal import sweep_table

_MOST_ROWS_SHOWN = 30


def sweep(path: Path, jobs: int | None, out: Path | None, force: bool) -> None:
    plan = plan_sweep(path)
    warn(plan.warnings)
    folder = claim_folder(out, plan.name, force)
    columns = ("Runs", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(elapsed_when_finished=True))
    # Without a refresh thread, since the workers are forked.
    with Progress(*columns, console=Console(stderr=True), auto_refresh=False) as progress:
        task = progress.add_task("", total=len(plan.runs))
        rows = run_plan(plan, folder, jobs, lambda _: progress.update(task, advance=1, refresh=True))
    points = [(row.parameters, row.summary) for row in rows if row.replicate == 0][:_MOST_ROWS_SHOWN]
    shown = "" if len(points) == len(rows) else f"Shown: {len(points)} of {len(rows)} runs. "
    show(sweep_table(points), f"{shown}Results are in {folder / 'results.csv'}")
