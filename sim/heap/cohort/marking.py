"""Marking on the cohort heap: a snapshot of the garbage at the start, paid for step by step."""

from collections.abc import Callable

import numpy as np

from sim.heap.cohort.space import RegionSpace
from sim.heap.interface import Census, Floats, Work


class CohortMarking:
    def __init__(self, space: RegionSpace, work: Work, release: Callable[[float], None]) -> None:
        """`release` is told the bytes in the regions that `finish` frees."""
        self._space = space
        self._left = work
        self._release = release
        self._ids = space.regions.ids.copy()
        live_bytes = space.regions.live_bytes()
        self._garbage_bytes = space.regions.used - live_bytes
        self.live_bytes_by_age: Floats = np.bincount(space.regions.age.astype(int), live_bytes, 1).astype(float)

    def step(self, max_objects: float) -> Work:
        share = min(1.0, max_objects / self._left.objects) if self._left.objects else 1.0
        done, self._left = self._left * share, self._left * (1 - share)
        return done

    def finish(self) -> Census:
        regions = self._space.regions
        live_bytes = regions.used.copy()
        count = len(self._ids)
        if 0 < count <= len(regions) and regions.ids[count - 1] == self._ids[-1]:  # ids only rise, so none has gone
            live_bytes[:count] -= self._garbage_bytes
        else:
            now, then = self._space.find(self._ids)
            live_bytes[now] -= self._garbage_bytes[then]
        alive = live_bytes >= 1
        census = Census(regions.ids[alive].astype(np.int64), regions.used[alive], live_bytes[alive])
        self._release(float(self._space.take_where(~alive).used.sum()))
        return census
