"""Humongous objects. A log counts their regions, which gives their share and, by Little's law, their lifetime."""

from typing import NamedTuple

import numpy as np

from sim.fit.shapes import Shape
from sim.fit.timeline import Timeline

_LASTING = 0.25  # of the log: data that would live so long never dies
_STEADY = 0.3  # the deviation over the mean of what is alive: below it, objects wait in a queue
_FEW_REGIONS = 2.5


class LargeObjects(NamedTuple):
    passing_bytes: float
    """Allocated in all, and dead in time."""
    shape: Shape | None
    """None if they die before a pause can see them."""
    linger: bool
    """Young pauses do not free them, as if they held references."""
    lasting_bytes: float = 0
    loaded_at_bytes: float = 0
    """The position by which the lasting ones were there. 0 if they were from the start."""


def fit_large_objects(timeline: Timeline, region_bytes: int, from_launch: bool) -> LargeObjects:
    total_bytes, large_bytes = timeline.at_bytes, sum(each.large_bytes for each in timeline.intervals)
    linger = bool(timeline.lingering_large_bytes > large_bytes / 2)
    if linger or not timeline.large:
        return LargeObjects(large_bytes, None, linger)
    at_bytes, left_bytes = np.array([(each.at_bytes, each.live_bytes) for each in timeline.large]).T
    late_bytes = left_bytes[at_bytes >= min(total_bytes / 3, at_bytes[-1])]
    lasting_bytes = float(late_bytes.min()) * bool(late_bytes.mean() > _LASTING * large_bytes)
    passing_bytes = max(0.0, large_bytes - lasting_bytes * from_launch)
    shape = None
    if (alive_bytes := float(late_bytes.mean()) - lasting_bytes) > 0 and passing_bytes > region_bytes:
        is_queue = late_bytes.std() < _STEADY * alive_bytes
        shape = Shape("age" if is_queue else "mean", min(alive_bytes / passing_bytes, 1) * total_bytes)
    if lasting_bytes < _FEW_REGIONS * region_bytes:
        return LargeObjects(passing_bytes, shape, False)
    loaded_at_bytes = float(at_bytes[np.argmax(left_bytes >= lasting_bytes)]) * from_launch
    return LargeObjects(passing_bytes, shape, False, lasting_bytes, loaded_at_bytes)
