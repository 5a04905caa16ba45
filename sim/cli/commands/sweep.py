"""The arguments of `sweep`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from sim.cli import options

app = Typer()


@app.command()
def sweep(
    sweep: Annotated[Path, Argument(help="A sweep's YAML file.", show_default=False)],
    jobs: Annotated[int | None, Option(min=1, metavar="N", help="Processes. Default: one per CPU.")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster instead, such as tcp://HOST:8786.")
    ] = None,
    out: options.Out = None,
    force: options.Force = False,
) -> None:
    """Simulate a grid, list or sample of settings, and write results.csv. The same command resumes it."""
    from sim.cli import sweeping

    sweeping.sweep(sweep, jobs, out, force, scheduler)
