"""Data that dies when the program or a collector lets go of it, not by its age: retained data and the soft cache."""

import math

import numpy as np
from numpy.typing import NDArray

from sim.heap.cohort.classes import Classes
from sim.heap.cohort.regions import Regions
from sim.heap.interface import Activity, Floats
from sim.heap.retained import RetainedCurve
from sim.heap.soft import SoftCache
from sim.scenario.workload import Workload

_LEAST_SURVIVAL = 1e-14  # keeps the hazard finite when everything is dropped


class HeldData:
    def __init__(self, workload: Workload, classes: Classes) -> None:
        self._classes, self._inflation = classes, classes.inflation.tolist()
        self._curve = RetainedCurve(workload)
        self._passing_bytes = float(self._curve.first_passing_bytes)
        self.hazard = 0.0
        """The clock of the retained data that passes: a share of exp(-n) is left after it has gone on by n."""
        self.soft = SoftCache(workload.soft) if workload.soft else None
        self._miss_share = 0.0

    def at_start(self) -> list[tuple[int, float]]:
        """Classes and their sizes in the workload's own layout."""
        sizes = [
            (-1, self._curve.first_lasting_bytes),
            (self._classes.passing, self._passing_bytes),
            (self._classes.soft, self.soft.held_bytes if self.soft else 0),
        ]
        return [(index, size_bytes) for index, size_bytes in sizes if size_bytes]

    def plan(self, activity: Activity, max_seconds: float) -> tuple[float, float]:
        """The soft cache's growth per second, and for how long that holds."""
        if not self.soft:
            return 0.0, max_seconds
        self._miss_share = self.soft.miss_share
        bytes_per_s = activity.soft_bytes_per_s * self._miss_share * self._inflation[self._classes.soft]
        return bytes_per_s, min(max_seconds, self.soft.steady_s(activity.soft_bytes_per_s))

    def advance(self, activity: Activity, seconds: float, bytes_by_class: list[float]) -> None:
        """Also adds the soft cache's growth to `bytes_by_class`."""
        if change_bytes := activity.passing_bytes_per_s * seconds:
            before_bytes, self._passing_bytes = self._passing_bytes, max(0.0, self._passing_bytes + change_bytes)
            if self._passing_bytes < before_bytes:
                self.hazard -= math.log(max(self._passing_bytes / before_bytes, _LEAST_SURVIVAL))
        if self.soft:
            looked_up_bytes, index = activity.soft_bytes_per_s * seconds, self._classes.soft
            self.soft.look_up(looked_up_bytes, looked_up_bytes * self._miss_share)
            bytes_by_class[index] = looked_up_bytes * self._miss_share * self._inflation[index]

    def clear_soft(self, old: Regions, young: list[Regions], only_old: NDArray[np.intp] | None = None) -> None:
        """Clear stale references in these regions, which are in the order of their data's age.

        With `only_old`, the collection traces just those positions of the old generation.
        """
        if not (soft := self.soft):
            return
        early_bytes, stale_share = soft.stale()
        if soft.clears_all and only_old is None:
            soft.clears_all, early_bytes, stale_share = False, math.inf, 1.0
        if not stale_share:
            return
        inflation = self._inflation[self._classes.soft]
        early_bytes *= inflation
        for regions in (old, *young):
            held: Floats = regions.live[self._classes.soft]
            cleared = stale_share * np.clip(early_bytes - (held.cumsum() - held), 0, held)
            early_bytes -= float(held.sum())
            if regions is old and only_old is not None:
                cleared *= np.bincount(only_old, minlength=len(old))
            held -= cleared
            soft.held_bytes = max(0.0, soft.held_bytes - float(cleared.sum()) / inflation)
