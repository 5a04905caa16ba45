"""How the objects of a lifetime class die off."""

from typing import Literal, NamedTuple

import numpy as np

from sim.heap.interface import Floats


class Shape(NamedTuple):
    kind: Literal["mean", "age"]
    scale_bytes: float
    """The lifetime, in bytes allocated meanwhile."""

    def alive_up_to(self, age_bytes: Floats) -> Floats:
        """Of one byte of this class per byte allocated, those alive that are younger than an age."""
        if self.kind == "mean":
            return -self.scale_bytes * np.expm1(-age_bytes / self.scale_bytes)
        return np.minimum(age_bytes, self.scale_bytes)

    def scaled(self, factor: float) -> "Shape":
        return Shape(self.kind, self.scale_bytes * factor)
