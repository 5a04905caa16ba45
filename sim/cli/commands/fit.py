"""`jvmsim fit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from sim.cli import options
from sim.cli.hint_options import with_log_hints

if TYPE_CHECKING:
    from sim.fit.fitting import Fit
    from sim.fit.hints import LogHints


@with_log_hints
def command(
    hints: "LogHints",
    logs: options.Logs,
    output: Annotated[Path, Option("--output", "-o", metavar="SCENARIO", help="The YAML file to write.")],
    force: options.Force = False,
    plugins: options.Plugins = None,
) -> None:
    """Write a short, editable scenario that reproduces a GC log."""
    from sim.cli.console import show, warn
    from sim.reporting.prediction_screen import fit_screen
    from sim.store import claim_file, write_whole
    from sim.store.files import SCENARIO

    with claim_file(output, SCENARIO, logs, force):
        fitted = fit_logs(logs, hints)
        warn(fitted.warnings)
        write_whole(output, fitted.yaml)
    show(*fit_screen(fitted), f"The scenario is in {output}")


def fit_logs(paths: list[Path], hints: "LogHints", jobs: int | None = None) -> "Fit":
    from sim.cli.progress import showing_replays
    from sim.fit.fitting import fit_scenario
    from sim.inputs.sorting import read_inputs

    with showing_replays() as progress:
        return fit_scenario(read_inputs(paths), hints, jobs, progress)
