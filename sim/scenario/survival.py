"""A survival curve, and the lifetime classes that stand for it."""

import math
from itertools import pairwise
from typing import Any, Literal

from sim.errors import SettingError
from sim.scenario.section import Section
from sim.scenario.units import Share, Span, format_duration

MAX_CLASSES = 32
MAX_POINTS = 24
_FIRST_DEATHS = 1 / 16  # of the first point's age
_AGE_RATIO_PER_CLASS = 2.0


class SurvivalPoint(Section):
    """How much of the allocated bytes reaches an age."""

    age_s: Span
    """Between two points, and from a sixteenth of the first one's age, deaths spread evenly on a log scale."""
    alive: Share
    """What is alive at the last point never dies."""
    clock: Literal["work", "wall"] = "work"
    """Of the bytes that die between the point before and this one; as in `workload.lifetimes`."""


def lifetimes_of(curve: tuple[SurvivalPoint, ...]) -> list[dict[str, Any]]:
    """Classes of fixed ages, as a scenario writes them. They pass through every point exactly."""
    _check_falls(curve)
    birth = curve[0].model_copy(update={"age_s": curve[0].age_s * _FIRST_DEATHS, "alive": 1.0})
    spans = [(start, end) for start, end in pairwise((birth, *curve)) if end.alive < start.alive]
    doublings = [math.log(end.age_s / start.age_s, _AGE_RATIO_PER_CLASS) for start, end in spans]
    # Each span rounds up by at most one class, and one is kept for what never dies.
    classes_per_doubling = min(1.0, (MAX_CLASSES - 1 - len(spans)) / (sum(doublings) or 1))
    lifetimes: list[dict[str, Any]] = []
    for (start, end), width in zip(spans, doublings, strict=True):
        count = math.ceil(width * classes_per_doubling)
        for index in range(count):
            age_s = start.age_s * (end.age_s / start.age_s) ** ((index + 0.5) / count)
            share = (start.alive - end.alive) / count
            lifetimes.append({"share": float(f"{share:.9g}"), "age": f"{age_s:.6g}s", "clock": end.clock})
    return lifetimes + ([{"share": curve[-1].alive, "leak": True}] if curve[-1].alive else [])


def _check_falls(curve: tuple[SurvivalPoint, ...]) -> None:
    for index, (earlier, later) in enumerate(pairwise(curve), 1):
        if later.age_s <= earlier.age_s:
            raise SettingError(
                f"survival.{index}.age", f"expected more than the point before, {format_duration(earlier.age_s)}"
            )
        if later.alive > earlier.alive:
            raise SettingError(f"survival.{index}.alive", f"expected at most the point before, {earlier.alive:g}")
