"""`jvmsim tune`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from sim.cli import options
from sim.cli.commands.fit import fit_logs
from sim.cli.goal_options import GOAL_PANEL, Check, Json, fail_check, print_json, with_limits
from sim.cli.hint_options import with_log_hints
from sim.errors import InputError
from sim.jdk.table import listed_versions

if TYPE_CHECKING:
    from sim.fit.fitting import Fit
    from sim.fit.hints import LogHints
    from sim.goals import Limits
    from sim.scenario.draft import Draft


def _goal(metavar: str, text: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=text, rich_help_panel=GOAL_PANEL)


def _choose(metavar: str, text: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=text, rich_help_panel="What to choose from")


@with_log_hints
@with_limits
def command(
    hints: "LogHints",
    limits: "Limits",
    paths: Annotated[
        list[Path], Argument(metavar="LOG...|SCENARIO", help="GC logs, or a scenario's YAML file.", show_default=False)
    ],
    headroom: Annotated[float, _goal("X", "The limits must also hold at X times the load.")] = 1,
    minimise: Annotated[
        str | None,
        _goal("memory|cpu|cost", "Default: cost if there are prices, else memory.", "--minimise", "--minimize"),
    ] = None,
    maximise: Annotated[
        str | None, _goal("load", "Keep the JVM as it is, and find the highest load.", "--maximise", "--maximize")
    ] = None,
    core_price: Annotated[float | None, _goal("PRICE", "Of a core for an hour.")] = None,
    gb_price: Annotated[float | None, _goal("PRICE", "Of a GB for an hour.")] = None,
    collector: Annotated[
        list[str] | None, _choose("NAMES", "As in gc.collector, with commas. Default: the built-in ones.")
    ] = None,
    jdk: Annotated[
        list[str] | None, _choose("VERSIONS", f"{listed_versions()}, or several. Default: the present one.")
    ] = None,
    cpus: Annotated[list[str] | None, _choose("COUNTS", "Such as 2, 2,4 or 1..8. Default: as needed.")] = None,
    set_: options.Set = None,
    flags: options.Flags = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    out: options.Out = None,
    force: options.Force = False,
    as_json: Json = False,
    check: Check = False,
    plugins: options.Plugins = None,
) -> None:
    """Search collector, heap, CPUs and flags for a goal, and print a java line and Kubernetes resources.

    Whatever --flags and --set name stays as given.
    """
    from sim.cli.bars import showing_stages
    from sim.cli.console import interruptible, show, tell, warn
    from sim.reporting.tune_screen import tune_screen
    from sim.scenario.draft import parse_assignments
    from sim.store import check_folder, claim_folder
    from sim.store.files import TUNING_FILES
    from sim.tuning.findings import findings, keep
    from sim.tuning.goal import Goal
    from sim.tuning.problem import pose
    from sim.tuning.search import tune
    from sim.tuning.space import parse_space

    goal = Goal.as_asked(limits, headroom, minimise, maximise, core_price, gb_price)
    space = parse_space(collector or [], jdk or [], cpus or [])
    check_folder(out, TUNING_FILES, paths, force)  # before the fit, which takes a while
    settings = parse_assignments(set_ or [])
    problem = pose(_source(paths, hints, jobs), goal, space, settings, " ".join(flags or []))
    warn((problem.fit.warnings if problem.fit else []) + problem.warnings)
    if jobs and scheduler:
        warn(["--jobs has no effect with --scheduler"])
    with (
        claim_folder(out, f"tune-{problem.source.name}", TUNING_FILES, paths, force) as folder,
        interruptible("search"),
    ):
        with showing_stages() as on_progress:
            tuning = tune(problem, jobs, on_progress, scheduler, lambda message: warn([message]))
        keep(tuning, folder)
    if as_json:
        print_json(findings(tuning))
        tell(f"Results are in {folder}")
    else:
        show(*tune_screen(tuning), f"Results are in {folder}")
    if check:
        unmet = "the goal is unmet" if tuning.verdict == "unmet" else None
        fail_check("the trust is none" if tuning.trust.trust == "none" else unmet)


def _source(paths: list[Path], hints: "LogHints", jobs: int | None) -> "Fit | Draft":
    from sim.fit.hints import LogHints
    from sim.inputs.scenario_file import read_scenario
    from sim.tuning.problem import is_scenario_file

    scenario = next(filter(is_scenario_file, paths), None)
    if scenario is None:
        return fit_logs(paths, hints, jobs)
    if len(paths) > 1:
        raise InputError(f"{scenario}: expected either one scenario or GC logs")
    if hints != LogHints():
        raise InputError(f"{scenario}: options such as --mode and --threads describe a log; for a scenario, use --set")
    return read_scenario(scenario)
