"""Mean and peak cores, and the readings that they come from."""

import pytest
from pytest import approx

from sim.events import CpuUsed
from tests.support import mostly_garbage, run, scenario

QUIET = {"workload__allocation_rate": 0, "workload__busy_cores": 0.5}


def test_a_steady_service_uses_its_busy_cores():
    summary = run(**QUIET).summary
    assert (summary.cpu_mean_cores, summary.cpu_peak_cores) == approx((0.5, 0.5), rel=1e-3)


@pytest.mark.parametrize(("duration", "window_s", "peak_cores"), [("1min", 1, 3), ("1h", 30, 0.5 + 2.5 * 3 / 30)])
def test_the_peak_is_that_of_the_busiest_window(duration, window_s, peak_cores):
    summary = run(duration=duration, workload__bursts=[{"at": "10s", "duration": "3s", "load": 6}], **QUIET).summary
    assert (summary.cpu_peak_window_s, summary.cpu_peak_cores) == approx((window_s, peak_cores), rel=1e-3)


def test_the_readings_add_up_to_the_summary():
    lifetimes = mostly_garbage({"share": 0.2, "age": "15s"})
    result = run(jit__warm=False, platform__cpu_limit=1.5, workload__lifetimes=lifetimes)
    summary = result.summary

    def total(*names):
        return sum(getattr(reading, name) for reading in result.of(CpuUsed) for name in names)

    assert total("period_s") == approx(summary.elapsed_s)
    assert total("mutator_cpu_s") == approx(summary.mutator_cpu_s)
    assert total("gc_pause_cpu_s", "gc_concurrent_cpu_s") == approx(summary.gc_cpu_s)
    assert total("compiler_cpu_s") == approx(summary.compiler_cpu_s)
    assert total("throttled_s") == approx(summary.throttled_s)
    assert min(total("gc_concurrent_cpu_s"), summary.compiler_cpu_s, summary.throttled_s) > 0


def test_a_quota_caps_the_cores_and_the_rest_of_each_period_is_throttled():
    batch = QUIET | {"workload__mode": "batch", "workload__busy_cores": 4, "duration": "10s", "gc__collector": "g1"}
    summary = run(platform__cpu_limit=1, **batch).summary
    assert (summary.elapsed_s, summary.throttled_s, summary.cpu_mean_cores) == approx((40, 30, 1), rel=0.01)


def test_a_batch_that_overruns_has_few_readings():
    batch = QUIET | {"workload__mode": "batch", "workload__threads": 400, "workload__busy_cores": 400}
    result = run(**batch)
    assert result.summary.elapsed_s == approx(6000, rel=0.01)
    assert 120 < len(result.of(CpuUsed)) < 300


@pytest.mark.parametrize(
    ("limit", "flags", "active_cpus"),
    [(2.1, "", 3), (0.5, "", 1), (2, "-XX:ActiveProcessorCount=6", 6), (2, "-XX:-UseContainerSupport", 16)],
)
def test_the_quota_sizes_the_thread_pools(limit, flags, active_cpus):
    resolved = scenario(flags, platform__cpus=16, platform__cpu_limit=limit, gc__collector="g1")
    assert (resolved.platform.cpus, resolved.platform.active_cpus) == (16, active_cpus)


def test_a_quota_above_the_cpus_is_warned_of():
    with pytest.warns(UserWarning, match="cpu_limit has no effect"):
        scenario(platform__cpu_limit=8)
