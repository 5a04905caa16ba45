"""Runs a sweep's plan on local processes, and writes `results.csv`."""

import csv
import io
import os
import re
import shutil
import signal
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sim.experiment.folders import claim_folder, write_whole
from sim.experiment.run import run_into
from sim.experiment.sweep_plan import PlannedRun, SweepPlan
from sim.gc.collector import Collector
from sim.gc.registry import REGISTERED
from sim.simulation import simulate
from sim.summary import Summary

_UNFINISHED = "results.unfinished.csv"
# A spreadsheet would run such a cell as a formula. JVM flags start with a dash, too.
_FORMULA = re.compile(r"[=+@\t\r]|-(?![\d.]+$)")


@dataclass(frozen=True)
class SweepRow:
    """One run of a sweep."""

    run: str
    parameters: dict[str, str]
    replicate: int
    seed: int
    summary: Summary


def _run_one(runs_folder: Path | None, run: PlannedRun) -> SweepRow:
    if runs_folder:
        folder = claim_folder(runs_folder / run.run_id, run.run_id, overwrite=True)
        summary = run_into(folder, run.scenario, run_id=run.run_id)
    else:
        summary = simulate(run.scenario)
    return SweepRow(run.run_id, run.parameters, run.replicate, run.scenario.seed, summary)


def run_plan(
    plan: SweepPlan, folder: Path | None, jobs: int | None, on_row: Callable[[SweepRow], object] | None = None
) -> list[SweepRow]:
    """Rows come in the plan's order, however many processes work on them."""
    run_one = partial(_run_one, folder / "runs" if folder and plan.keep_runs else None)
    workers = min(jobs or os.cpu_count() or 1, len(plan.runs))
    rows: list[SweepRow] = []
    with ExitStack() as stack:
        if folder:
            _clear_earlier_sweep(folder)
            stack.callback(_write_table, folder, rows, len(plan.runs))
        results = map(run_one, plan.runs)
        if workers > 1:
            pool = ProcessPoolExecutor(workers, initializer=_prepare_worker, initargs=(dict(REGISTERED),))
            stack.callback(pool.shutdown, cancel_futures=True)
            results = pool.map(run_one, plan.runs)  # type: ignore[assignment]
        for row in results:
            rows.append(row)
            if on_row:
                on_row(row)
    return rows


def _prepare_worker(collectors: dict[str, type[Collector]]) -> None:
    REGISTERED.update(collectors)
    signal.signal(signal.SIGINT, lambda *_: os._exit(1))  # Ctrl-C is the main process's to report


def _clear_earlier_sweep(folder: Path) -> None:
    """Its runs would otherwise pass for this sweep's."""
    for table in ("results.csv", _UNFINISHED):
        (folder / table).unlink(missing_ok=True)
    for run_folder in folder.glob("runs/run-[0-9]*"):
        shutil.rmtree(run_folder)


def _write_table(folder: Path, rows: list[SweepRow], planned: int) -> None:
    if rows:
        write_whole(folder / ("results.csv" if len(rows) == planned else _UNFINISHED), _as_csv(rows))


def _as_csv(rows: list[SweepRow]) -> str:
    records = [{"run": row.run, **row.parameters, "replicate": row.replicate, "seed": row.seed} for row in rows]
    # Where a parameter has a figure's name, as `jdk` does, they hold the same.
    records = [record | row.summary.as_dict() | record for record, row in zip(records, rows, strict=True)]
    columns = list(dict.fromkeys(column for record in records for column in record))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for cells in (columns, *(map(record.get, columns) for record in records)):
        writer.writerow(f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in cells)
    return text.getvalue()
