"""What each barrier did in a run, and the check for one that is there and never runs."""

from collections.abc import Mapping

from sim.events import BarrierCounts
from sim.gc.barriers import Usage
from sim.jit.compiler import Figures, SiteCounts
from sim.scenario.barriers import Barrier
from sim.scenario.presets import builtin_barriers

_AS_FIGURES = ("sites_emitted", "executions", "slow_paths", "calls", "callee_runs", "accesses_missed")


def barrier_counts(time_s: float, sites: Mapping[str, SiteCounts], usage: Mapping[str, Usage]) -> list[BarrierCounts]:
    return [
        BarrierCounts(
            time_s=time_s,
            barrier=name,
            sites_emitted=round(sites[name].emitted),
            sites_elided=sites[name].elided,
            calls_dropped=sites[name].calls_dropped,
            executions=round(used.executions),
            executions_elided=round(used.elided),
            slow_paths=round(used.slow_paths),
            calls=round(used.calls),
            callee_runs=round(used.callee_runs),
            accesses_missed=round(used.missed),
            cpu_s=used.cpu_s,
        )
        for name, used in usage.items()
    ]


def _finding(counts: BarrierCounts, should_call: bool) -> str | None:
    if counts.calls_dropped:
        return "its call was expanded, then removed as dead code"
    if not counts.executions and counts.sites_emitted:
        return "it was expanded but never ran"
    if not counts.executions and counts.accesses_missed:
        return "no code ran in a tier that carries it"
    if should_call and counts.executions and not counts.calls:
        return "it runs, but its tests never let it reach its call"
    return "it is called, but its callee never does its work" if counts.calls and not counts.callee_runs else None


def barrier_figures(barriers: list[BarrierCounts], defined: Mapping[str, Barrier]) -> Figures:
    """The counts of the scenario's own barriers. The check covers the collector's too, if they were changed to fail."""
    own = [counts for counts in barriers if counts.barrier not in builtin_barriers()]
    figures: Figures = {f"{each.barrier}_{key}": getattr(each, key) for each in own for key in _AS_FIGURES}
    findings = [
        f"{counts.barrier}: {finding}"
        for counts in barriers
        if counts in own or counts.calls_dropped or counts.accesses_missed
        if (finding := _finding(counts, should_call=counts in own and defined[counts.barrier].callee is not None))
    ]
    return figures | ({"barrier_check": "; ".join(findings) or "ok"} if own or findings else {})
