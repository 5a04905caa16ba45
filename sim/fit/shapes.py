"""How the objects of a lifetime class die off, and what a sighting would find of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from sim.fit.timeline import Sighting
from sim.heap.interface import Floats


@dataclass(frozen=True)
class Shape:
    kind: Literal["mean", "age", "leak"]
    scale_bytes: float = math.inf
    """The lifetime, in bytes allocated meanwhile."""

    def alive_up_to(self, age_bytes: Floats) -> Floats:
        """Of one byte of this class per byte allocated, those alive that are younger than an age."""
        if self.kind == "mean":
            return -self.scale_bytes * np.expm1(-age_bytes / self.scale_bytes)
        return np.minimum(age_bytes, self.scale_bytes)

    def seen_by_phase(self, sightings: Sequence[Sighting], edges_bytes: Floats) -> Floats:
        """What each sighting (a row) would find of each phase (a column), if all bytes were of this class."""
        at, start, end = np.array([(each.at_bytes, each.from_bytes, each.to_bytes) for each in sightings]).T[:, :, None]
        return -np.diff(self.alive_up_to(at - np.clip(edges_bytes, start, end)))


LEAK = Shape("leak")
