"""A generation's regions, with stable ids and a last region that later copies go on filling."""

import numpy as np

from sim.heap.cohort.classes import Classes
from sim.heap.cohort.regions import Regions
from sim.heap.interface import RegionIds


class RegionSpace:
    def __init__(self, classes: Classes, region_bytes: int) -> None:
        self.regions = Regions(classes)
        self.used_bytes = 0.0
        self._region_bytes = region_bytes
        self._next_id = 0

    @property
    def room_in_last_bytes(self) -> float:
        room_bytes = self._region_bytes - float(self.regions.used[-1]) if len(self.regions) else 0.0
        return room_bytes if room_bytes >= 1 else 0.0

    def adopt(self, regions: Regions) -> None:
        """Take regions over as they are."""
        regions.ids[:] = np.arange(self._next_id, self._next_id + len(regions))
        self._next_id += len(regions)
        self._hold(self.regions + regions)

    def fill(self, copies: Regions) -> None:
        """Write copies into the last region, then into new ones."""
        room_bytes = self.room_in_last_bytes
        packed = copies.packed(self._region_bytes, room_bytes)
        if room_bytes and len(packed):
            self.regions.pour_into_last(packed)
            packed = packed[1:]
        self.adopt(packed)

    def take(self, ids: RegionIds | None = None) -> Regions:
        """Remove and return some regions, or all."""
        if ids is not None and not len(ids):
            return self.regions[:0]
        chosen = np.ones(len(self.regions), bool) if ids is None else np.isin(self.regions.ids, ids)
        taken = self.regions[chosen]
        self._hold(self.regions[~chosen])
        return taken

    def _hold(self, regions: Regions) -> None:
        self.regions = regions
        self.used_bytes = float(regions.used.sum())
