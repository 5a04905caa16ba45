"""Divides a timeline into a few phases in which allocation and survival are steady."""

import math
from dataclasses import dataclass

import numpy as np

from sim.fit.timeline import Timeline
from sim.heap.interface import Floats

_MOST_PHASES, _MOST_PHASES_OF_HOURS = 8, 16  # a log of hours may have a start-up and waves too
_MAX_PIECES = 400
# Stretches merge while they differ by less than about these: in the logarithm of the allocation rate, in the square
# root of the share that collections keep, and in the large objects' share.
_TOLERANCES = np.array([0.25, 0.08, 0.15])


@dataclass(frozen=True)
class Phases:
    """Arrays with an entry per phase."""

    wall_s: Floats
    running_s: Floats
    small_bytes: Floats
    large_bytes: Floats

    @property
    def size_bytes(self) -> Floats:
        return self.small_bytes + self.large_bytes

    @property
    def edges_bytes(self) -> Floats:
        return np.concatenate(([0.0], np.cumsum(self.size_bytes)))


def find_phases(timeline: Timeline) -> Phases:
    """Merges the most alike neighbours, again and again."""
    end_s, small_bytes, large_bytes, kept_bytes = np.array(timeline.intervals).T
    edges_s = np.concatenate(([timeline.start_s or 0], end_s))
    wall_s, running_s = np.diff(edges_s).clip(1e-4), timeline.clock.running_s(edges_s)
    known = ~np.isnan(kept_bytes)
    sums = np.array([wall_s, running_s, small_bytes, large_bytes, np.where(known, kept_bytes, 0), small_bytes * known])
    starts = np.arange(0, len(wall_s), math.ceil(len(wall_s) / _MAX_PIECES))
    pieces = np.add.reduceat(sums, starts, axis=1)
    most = _MOST_PHASES_OF_HOURS if wall_s.sum() > 3600 else _MOST_PHASES
    while pieces.shape[1] > 1:
        costs = _merge_costs(pieces)
        cheapest = int(np.argmin(costs))
        if pieces.shape[1] <= most and costs[cheapest] > 1:
            break
        pieces[:, cheapest] += pieces[:, cheapest + 1]
        pieces = np.delete(pieces, cheapest + 1, axis=1)
    return Phases(*pieces[:4])


def _merge_costs(pieces: Floats) -> Floats:
    """Ward's criterion for each pair of neighbours, in units where 1 is a tolerance over a twentieth of the run."""
    _, running_s, small_bytes, large_bytes, kept_bytes, known_bytes = pieces
    size_bytes = np.maximum(small_bytes + large_bytes, 1)
    kept_share = np.sqrt(np.where(known_bytes > 0, kept_bytes.clip(0) / known_bytes.clip(1), np.nan))
    features = np.array([np.log(size_bytes / running_s), kept_share, large_bytes / size_bytes]) / _TOLERANCES[:, None]
    weights = 10 * (running_s / running_s.sum() + size_bytes / size_bytes.sum())
    distances = np.nansum(np.diff(features) ** 2, axis=0)
    costs: Floats = distances * weights[:-1] * weights[1:] / (weights[:-1] + weights[1:])
    # A stretch that allocates nothing has no place on the axis of allocation.
    return np.where(np.minimum(size_bytes[:-1], size_bytes[1:]) <= 1, 0, costs)
