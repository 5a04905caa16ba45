"""One segment of the code cache. Code never moves, so freeing it leaves holes."""

from bisect import bisect_left, insort

import numpy as np

from sim.jit.methods import Indices


class CodeHeap:
    def __init__(self, start: int, capacity_bytes: int) -> None:
        self.start, self.end = start, start + capacity_bytes
        self._top = start
        self._holes: list[tuple[int, int]] = []  # size and address, smallest first

    @property
    def largest_free_bytes(self) -> int:
        return max(self.end - self._top, self._holes[-1][0] if self._holes else 0)

    def allocate(self, size_bytes: int) -> int | None:
        """The address of the hole that fits best, or failing that of fresh room."""
        best = bisect_left(self._holes, (size_bytes, 0))
        if best < len(self._holes):
            hole_bytes, address = self._holes.pop(best)
            if hole_bytes > size_bytes:
                insort(self._holes, (hole_bytes - size_bytes, address + size_bytes))
            return address
        if self._top + size_bytes > self.end:
            return None
        self._top += size_bytes
        return self._top - size_bytes

    def allocate_in_bulk(self, sizes_bytes: Indices) -> Indices | None:
        """What `allocate` would answer for each, if that is fresh room for all of them."""
        ends: Indices = self._top + sizes_bytes.cumsum()
        if ends[-1] > self.end or (self._holes and self._holes[-1][0] >= sizes_bytes.min()):
            return None
        self._top = int(ends[-1])
        return ends - sizes_bytes

    def free(self, addresses: Indices, sizes_bytes: Indices) -> None:
        """Free those of the blocks that lie in this segment, and merge them with the holes beside them."""
        own = (addresses >= self.start) & (addresses < self.end)
        if not own.any():
            return
        hole_bytes, hole_addresses = np.array(self._holes, int).reshape(-1, 2).T
        starts = np.sort(np.concatenate([addresses[own], hole_addresses]))
        ends = np.sort(np.concatenate([(addresses + sizes_bytes)[own], hole_addresses + hole_bytes]))
        apart = starts[1:] != ends[:-1]
        starts, ends = starts[np.append(True, apart)], ends[np.append(apart, True)]
        if ends[-1] == self._top:
            self._top, starts, ends = int(starts[-1]), starts[:-1], ends[:-1]
        self._holes = sorted(zip((ends - starts).tolist(), starts.tolist(), strict=True))
