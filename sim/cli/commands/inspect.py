"""The arguments of `inspect`."""

from typing import Annotated

from typer import Option, Typer

from sim.cli import options

app = Typer()


@app.command()
def inspect(
    logs: options.Logs, json: Annotated[bool, Option("--json", help="Print the keys of summary.json.")] = False
) -> None:
    """Summarise a real or simulated GC log."""
    from sim.cli import inspecting

    inspecting.inspect(logs, json)
