"""A log simulated from a known scenario gives that scenario back."""

from pathlib import Path

import pytest
from pytest import approx

import sim
from tests.fits import short_search
from tests.support import mostly_garbage, run, scenario

pytestmark = [pytest.mark.filterwarnings("ignore::UserWarning"), pytest.mark.usefixtures("shared_fits")]

MB = 2**20


def fit_of(flags="", hints=None, **truth):
    sim.run_scenario(scenario(flags, **truth), out="truth")
    return sim.fit_log("truth/gc.log", hints=hints)


def fitted(fit):
    Path("fitted.yaml").write_text(fit.yaml)
    return sim.load_scenario("fitted.yaml")


@pytest.mark.parametrize("flags", ["", "-XX:+UseSerialGC -Xmx640m -Xms640m"])
def test_the_live_set_and_a_time_to_live_come_back(flags):
    lifetimes = mostly_garbage({"share": 0.1, "age": "8s"})
    workload = fitted(fit_of(flags, duration="90s", workload__live_set="200m", workload__lifetimes=lifetimes)).workload
    longest = max(workload.lifetimes, key=lambda each: each.age_s or 0)
    assert (longest.share, longest.age_s) == (approx(0.1, rel=0.15), approx(8, rel=0.2))
    assert (workload.live_set_bytes / MB, workload.allocation_rate_bytes_per_s / MB) == approx((200, 200), rel=0.1)


@short_search()
def test_demand_and_a_report_that_is_dropped_come_back():
    demand = [{"at": "0s", "load": 0.5}, {"at": "40s", "load": 1.5}]
    sizes = {"20s": "0m", "25s": "300m", "45s": "300m", "46s": "0m"}
    retained = [{"at": at, "size": size} for at, size in sizes.items()]
    truth = {"workload__demand": demand, "workload__retained": retained, "workload__system_gc_every": "9s"}
    workload = fitted(fit_of("-XX:+UseSerialGC", duration="80s", **truth)).workload
    quiet, busy = (next(each.load for each in workload.demand[::-1] if each.at_s < at_s) for at_s in (15, 60))
    assert busy / quiet == approx(3, rel=0.1)
    sizes_mb = [each.size_bytes / MB for each in workload.retained]
    assert (max(sizes_mb), sizes_mb[-1]) == approx((300, 0), abs=20)
    (forced,) = workload.forced_collections
    assert (forced.cause, forced.every_s, forced.until_s) == ("system_gc", approx(9, rel=0.02), None)


@short_search()
def test_a_wait_for_the_machine_stays_in_the_tail_of_any_heap():
    lifetimes = mostly_garbage({"share": 0.05, "mean": "1s"})
    fit = fit_of(platform__interference=[{"at": "30s", "delay": "3s"}], workload__lifetimes=lifetimes)
    prediction = sim.predict(fit, flags="-Xmx2g")
    assert prediction.predicted.pause_max_ms == approx(3000, rel=0.1)
    assert prediction.predicted.pause_p50_ms == approx(
        run("-Xmx2g", workload__lifetimes=lifetimes).summary.pause_p50_ms, rel=0.3
    )
    assert "no JVM setting cures that" in " ".join(prediction.caveats)


@short_search()
def test_a_log_that_starts_in_mid_run_replays_with_a_warm_collector():
    lifetimes = mostly_garbage({"share": 0.05, "mean": "10s"})
    fit = fit_of(hints=sim.LogHints(start="90s"), duration="2min", workload__lifetimes=lifetimes)
    assert fitted(fit).workload.run_in_s > 0
    assert fit.replayed.collections == approx(fit.logged.collections, abs=2)
    assert fit.replayed.elapsed_s == approx(fit.logged.elapsed_s, rel=0.02)


@pytest.mark.parametrize("collector", ["g1", "zgc", "shenandoah"])
def test_a_run_in_is_simulated_and_not_reported(collector):
    busy = {"gc__collector": collector, "workload__lifetimes": mostly_garbage({"share": 0.05, "age": "20s"})}
    cold, warm = run(duration="10s", **busy).summary, run(duration="10s", workload__run_in="40s", **busy).summary
    assert (warm.elapsed_s, warm.mutator_cpu_s) == approx((cold.elapsed_s, cold.mutator_cpu_s), rel=0.05)
    assert warm.heap_after_gc_max_mb > cold.heap_after_gc_max_mb + 50


def test_what_only_fits_one_collector_does_not_cross_to_another():
    fit = fit_of(
        "-XX:+UseSerialGC", platform__noise=0.5, workload__lifetimes=mostly_garbage({"share": 0.1, "mean": "1s"})
    )
    noises = []
    for number, flags in enumerate(("-Xmx2g", "-XX:+UseZGC")):
        sim.predict(fit, flags=flags, out=f"out{number}")
        noises.append(sim.load_scenario(f"out{number}/scenario.yaml").platform.noise)
    assert noises[0] > 0.15 > noises[1] == 0.1


ALWAYS_MIXING = {
    "workload__live_set": "420m",
    "workload__lifetimes": mostly_garbage({"share": 0.01, "age": "60s", "clock": "wall"}),
    "jdk": 17,
}


@short_search()
def test_data_that_only_mixed_pauses_promote_is_not_taken_for_less():
    fit = fit_of(duration="10min", **ALWAYS_MIXING)
    assert fit.logged.mixed_pauses > fit.logged.collections / 10
    assert sum(each.share for each in fitted(fit).workload.lifetimes[1:]) == approx(0.01, rel=0.3)
