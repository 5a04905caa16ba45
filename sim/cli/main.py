"""The `jvmsim` command."""

import sys
from contextlib import suppress
from importlib import import_module
from typing import Annotated

from typer import Exit, Option, Typer

from sim.cli.process import tune_process
from sim.cli.streams import abandon_broken_streams, escape_what_streams_cannot_encode, reporting_stream_errors
from sim.errors import InputError

_COMMAND_MODULES = (
    "init",
    "run",
    "sweep",
    "inspect",
    "predict",
    "tune",
    "report",
    "internals",
)

app = Typer(
    help="Simulate the HotSpot JVM: run a scenario, sweep its settings, or predict from a GC log.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for name in _COMMAND_MODULES:
    app.add_typer(import_module(f"sim.cli.commands.{name}").app)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"jvmsim {version('jvmsim')}")
        raise Exit


@app.callback()
def _common_options(
    _: Annotated[bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")] = False,
) -> None:
    pass


def main() -> None:
    tune_process()
    escape_what_streams_cannot_encode()
    try:
        with reporting_stream_errors():
            app(prog_name="jvmsim")
    except InputError as error:
        from sim.cli.console import complain

        with suppress(OSError):
            complain("error", str(error))
        sys.exit(2)
    finally:
        abandon_broken_streams()
