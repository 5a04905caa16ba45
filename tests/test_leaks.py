"""Leaks and soft caches are found in what the simulator makes of known programs, and in no recording."""

import json
import math
import re
from pathlib import Path

import pytest

import sim
from sim.events import Pause
from sim.gclog.reader import read_log
from sim.leaks import find_leak, find_soft_cache
from sim.leaks.floors import Floors
from sim.leaks.live_data import live_data_of
from sim.reporting.findings.diagnosis import diagnose
from sim.reporting.subject import open_run
from sim.scenario.units import MB
from tests.support import ROOT, jvmsim, mostly_garbage, recording, run, scenario

HEAP_BYTES = 256 * MB
LEAK_LOG = ROOT / "tests" / "logs" / "leak-oom.log.gz"
CLEARED_AT_LIMIT = {"duration": "60s", "workload__soft": {"fill_rate": "12m/s"}, "gc__soft_ref_ms_per_mb": 100_000}
COLLECTORS = ["g1", "parallel", "serial", "zgc", "shenandoah"]


def program(collector="g1", retained=()):
    """Five minutes in which the old generation is collected now and then. `retained` is in seconds and MB."""
    return {
        "duration": "300s",
        "gc__collector": collector,
        "heap__max": "256m",
        "heap__initial": "256m",
        "workload__allocation_rate": "25m/s",
        "workload__live_set": "60m",
        "workload__lifetimes": mostly_garbage({"share": 0.12, "mean": "8s"}),
        "workload__retained": [{"at": f"{at_s}s", "size": f"{mb:.0f}m"} for at_s, mb in retained],
    }


def service(collector="g1", retained=(), **settings):
    return run(**program(collector, retained) | settings).events


@pytest.mark.parametrize("collector", COLLECTORS)
def test_a_leak_is_found_with_its_rate_and_the_time_left(collector):
    events = service(collector, [(0, 0), (300, 60)])
    leak = find_leak(events, HEAP_BYTES)
    assert leak.bytes_per_s / MB == pytest.approx(0.2, rel=0.25)
    assert leak.held_bytes / MB == pytest.approx(60 + 24 + 60, rel=0.25)
    assert leak.time_left_s == pytest.approx((HEAP_BYTES - leak.held_bytes) / leak.bytes_per_s)
    assert find_leak(events, None).time_left_s is None
    assert find_soft_cache(events, HEAP_BYTES) is None


def sampled(retained):
    """Its live data is counted every ten seconds."""
    return service("parallel", retained, workload__system_gc_every="10s", heap__max="512m", heap__initial="512m")


def test_a_leak_that_begins_late_is_dated():
    leak = find_leak(sampled([(0, 0), (130, 0), (300, 68)]), HEAP_BYTES)
    assert leak.since_s == pytest.approx(130, abs=25)
    assert leak.bytes_per_s / MB == pytest.approx(0.4, rel=0.1)


def test_a_surge_does_not_hide_a_leak():
    curve = [(0, 0), (150, 30), (160, 90), (180, 94), (182, 36), (300, 60)]
    assert find_leak(sampled(curve), HEAP_BYTES).bytes_per_s / MB == pytest.approx(0.2, rel=0.15)


@pytest.mark.parametrize(
    "curve",
    [
        pytest.param([], id="steady"),
        pytest.param([(0, 0), (220, 70)], id="a cache that fills"),
        pytest.param([(t, 80 * (1 - math.exp(-t / 80))) for t in range(0, 301, 20)], id="a cache that levels off"),
        pytest.param([(0, 0), (270, 70), (275, 0)], id="a backlog that drains"),
        pytest.param([(0, 0), (200, 0), (210, 70)], id="a step"),
        pytest.param([(0, 0), (150, 70), (151, 0), (300, 70)], id="a sawtooth"),
    ],
)
def test_growth_that_does_not_last_is_no_leak(curve):
    events = sampled(curve)
    assert (find_leak(events, HEAP_BYTES), find_soft_cache(events, HEAP_BYTES)) == (None, None)


def test_an_old_generation_that_was_never_collected_shows_no_leak():
    events = service("serial", heap__max="2g", heap__initial="2g", flags="-Xmn64m")
    left = [event.heap_after_bytes for event in events if isinstance(event, Pause)]
    assert left[-1] > 5 * left[0]
    assert find_leak(events, 2048 * MB) is None


def test_a_real_leak_is_not_diluted_by_its_thrashing_end_nor_hidden_by_its_death():
    events = read_log([LEAK_LOG]).stretches[0]
    leak = find_leak(events, HEAP_BYTES)
    assert leak.bytes_per_s / MB == pytest.approx(2, rel=0.2)
    assert (leak.time_left_s, round(leak.held_bytes / MB, -1)) == (0, 250)
    assert find_soft_cache(events, HEAP_BYTES) is None


def test_a_leak_is_not_hidden_by_the_stalls_that_it_ends_in():
    events = service("zgc", [(0, 0), (60, 240)], duration="60s", workload__lifetimes=mostly_garbage())
    leak = find_leak(events, HEAP_BYTES)
    assert (leak.bytes_per_s / MB, leak.time_left_s) == (pytest.approx(4, rel=0.25), 0)


def test_a_cache_that_is_cleared_as_a_last_resort_is_no_leak():
    events = service(**CLEARED_AT_LIMIT)
    cache = find_soft_cache(events, HEAP_BYTES)
    assert (cache.cleared_by, find_leak(events, HEAP_BYTES)) == ("last_resort", None)
    assert cache.fill_bytes_per_s / MB == pytest.approx(12, rel=0.25)
    assert 60 <= cache.floor_bytes / MB < 100


def test_a_cache_that_is_cleared_by_age_is_told_from_a_bounded_one():
    quiet = {"duration": "200s", "workload__lifetimes": mostly_garbage(), "workload__allocation_rate": "10m/s"}
    events = service("zgc", **quiet, workload__soft={"fill_rate": "2m/s"})
    cache = find_soft_cache(events, HEAP_BYTES)
    assert (cache.cleared_by, find_leak(events, HEAP_BYTES)) == ("age", None)
    assert find_soft_cache(service("zgc", [(0, 0), (10, 110)], **quiet), HEAP_BYTES) is None


@pytest.mark.parametrize(
    "name",
    [
        "bank-jdk21-g1-48m-tight",
        "bank-jdk25-shenandoah-1024m-base",
        "blobs-jdk21-z-192m-base",
        "cache-jdk21-g1-80m-tight",
        "carts-jdk21-shenandoah-2048m-base",
        "index-jdk21-g1-48m-tight",
    ],
)
def test_real_programs_that_load_their_data_do_not_leak(name):
    log = read_log([recording(name)])
    events, heap_bytes = log.stretches[0], log.headers[0].heap_max_bytes
    assert (find_leak(events, heap_bytes), find_soft_cache(events, heap_bytes)) == (None, None)


def test_what_a_plain_log_counts_of_a_cycles_own_allocation_is_no_cache():
    assert sim.inspect_log(LEAK_LOG.with_name("jdk25-zgc-plain.log.gz")).figures == {}


def test_a_long_log_is_thinned_and_keeps_its_trend():
    def fulls():
        for index in range(10_000):
            held_bytes = 100 * MB + index * 4096 + index % 7 * MB
            sizes = {"heap_before_bytes": held_bytes + 80 * MB, "heap_after_bytes": held_bytes}
            yield Pause(time_s=10.0 * index, gc_id=index, name="Full", duration_s=0.1, **sizes)

    assert len(Floors.of(fulls()).series) < 5000
    assert find_leak(fulls(), HEAP_BYTES).bytes_per_s == pytest.approx(409.6, rel=0.02)


def test_inspect_names_a_leak_with_its_rate_and_the_time_left():
    sim.run_scenario(scenario(**program("serial", [(0, 0), (300, 60)])), out="run")
    summary, told = sim.inspect_log("run/gc.log"), json.loads(jvmsim("inspect", "run/gc.log", "--json").out)
    assert told == summary.as_dict()
    assert told["leak_mb_per_s"] == pytest.approx(0.2, rel=0.25)
    assert told["leak_time_left_s"] == pytest.approx((256 - told["leak_held_mb"]) / told["leak_mb_per_s"], rel=1e-3)
    screen = " ".join(jvmsim("inspect", "run/gc.log").out.split())
    assert re.search(r"Leak Live data grows by 0\.\d+ MB/s .* full within [\d.]+ min", screen)
    assert "leak" not in sim.inspect_log(recording("cache-jdk21-serial-192m-base")).as_dict()


def test_inspect_and_report_name_a_soft_cache():
    sim.run_scenario(scenario(**program() | CLEARED_AT_LIMIT), out="run")
    assert "Soft cache" in jvmsim("inspect", "run/gc.log").out
    assert sim.inspect_log("run/gc.log").figures["soft_cache_fill_mb_per_s"] == pytest.approx(12, rel=0.25)
    assert diagnose(open_run(Path("run")))[0].title == "A soft cache seems to fill the heap"


def test_a_report_gives_the_leak_first_and_says_that_a_larger_heap_only_postpones_it():
    shown = " ".join(jvmsim("report", LEAK_LOG).out.split())
    assert re.match(r"Live data keeps growing\. A leak.* by [12]\.\d MB/s", shown)
    assert re.search(r"Try -Xmx512m If it is a leak, that only postpones the trouble, by about 2\.\d min", shown)


def test_a_leak_outlasts_a_missing_file_but_not_a_restart():
    events = service("serial", [(0, 0), (300, 60)])
    whole = live_data_of([events], None)
    early, late = [each for each in events if each.time_s < 140], [each for each in events if each.time_s > 160]
    assert live_data_of([early, late], None).leak.bytes_per_s == pytest.approx(whole.leak.bytes_per_s, rel=0.1)
    restarted = live_data_of([events, events[:20]], None)
    assert restarted.leak == whole.leak
    assert "before a restart" in restarted.figures["leak"]
    assert "restart" not in whole.figures["leak"]
