"""A prediction says how far to trust it: its replay error, its ranges, its assumptions and its caveats."""

import json
from functools import cache
from pathlib import Path
from unittest import mock

import pytest
from pytest import approx

import sim
from sim.predicting.busiest import busiest_window
from tests.fits import short_search
from tests.support import jvmsim, mostly_garbage, recording, run, scenario

pytestmark = [pytest.mark.filterwarnings("ignore::UserWarning"), pytest.mark.usefixtures("shared_fits")]

SERVICE = recording("service-jdk21-g1-384m-base")


@cache
def service_fit():
    return sim.fit_log(SERVICE, hints=sim.LogHints(threads=1, request_rate="2000/s", service_time="0.165ms"))


def test_predict_prints_and_keeps_its_replay_error_and_ranges():
    hints = ("--threads", 1, "--request-rate", "2000/s", "--service-time", "0.165ms")
    command = jvmsim("predict", SERVICE, *hints, "--flags", "-Xmx192m", "--out", "out")
    kept, summary = (json.loads(Path("out", name).read_text()) for name in ("prediction.json", "summary.json"))
    assert "80% range" in command.out
    assert f"Replay error: {kept['replay_error_percent']:.1f}%" in command.out
    assert sum(kept["outcomes"].values()) == 9
    for figure in ("collections", "pause_total_ms", "latency_p99_ms", "cpu_mean_cores", "rss_peak_mb"):
        low, high = kept["ranges"][figure]
        assert low <= summary[figure] <= high
        assert low < high
    low, high = kept["ranges"]["pause_total_ms"]
    assert low < sim.inspect_log(recording("service-jdk21-g1-192m-base")).pause_total_ms < high


def test_without_ranges_the_replay_error_is_still_there():
    command = jvmsim("predict", SERVICE, "--no-ranges")
    assert ("Replay error" in command.out, "80% range" in command.out) == (True, False)


def interrupted_at(step, monkeypatch):
    monkeypatch.setattr("sim.cli.commands.predict.fit_logs", lambda *_: service_fit())
    monkeypatch.setattr(step, mock.Mock(side_effect=KeyboardInterrupt))
    return jvmsim("predict", SERVICE)


def test_ctrl_c_during_the_run_leaves_no_folder(monkeypatch):
    assert interrupted_at("sim.running.run.simulate", monkeypatch).status == 130
    assert list(Path("results").iterdir()) == []


def test_ctrl_c_during_the_ranges_keeps_the_prediction_without_them(monkeypatch):
    command = interrupted_at("sim.predicting.predict.spread_of_variants", monkeypatch)
    assert (command.status, "Replay error" in command.out, "80% range" in command.out) == (130, True, False)
    (kept,) = Path("results").glob("*/prediction.json")
    assert json.loads(kept.read_text())["ranges"] == {}


def test_the_users_lifetimes_hold_in_every_fitted_phase():
    with pytest.warns(UserWarning, match="hold in every phase"):
        prediction = sim.predict(service_fit(), settings={"workload.lifetimes": [{"share": 1, "leak": True}]})
    assert prediction.predicted.outcome == "oom"


def test_an_allocation_rate_that_phases_overrule_gets_a_warning():
    with pytest.warns(UserWarning, match="keep an allocation rate of their own"):
        sim.predict(service_fit(), settings={"workload.allocation_rate": "50m/s"})


def test_a_plain_run_removes_an_earlier_prediction_from_its_folder():
    sim.predict(service_fit(), out="out")
    assert Path("out/prediction.json").exists()
    sim.run_scenario(scenario(duration="1s"), out="out", overwrite=True)
    assert not Path("out/prediction.json").exists()


def test_another_collector_has_a_wider_range_than_the_logged_one():
    def width(flags):
        low, high = sim.predict(service_fit(), flags=flags, ranges=True).ranges["gc_active_ms"]
        return high / low

    assert width("-XX:+UseZGC -XX:+ZGenerational") > 1.2 * width("")


@pytest.mark.parametrize(
    ("settings", "caveat"),
    [
        ({"platform.cpus": 16}, "16 CPUs (recorded: up to 12)"),
        ({"heap.max": "8g"}, "a heap of 8g"),
        ({"workload.load": 0.2}, "0.2 times the load"),
        ({"workload.load": 1.5}, "add a log taken at another load"),
        ({"duration": "2s"}, "so it has no latency"),
        ({"platform.cpu_limit": 1.5}, "a CPU quota"),
        ({"platform.memory_limit": "1g"}, "give --rss"),
    ],
)
def test_a_question_beyond_the_evidence_gets_a_caveat(settings, caveat):
    assert caveat in " ".join(sim.predict(service_fit(), settings=settings).caveats)


def test_more_load_on_cpus_of_unknown_use_gets_a_caveat():
    fit = sim.fit_log(SERVICE)
    assert [
        "--process-cpu" in " ".join(sim.predict(each, settings={"workload.load": 1.5}).caveats)
        for each in (fit, service_fit())
    ] == [True, False]


def test_a_question_within_the_evidence_gets_none():
    assert sim.predict(service_fit(), flags="-Xmx512m -XX:+UseParallelGC").caveats == []


def test_an_unknown_live_set_is_named_with_the_log_that_would_settle_it():
    assert any("live set is unknown" in each and "GC.run" in each for each in service_fit().warnings)
    with short_search():
        assert sim.fit_log(recording("service-jdk21-g1-128m-tight")).warnings == []


@short_search()
def test_a_jdk_that_is_not_modelled_replays_under_the_nearest_with_a_warning():
    sim.run_scenario(scenario(duration="30s"), out="truth")
    Path("gc.log").write_text(Path("truth/gc.log").read_text().replace("Version: 21", "Version: 24"))
    fit = sim.fit_log("gc.log")
    assert fit.replayed.jdk == 25
    assert any("JDK 24, which is not modelled" in each for each in fit.warnings)


@short_search()
def test_rss_calibrates_the_process_and_a_limit_below_it_kills():
    fit = sim.fit_log(SERVICE, hints=sim.LogHints(threads=1, rss="900m"))
    assert fit.replayed.rss_peak_mb == approx(900, rel=0.01)
    outcomes = [sim.predict(fit, settings={"platform.memory_limit": size}).predicted.outcome for size in ("850m", "1g")]
    assert outcomes == ["killed", "ok"]


def test_a_cpu_limit_in_millicores_throttles():
    jvmsim("predict", SERVICE, "--cpu-limit", "500m", "--no-ranges", "--out", "out")
    summary = json.loads(Path("out/summary.json").read_text())
    assert summary["throttled_s"] > 1
    assert summary["cpu_mean_cores"] <= 0.51


LONG_DAY = {
    "duration": "30min",
    "workload__lifetimes": mostly_garbage({"share": 0.002, "mean": "200s"}, {"share": 0.0005, "leak": True}),
    "workload__phases": [{"duration": "10min", "load": load} for load in (0.5, 2, 0.5)],
}


def test_the_busiest_window_has_the_peak_traffic_and_the_whole_leak():
    window = busiest_window(scenario(**LONG_DAY), 60)
    summary = sim.run_scenario(window)
    assert (summary.elapsed_s, summary.allocation_mb_per_s) == approx((60, 400), rel=0.02)
    assert window.workload.live_set_bytes / 2**20 == approx(200 * 1800 * 0.0005)
    long_lived = window.workload.phases[0].shares[1] * window.workload.lifetimes[1].mean_s
    assert long_lived == approx(0.002 * 200, rel=0.01)


def test_a_long_run_is_fitted_on_a_window_and_has_ranges_around_its_own_figures(monkeypatch):
    monkeypatch.setattr("sim.fit.search._LONG_LOG_PAUSES", 60)
    monkeypatch.setattr("sim.fit.search._WINDOW_PAUSES", 40)
    monkeypatch.setattr("sim.predicting.busiest._MOST_PAUSES", 40)
    sim.run_scenario(scenario(duration="10min"), out="truth")
    prediction = sim.predict(sim.fit_log("truth/gc.log"), settings={"workload.load": 1.2}, ranges=True)
    low, high = prediction.ranges["collections"]
    assert (prediction.fit.replayed.elapsed_s, prediction.fit.replay_error < 0.05) == (approx(600, abs=1), True)
    assert low < run(duration="10min", workload__load=1.2).summary.collections < high < 1.75 * low


def test_a_log_too_long_to_replay_twice_takes_the_flags_that_its_window_shows(monkeypatch):
    for name, pauses in (("_LONG_LOG_PAUSES", 60), ("_WINDOW_PAUSES", 40), ("_PAUSES_IN_ALL", 100)):
        monkeypatch.setattr(f"sim.fit.search.{name}", pauses)
    sim.run_scenario(scenario("-Xmn40m", duration="60s"), out="truth")
    fit = sim.fit_log("truth/gc.log")
    assert fit.logged.pauses > 100
    assert any("explains the log better" in each for each in fit.assumptions)
    assert fit.replayed.collections == approx(fit.logged.collections, rel=0.1)


def test_a_long_log_whose_load_varies_is_replayed_with_the_lifetimes_of_a_typical_window(monkeypatch):
    for name, pauses in (("_LONG_LOG_PAUSES", 150), ("_WINDOW_PAUSES", 100), ("_PAUSES_IN_ALL", 1000)):
        monkeypatch.setattr(f"sim.fit.search.{name}", pauses)
    demand = [{"at": "0s", "load": 0.3}, {"at": "20min", "load": 1}, {"at": "30min", "load": 1.8}]
    lifetimes = mostly_garbage({"share": 0.04, "mean": "500ms"}, {"share": 0.01, "age": "60s", "clock": "wall"})
    settings = {"workload__demand": demand, "workload__lifetimes": lifetimes, "workload__live_set": "350m"}
    sim.run_scenario(scenario(duration="45min", jdk=17, **settings), out="truth")
    fit = sim.fit_log("truth/gc.log")
    assert fit.logged.pauses > 1000
    assert fit.replay_error < 0.15


def test_no_range_is_given_when_no_variant_ends_as_the_prediction_does(monkeypatch):
    monkeypatch.setattr("sim.predicting.ranges.variants", lambda *_: [scenario(workload__live_set="2g")] * 9)
    prediction = sim.predict(service_fit(), ranges=True)
    assert (prediction.predicted.outcome, prediction.outcomes, prediction.ranges) == ("ok", {"oom": 9}, {})
