"""The arguments of `fit` and `predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from sim.cli import options
from sim.cli.hint_options import with_log_hints
from sim.cli.trace_option import Trace

if TYPE_CHECKING:
    from sim.fit.hints import LogHints

app = Typer()


@app.command()
@with_log_hints
def fit(
    hints: "LogHints",
    logs: options.Logs,
    output: Annotated[Path, Option("--output", "-o", metavar="SCENARIO", help="The YAML file to write.")],
    force: options.Force = False,
) -> None:
    """Write a short, editable scenario that reproduces a GC log."""
    from sim.cli import fitting

    fitting.fit(logs, hints, output, force)


@app.command()
@with_log_hints
def predict(
    hints: "LogHints",
    logs: options.Logs,
    set_: options.Set = None,
    flags: options.Flags = None,
    jdk: Annotated[int | None, Option(metavar="N", help="Another JDK: 17, 21 or 25.")] = None,
    cpus: Annotated[int | None, Option(metavar="N", help="Another number of CPUs.")] = None,
    cpu_limit: Annotated[
        str | None, Option(metavar="CORES", help="A container's CPU quota, such as 1.5 or 500m.")
    ] = None,
    memory_limit: Annotated[str | None, Option(metavar="SIZE", help="A container's memory limit, such as 4g.")] = None,
    load: Annotated[float | None, Option(metavar="X", help="Multiplies the traffic, or a batch's work.")] = None,
    no_ranges: Annotated[bool, Option("--no-ranges", help="Answer sooner, without the 80% ranges.")] = False,
    out: options.Out = None,
    force: options.Force = False,
    trace: Trace = False,
) -> None:
    """Fit a GC log, run it under other settings, and print logged beside predicted."""
    from sim.cli import fitting

    shortcuts = {
        "--jdk": ("jdk", jdk),
        "--cpus": ("platform.cpus", cpus),
        "--cpu-limit": ("platform.cpu_limit", fitting.without_millicores(cpu_limit)),
        "--memory-limit": ("platform.memory_limit", memory_limit),
        "--load": ("workload.load", load),
    }
    request = fitting.Request(set_ or [], shortcuts, " ".join(flags or []), with_ranges=not no_ranges)
    fitting.predict(logs, hints, request, out, force, trace)
