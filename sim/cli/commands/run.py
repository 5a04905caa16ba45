"""The arguments of `run`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

from sim.cli import options
from sim.cli.trace_option import Trace

app = Typer()


@app.command()
def run(
    scenario: Annotated[Path, Argument(help="A scenario's YAML file.", show_default=False)],
    set_: options.Set = None,
    flags: options.Flags = None,
    out: options.Out = None,
    force: options.Force = False,
    trace: Trace = False,
) -> None:
    """Simulate one scenario."""
    from sim.cli import running

    running.run(scenario, set_ or [], " ".join(flags or []), out, force, trace)
