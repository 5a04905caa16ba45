"""The limits of a goal, and how a program reads the answer. `run`, `predict` and `tune` share them."""

import json
import sys
from typing import Annotated, Any

from typer import Option

from sim.cli.option_groups import Member, option_group

GOAL_PANEL = "The goal"
CHECK_FAILED = 1

_LIMITS = {
    "p99": Member("--p99", str, "TIME", "Most p99 request latency, such as 50ms."),
    "p999": Member("--p999", str, "TIME", "Most p99.9 request latency."),
    "max_pause": Member("--max-pause", str, "TIME", "Longest pause or allocation stall."),
    "max_paused": Member("--max-paused", str, "SHARE", "Most time paused, stalled or paced, such as 5%."),
    "max_elapsed": Member("--max-elapsed", str, "TIME", "Longest that a batch may take."),
    "max_memory": Member("--max-memory", str, "SIZE", "Most memory for the process, such as 4g."),
}

Json = Annotated[bool, Option("--json", help="Print the result as JSON, and nothing else on standard output.")]
Check = Annotated[
    bool,
    Option(
        "--check",
        help="Exit with 1 if the JVM does not finish or keep up, the goal is unmet or the trust is none.",
        rich_help_panel=GOAL_PANEL,
    ),
]


def _limits(given: dict[str, Any]) -> object:
    from sim.goals import parse_limits

    return parse_limits(given)


with_limits = option_group("limits", GOAL_PANEL, _LIMITS, _limits)


def print_json(result: object) -> None:
    print(json.dumps(result, indent=2))


def fail_check(reason: str | None) -> None:
    """Exits if there is a reason."""
    if reason:
        from sim.cli.console import complain

        complain("check failed", reason)
        sys.exit(CHECK_FAILED)
