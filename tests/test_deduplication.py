"""What string deduplication saves and costs."""

import pytest
from pytest import approx

from tests.support import mostly_garbage, run, scenario

FLAG = "-XX:+UseStringDeduplication"
SETTINGS = {"duration": "20s", "workload__live_set": "440m"}
ENTRIES = 440 * 2**20 * 0.25 * 0.5 / 88


def test_duplicates_lose_their_arrays_and_each_pause_visits_the_table():
    off, on = (run(flags, gc__collector="serial", **SETTINGS).summary for flags in ("", FLAG))
    assert off.heap_after_gc_max_mb - on.heap_after_gc_max_mb == approx(440 * 0.25 * 0.5 * 64 / 88, rel=0.01)
    assert on.pause_p50_ms - off.pause_p50_ms == approx(ENTRIES * 17e-6, rel=0.01)
    assert on.rss_gc_mb - off.rss_gc_mb == approx(ENTRIES * 28 / 2**20, rel=0.01)


@pytest.mark.parametrize("collector", ["parallel", "g1", "zgc", "shenandoah"])
def test_every_collector_pays_for_the_table(collector):
    settings = SETTINGS | {"gc__collector": collector, "workload__strings": {"share": 1, "duplicates": 0}}
    dear, free = (run(FLAG, platform__costs__string_table_entry=cost, **settings).summary for cost in ("170ns", 0))
    assert (dear.gc_cpu_s / dear.collections) - (free.gc_cpu_s / free.collections) > 0.5 * 8 * ENTRIES * 170e-9


def test_promoted_strings_are_looked_up_beside_the_application():
    settings = {"gc__collector": "serial", "workload__lifetimes": mostly_garbage({"share": 0.02, "leak": True})}
    result = run(f"{FLAG} -XX:MaxTenuringThreshold=0", **settings)
    strings = sum(pause.promoted_bytes for pause in result.pauses()) * 0.25 / 88
    concurrent_s = result.summary.gc_cpu_s - sum(pause.cpu_s for pause in result.pauses())
    assert concurrent_s == approx(strings * 1.85e-6, rel=0.03)


def test_jdk_17_has_it_only_under_some_collectors():
    with pytest.warns(UserWarning, match="no effect under parallel on JDK 17"):
        assert not scenario(f"{FLAG} -XX:+UseParallelGC", jdk=17).gc.string_deduplication
