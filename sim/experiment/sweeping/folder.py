"""A sweep's folder: which one a command continues in, and what may stay there from before."""

import json
import shutil
from pathlib import Path
from typing import Any

from sim.errors import InputError
from sim.experiment.folders import claim_folder, numbered_folders, reporting_os_errors, write_whole
from sim.experiment.run import REPORT, SUMMARY
from sim.experiment.sweep_plan import SweepPlan
from sim.experiment.sweeping.journal import JOURNAL, Journal, open_journal
from sim.experiment.sweeping.version import SIMULATOR
from sim.summary import Summary

MANIFEST, RESULTS, POINTS, UNFINISHED = "sweep.json", "results.csv", "points.csv", "results.unfinished.csv"
MANIFEST_FORMAT = 1


def claim_sweep_folder(plan: SweepPlan, out: Path | None, overwrite: bool = False) -> Path:
    """An unfinished sweep continues where it was. Finished results are replaced only if asked."""
    with reporting_os_errors(out or Path()):
        if out is None:
            unfinished = (folder for folder in numbered_folders(plan.name) if not (folder / RESULTS).exists())
            return next((each for each in unfinished if _holds(each, plan)), None) or claim_folder(None, plan.name)
        if not (out / JOURNAL).exists():
            return claim_folder(out, plan.name, overwrite)
        is_finished = (out / RESULTS).exists()
        if overwrite and is_finished and _holds(out, plan):
            with open_journal(out) as journal:
                journal.keep_only(())
        may_continue = _holds(out, plan) if is_finished else _manifest(out).get("name", plan.name) == plan.name
        if not (may_continue or overwrite):
            raise InputError(
                f"{out}: already holds the results of another sweep, scenario or version of jvmsim; "
                "choose another folder, or pass --force to overwrite them"
            )
        return out


def _manifest(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _holds(folder: Path, plan: SweepPlan) -> bool:
    return _manifest(folder).get("fingerprint") == plan.fingerprint


def run_folder(folder: Path, run_id: str) -> Path:
    return folder / "runs" / run_id


def take_over(folder: Path, plan: SweepPlan, journal: Journal) -> dict[str, Summary]:
    """Remove whatever could pass for this sweep's and is not. Returns the runs that it has finished, by key."""
    with reporting_os_errors(folder):
        for name in (RESULTS, POINTS, UNFINISHED, *([] if _holds(folder, plan) else [REPORT])):
            (folder / name).unlink(missing_ok=True)
        whole = (run for run in plan.runs if not plan.keep_runs or _is_whole(run_folder(folder, run.run_id)))
        finished = journal.keep_only({run.key for run in whole})
        kept = {run.run_id for run in plan.runs if plan.keep_runs and run.key in finished}
        for earlier in folder.glob("runs/run-[0-9]*"):
            if earlier.name not in kept:
                shutil.rmtree(earlier)
    manifest = {
        "format": MANIFEST_FORMAT,
        "name": plan.name,
        "parameters": plan.parameters,
        "points": len(plan.points),
        "replicates": len(plan.runs) // len(plan.points),
        "simulator": SIMULATOR,
        "fingerprint": plan.fingerprint,
    }
    write_whole(folder / MANIFEST, json.dumps(manifest, indent=2) + "\n")
    return finished


def _is_whole(run: Path) -> bool:
    return (run / SUMMARY).exists()
