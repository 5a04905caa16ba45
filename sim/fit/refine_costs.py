"""Corrects the platform's costs, so that each kind of GC work takes as long in a replay as in the log."""

from dataclasses import replace

from sim.fit.estimate import Estimate
from sim.fit.timeline import USUAL_LOCALITY, Timeline
from sim.scenario.model import Scenario

# The costs that set the time of each kind of work in a timeline.
COSTS_OF = {
    "young": ("copy_object_s", "copy_kb_s", "vm_roots_s", "g1_roots_s"),
    "mark": ("mark_object_s",),
    "scan": ("scan_object_s",),
    "update": ("update_object_s",),
    "remark": ("remark_s",),
    "full": ("full_mark_object_s", "compact_object_s"),
    "zgc_mark": ("zgc_marking",),
    "zgc_young_mark": ("zgc_young_marking",),
    "relocate": ("relocation", "zgc_forwarding_s"),
    "housekeeping": ("housekeeping_s",),
}
# Which kinds of tracing one that no log timed is like. The first that was timed leads.
_LEADERS = {
    "mark": ("young",),
    "scan": ("mark", "young"),
    "update": ("mark", "young"),
    "full": ("young",),
    "zgc_young_mark": ("zgc_mark",),
    "zgc_mark": ("zgc_young_mark",),
}
_MAX_COST_FACTOR = 20


def _time_per_unit_s(timeline: Timeline, kind: str) -> float:
    runs = timeline.work[kind]
    return sum(seconds for seconds, _ in runs) / max(sum(size for _, size in runs), 1e-9)


def match_costs(
    estimate: Estimate, logged: Timeline, replayed: Timeline, settings: Scenario, kinds: set[str]
) -> Estimate:
    for kind, names in ((kind, names) for kind, names in COSTS_OF.items() if kind in kinds):
        wanted_s, took_s = _time_per_unit_s(logged, kind), _time_per_unit_s(replayed, kind)
        for name in names if wanted_s and took_s else ():
            estimate = scale_cost(estimate, name, min(max(wanted_s / took_s, 1 / 3), 3), _MAX_COST_FACTOR, settings)
    return estimate


def follow_timed_costs(estimate: Estimate, timed: set[str], settings: Scenario) -> Estimate:
    """Tracing that no log timed is as much dearer or cheaper than usual as the tracing that one did."""
    usual, costs = settings.platform.costs, dict(estimate.costs)
    for kind, leaders in _LEADERS.items():
        if kind not in timed and (leader := next((each for each in leaders if each in timed), None)):
            leading = COSTS_OF[leader][0]
            usual_s = getattr(usual, leading) * (USUAL_LOCALITY if leader == "young" else 1)
            costs |= {name: getattr(usual, name) * costs.get(leading, usual_s) / usual_s for name in COSTS_OF[kind]}
    return replace(estimate, costs=costs)


def scale_cost(estimate: Estimate, name: str, factor: float, max_factor: float, settings: Scenario) -> Estimate:
    """It stays within `max_factor` of the preset's, or of its estimate if that is further off."""
    usual = getattr(settings.platform.costs, name)
    cost = estimate.costs.get(name, usual)
    scaled = min(max(cost * factor, min(cost, usual / max_factor)), max(cost, usual * max_factor))
    return replace(estimate, costs=estimate.costs | {name: scaled})
