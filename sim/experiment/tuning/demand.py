"""Roughly what a workload needs, by arithmetic. It only tells the search where to begin."""

from typing import NamedTuple

from sim.experiment.variants import life_s
from sim.runtime.schedule import stages
from sim.scenario.model import Scenario


class Demand(NamedTuple):
    live_bytes: float
    bytes_per_s: float
    cores: float
    """That a service's traffic keeps busy on average. A batch makes do with any."""


def demand_of(scenario: Scenario, load: float) -> Demand:
    """At `load` times the scenario's own."""
    workload = scenario.workload.model_copy(update={"load": scenario.workload.load * load})
    length_s = scenario.duration_s * (workload.load if workload.mode == "batch" else 1)
    left_s, paced_cpu_s, by_class = length_s, 0.0, [0.0] * len(workload.lifetimes)
    for stage in stages(scenario.model_copy(update={"workload": workload})):
        seconds = min(stage.length_s, left_s)
        paced_cpu_s += seconds * stage.cpu_per_s * stage.paced
        for index, share in enumerate(stage.activity.shares):
            by_class[index] += seconds * stage.activity.bytes_per_s * share
        if (left_s := left_s - seconds) <= 0:
            break
    work_s = sum(by_class) / (workload.allocation_rate_bytes_per_s or 1) or length_s
    kept_bytes = sum(
        size_bytes * min(1, life_s(each) / (work_s if each.clock == "work" else length_s))
        for each, size_bytes in zip(workload.lifetimes, by_class, strict=True)
    )
    return Demand(workload.live_set_bytes + kept_bytes, sum(by_class) / length_s, paced_cpu_s / length_s)
