"""What the barriers in force cost the mutators."""

from collections.abc import Sequence
from typing import Literal

from sim.scenario.model import Scenario

GcActivity = Literal["idle", "marking", "relocation"]
_OPEN_DURING = {
    "idle": ("always",),
    "marking": ("always", "marking", "cycle"),
    "relocation": ("always", "relocation", "cycle"),
}


def barrier_overhead(
    scenario: Scenario, instruction_s: float, activity: GcActivity, share_by_tier: Sequence[float]
) -> float:
    """CPU time in barriers per second of barrier-free, fully compiled work."""
    references = scenario.workload.references
    instructions_per_s = 0.0
    for barrier in scenario.barriers.values():
        if barrier.enabled:
            accesses_per_s = references.loads_per_s if barrier.access == "load" else references.stores_per_s
            slow_share = barrier.slow_share if barrier.slow_during in _OPEN_DURING[activity] else 0
            carried = sum(share for tier, share in enumerate(share_by_tier) if tier in barrier.tiers)
            instructions_per_s += (
                accesses_per_s * carried * (barrier.instructions + slow_share * barrier.slow_instructions)
            )
    return instructions_per_s * instruction_s
