"""The limits that a user can put on a run, and whether a summary keeps them."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from sim.errors import InputError
from sim.scenario.units import MB, parse_duration, parse_size
from sim.scenario.workload import Mode
from sim.summary import Summary

Limits = Mapping[str, float]
"""The most that each figure may be, by the keys of `MEASURES`."""

_TOLERATED_LAG_S, _TOLERATED_LAG_SHARE = 1, 0.01  # assumed: a service that ends further behind cannot keep up


def _milliseconds(written: str) -> float:
    return parse_duration(written) * 1e3


def _percent(written: str) -> float:
    try:
        if written.strip().endswith("%") and 0 <= (percent := float(written.strip()[:-1])) <= 100:
            return percent
    except ValueError:
        pass
    raise ValueError(f"expected a share such as 5%, got '{written}'")


class Measure(NamedTuple):
    """Something that a goal can limit."""

    option: str
    label: str
    parse: Callable[[str], float]
    only_for: Mode | None = None


MEASURES = {
    "latency_p99_ms": Measure("--p99", "p99 latency", _milliseconds, "service"),
    "latency_p999_ms": Measure("--p999", "p99.9 latency", _milliseconds, "service"),
    "stopped_max_ms": Measure("--max-pause", "longest pause", _milliseconds),
    "stopped_percent": Measure("--max-paused", "share paused", _percent),
    "elapsed_s": Measure("--max-elapsed", "elapsed", parse_duration, "batch"),
    "memory_mb": Measure("--max-memory", "memory", lambda written: parse_size(written) / MB),
}
_KEY_OF = {measure.option[2:].replace("-", "_"): key for key, measure in MEASURES.items()}


def parse_limits(written: Mapping[str, str | None]) -> Limits:
    """From what was typed, if anything, under each option's name in Python: `p99`, `max_pause` and so on."""
    limits = {}
    for name, text in written.items():
        if name not in _KEY_OF:
            raise InputError(f"expected limits among {', '.join(_KEY_OF)}; got '{name}'")
        if text is None:
            continue
        measure = MEASURES[key := _KEY_OF[name]]
        try:
            limits[key] = measure.parse(str(text))
        except ValueError as error:
            raise InputError(f"{measure.option}: {error}") from error
        if not limits[key]:
            raise InputError(f"{measure.option}: expected more than zero")
    return limits


def refuse_unmeasurable(limits: Limits, mode: Mode) -> None:
    for measure in (MEASURES[key] for key in limits):
        if measure.only_for not in (None, mode):
            raise InputError(
                f"{measure.option}: only a {measure.only_for} has this, and the workload is a {mode}; "
                "see --mode for a log, or workload.mode for a scenario"
            )


def measured(summary: Summary) -> dict[str, float]:
    """Those figures of `MEASURES` that the summary has. A thread that waits for memory is stopped, as in a pause."""
    waiting_percent = (summary.stall_ms + summary.pacing_ms) / 10 / (summary.elapsed_s or math.ulp(0))
    is_timed = summary.paused_percent is not None  # a plain log of ZGC has no pauses
    longest_ms = max(summary.pause_max_ms or 0, summary.stall_max_ms)
    figures = {
        "latency_p99_ms": summary.latency_p99_ms,
        "latency_p999_ms": summary.latency_p999_ms,
        "stopped_max_ms": longest_ms if is_timed or longest_ms else None,
        "stopped_percent": min(100, (summary.paused_percent or 0) + waiting_percent) if is_timed else None,
        "elapsed_s": summary.elapsed_s,
        "memory_mb": summary.rss_peak_mb,
    }
    return {key: value for key, value in figures.items() if value is not None}


def lag_of(summary: Summary) -> float:
    """How far a service ends behind its traffic, as a share of what is tolerated."""
    return (summary.behind_s or 0) / max(_TOLERATED_LAG_S, _TOLERATED_LAG_SHARE * (summary.elapsed_s or 0))


@dataclass(frozen=True)
class GoalCheck:
    limits: Limits
    summary: Summary
    highs: Mapping[str, float] = field(default_factory=dict)
    """The top of each figure's 80% range, for a prediction that has them."""
    logged: Mapping[str, float] = field(default_factory=dict)
    """A log's own figures, for a prediction that changes nothing for the better. No replay undoes what they miss."""
    outcomes: Collection[str] = ()
    """Of the variants behind the ranges."""

    @property
    def ending(self) -> str:
        """The summary's outcome, or `behind` for a service that cannot keep up."""
        return "behind" if self.summary.outcome == "ok" and lag_of(self.summary) > 1 else str(self.summary.outcome)

    @property
    def missed_in_log(self) -> list[str]:
        """The limits that only the simulation keeps."""
        figures = measured(self.summary)
        return [key for key, most in self.limits.items() if self.logged.get(key, 0) > most >= figures.get(key, 0)]

    @property
    def figures(self) -> dict[str, float]:
        figures = measured(self.summary) | {key: self.logged[key] for key in self.missed_in_log}
        return {key: figures[key] for key in self.limits if key in figures}

    @property
    def missed(self) -> list[str]:
        """With those that have no figure, as latency has none in a run that ends within its warm-up."""
        return [key for key, most in self.limits.items() if self.figures.get(key, math.inf) > most]

    @property
    def at_risk(self) -> list[str]:
        """The limits that hold, but not at the top of the range. A variant that does not finish keeps none."""
        may_fail = any(outcome != "ok" for outcome in self.outcomes)
        held = [key for key in self.limits if key not in self.missed]
        return [key for key in held if may_fail or self.highs.get(key, 0) > self.limits[key]]

    @property
    def holds(self) -> bool:
        return self.ending == "ok" and not self.missed

    def as_dict(self) -> dict[str, object]:
        return {
            "holds": self.holds,
            "ending": self.ending,
            "limits": dict(self.limits),
            "figures": {key: round(value, 6) for key, value in self.figures.items()},
            "missed": self.missed,
            "missed_in_log": self.missed_in_log,
            "at_risk": self.at_risk,
        }
