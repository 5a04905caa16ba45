"""The arguments of `fit` and `predict`."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from sim.cli import options

app = Typer()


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
