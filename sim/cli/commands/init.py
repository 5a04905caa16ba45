"""The arguments of `init`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

app = Typer()


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Where to put them.")] = Path("scenarios"),
) -> None:
    """Copy out the example scenarios, sweeps and GC log, with schemas for editors. Nothing is overwritten."""
    from sim.cli import initialising

    initialising.init(folder)
