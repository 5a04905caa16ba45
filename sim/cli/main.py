"""The commands' arguments. The work is imported only once a command runs, so that `--help` is quick."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from sim.cli import options
from sim.errors import InputError

app = Typer(
    help="Simulate the HotSpot JVM: run a scenario, sweep its settings, or predict from a GC log.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.command()
def run(
    scenario: Annotated[Path, Argument(help="A scenario's YAML file.", show_default=False)],
    set_: options.Set = None,
    flags: options.Flags = None,
    out: options.Out = None,
    force: options.Force = False,
) -> None:
    """Simulate one scenario."""
    from sim.cli import simulating

    simulating.run(scenario, set_ or [], " ".join(flags or []), out, force)


@app.command()
def sweep(
    sweep: Annotated[Path, Argument(help="A sweep's YAML file.", show_default=False)],
    jobs: Annotated[int | None, Option(min=1, metavar="N", help="Processes. Default: one per CPU.")] = None,
    out: options.Out = None,
    force: options.Force = False,
) -> None:
    """Simulate a grid of settings, and write results.csv."""
    from sim.cli import simulating

    simulating.sweep(sweep, jobs, out, force)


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
def inspect(
    logs: options.Logs, json: Annotated[bool, Option("--json", help="Print the keys of summary.json.")] = False
) -> None:
    """Summarise a real or simulated GC log."""
    from sim.cli import inspecting

    inspecting.inspect(logs, json)


@app.command()
def fit(
    logs: options.Logs,
    output: Annotated[Path, Option("--output", "-o", metavar="SCENARIO", help="The YAML file to write.")],
    force: options.Force = False,
    mode: options.Mode = "service",
    threads: options.Threads = None,
    process_cpu: options.ProcessCpu = None,
    request_rate: options.RequestRate = None,
    service_time: options.ServiceTime = None,
    log_flags: options.LogFlags = "",
) -> None:
    """Write a short, editable scenario that reproduces a GC log."""
    from sim.cli import fitting

    hints = fitting.LogHints(
        mode=mode,
        threads=threads,
        process_cpu=process_cpu,
        request_rate=request_rate,
        service_time=service_time,
        flags=log_flags,
    )
    fitting.fit(logs, hints, output, force)


@app.command()
def predict(
    logs: options.Logs,
    set_: options.Set = None,
    flags: options.Flags = None,
    jdk: Annotated[int | None, Option(metavar="N", help="Another JDK: 17, 21 or 25.")] = None,
    cpus: Annotated[int | None, Option(metavar="N", help="Another number of CPUs.")] = None,
    load: Annotated[float | None, Option(metavar="X", help="Multiplies the traffic, or a batch's work.")] = None,
    out: options.Out = None,
    force: options.Force = False,
    mode: options.Mode = "service",
    threads: options.Threads = None,
    process_cpu: options.ProcessCpu = None,
    request_rate: options.RequestRate = None,
    service_time: options.ServiceTime = None,
    log_flags: options.LogFlags = "",
) -> None:
    """Fit a GC log, run it under other settings, and print logged beside predicted."""
    from sim.cli import fitting

    hints = fitting.LogHints(
        mode=mode,
        threads=threads,
        process_cpu=process_cpu,
        request_rate=request_rate,
        service_time=service_time,
        flags=log_flags,
    )
    shortcuts = {"--jdk": ("jdk", jdk), "--cpus": ("platform.cpus", cpus), "--load": ("workload.load", load)}
    fitting.predict(logs, hints, set_ or [], shortcuts, " ".join(flags or []), out, force)


@app.command()
def layout(
    layout: Annotated[str, Argument(help="A built-in layout such as jdk25, or a YAML file with a header section.")],
    set_: options.Set = None,
) -> None:
    """Draw an object header, and report bits that overlap and states that cannot be told apart."""
    from sim.cli import layouts

    layouts.layout(layout, set_ or [])


def main() -> None:
    try:
        app(prog_name="jvmsim")
    except InputError as error:
        from sim.cli.console import complain

        complain("error", str(error))
        sys.exit(2)
