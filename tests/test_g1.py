"""G1's rules, each seen in a run."""

import itertools
from statistics import median

import pytest
from pytest import approx

from sim.events import CycleEnded
from sim.scenario.units import MB
from tests.support import mostly_garbage, run

CHURN = mostly_garbage({"share": 0.1, "mean": "15s"})  # about 300 MB alive, steadily promoted


def test_young_starts_at_its_least_and_grows_to_its_most():
    pauses = run().pauses()
    assert pauses[0].eden.before_bytes == 51 * MB
    assert pauses[-1].eden.before_bytes + pauses[-1].survivor.before_bytes == 614 * MB


def test_jdk_25_drops_its_first_guesses_sooner():
    old, new = (run(jdk=jdk, workload__lifetimes=CHURN).pauses()[1].eden.before_bytes for jdk in (21, 25))
    assert new > 2 * old


@pytest.mark.parametrize("goal_ms", [25, 45])
def test_young_is_sized_to_meet_the_pause_goal(goal_ms):
    lifetimes = mostly_garbage({"share": 0.1, "age": "20s"})
    pauses = run("-Xmx2g", gc__pause_goal=f"{goal_ms}ms", workload__lifetimes=lifetimes).pauses("Young (Normal)")
    assert 0.75 * goal_ms < 1e3 * median(pause.duration_s for pause in pauses[20:]) <= 1.1 * goal_ms


@pytest.mark.parametrize("threshold", [0, 3, 15])
def test_objects_are_promoted_at_the_tenuring_threshold(threshold):
    lifetimes = mostly_garbage({"share": 0.001, "leak": True})
    pauses = run("-Xmn200m", gc__max_tenuring_threshold=threshold, workload__lifetimes=lifetimes).pauses()
    assert next(index for index, pause in enumerate(pauses) if pause.promoted_bytes > 1000) == threshold


def test_crowded_survivors_lower_the_threshold():
    pauses = run("-Xmn200m", workload__lifetimes=CHURN).pauses("Young")
    assert pauses[0].tenuring_threshold == 15
    assert pauses[5].tenuring_threshold == 1


def test_a_cycle_runs_through_its_pauses_in_order():
    result = run("-Xmn150m", duration="3min", workload__lifetimes=CHURN)
    steps = [name for name, _ in itertools.groupby(p.name for p in result.pauses() if p.name != "Young (Normal)")]
    assert steps[:10] == ["Young (Concurrent Start)", "Remark", "Cleanup", "Young (Prepare Mixed)", "Young (Mixed)"] * 2
    assert result.summary.full_pauses == 0
    assert all(
        pause.old.after_bytes < pause.old.before_bytes + pause.promoted_bytes
        for pause in result.pauses("Young (Mixed)")
    )


def test_marking_starts_at_the_threshold_until_ihop_adapts():
    def old_at_starts_mb(adaptive):
        result = run("-Xmn150m", duration="5min", gc__adaptive_ihop=adaptive, workload__lifetimes=CHURN)
        return [pause.old.before_bytes / MB for pause in result.pauses("Young (Concurrent Start)")]

    assert old_at_starts_mb(False) == approx([0.45 * 1024] * len(old_at_starts_mb(False)), rel=0.05)
    adapted = old_at_starts_mb(True)
    assert adapted[:3] == approx([0.45 * 1024] * 3, rel=0.05)
    assert 600 < adapted[-1] < 0.85 * 1024 - 150 + 20


def test_regions_that_died_whole_are_freed_at_remark():
    result = run("-Xmn100m", workload__lifetimes=mostly_garbage({"share": 0.2, "age": "4s"}))
    remark = result.pauses("Remark")[0]
    assert remark.heap_before_bytes - remark.heap_after_bytes > 250 * MB


def test_data_promoted_during_marking_counts_as_live():
    lifetimes = mostly_garbage({"share": 0.2, "age": "1s"})
    slow = run("-Xmn50m", workload__lifetimes=lifetimes, workload__live_set="200m", platform__costs__mark_object="1us")
    remark = slow.pauses("Remark")[0]
    marking_s = remark.time_s - slow.pauses("Young (Concurrent Start)")[0].time_s
    assert remark.heap_after_bytes / MB > 200 + 0.2 * 200 * marking_s > 300


def test_dead_old_data_keeps_young_data_alive():
    lifetimes = mostly_garbage({"share": 0.3, "mean": "500ms"})
    copied = [
        sum(
            pause.copied_bytes
            for pause in run("-Xmn100m", workload__lifetimes=lifetimes, workload__references__nepotism=share).pauses(
                "Young"
            )
        )
        for share in (0, 0.5)
    ]
    assert copied[1] > 1.1 * copied[0]


def test_jdk_17_collects_the_least_young_generation_in_mixed_pauses():
    def mixed_young_mb(jdk):
        pause = run(jdk=jdk, duration="2min", workload__lifetimes=CHURN).pauses("Young (Mixed)")[1]
        return (pause.eden.before_bytes + pause.survivor.before_bytes) / MB

    assert mixed_young_mb(17) == 51
    assert mixed_young_mb(21) > 200


def test_only_jdk_17_pauses_preventively():
    def causes(jdk):
        return {
            pause.cause
            for pause in run("-Xmn500m", jdk=jdk, workload__lifetimes=CHURN, workload__live_set="200m").pauses()
        }

    assert "G1 Preventive Collection" in causes(17) - causes(21)


def test_humongous_objects_take_whole_regions_and_are_reclaimed_eagerly():
    result = run(workload__lifetimes=mostly_garbage({"share": 0.8, "mean": "1ms", "size": "600k"}))
    assert result.summary.allocation_mb_per_s == approx(200 * (0.2 + 0.8 * 1024 / 600), rel=0.01)
    assert result.pauses()[-1].cause == "G1 Humongous Allocation"
    assert {cycle.name for cycle in result.of(CycleEnded)} == {"Concurrent Undo Cycle"}


def test_humongous_reference_arrays_wait_for_marking():
    result = run(
        workload__lifetimes=mostly_garbage({"share": 0.8, "mean": "1ms", "size": "600k", "reference_arrays": True})
    )
    assert all(pause.humongous.after_bytes == pause.humongous.before_bytes for pause in result.pauses("Young"))
    assert all(pause.heap_after_bytes < pause.heap_before_bytes / 2 for pause in result.pauses("Remark"))
    assert result.summary.concurrent_cycles > 10
    assert result.summary.full_pauses == 0


def test_a_surge_of_survivors_fails_evacuation_and_a_full_collection_recovers():
    surge = [{"duration": "40s"}, {"duration": "2s", "shares": [0, 1]}]
    lifetimes = mostly_garbage({"share": 0, "age": "5s"})
    result = run(workload__live_set="400m", workload__lifetimes=lifetimes, workload__phases=surge)
    failed = next(pause for pause in result.pauses() if pause.evacuation_failed)
    assert failed.old.after_bytes - failed.old.before_bytes > failed.promoted_bytes + 100 * MB
    assert result.summary.outcome == "ok"
    assert run(workload__live_set="400m", workload__lifetimes=lifetimes).summary.evacuation_failures == 0


def test_out_of_memory_comes_after_two_full_collections():
    result = run(workload__lifetimes=[{"share": 1, "leak": True}])
    assert result.summary.outcome == "oom"
    assert [pause.name for pause in result.pauses()[-2:]] == ["Full", "Full"]
    assert result.pauses()[-1].heap_after_bytes > 1022 * MB


def test_a_live_set_larger_than_the_heap_is_out_of_memory_at_once():
    summary = run(workload__live_set="2g").summary
    assert (summary.outcome, summary.elapsed_s) == ("oom", 0)


def test_the_heap_grows_under_gc_pressure_and_shrinks_after_a_full_collection():
    busy = [{"duration": "20s", "allocation_rate": "1g/s", "shares": [0.9, 0.1]}]
    lifetimes = mostly_garbage({"share": 0, "mean": "500ms"})
    result = run(
        heap__initial="32m",
        workload__phases=busy,
        workload__lifetimes=lifetimes,
        workload__live_set="30m",
        workload__system_gc_every="50s",
    )
    assert max(pause.heap_capacity_bytes for pause in result.pauses()) > 300 * MB
    assert result.pauses("Full")[-1].heap_capacity_bytes == approx(30 * MB / 0.3, rel=0.1)


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        ("", {"Full"}),
        ("-XX:+ExplicitGCInvokesConcurrent", {"Young (Concurrent Start)"}),
        ("-XX:+DisableExplicitGC", set()),
    ],
)
def test_system_gc(flags, names):
    pauses = [pause for pause in run(flags, workload__system_gc_every="25s").pauses() if pause.cause == "System.gc()"]
    assert ({pause.name for pause in pauses}, len(pauses)) == (names, 2 * len(names))


def test_a_concurrent_system_gc_holds_up_only_its_caller():
    settings = {"workload__live_set": "400m", "workload__system_gc_every": "10s"}
    assert run("-XX:+ExplicitGCInvokesConcurrent", **settings).summary.latency_p999_ms < 20
    assert (
        run(
            "-XX:+ExplicitGCInvokesConcurrent", workload__threads=1, workload__busy_cores=0.5, **settings
        ).summary.latency_p999_ms
        > 400
    )


def test_a_helper_that_is_not_inlined_costs_a_call_per_object():
    def first_pause(inlined):
        costs = {"call": "100ns", "contention": 0, "g1_sharing": 0, "inlined": {"copy_to_survivor": inlined}}
        return run(duration="2s", platform__costs=costs, workload__lifetimes=CHURN).pauses()[0]

    inlined, called = first_pause(True), first_pause(False)
    assert called.cpu_s - inlined.cpu_s == approx(called.copied_bytes / 56 * 100e-9, rel=0.001)


def test_wide_oops_and_compact_headers_change_what_is_allocated():
    usual = run(jdk=25).summary.allocation_mb_per_s
    assert run("-XX:-UseCompressedOops", jdk=25).summary.allocation_mb_per_s == approx(usual * 64 / 56, rel=0.01)
    assert run("-XX:+UseCompactObjectHeaders", jdk=25).summary.allocation_mb_per_s == approx(usual * 52 / 56, rel=0.01)
