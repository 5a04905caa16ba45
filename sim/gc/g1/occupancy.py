"""G1's view of the heap: counts of regions."""

from typing import NamedTuple, Self

from sim.heap.interface import Heap


class Occupancy(NamedTuple):
    eden: int
    survivor: int
    old: int
    humongous: int

    @classmethod
    def of(cls, heap: Heap) -> Self:
        regions = heap.geometry.regions
        return cls(regions(heap.eden_bytes), regions(heap.survivor_bytes), heap.old_regions, regions(heap.large_bytes))

    @property
    def tenured(self) -> int:
        return self.old + self.humongous

    @property
    def total(self) -> int:
        return self.eden + self.survivor + self.old + self.humongous
