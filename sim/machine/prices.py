"""Counts of GC work, priced in CPU seconds."""

from sim.heap.interface import Work
from sim.scenario.costs import Costs
from sim.scenario.platform import Platform
from sim.scenario.units import KB


def scaled_costs(platform: Platform) -> Costs:
    costs = platform.costs
    times = {name: getattr(costs, name) * platform.cost_scale for name in Costs.model_fields if name.endswith("_s")}
    return costs.model_copy(update=times)


class Prices:
    def __init__(self, costs: Costs, threads: int) -> None:
        self.costs = costs
        self.thread_roots_s = threads * costs.thread_roots_s

    def calls_s(self, **calls_by_helper: float) -> float:
        """What calls to HotSpot's C++ helpers cost, where the platform's compiler did not inline them."""
        inlined = self.costs.inlined
        return self.costs.call_s * sum(calls for name, calls in calls_by_helper.items() if not getattr(inlined, name))

    def move_s(self, work: Work) -> float:
        return work.size_bytes / KB * self.costs.copy_kb_s

    def copy_s(self, work: Work) -> float:
        calls_s = self.calls_s(copy_to_survivor=work.objects, visit_reference=work.references)
        return work.objects * self.costs.copy_object_s + self.move_s(work) + calls_s

    def mark_s(self, work: Work, object_s: float | None = None) -> float:
        calls_s = self.calls_s(mark_in_bitmap=work.objects, visit_reference=work.references)
        return work.objects * (self.costs.mark_object_s if object_s is None else object_s) + calls_s
