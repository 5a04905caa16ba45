"""The arguments of `compile` and `layout`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from sim.cli import options

app = Typer()


@app.command("compile")
def compile_(
    scenario: Annotated[Path, Argument(help="A scenario's YAML file.", show_default=False)],
    method: Annotated[str, Option(metavar="NAME|RANK", help="A written method, or a rank by hotness.")] = "0",
    after: Annotated[list[str] | None, Option(metavar="PASS", help="Show only this pass. Repeatable.")] = None,
    dot: Annotated[bool, Option("--dot", help="Print Graphviz instead of text.")] = False,
    set_: options.Set = None,
    flags: options.Flags = None,
) -> None:
    """Show one method after each of C2's passes."""
    from sim.cli import compiling

    compiling.compile_method(scenario, method, after or [], dot, set_ or [], " ".join(flags or []))


@app.command()
def layout(
    layout: Annotated[str, Argument(help="A built-in layout such as jdk25, or a YAML file with a header section.")],
    set_: options.Set = None,
) -> None:
    """Draw an object header, and report bits that overlap and states that cannot be told apart."""
    from sim.cli import layouts

    layouts.layout(layout, set_ or [])
