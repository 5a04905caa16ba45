"""Few corners for a long curve."""

import numpy as np
from numpy.typing import NDArray

from sim.heap.interface import Floats


def corners(xs: Floats, ys: Floats, tolerance: float, most: int) -> NDArray[np.intp]:
    """The positions of points between which straight lines stay within `tolerance` of the curve, or the best `most`."""
    kept = np.unique([0, len(xs) - 1])
    while len(kept) < most:
        gaps = np.abs(ys - np.interp(xs, xs[kept], ys[kept]))
        gaps[kept] = 0
        if gaps.max() <= tolerance:
            break
        kept = np.sort(np.append(kept, gaps.argmax()))
    return kept


def running_total(values: Floats) -> Floats:
    """From zero, so it has an entry for each edge between the values."""
    return np.concatenate(([0.0], np.cumsum(values)))
