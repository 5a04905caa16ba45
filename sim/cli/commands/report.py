"""The arguments of `report` and `compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

app = Typer()

Force = Annotated[bool, Option("--force", help="Overwrite a file that is not an earlier report.")]


@app.command()
def report(
    paths: Annotated[
        list[Path],
        Argument(
            metavar="PATH...", help="A run's or a sweep's folder, or a GC log or its rotated files.", show_default=False
        ),
    ],
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Default: report.html in the folder; for a log, NAME-report.html here."),
    ] = None,
    force: Force = False,
) -> None:
    """Draw a run, a sweep or a GC log in one HTML file, with findings and settings to try."""
    from sim.cli import reporting

    reporting.report(paths, out, force)


@app.command()
def compare(
    paths: Annotated[list[Path], Argument(metavar="A B...", help="Run folders and GC logs.", show_default=False)],
    out: Annotated[Path, Option(metavar="FILE", help="The HTML file to write.")] = Path("comparison.html"),
    force: Force = False,
) -> None:
    """Lay runs and GC logs over each other, in a table and in one HTML file."""
    from sim.cli import reporting

    reporting.compare(paths, out, force)
