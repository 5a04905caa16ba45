"""`jvmsim compile`."""

from typing import TYPE_CHECKING, Annotated, get_args

from typer import Option

from sim.cli import options
from sim.errors import InputError, did_you_mean

if TYPE_CHECKING:
    from sim.jit.ir.program import Program
    from sim.scenario.resolved import ResolvedScenario


def command(
    scenario: options.ScenarioFile,
    method: Annotated[str, Option(metavar="NAME|RANK", help="A written method, or a rank by hotness.")] = "0",
    after: Annotated[list[str] | None, Option(metavar="PASS", help="Show only this pass. Repeatable.")] = None,
    dot: Annotated[bool, Option("--dot", help="Print Graphviz instead of text.")] = False,
    set_: options.Set = None,
    flags: options.Flags = None,
    plugins: options.Plugins = None,
) -> None:
    """Show one method after each of C2's passes."""
    from sim.cli.console import warn
    from sim.inputs.scenario_file import read_scenario, with_settings
    from sim.jit.ir.pipeline import Pass
    from sim.scenario.draft import parse_assignments
    from sim.simulation import build_runnable

    passes = get_args(Pass)
    for name in after or []:
        if name not in passes:
            raise InputError(f"--after: expected {', '.join(passes)}, got '{name}'{did_you_mean(name, passes)}")
    draft = with_settings(read_scenario(scenario), parse_assignments(set_ or []))
    resolved = build_runnable(draft, {"jit.model": "ir"}, " ".join(flags or []))
    warn(resolved.warnings)
    if resolved.scenario.jit.top_tier < 4:
        warn(["this is what C2 would do; under these settings a run never uses it"])
    _show_passes(resolved.scenario, method, after or list(passes), dot)


def _show_passes(scenario: "ResolvedScenario", method: str, shown: list[str], dot: bool) -> None:
    from sim.cli.console import show
    from sim.jit.ir.graph import Graph
    from sim.jit.ir.pipeline import C2, Pass
    from sim.jit.ir.program import Program
    from sim.jit.methods import Methods
    from sim.machine.prices import scaled_costs
    from sim.reporting.passes import as_cluster, as_digraph, as_text, outcome

    program = Program(scenario, Methods(scenario))
    rank = _rank(method, scenario, program)
    views: list[str] = []

    def observe(done: Pass, graph: Graph) -> None:
        if done in shown:
            views.append((as_cluster if dot else as_text)(done, graph, program.names))

    compiled = C2(scenario, program, scaled_costs(scenario), compiled_bytes={}).compile(rank, observe)
    summary = list(outcome(program.names[rank], compiled, scenario.jit.ir.node_limit))
    if dot:
        show(as_digraph(views, summary))
    else:
        show(*views, "\n".join(summary))


def _rank(method: str, scenario: "ResolvedScenario", program: "Program") -> int:
    ranks = {label: rank for rank, name in enumerate(program.names) for label in (name, str(rank))}
    if method not in ranks:
        hint = did_you_mean(method, scenario.workload.methods.written)
        expected = f"a written method's name or a rank from 0 to {len(program.names) - 1}"
        raise InputError(f"--method: expected {expected}, got '{method}'{hint}")
    return ranks[method]
