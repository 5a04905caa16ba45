"""`jvmsim run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from sim.cli import options
from sim.cli.goal_options import Check, Json, fail_check, print_json, with_limits

if TYPE_CHECKING:
    from sim.goals import Limits
    from sim.scenario.resolved import ResolvedScenario
    from sim.summary import Summary


@with_limits
def command(
    limits: "Limits",
    scenario: options.ScenarioFile,
    set_: options.Set = None,
    flags: options.Flags = None,
    classes: Annotated[
        Path | None, Option(metavar="HISTOGRAM", help="Take the live set and its classes from a class histogram.")
    ] = None,
    out: options.Out = None,
    force: options.Force = False,
    trace: options.Trace = False,
    as_json: Json = False,
    check: Check = False,
    plugins: options.Plugins = None,
) -> None:
    """Simulate one scenario."""
    from sim.cli.console import show, tell, warn
    from sim.goals import GoalCheck, refuse_unmeasurable
    from sim.inputs.scenario_file import read_scenario, with_settings
    from sim.reporting.goal_screen import failure, goal_screen
    from sim.reporting.terminal import run_screen
    from sim.scenario.draft import parse_assignments
    from sim.simulation import build_runnable
    from sim.store import claim_folder
    from sim.store.files import RUN_FILES

    draft = read_scenario(scenario)
    if classes:
        from sim.fit.live_classes import take_classes

        warn(take_classes(draft, classes))
    resolved = build_runnable(with_settings(draft, parse_assignments(set_ or [])), flags=" ".join(flags or []))
    refuse_unmeasurable(limits, resolved.scenario.workload.mode)
    warn(resolved.warnings)
    with claim_folder(out, resolved.scenario.name, RUN_FILES, draft.files, force) as folder:
        summary = run_in_folder(resolved.scenario, folder, trace)
    goal = GoalCheck(limits, summary) if limits else None
    if as_json:
        print_json(summary.as_dict() | ({"goal": goal.as_dict()} if goal else {}))
        tell(whereabouts(folder, trace))
    else:
        show(run_screen(resolved.scenario, summary), *([goal_screen(goal)] if goal else []), whereabouts(folder, trace))
    if check:
        fail_check(failure(summary, goal))


def run_in_folder(scenario: "ResolvedScenario", folder: Path, trace: bool) -> "Summary":
    """Simulate with a progress bar."""
    from sim.cli.console import interruptible
    from sim.cli.progress import showing_progress
    from sim.running.run import run_into

    with interruptible("run"), showing_progress(scenario) as listeners:
        return run_into(folder, scenario, listeners, trace=trace)


def whereabouts(folder: Path, trace: bool) -> str:
    from sim.store.files import TRACE

    return f"Results are in {folder}" + f"; open its {TRACE} at https://ui.perfetto.dev" * trace
