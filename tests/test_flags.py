"""JVM flags and ergonomics."""

import pytest

import sim
from sim.scenario.units import GB, MB
from tests.support import scenario


def machine(cpus=4, memory="16g", flags="", **settings):
    return sim.load_scenario(
        {"duration": "1s", "platform": {"cpus": cpus, "memory": memory}}, settings=settings, flags=flags
    )


def test_flags_change_what_they_name():
    changed = scenario(
        "-Xms2g -Xmx4G -Xmn512m -XX:MaxGCPauseMillis=50 -XX:-AlwaysPreTouch -XX:G1HeapRegionSize=8388608"
    )
    heap = changed.heap
    assert (heap.initial_bytes, heap.max_bytes, heap.young_min_bytes, heap.young_max_bytes) == (
        2 * GB,
        4 * GB,
        512 * MB,
        512 * MB,
    )
    assert (changed.gc.pause_goal_s, heap.pretouch, heap.region_size_bytes) == (0.05, False, 8 * MB)
    assert changed.workload == scenario().workload


def test_xmx_alone_moves_xms_only_where_they_were_equal():
    assert scenario("-Xmx512m").heap.initial_bytes == 512 * MB
    assert scenario("-Xmx2g", heap__initial="256m").heap.initial_bytes == 256 * MB


def test_a_ram_percentage_replaces_the_scenarios_size():
    heap = scenario("-XX:MaxRAMPercentage=50").heap
    assert heap.max_bytes == heap.initial_bytes == 8 * GB


def test_the_last_of_a_repeated_flag_counts():
    assert scenario("-Xmx2g \\\n -Xmx3g").heap.max_bytes == 3 * GB


def test_a_flag_that_is_not_modelled_is_named():
    with pytest.warns(UserWarning, match=r"-Dkey=1, -XX:MaxGCPauseMilis=5 \(did you mean 'MaxGCPauseMillis'\?\)"):
        assert scenario("-Dkey=1 -XX:MaxGCPauseMilis=5") == scenario()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-Xms2g -Xmx1g", "-Xms2g: heap.initial: 2g is above heap.max"),
        ("-Xmx4q", "-Xmx4q: heap.max: '4q' has the unknown unit"),
        ("-XX:+UseG1GC -XX:+UseZGC", "choose one collector"),
        ("-XX:UseG1GC", "expected -XX:\\+Name"),
        ("-XX:+UseConcMarkSweepGC", "no such collector"),
        ("-XX:+UseCompactObjectHeaders", "JDK 21 has no UseCompactObjectHeaders"),
        ("-XX:G1HeapRegionSize=3m", "power of two"),
        ("\u2013Xmx4g", "typographic dash"),
    ],
)
def test_a_flag_that_cannot_hold_is_refused(flags, message):
    with pytest.raises(sim.InputError, match=message):
        scenario(flags)


@pytest.mark.parametrize(
    ("cpus", "parallel", "concurrent", "compilers"), [(2, 2, 1, 2), (8, 8, 2, 4), (16, 13, 3, 12), (64, 43, 11, 18)]
)
def test_thread_counts_follow_the_cpus(cpus, parallel, concurrent, compilers):
    resolved = machine(cpus)
    assert (resolved.gc.parallel_threads, resolved.gc.concurrent_threads) == (parallel, concurrent)
    assert resolved.jit.compiler_threads == compilers


def test_a_quota_sizes_the_thread_pools():
    assert machine(64, **{"platform.cpu_limit": 2.5}).gc.parallel_threads == 3


def test_heap_sizes_follow_the_memory():
    heap = machine().heap
    assert (heap.max_bytes, heap.initial_bytes, heap.min_bytes, heap.region_size_bytes) == (
        4 * GB,
        256 * MB,
        8 * MB,
        2 * MB,
    )


@pytest.mark.parametrize(
    ("size", "region_mb", "compressed"), [("384m", 1, True), ("12g", 8, True), ("200g", 32, False)]
)
def test_regions_and_oops_follow_the_heap(size, region_mb, compressed):
    heap = machine(flags=f"-Xmx{size}").heap
    assert (heap.region_size_bytes, heap.compressed_oops) == (region_mb * MB, compressed)
