"""How header and reference widths change the size of objects."""

import math
from dataclasses import dataclass

from sim.scenario.model import Scenario
from sim.scenario.units import SizeRange


@dataclass(frozen=True, slots=True)
class Density:
    """Objects and references in one heap byte, and heap bytes per byte of the workload's own layout."""

    objects: float
    references: float
    inflation: float


def mean_size_bytes(sizes: SizeRange) -> float:
    low, high = sizes.low_bytes, sizes.high_bytes
    return (high - low) / math.log(high / low) if high > low else low


def density(scenario: Scenario, size_bytes: float, reference_array: bool = False) -> Density:
    """For objects whose mean size is `size_bytes` with 12-byte headers and 4-byte references.

    Sizes around a mean fall evenly on the 8-byte alignment, so on average padding neither adds nor saves.
    """
    slots = (size_bytes - 12) / 4
    references = slots if reference_array else min(scenario.workload.references.per_object, slots)
    actual_bytes = size_bytes - 4 * scenario.heap.compact_headers + 4 * references * (not scenario.heap.compressed_oops)
    return Density(1 / actual_bytes, references / actual_bytes, actual_bytes / size_bytes)
