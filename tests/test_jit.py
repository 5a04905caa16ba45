"""Tiered compilation, the code cache and barriers."""

from collections import defaultdict

from pytest import approx

from sim.events import CodeCacheFull, Compilation
from tests.support import mostly_garbage, run

BATCH = {"duration": "5s", "workload__mode": "batch", "jit__warm": False, "events": "all"}


def test_methods_climb_the_tiers_in_order():
    paths = defaultdict(list)
    for compiled in run(platform__costs__c2_bytecode="100us", **BATCH).of(Compilation):
        paths[compiled.method].append(compiled.tier)
        assert compiled.thread.startswith("C2" if compiled.tier == 4 else "C1")
    assert paths[0][-2:] == [3, 4]
    assert {tuple(path) for path in paths.values()} <= {(3,), (3, 4), (2,), (2, 3), (2, 3, 4)}
    assert any(path[0] == 2 for path in paths.values()), "a long C2 queue delays profiling"


def test_speed_follows_the_tiers_reached():
    tiered, c1_only, interpreted = (
        run(flags, **BATCH).summary.elapsed_s for flags in ("", "-XX:TieredStopAtLevel=1", "-Xint")
    )
    assert 5 < tiered < c1_only < interpreted
    assert interpreted == approx(5 * 25, rel=0.01)


def test_without_tiering_only_c2_compiles():
    assert {compiled.tier for compiled in run("-XX:-TieredCompilation", **BATCH).of(Compilation)} == {4}


def test_compiler_threads_take_cpu_from_the_application():
    alone, beside = (run("-XX:+UseG1GC", platform__cpus=cpus, **BATCH).summary for cpus in (1, 4))
    assert alone.elapsed_s == approx(alone.mutator_cpu_s + alone.gc_cpu_s + alone.compiler_cpu_s, rel=0.01)
    assert alone.elapsed_s > beside.elapsed_s + 1


def test_a_full_code_cache_stops_compilation():
    roomy, tight = run(**BATCH), run("-XX:ReservedCodeCacheSize=2m", **BATCH)
    assert not roomy.of(CodeCacheFull)
    assert tight.of(CodeCacheFull)
    assert tight.summary.code_cache_peak_mb <= 2
    assert tight.summary.elapsed_s > 1.2 * roomy.summary.elapsed_s


def test_code_cache_growth_asks_for_a_collection_from_jdk_21():
    def causes(jdk):
        return {pause.cause for pause in run("-XX:ReservedCodeCacheSize=24m", jdk=jdk, **BATCH).pauses()}

    assert "CodeCache GC Threshold" in causes(21) - causes(17)


def test_inlining_trades_compile_time_for_speed():
    inlined, plain = (
        run(flags, platform__costs__java_call="3ns", **BATCH | {"duration": "60s"}).summary
        for flags in ("", "-XX:-Inline")
    )
    assert inlined.compiler_cpu_s > plain.compiler_cpu_s
    assert inlined.elapsed_s < plain.elapsed_s


def test_a_barrier_costs_its_instructions_at_each_access():
    off = {"g1_pre": {"enabled": False}, "g1_post": {"enabled": False}}
    own = {"sampler": {"access": "load", "instructions": 4, "slow_instructions": 100, "slow_share": 0.01}}
    summary = run(barriers=off | own, platform__costs__barrier_instruction="0.2ns").summary
    assert summary.barrier_cpu_s == approx(60 * 100e6 * 5 * 0.2e-9, rel=0.001)
    assert summary.mutator_cpu_s == approx(60 + summary.barrier_cpu_s, rel=0.001)
    in_interpreter_only = {"sampler": own["sampler"] | {"tiers": [0]}}
    assert (
        run(barriers=off | in_interpreter_only, platform__costs__barrier_instruction="0.2ns").summary.barrier_cpu_s == 0
    )


def test_the_satb_barrier_costs_more_only_while_marking():
    def barrier_s(lifetimes):
        return run(workload__lifetimes=lifetimes, platform__costs__barrier_instruction="0.2ns").summary.barrier_cpu_s

    assert barrier_s(mostly_garbage({"share": 0.1, "mean": "15s"})) > 1.001 * barrier_s(mostly_garbage())
