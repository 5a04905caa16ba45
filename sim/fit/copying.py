"""Object sizes, as the length of collections reveals them: small objects cost more per byte to copy or mark."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from sim.fit.lifetimes import Survivors, thinned
from sim.fit.shapes import Shape
from sim.fit.timeline import Timeline
from sim.heap.interface import Floats
from sim.scenario.units import KB

_SMALLEST_BYTES, _LARGEST_BYTES = 24, 16 * KB
_MANY_PAUSES = 300


@dataclass(frozen=True)
class Copying:
    object_bytes: dict[Shape, int]
    fixed_s: float
    """Worker time of a collection that finds nothing alive."""
    noise: float


def most_noise(collections: int, are_concurrent: bool) -> float:
    """Among few pauses, what looks like scatter is mostly misfit, and would lengthen every predicted tail.

    The limits are calibrated to the scored recordings.
    """
    return 0.5 if are_concurrent else 0.4 if collections > _MANY_PAUSES else 0.15


def fit_copying(timeline: Timeline, survivors: Survivors, edges_bytes: Floats) -> Copying | None:
    if not timeline.timed or not survivors.shares:
        return None
    sightings, times_s = zip(*thinned(timeline.timed), strict=True)
    worker_s, copied_bytes = np.array(times_s).clip(1e-5), np.array([each.live_bytes for each in sightings])
    by_class = np.array(
        [shape.seen_by_phase(sightings, edges_bytes) @ shares for shape, shares in survivors.shares.items()]
    ).T
    by_class *= (copied_bytes / by_class.sum(axis=1).clip(1))[:, None]
    object_s, byte_s, usual_fixed_s = timeline.prices
    mean_byte_s = max(worker_s.sum() - usual_fixed_s * len(worker_s), worker_s.sum() / 10) / max(copied_bytes.sum(), 1)
    # Unknowns are multiples of the usual fixed time and of the mean cost per byte, each drawn weakly toward 1.
    columns = np.column_stack((np.full(len(worker_s), usual_fixed_s), by_class * mean_byte_s))
    weights = 1 / (0.25 * np.sqrt(worker_s * np.median(worker_s)))
    pulls = np.array([1.5] + [1.0] * by_class.shape[1])
    multiples, _ = nnls(
        np.vstack((columns * weights[:, None], np.diag(pulls))), np.concatenate((worker_s * weights, pulls))
    )
    residuals = np.log(worker_s / (columns @ multiples).clip(1e-6))
    per_object_s = (multiples[1:] * mean_byte_s - byte_s).clip(1e-15)
    sizes_bytes = (object_s / per_object_s).clip(_SMALLEST_BYTES, _LARGEST_BYTES)
    # Scatter from one pause to the next, which a slow drift does not inflate. 0.954 is its median for a unit normal.
    noise = float(np.median(np.abs(np.diff(residuals)))) / 0.954 if len(residuals) > 4 else 0.1
    sizes = dict(zip(survivors.shares, map(round, sizes_bytes), strict=True))
    return Copying(
        sizes, float(multiples[0] * usual_fixed_s), min(noise, most_noise(len(timeline.timed), bool(timeline.cycles)))
    )
