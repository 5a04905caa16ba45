"""A goal, and whether it holds, as text."""

from collections.abc import Mapping

from rich.text import Text

from sim.goals import MEASURES, GoalCheck, Limits
from sim.reporting.quantities import span
from sim.reporting.terminal import plain
from sim.summary import Summary

ENDINGS = {
    "oom": "runs out of memory",
    "killed": "is killed",
    "corrupt": "corrupts its heap",
    "stuck": "makes no progress",
    "behind": "falls behind its traffic",
    "thrashing": "does little but collect",
    "impossible": "cannot have these settings",
}


def figure(key: str, value: float) -> str:
    """In the unit that ends its key."""
    match key.rpartition("_")[2]:
        case "ms":
            return span(value)
        case "s":
            return span(value * 1e3)
        case "mb":
            return f"{value:,.0f} MB"
    return f"{value:.3g}%"


def describe_limits(limits: Limits) -> str:
    return " and ".join(f"{MEASURES[key].label} at most {figure(key, most)}" for key, most in limits.items())


def goal_screen(check: GoalCheck) -> Text:
    if check.ending != "ok":
        return plain(f"The goal does not hold: the JVM {ENDINGS[check.ending]}", "bold red")
    if check.missed:
        heading = plain("The goal does not hold", "bold red")
    elif check.at_risk:
        heading = plain("The goal holds, but not across the 80% range", "bold yellow")
    else:
        heading = plain("The goal holds", "bold green")
    return heading + plain("".join(f"\n  {_against_limit(check, key)}" for key in check.limits), "not bold default")


def _against_limit(check: GoalCheck, key: str) -> str:
    label = MEASURES[key].label
    if key not in check.figures:
        return f"{label}: not measured, since the run ends within its warm-up (workload.warm_up)"
    is_over_at_the_top = key in check.at_risk and check.highs.get(key, 0) > check.limits[key]
    high = f", and up to {figure(key, check.highs[key])}" if is_over_at_the_top else ""
    value = figure(key, check.figures[key]) + high + " in the log itself" * (key in check.missed_in_log)
    return (
        f"{label}: {value}, {'over' if key in check.missed else 'against'} a limit of {figure(key, check.limits[key])}"
    )


def failure(summary: Summary, check: GoalCheck | None, outcomes: Mapping[str, int] | None = None) -> str | None:
    """Why a run would not pass `--check`. A prediction has the `outcomes` of its variants."""
    check = check or GoalCheck({}, summary)
    if check.ending != "ok":
        return f"the JVM {ENDINGS[check.ending]}"
    if outcomes and 2 * outcomes.get("ok", 0) < sum(outcomes.values()):
        return "most of the variants behind the ranges do not finish"
    return "; ".join(_against_limit(check, key) for key in check.missed) or None
