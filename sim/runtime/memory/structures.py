"""What each collector keeps beside the heap. The sizes follow from HotSpot's layouts."""

from dataclasses import dataclass

from sim.events import Pause, Traced
from sim.gc.collector import Vm
from sim.heap.layout import density, mean_size_bytes
from sim.runtime.memory.heap_pages import HeapPages
from sim.scenario.model import Scenario

_CARD_TABLE = 1 / 512  # a byte per card. A block offset table, and JDK 17's card counts, are as large
_PARALLEL_SUMMARY = 1 / 512  # before JDK 25: where each block of a compacted region goes
_G1_REGION_BYTES = {17: 3300, 21: 3300, 25: 700}  # measured on 21 and 25: validation/measure_memory.py
# 8-byte entries, in tables with twice as many as needed, rounded up to a power of two: on average 1.44 times that.
_FORWARDING_BYTES_PER_OBJECT = 8 * 2 * 1.44


@dataclass(frozen=True)
class Tables:
    """Sizes as shares of what they describe."""

    of_committed: float = 0
    of_resident: float = 0
    of_compacted: float = 0
    """Of the heap in use at a full collection, which alone touches them."""
    of_old: float = 0
    per_copied_byte: float = 0


def tables_of(scenario: Scenario) -> Tables:
    """A collector of the user's own is taken to have none."""
    jdk, heap = scenario.jdk, scenario.heap
    bitmap = 1 / (8 * heap.object_alignment_bytes)  # a bit wherever an object may start
    match scenario.gc.collector:
        case "serial":
            return Tables(of_committed=_CARD_TABLE, of_old=_CARD_TABLE)
        case "parallel":  # before JDK 25 it marks the end of each object too
            marks = bitmap if jdk == 25 else 2 * bitmap + _PARALLEL_SUMMARY
            return Tables(of_committed=_CARD_TABLE, of_old=_CARD_TABLE, of_compacted=marks)
        case "g1":  # JDK 17 keeps the previous marking's bitmap beside the next one's
            return Tables(
                of_committed=_CARD_TABLE + _G1_REGION_BYTES[jdk] / (heap.region_size_bytes or 1),
                of_resident=(2 if jdk == 17 else 1) * (bitmap + _CARD_TABLE),
                of_old=scenario.platform.costs.g1_remembered_share,
            )
        case "shenandoah":  # a strong and a weak mark
            return Tables(of_resident=2 * bitmap)
        case "zgc":  # likewise; and two remembered sets, with a bit per field
            objects_per_byte = density(scenario, mean_size_bytes(scenario.workload.object_size)).objects
            return Tables(
                of_resident=2 * bitmap,
                of_old=2 / 64 if scenario.gc.generational else 0,
                per_copied_byte=_FORWARDING_BYTES_PER_OBJECT * objects_per_byte,
            )
    return Tables()


class Structures:
    """Memory that the C library once gave out is seldom returned, so each part stays at its largest."""

    def __init__(self, vm: Vm, pages: HeapPages) -> None:
        self._heap, self._pages = vm.heap, pages
        self._tables = tables_of(vm.scenario)
        self._old_bytes = self._compacted_bytes = 0.0
        self._copied_bytes: dict[str | None, int] = {}

    def note(self, event: Pause | Traced) -> None:
        if isinstance(event, Traced):  # each generation has forwarding tables of its own
            self._copied_bytes[event.generation] = max(self._copied_bytes.get(event.generation, 0), event.copied_bytes)
        elif event.name == "Full":
            self._compacted_bytes = max(self._compacted_bytes, event.heap_before_bytes or 0)

    def size_bytes(self) -> float:
        tables, pages = self._tables, self._pages
        self._old_bytes = max(self._old_bytes, self._heap.old_bytes)
        return (
            tables.of_committed * pages.committed_bytes
            + tables.of_resident * pages.resident_bytes
            + tables.of_compacted * self._compacted_bytes
            + tables.of_old * self._old_bytes
            + tables.per_copied_byte * sum(self._copied_bytes.values())
        )
