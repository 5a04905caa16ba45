"""`run`."""

from pathlib import Path

from sim.cli.console import show, warn
from sim.experiment.folders import claim_folder
from sim.experiment.run import run_into
from sim.report.terminal import run_screen
from sim.scenario.draft import parse_assignments
from sim.scenario.load import read_scenario
from sim.simulation import build_runnable


def run(path: Path, assignments: list[str], flags: str, out: Path | None, force: bool) -> None:
    resolved = build_runnable(read_scenario(path), parse_assignments(assignments), flags)
    warn(resolved.warnings)
    folder = claim_folder(out, resolved.scenario.name, force)
    summary = run_into(folder, resolved.scenario)
    show(run_screen(resolved.scenario, summary), f"Results are in {folder}")
