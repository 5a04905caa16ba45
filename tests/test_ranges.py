"""No range reaches what cannot be."""

from dataclasses import replace
from functools import cache

import pytest

import sim
from sim.predicting.ceilings import ceilings_of
from sim.predicting.ranges import MODEL_ERRORS, Ranges, with_model_error
from tests.support import scenario
from validation.scoring.left_out import range_of

COMMON = {"full_pauses", "young_pauses", "evacuation_failures"}
EVENTS = {
    "serial": COMMON,
    "parallel": COMMON,
    "g1": COMMON | {"mixed_pauses", "concurrent_cycles"},
    "zgc": {"concurrent_cycles"},
    "shenandoah": {"concurrent_cycles", "degenerated_pauses", "full_pauses"},
}


@cache
def run(**settings):
    loaded = scenario(duration="3s", **settings)
    return loaded, sim.run_scenario(loaded)


def spread_of(summary, factor):
    numbers = {key: value for key, value in summary.as_dict().items() if isinstance(value, int | float)}
    return {key: (value / factor, value * factor) for key, value in numbers.items()}


def tops(loaded, summary, factor=1e4):
    ranges = with_model_error(Ranges(spread_of(summary, factor), {}), summary, "change", 9, ceilings_of(loaded))
    assert all(low <= summary.as_dict()[key] <= high for key, (low, high) in ranges.figures.items())
    return {key: high for key, (_, high) in ranges.figures.items()}


@pytest.mark.parametrize("collector", EVENTS)
def test_a_range_has_only_the_events_of_its_collector(collector):
    top = tops(*run(gc__collector=collector))
    rare = {"full_pauses", "degenerated_pauses", "concurrent_cycles", "evacuation_failures"}
    assert {key for key in set().union(*EVENTS.values()) if top[key]} <= EVENTS[collector]
    assert all(top[key] for key in rare & EVENTS[collector])


def test_what_a_collector_of_ones_own_did_has_a_range_whatever_its_traits_say():
    loaded, summary = run(gc__collector="serial")
    assert tops(loaded, replace(summary, concurrent_cycles=5), factor=1)["concurrent_cycles"] > 5


@pytest.mark.parametrize(("quota", "cores"), [(None, 2), (1.5, 1.5)])
def test_a_service_stays_within_its_machine_its_heap_and_its_length(quota, cores):
    loaded, summary = run(
        workload__mode="service", platform__cpus=2, platform__cpu_limit=quota, platform__memory_limit="3g"
    )
    top, length_s = tops(loaded, summary), summary.as_dict()["elapsed_s"]
    assert (top["cpu_mean_cores"], top["cpu_peak_cores"], top["rss_peak_mb"]) == (cores, cores, 3072)
    assert (top["elapsed_s"], top["mutator_cpu_s"]) == (length_s, cores * length_s)
    assert (top["gc_active_ms"], top["pause_total_ms"], top["pause_max_ms"]) == (1e3 * length_s,) * 3
    assert (top["paused_percent"], top["mmu_1s_percent"], top["heap_peak_mb"]) == (100, 100, summary.heap_max_mb)


def test_a_service_that_dies_lasts_no_longer_than_it_was_asked_to():
    loaded, summary = run(workload__mode="service")
    assert tops(loaded, replace(summary, outcome="oom", elapsed_s=2.0))["elapsed_s"] == 3


def test_a_batch_may_take_longer_and_pauses_for_no_more_than_that():
    loaded, summary = run(workload__mode="batch")
    top = tops(loaded, replace(summary, pause_total_ms=900 * summary.elapsed_s), factor=1)
    assert top["elapsed_s"] > summary.elapsed_s
    assert top["pause_total_ms"] <= 1e3 * top["elapsed_s"]


@pytest.mark.parametrize("mode", ["service", "batch"])
def test_the_calibration_scores_the_ranges_that_predict_gives(mode):
    loaded, summary = run(workload__mode=mode)
    spread, ceilings = spread_of(summary, 50), ceilings_of(loaded)
    row = {"predicted": summary.as_dict(), "spread": spread, "replay_error": 0.1, "ceilings": ceilings}
    given = with_model_error(Ranges(spread, {}), summary, "switch", 0.1, ceilings).figures
    assert {key: range_of(row, key, MODEL_ERRORS["switch"]) for key in spread} == given
