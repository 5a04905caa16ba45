"""`jvmsim predict`."""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Option

from sim.cli import options
from sim.cli.commands.fit import fit_logs
from sim.cli.commands.run import run_in_folder, whereabouts
from sim.cli.goal_options import Check, Json, fail_check, print_json, with_limits
from sim.cli.hint_options import with_log_hints
from sim.errors import split_key
from sim.jdk.table import listed_versions

if TYPE_CHECKING:
    from sim.fit.hints import LogHints
    from sim.goals import Limits


@with_log_hints
@with_limits
def command(
    hints: "LogHints",
    limits: "Limits",
    logs: options.Logs,
    set_: options.Set = None,
    flags: options.Flags = None,
    jdk: Annotated[int | None, Option(metavar="N", help=f"Another JDK: {listed_versions()}.")] = None,
    cpus: Annotated[int | None, Option(metavar="N", help="Another number of CPUs.")] = None,
    cpu_limit: Annotated[
        str | None, Option(metavar="CORES", help="A container's CPU quota, such as 1.5 or 500m.")
    ] = None,
    memory_limit: Annotated[str | None, Option(metavar="SIZE", help="A container's memory limit, such as 4g.")] = None,
    load: Annotated[float | None, Option(metavar="X", help="Multiplies the traffic, or a batch's work.")] = None,
    no_ranges: Annotated[bool, Option("--no-ranges", help="Answer sooner, without the 80% ranges.")] = False,
    out: options.Out = None,
    force: options.Force = False,
    trace: options.Trace = False,
    as_json: Json = False,
    check: Check = False,
    plugins: options.Plugins = None,
) -> None:
    """Fit a GC log, run it under other settings, and print logged beside predicted."""
    from sim.cli.console import INTERRUPTED, complain, show, tell, warn
    from sim.fit.fitting import fitted_draft
    from sim.goals import refuse_unmeasurable
    from sim.predicting.changes import changed_scenario
    from sim.predicting.predict import check_goal, conclude, findings, keep, with_ranges
    from sim.reporting.goal_screen import failure, goal_screen
    from sim.reporting.prediction_screen import prediction_screen
    from sim.scenario.draft import parse_assignments
    from sim.store import check_folder, claim_folder
    from sim.store.files import RUN_FILES

    shortcuts = {
        "--jdk": ("jdk", jdk),
        "--cpus": ("platform.cpus", cpus),
        "--cpu-limit": ("platform.cpu_limit", _without_millicores(cpu_limit)),
        "--memory-limit": ("platform.memory_limit", memory_limit),
        "--load": ("workload.load", load),
    }
    settings, line = parse_assignments(set_ or []), " ".join(flags or [])
    check_folder(out, RUN_FILES, logs, force)
    fitted = fit_logs(logs, hints)
    draft = fitted_draft(fitted)
    for option, (key, value) in shortcuts.items():
        if value is not None:
            draft.set(split_key(key), value, option)
    resolved = changed_scenario(draft, settings, line, fitted)
    scenario = resolved.scenario
    refuse_unmeasurable(limits, scenario.workload.mode)
    with claim_folder(out, scenario.name, RUN_FILES, [*logs, *draft.files], force) as folder:
        prediction, central = conclude(fitted, scenario, run_in_folder(scenario, folder, trace), line, limits)
        is_interrupted = False
        try:
            if not no_ranges and prediction.trust != "none":
                prediction = with_ranges(prediction, scenario, central, jobs=None)
        except KeyboardInterrupt:
            is_interrupted = True
        keep(prediction, folder, goal := check_goal(prediction, scenario, limits))
    if as_json:
        print_json(findings(prediction, goal))
        tell(whereabouts(folder, trace))
    else:
        verdict = [goal_screen(goal)] if goal else []
        show(*prediction_screen(prediction, scenario), *verdict, whereabouts(folder, trace))
    warn(fitted.warnings + resolved.warnings + prediction.caveats)
    if is_interrupted:
        complain("interrupted", "the ranges are unfinished, so the prediction is kept without them")
        sys.exit(INTERRUPTED)
    if check:
        reason = failure(prediction.predicted, goal, prediction.outcomes)
        fail_check("the trust is none" if prediction.trust == "none" else reason)


def _without_millicores(written: str | None) -> str | None:
    """Kubernetes writes half a core as 500m."""
    return str(int(written[:-1]) / 1000) if written and written[-1] == "m" and written[:-1].isdecimal() else written
