"""CPU sharing, the quota and safepoints."""

import pytest
import simpy
from pytest import approx

from sim.events import Safepoint
from sim.machine.cpu import Cpus
from sim.machine.quota import Quota
from tests.support import mostly_garbage, run


def finish_times_s(cpu_count, jobs, quota=None):
    env = simpy.Environment()
    cpus, times_s = Cpus(env, cpu_count, quota), {}
    for index, (cpu_s, threads) in enumerate(jobs):
        cpus.run("compiler", cpu_s, threads).callbacks.append(lambda _, index=index: times_s.update({index: env.now}))
    env.run()
    return [times_s[index] for index in range(len(jobs))], cpus


def test_threads_share_the_cpus_equally():
    # Four threads on two CPUs run at half speed; then the three that are left have both CPUs.
    times_s, cpus = finish_times_s(2, [(1, 1), (6, 3)])
    assert times_s == approx([2, 3.5])
    assert cpus.used_s["compiler"] == approx(7)


def test_a_thread_uses_at_most_one_cpu():
    assert finish_times_s(8, [(3, 1)])[0] == approx([3])


def test_a_quota_stops_all_threads_until_the_next_period():
    # Eight threads spend 0.2 CPU seconds in 25 ms of each 100 ms.
    times_s, cpus = finish_times_s(8, [(0.5, 8)], Quota(2, 0.1))
    assert times_s == approx([0.2125])
    assert cpus.throttled_s == approx(0.15)


def test_work_within_the_quota_is_never_throttled():
    times_s, cpus = finish_times_s(8, [(20, 2)], Quota(2, 0.1))
    assert (times_s, cpus.throttled_s) == (approx([10]), 0)


def test_throttling_stretches_pauses():
    settings = {
        "platform__cpus": 32,
        "gc__parallel_threads": 23,
        "workload__lifetimes": mostly_garbage({"share": 0.1, "age": "2s"}),
    }
    free, limited = run(**settings).summary, run(platform__cpu_limit=2, **settings).summary
    assert limited.throttled_s > 0
    assert limited.pause_total_ms > 1.5 * free.pause_total_ms


@pytest.mark.parametrize("share", [0.5, 1])
def test_the_way_to_a_safepoint_is_reported_apart_from_the_pause(share):
    prompt = run(duration="5min").summary
    slow = run(duration="5min", workload__polls={"stretch": "400ms", "stretch_share": share})
    # A safepoint that finds a thread in the stretch waits for half of it, on average.
    assert slow.summary.safepoint_reach_total_ms / len(slow.of(Safepoint)) == approx(200 * share, rel=0.25)
    assert slow.summary.pause_p50_ms == approx(prompt.pause_p50_ms, rel=0.05)
    assert prompt.safepoint_reach_max_ms < 1
    assert slow.summary.latency_p99_ms > 100
