"""Properties that hold on any scenario."""

import re
from pathlib import Path

import pytest
from pytest import approx

import sim
from sim.gclog.reader import read_log, summarise_log
from sim.gclog.writer import GcLogWriter
from sim.runtime.jvm import Jvm
from sim.tally import Tally
from tests.generated import broken_bounds, generated

# Beyond the first are seeds that once broke a bound.
SEEDS = [*range(150), 176, 215, 290, 326, 346, 441]
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def check(settings):
    scenario, events, tally, path = sim.load_scenario(settings), [], Tally(), Path("gc.log")
    totals = Jvm(scenario, events.append).run()
    with path.open("w") as file:
        writer = GcLogWriter(file)
        for event in events:
            tally(event)
            writer(event)
    run, log = tally.summary(), read_log([path])
    read = summarise_log(log)

    assert totals.outcome in ("ok", "oom")
    # Rounding may lose under a byte each time that regions are packed.
    assert totals.allocated_bytes == approx(totals.freed_bytes + totals.heap_used_bytes, abs=20 * len(events))
    assert [event.time_s for event in events] == sorted(event.time_s for event in events)
    cpu_s = totals.mutator_cpu_s + totals.gc_cpu_s + totals.compiler_cpu_s
    assert cpu_s <= (scenario.platform.cpu_limit or scenario.platform.cpus) * (events[-1].time_s + 0.1)

    assert list(broken_bounds(events, run, scenario.heap.max_bytes)) == []
    assert list(broken_bounds(log.stretches[0], read, scenario.heap.max_bytes)) == []
    assert [pair for pair in re.findall(r"(\d+)K\((\d+)K\)", path.read_text()) if int(pair[0]) > int(pair[1])] == []

    assert (read.collections, read.full_pauses) == (run.collections, run.full_pauses)
    assert read.elapsed_s == approx(run.elapsed_s, abs=0.02)
    assert (read.pause_total_ms or 0) == approx(run.pause_total_ms, abs=1)
    if run.allocation_mb_per_s:
        # Only Serial and Parallel log their sizes in less than whole megabytes.
        rounding_mb = run.collections * (0.01 if scenario.gc.collector in ("serial", "parallel") else 1) + 1
        assert read.allocation_mb_per_s == approx(run.allocation_mb_per_s, rel=0.05, abs=rounding_mb / run.elapsed_s)
    return totals.outcome


@pytest.mark.parametrize("seed", SEEDS)
def test_a_run_conserves_bytes_keeps_its_bounds_and_agrees_with_its_log(seed):
    check(generated(seed))


@pytest.mark.parametrize("collector", ["serial", "parallel", "g1", "zgc", "shenandoah"])
def test_data_that_outgrows_the_heap_with_wider_references_never_shows_in_it(collector):
    heap = {"max": "1g", "compressed_oops": False}
    settings = {"duration": "10s", "heap": heap, "gc": {"collector": collector}, "workload": {"live_set": "1000m"}}
    assert check(settings) == "oom"
