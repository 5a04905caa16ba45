"""Windows, several logs, and what a long log carries into its scenario. The true workloads are known."""

import re
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path
from unittest import mock

import pytest
from pytest import approx

import sim
from sim.fit.fitting import fit_scenario
from sim.fit.shapes import Shape
from sim.fit.sightings import Sightings
from sim.fit.survival import fit_survival
from sim.fit.timeline import Sighting
from sim.inputs.sorting import read_inputs
from sim.scenario.units import MB
from tests.fits import short_search
from tests.support import ROOT, jvmsim, mostly_garbage, run, scenario

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

QUIET_THEN_BUSY = {"duration": "4min", "workload__phases": [{"duration": "2min", "load": 0.5}]}


def logged(name, flags="", **settings):
    sim.run_scenario(scenario(flags, **settings), out=name)
    return Path(name, "gc.log")


def fitted(fit, **settings):
    Path("fitted.yaml").write_text(fit.yaml)
    return sim.load_scenario("fitted.yaml", settings=settings)


def live_mb(fit):
    """What a full collection leaves after 40 s."""
    events = []
    sim.run_scenario(fitted(fit, **{"workload.system_gc_every": "40s"}), on_event=events.append)
    forced = (each for each in events if getattr(each, "cause", "") == "System.gc()" and each.name != "Young")
    return next(forced).heap_after_bytes / 2**20


@pytest.mark.parametrize(("window", "mb_per_s"), [({"end": "2min"}, 100), ({"start": "2min"}, 200)])
@short_search()
def test_a_window_is_fitted_alone_under_the_logs_settings(window, mb_per_s):
    fit = sim.fit_log(logged("truth", **QUIET_THEN_BUSY), hints=sim.LogHints(**window))
    assert fit.replayed.allocation_mb_per_s == approx(mb_per_s, rel=0.03)
    assert fit.logged.elapsed_s == approx(120, abs=7)
    assert (fit.replayed.heap_max_mb, fit.replayed.cpus, fit.replayed.jdk) == (1024, 4, 21)


@pytest.mark.parametrize("moment", ["2026-03-01T14:02", "2026-03-01 14:02:00", "2026-03-01T13:02Z"])
@short_search()
def test_a_window_can_begin_at_a_date(moment):
    def dated(uptime):
        date = datetime(2026, 3, 1, 14) + timedelta(seconds=float(uptime[1]))
        return f"[{date.isoformat(timespec='milliseconds')}+0100]{uptime[0]}"

    text = re.sub(r"^\[([\d.]+)s\]", dated, logged("truth", **QUIET_THEN_BUSY).read_text(), flags=re.MULTILINE)
    Path("dated.log").write_text(text)
    assert sim.fit_log("dated.log", hints=sim.LogHints(start=moment)).logged.allocation_mb_per_s == approx(
        200, rel=0.03
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--from", "noon"], "--from: expected an uptime such as 10min, or a date"),
        (["--to", "2026-03-01T14:00"], "the log has no dates"),
        (["--from", "1h"], "has 0 collection(s) between --from and --to (the log runs from"),
        (["--from", "40s", "--to", "10s"], "--from 40s is not before --to 10s"),
        (["--from", "2026-03-02", "--to", "2026-03-01T14:00"], "is not before --to"),
        (["--rss", "900"], "--rss"),
    ],
)
def test_a_bad_window_or_size_is_refused(options, message):
    command = jvmsim("predict", logged("truth"), *options)
    assert command.status == 2
    assert message in command.err


@short_search()
def test_a_log_of_another_program_gets_a_warning():
    first, alike = (logged(name, duration="30s", seed=seed) for seed, name in enumerate(("first", "alike")))
    unlike = logged("unlike", duration="25s", workload__lifetimes=mostly_garbage({"share": 0.3, "age": "4s"}))
    assert "not of the same program" in " ".join(sim.fit_log(first, unlike).warnings)
    assert "not of the same program" not in " ".join(sim.fit_log(first, alike).warnings)


@short_search()
def test_log_flags_that_contradict_the_log_are_named():
    log = logged("truth", duration="20s")

    def warnings(flags):
        return " ".join(sim.fit_log(log, hints=sim.LogHints(flags=flags)).warnings)

    assert "--flags asks" not in warnings("-XX:+UseG1GC -Xmx1g")
    assert "the log shows a heap of 1g, not 2g" in warnings("-Xmx2g")
    assert "the log is from g1, not parallel" in warnings("-XX:+UseParallelGC")
    with pytest.raises(sim.InputError, match="the log is from g1, not zgc"):
        warnings("-XX:+UseZGC")


@short_search()
def test_a_second_log_settles_the_live_set():
    truth = {"workload__lifetimes": mostly_garbage({"share": 0.05, "age": "4s"}), "duration": "45s"}
    roomy = logged("roomy", "-XX:+UseParallelGC -Xmx3g -Xmn300m", **truth | {"duration": "50s"})
    tight = logged("tight", "-XX:+UseSerialGC -Xmx200m", **truth)
    alone, together = sim.fit_log(roomy), sim.fit_log(roomy, tight)
    assert (together.logged.collector, together.logged.heap_max_mb) == ("parallel", 3072)
    assert [any("live set is unknown" in each for each in fit.warnings) for fit in (alone, together)] == [True, False]
    assert live_mb(together) == approx(0.05 * 200 * 4, rel=0.12)
    assert live_mb(alone) != approx(0.05 * 200 * 4, rel=0.12)


@pytest.mark.parametrize("clock", ["work", "wall"])
@short_search()
def test_a_log_at_another_load_tells_the_clocks_apart(clock):
    """What lives stays below half a survivor space. At that edge a slight error in its age changes what is promoted."""
    truth = {"workload__lifetimes": mostly_garbage({"share": 0.015, "age": "4s", "clock": clock})}
    logs = logged("usual", duration="90s", **truth), logged("busy", workload__load=2, **truth)
    fit = sim.fit_log(*logs, hints=sim.LogHints(process_cpu=1))
    predicted, real = sim.predict(fit, settings={"workload.load": 3}), run(duration="90s", workload__load=3, **truth)
    assert predicted.predicted.pause_total_ms == approx(real.summary.pause_total_ms, rel=0.25)
    assert not any("another load" in each for each in predicted.caveats)


def test_a_start_up_is_found_where_a_window_has_already_taught_the_lifetimes():
    """Of each 100 MB, 20 survive, but none of the first 800."""
    young = [Sighting(n * 100 * MB, (n - 1) * 100 * MB, n * 100 * MB, 20 * MB * (n > 8), MB) for n in range(1, 61)]
    seen = Sightings(young, [], [], 6000 * MB, initial_bytes=0, known_shares={Shape("age", 200 * MB): 0.2})
    assert fit_survival(seen).mortal_from_bytes == approx(800 * MB, rel=0.3)


@short_search()
def test_start_up_waves_and_a_leak_carry_into_the_scenario():
    loads = (0.3, 0.6, 1.2, 2, 1.2, 0.6)
    truth = {
        "duration": "30min",
        "jit__warm": False,
        "workload__allocation_rate": "20m/s",
        "workload__lifetimes": mostly_garbage({"share": 0.04, "mean": "150s"}, {"share": 0.008, "leak": True}),
        "workload__phases": [
            {"duration": "10s", "mode": "batch", "allocation_rate": "100m/s", "shares": [0.8, 0, 0.2]},
            *({"duration": "5min", "load": load} for load in loads),
        ],
        "workload__system_gc_every": "150s",
    }
    fit = sim.fit_log(logged("truth", **truth))
    workload = fitted(fit).workload
    assert workload.phases[0].mode == "batch"
    paced = [point.load for point, following in pairwise(workload.demand) if following.at_s - point.at_s > 75]
    assert max(paced) / min(paced) == approx(2 / 0.3, rel=0.15)
    assert fit.replay_error < 0.1
    # Serial gets there in far fewer pauses than G1.
    assert sim.predict(fit, settings={"duration": "2h"}, flags="-XX:+UseSerialGC").predicted.outcome == "oom"


@pytest.mark.parametrize(
    ("flags", "guess"), [("-Xmn100m", "a young generation of 10"), ("-XX:MaxGCPauseMillis=10", "a pause goal of 10ms")]
)
@short_search()
def test_a_flag_that_the_log_hides_is_guessed_and_said(flags, guess):
    lifetimes = mostly_garbage({"share": 0.02, "mean": "3s"})
    fit = sim.fit_log(logged("truth", flags, workload__lifetimes=lifetimes, platform__noise=0.2))
    assert any(each.startswith(guess) for each in fit.assumptions)
    assert fit.replayed.collections == approx(fit.logged.collections, rel=0.25)


@pytest.mark.parametrize("collector", ["serial", "parallel", "g1"])
@short_search()
def test_a_jdk_8_log_answers_what_jdk_21_would_do(collector):
    log = next((ROOT / "tests" / "logs").glob(f"jdk8-{collector}*"))
    command = jvmsim("predict", log, "--mode", "batch", "--jdk", 21, "--no-ranges")
    assert command.status == 0
    assert "which is not modelled" not in command.err
    assert "jdk: 8 -> 21" in command.out


def test_a_fit_is_the_same_on_two_workers_and_counts_its_replays():
    log, counts = read_inputs([logged("small", duration="20s"), logged("large", "-Xmx2g", duration="15s")]), []
    shared = fit_scenario(log, sim.LogHints(), 2, lambda done, _: counts.append(done))
    assert shared.yaml == fit_scenario(log, sim.LogHints(), 1).yaml
    assert (counts == sorted(counts), counts[-1] > 10) == (True, True)


@short_search()
def test_the_cpus_of_a_log_that_does_not_name_them_can_be_stated():
    lines = logged("truth", duration="20s").read_text().splitlines(keepends=True)
    Path("bare.log").write_text("".join(line for line in lines if "gc,init" not in line))
    with pytest.raises(sim.InputError, match="ActiveProcessorCount=N"):
        sim.fit_log("bare.log", hints=sim.LogHints(process_cpu=9))
    fit = sim.fit_log("bare.log", hints=sim.LogHints(process_cpu=9, flags="-XX:ActiveProcessorCount=16"))
    assert (fitted(fit).platform.cpus, "names none" in " ".join(fit.assumptions)) == (16, False)


@short_search()
def test_a_process_smaller_than_its_heap_is_not_believed():
    fit = sim.fit_log(logged("truth", duration="20s"), hints=sim.LogHints(rss="200m"))
    assert "200m is left out" in " ".join(fit.warnings)
    assert "(--rss)" in " ".join(fit.assumptions)


def test_a_quick_fit_does_not_wait_for_workers_that_are_slow_to_start(monkeypatch):
    workers = mock.MagicMock(start_s=3600)
    workers.__enter__.return_value = workers
    monkeypatch.setattr("sim.fit.fitting.open_workers", lambda _: workers)
    assert fit_scenario(read_inputs([logged("truth", duration="20s")]), sim.LogHints(), 2).replay_error < 0.1
    workers.map.assert_not_called()
