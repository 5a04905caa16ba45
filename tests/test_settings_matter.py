"""Every setting of the heap and the collectors changes some result, under each collector that claims it."""

import pytest

from sim.scenario.gc import Gc
from sim.scenario.heap import Heap
from sim.scenario.section import For, marker
from tests.support import mostly_garbage, run

BUSY = {
    "duration": "40s",
    "jdk": 25,
    "heap__initial": "128m",
    "platform__cpus": 16,
    "workload__threads": 2,
    "workload__allocation_rate": "600m/s",
    "workload__live_set": "60m",
    "workload__lifetimes": mostly_garbage({"share": 0.03, "mean": "8s"}, {"share": 0.03, "mean": "100ms"}),
}
EXPLICIT = {"workload__system_gc_every": "9s"}
# For each key: another value, and what else the run needs for it to matter.
CHANGES = {
    "heap.young_min": ("100m", {}),
    "heap.young_max": ("30m", {}),
    "heap.soft_max": ("600m", {}),
    "heap.new_ratio": (5, {}),
    "heap.region_size": ("8m", {}),
    "heap.min_free_percent": (69, EXPLICIT),
    "heap.max_free_percent": (41, EXPLICIT | {"workload__phases": [{"duration": "8s", "shares": [0.85, 0.15, 0]}]}),
    "gc.pause_goal": ("1ms", {}),
    "gc.time_ratio": (1, {}),
    "gc.parallel_threads": (1, EXPLICIT | {"flags": "-XX:-ExplicitGCInvokesConcurrent"}),
    "gc.concurrent_threads": (1, {}),
    "gc.dynamic_threads": (False, {}),
    "gc.max_tenuring_threshold": (0, {}),
    "gc.survivor_ratio": (2, {}),
    "gc.target_survivor_percent": (5, {}),
    "gc.explicit_concurrent": (None, EXPLICIT),
    "gc.young_min_percent": (50, {}),
    "gc.young_max_percent": (20, {}),
    "gc.reserve_percent": (45, {}),
    "gc.ihop_percent": (10, {}),
    "gc.adaptive_ihop": (False, {"gc__ihop_percent": 10}),
    "gc.mixed_count_target": (1, {"gc__ihop_percent": 10}),
    "gc.mixed_live_percent": (20, {"gc__ihop_percent": 10}),
    "gc.mixed_max_percent": (1, {"gc__ihop_percent": 10}),
    "gc.heap_waste_percent": (0, {"gc__ihop_percent": 10}),
    "gc.adaptive_size": (False, {}),
    "gc.generational": (True, {"jdk": 21}),
    "gc.young_threads": (1, {}),
    "gc.old_threads": (1, {}),
    "gc.spike_tolerance": (10, {}),
    "gc.interval": ("1s", {}),
    "gc.stranded": ("200m", {}),
    "gc.index_distributor": ("striped", {}),
    "gc.index_increment": ("plain", {"gc__index_distributor": "striped"}),
    "gc.min_free_threshold_percent": (50, {}),
}
TESTED_WITH_THEIR_COLLECTOR = {"gc.overhead_limit", "gc.proactive", "gc.pacing"}
CLAIMS = [
    (f"{section}.{field.alias}", collector, default)
    for section, model in (("heap", Heap), ("gc", Gc))
    for field in model.model_fields.values()
    if (users := marker(field, For)) and f"{section}.{field.alias}" not in TESTED_WITH_THEIR_COLLECTOR
    for collector, default in users.defaults.items()
]
_usual = {}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("key", "collector", "default"), CLAIMS)
def test_a_setting_changes_the_result(key, collector, default):
    value, needs = CHANGES[key]
    settings = BUSY | needs | {"gc__collector": collector}
    if str(settings) not in _usual:
        _usual[str(settings)] = run(**settings).summary
    assert run(**settings | {key: not default if value is None else value}).summary != _usual[str(settings)]
