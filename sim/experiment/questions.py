"""The kinds of question. A prediction's error depends mostly on which it answers."""

from typing import Literal

from sim.fit.evidence import Evidence
from sim.scenario.model import Scenario

Kind = Literal["replay", "resize", "change", "switch"]


def kind_of(logged: Scenario, asked: Scenario, evidence: Evidence) -> Kind:
    if asked.gc.collector not in evidence.collectors:
        return "switch"
    if _all_but_sizes(logged) != _all_but_sizes(asked):
        return "change"
    return "replay" if logged.heap == asked.heap else "resize"


def _all_but_sizes(scenario: Scenario) -> tuple[object, ...]:
    heap, gc = scenario.heap, scenario.gc.model_copy(update={"stranded_bytes": None})
    layout = heap.compact_headers, heap.compressed_oops, heap.object_alignment_bytes
    return scenario.jdk, scenario.platform, scenario.workload, scenario.jit, gc, layout
