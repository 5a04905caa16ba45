"""Lifetime classes that explain the sightings of live data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from sim.fit.shapes import LEAK, Shape
from sim.fit.shares import WORTH_ANOTHER_CLASS, Leaking, ShareProblem
from sim.fit.timeline import Sighting
from sim.heap.interface import Floats

Item = TypeVar("Item")

_MAX_SIGHTINGS = 300
_NEGLIGIBLE_BYTES = 200_000
_LOOKS_TO_SEE_A_TREND = 6  # at the old generation
_SIGNIFICANT = 16  # a fall in chi-squared


@dataclass(frozen=True)
class Survivors:
    shares: dict[Shape, Floats]
    """For each class that outlives eden, its share of each phase's allocation."""
    initial_bytes: float
    """What never dies of the data that was there at the start."""


def thinned(items: Sequence[Item]) -> Sequence[Item]:
    return items[:: math.ceil(len(items) / _MAX_SIGHTINGS) or 1]


def fit_survivors(
    sightings: Sequence[Sighting], edges_bytes: Floats, initial_bytes: float, max_mortal: int
) -> Survivors:
    young, whole = (thinned([each for each in sightings if each.whole == kind]) for kind in (False, True))
    initial_bytes = min([initial_bytes, *(each.live_bytes for each in whole)])
    if not sightings:
        return Survivors({}, initial_bytes)
    step_bytes = float(np.median(np.diff(np.unique([0, 1, *(each.at_bytes for each in sightings)]))))
    # Without a look at the old generation, only deaths in the young one can be seen.
    longest_bytes = edges_bytes[-1] / 2 if whole else max(each.to_bytes - each.from_bytes for each in young) / 2
    scales_bytes = np.geomspace(step_bytes / 10, max(longest_bytes, step_bytes), 24)
    grid = [Shape(kind, float(scale)) for kind in ("age", "mean") for scale in scales_bytes]
    # Even a trickle of data that never dies keeps every region from dying whole, so it needs clear evidence.
    misfit, shares = ShareProblem(young, whole, edges_bytes, initial_bytes, "early").best(grid, max_mortal)
    sees_trend = len(whole) >= _LOOKS_TO_SEE_A_TREND
    leaks: list[Leaking] = ["any", "steady"] if sees_trend else ["any"]
    leaky_misfit, leaky_shares = min(
        (ShareProblem(young, whole, edges_bytes, initial_bytes, leaking).best(grid, max_mortal) for leaking in leaks),
        key=lambda solution: solution[0],
    )
    if leaky_misfit < WORTH_ANOTHER_CLASS * misfit or (sees_trend and misfit**2 - leaky_misfit**2 > _SIGNIFICANT):
        shares = leaky_shares
    if not whole:
        # A program that promotes steadily is more likely to let that data go than to leak it.
        steady_share = shares[LEAK][edges_bytes[1:] > edges_bytes[-1] / 2].min()
        shares[Shape("mean", edges_bytes[-1] / 4)] = unseen = np.minimum(shares[LEAK], steady_share)
        shares[LEAK] = shares[LEAK] - unseen
    kept = {shape: row for shape, row in shares.items() if row @ np.diff(edges_bytes) > _NEGLIGIBLE_BYTES}
    return Survivors(kept, initial_bytes)
