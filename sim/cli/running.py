"""`run`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sim.cli.console import complain, show, warn
from sim.cli.progress import showing_progress
from sim.experiment.folders import claim_folder
from sim.experiment.run import TRACE, run_into
from sim.report.terminal import run_screen
from sim.scenario.draft import parse_assignments
from sim.scenario.load import read_scenario
from sim.scenario.model import Scenario
from sim.simulation import build_runnable
from sim.summary import Summary

INTERRUPTED = 130


def run(path: Path, assignments: list[str], flags: str, out: Path | None, force: bool, trace: bool = False) -> None:
    resolved = build_runnable(read_scenario(path), parse_assignments(assignments), flags)
    warn(resolved.warnings)
    summary, folder = run_in_folder(resolved.scenario, out, force, trace)
    show(run_screen(resolved.scenario, summary), whereabouts(folder, trace))


def run_in_folder(scenario: Scenario, out: Path | None, force: bool, trace: bool) -> tuple[Summary, Path]:
    """Simulate with a progress bar. Returns the summary, and the folder that has the results."""
    with results_folder(out, scenario.name, force, "run") as folder, showing_progress(scenario) as listeners:
        return run_into(folder, scenario, listeners, trace=trace), folder


@contextmanager
def results_folder(out: Path | None, name: str, force: bool, work: str) -> Iterator[Path]:
    """Ctrl-C ends the command with a word about the `work`. A folder made for it goes again if it stays empty."""
    folder = claim_folder(out, name, force)
    try:
        yield folder
    except KeyboardInterrupt:
        complain("interrupted", f"the {work} is unfinished, so nothing of it is kept")
        sys.exit(INTERRUPTED)
    finally:
        if out is None:
            with suppress(OSError):
                folder.rmdir()


def whereabouts(folder: Path, trace: bool) -> str:
    return f"Results are in {folder}" + f"; open its {TRACE} at https://ui.perfetto.dev" * trace
