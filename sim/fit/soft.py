"""A soft cache's size. The fuller it is, the more look-ups hit, and the less of the allocation survives."""

import numpy as np

from sim.fit.timeline import Timeline
from sim.leaks import SoftCache
from sim.scenario.production import Soft

_FEWEST_SIGHTINGS, _SIGNIFICANT = 10, 2  # standard errors
_LEAST_SIZE = 2  # times the most that it held


def fit_soft(timeline: Timeline, cache: SoftCache, fill_bytes_per_s: float) -> Soft:
    """`fill_bytes_per_s` is the mean rate in the log. A cache that shows no hits has no end."""
    endless = Soft.model_construct(fill_rate_bytes_per_s=fill_bytes_per_s)
    left_bytes = {bound.at_bytes: bound.live_bytes for bound in timeline.bounds}
    sightings = [
        (max(left_bytes[each.at_bytes] - each.live_bytes / 2 - cache.floor_bytes, 1), each.live_bytes, window_bytes)
        for each in timeline.small
        if not each.whole and each.at_bytes in left_bytes and (window_bytes := each.to_bytes - each.from_bytes)
    ]
    if len(sightings) < _FEWEST_SIGHTINGS:
        return endless
    held_bytes, live_bytes, windows_bytes = np.array(sightings).T
    design = np.column_stack((windows_bytes, -windows_bytes * held_bytes / held_bytes.max()))
    (share_when_empty, fall), *_ = np.linalg.lstsq(design, live_bytes)
    scatter_bytes = np.std(live_bytes - design @ [share_when_empty, fall])
    if fall <= _SIGNIFICANT * scatter_bytes * np.sqrt(np.linalg.pinv(design.T @ design)[1, 1]):
        return endless
    size_bytes = held_bytes.max() * max(share_when_empty / fall, _LEAST_SIZE)
    miss_share = 1 - np.average(held_bytes, weights=windows_bytes) / size_bytes
    return Soft.model_construct(fill_rate_bytes_per_s=fill_bytes_per_s / miss_share, size_bytes=size_bytes)
