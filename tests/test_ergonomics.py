"""Flags resolve as HotSpot resolves them. The expected values are those of -XX:+PrintFlagsFinal on 17, 21 and 25."""

import warnings

import pytest
from pytest import approx

import sim
from sim.gclog.jdk8.header import read_header
from sim.scenario.ergonomics import resolve
from sim.scenario.units import GB, KB, MB
from tests.support import mostly_garbage, run, scenario

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def resolved(flags, jdk=21, memory="16g", cpus=16):
    content = {"duration": "1s", "jdk": jdk, "platform": {"cpus": cpus, "memory": memory}}
    result = sim.load_scenario(content, flags=flags)
    assert resolve(result).scenario == result
    return result


def warnings_of(flags, jdk=21):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        resolved(flags, jdk)
    return "\n".join(str(warning.message) for warning in caught)


@pytest.mark.parametrize(
    ("jdk", "memory", "flags", "max_mb", "initial_mb", "compressed"),
    [
        (17, "256g", "", 30688, 2048, True),
        (21, "256g", "", 30208, 2048, True),
        (25, "256g", "", 30688, 2048, True),
        (21, "256g", "-XX:+UseParallelGC", 30718, 2048, True),
        (21, "256g", "-XX:+UseZGC", 32768, 2048, False),
        (21, "256g", "-XX:-UseCompressedOops", 32768, 2048, False),
        (21, "256g", "-XX:MaxRAMPercentage=25", 65536, 4096, False),
        (21, "16g", "-XX:MaxRAM=256g", 65536, 4096, False),
        (21, "16g", "-XX:MaxRAM=124g", 31744, 1984, False),
        (21, "16g", "-XX:MaxRAM=256g -XX:+UseCompressedOops", 30208, 4096, True),
        (25, "16g", "-XX:MaxRAM=256g -XX:+UseCompressedOops -XX:ObjectAlignmentInBytes=16", 63456, 4096, True),
        (21, "200m", "-XX:MaxRAMPercentage=75", 100, 8, True),
        (21, "200m", "-XX:MinRAMPercentage=75", 126, 8, True),
        (21, "200m", "-XX:MinRAMPercentage=20", 40, 8, True),
        (21, "300m", "", 126, 8, True),
        (21, "4g", "-XX:MaxRAMFraction=2 -XX:InitialRAMFraction=8", 2048, 512, True),
        (21, "4g", "-XX:MaxRAMPercentage=75 -XX:MaxRAMFraction=2", 3072, 64, True),
        (21, "2g", "-Xmn256m", 512, 262, True),
        (21, "2g", "-Xms1g", 1024, 1024, True),
        (21, "16g", "-Xmx0x20000000 -Xms0", 512, 256, True),
        (21, "16g", "-XX:+AggressiveHeap -Xms1g", 8192, 8192, True),
        (21, "16g", "-XX:+AggressiveHeap -Xmx1g", 1024, 390, True),
    ],
)
def test_the_heaps_limits(jdk, memory, flags, max_mb, initial_mb, compressed):
    heap = resolved(flags, jdk, memory).heap
    assert (heap.max_bytes / MB, heap.initial_bytes / MB, heap.compressed_oops) == (max_mb, initial_mb, compressed)


@pytest.mark.parametrize(
    ("jdk", "collector", "last_mb"),
    [(17, "G1", 32736), (21, "G1", 32256), (25, "G1", 32736), (21, "Parallel", 32766), (21, "Shenandoah", 32736)],
)
def test_where_compressed_oops_end(jdk, collector, last_mb):
    heaps = [resolved(f"-XX:+Use{collector}GC -Xmx{size_mb}m", jdk).heap for size_mb in (last_mb, last_mb + 1)]
    assert [heap.compressed_oops for heap in heaps] == [True, False]


@pytest.mark.parametrize(("flags", "share"), [("", 0.9), ("-XX:MaxRAM=8g", 0.9), ("-XX:MaxRAMPercentage=25", 1)])
def test_generational_zgcs_soft_maximum(flags, share):
    heap = resolved(f"-XX:+UseZGC {flags}", 25).heap
    assert (heap.soft_max_bytes or heap.max_bytes) / heap.max_bytes == approx(share, abs=0.002)


@pytest.mark.parametrize(
    ("flags", "least_bytes", "most_bytes"),
    [
        ("-XX:+UseParallelGC -Xms512m -Xmx512m -Xmn1g", 511.5 * MB, 511.5 * MB),
        ("-XX:+UseSerialGC -Xms128m -Xmx512m -Xmn1g", 128 * MB - 64 * KB, 512 * MB - 64 * KB),
        ("-XX:+UseG1GC -Xmx512m -XX:NewSize=200m -XX:MaxNewSize=100m", 200 * MB, 200 * MB),
    ],
)
def test_a_young_generation_that_does_not_fit_is_cut(flags, least_bytes, most_bytes):
    heap = resolved(flags, 25).heap
    assert (heap.young_min_bytes, heap.young_max_bytes) == (least_bytes, most_bytes)
    assert "does not fit the other sizes" in warnings_of(flags)


@pytest.mark.parametrize(
    ("flags", "same_as"),
    [
        ("-XX:-UseG1GC -XX:+UseParallelGC", "-XX:+UseParallelGC"),
        ("-XX:+UseG1GC -XX:+UseSerialGC -XX:-UseG1GC", "-XX:+UseSerialGC"),
        ("-XX:-UseParallelGC -XX:-UseConcMarkSweepGC", ""),
        ("-XX:G1HeapRegionSize=3m", "-XX:G1HeapRegionSize=4m"),
        ("-XX:G1HeapRegionSize=512k", "-XX:G1HeapRegionSize=1m"),
        ("-XX:G1HeapRegionSize=0 -XX:ConcGCThreads=0 -XX:ActiveProcessorCount=-1 -XX:GCTimeRatio=0", ""),
        ("-XX:+UseSerialGC -XX:ParallelGCThreads=0", "-XX:+UseSerialGC"),
        ("-XX:+NeverTenure", "-XX:MaxTenuringThreshold=16"),
        ("-XX:MaxGCPauseMillis=0x10", "-XX:MaxGCPauseMillis=16"),
        ("-XX:G1MixedGCCountTarget=0", "-XX:G1MixedGCCountTarget=1"),
        ("-XX:CompileThresholdScaling=0", "-Xint"),
        ("-Xss256k", "-XX:ThreadStackSize=256"),
        ("-XX:MinHeapSize=50m -Xms100m", "-Xms100m"),
        ("-XX:+AggressiveHeap", "-XX:+UseParallelGC -Xms8g -Xmx8g -Xmn3g"),
        ("-XX:+UseZGC -XX:-ZGenerational", "-XX:+UseZGC"),
        ("-XX:+IgnoreUnrecognizedVMOptions -XX:+UseConcMarkSweepGC", ""),
    ],
)
def test_what_java_accepts_is_accepted(flags, same_as):
    assert resolved(flags, 25) == resolved(same_as, 25)
    assert "would not start" not in warnings_of(flags, 25)


@pytest.mark.parametrize(
    ("flags", "min_mb"),
    [
        ("-XX:InitialHeapSize=1g", 8),
        ("-XX:InitialHeapSize=1g -Xmn256m", 262),
        ("-Xms512m -XX:InitialHeapSize=1g", 512),
        ("-XX:MinHeapSize=64m -XX:InitialHeapSize=1g", 64),
        ("-XX:InitialHeapSize=2g -Xms1g", 1024),
    ],
)
def test_only_xms_makes_the_initial_heap_the_minimum(flags, min_mb):
    heap = resolved(f"-XX:+UseSerialGC {flags}").heap
    assert (heap.initial_bytes, heap.min_bytes) == (GB, min_mb * MB)


def test_jdk_8_lists_xms_as_the_initial_heap_size():
    logged = read_header(f"CommandLine flags: -XX:InitialHeapSize={GB} -XX:+UseParallelGC\n")
    assert (logged.facts["heap_initial_bytes"], resolved(logged.flags).heap.min_bytes) == (GB, GB)


def test_without_g1_only_a_small_machine_has_a_collector():
    assert resolved("-XX:-UseG1GC", memory="1g").gc.collector == "serial"
    assert resolved("-XX:+UseG1GC -XX:-UseG1GC -XX:ActiveProcessorCount=1").gc.collector == "serial"
    for flags, memory in (("-XX:-UseG1GC", "16g"), ("-XX:-UseG1GC -XX:-UseSerialGC", "1g")):
        with pytest.raises(sim.InputError, match="name the collector"):
            resolved(flags, memory=memory)


@pytest.mark.parametrize("max_size", ["491m", "490m"])
def test_an_initial_heap_above_the_maximum_by_rounding_is_the_maximum(max_size):
    heap = scenario(heap__max=max_size, heap__initial="503296k").heap
    assert heap.initial_bytes == heap.max_bytes == heap.min_bytes


@pytest.mark.parametrize(
    ("jdk", "flags", "reason"),
    [
        (21, "-Xmx1.5g", "whole number"),
        (21, "-Xmx2Gi", "whole number"),
        (21, "-XX:MaxGCPauseMillis=20ms", "whole number"),
        (21, "-XX:InitiatingHeapOccupancyPercent=35.5", "whole number"),
        (21, "-XX:MaxRAMPercentage=50%", "plain number"),
        (21, "-XX:AlwaysPreTouch=true", "takes -XX:+AlwaysPreTouch"),
        (21, "-XX:G1NewSizePercent=10 -XX:+UnlockExperimentalVMOptions", "needs -XX:+UnlockExperimentalVMOptions"),
        (25, "-XX:+UseZGC -XX:ZOldGCThreads=1", "needs -XX:+UnlockDiagnosticVMOptions"),
        (21, "-XX:NodeCountInliningCutoff=100", "JDK 21 has no such flag"),
        (25, "-XX:MaxRAMFraction=2", "JDK 25 has no such flag"),
        (21, "-Xmx511m -Xms512m", "above -Xmx511m"),
        (21, "-XX:+UseZGC -XX:ConcGCThreads=0", "zgc needs at least 1"),
        (17, "-XX:ConcGCThreads=4 -XX:ParallelGCThreads=2", "simulated with 2 of each"),
        (25, "-XX:+UseShenandoahGC -XX:ConcGCThreads=4 -XX:ParallelGCThreads=2", "simulated with 2 of each"),
    ],
)
def test_what_java_refuses_is_simulated_with_a_warning(jdk, flags, reason):
    said = warnings_of(flags, jdk)
    assert "java would not start" in said
    assert reason in said


def test_unlocking_needs_no_warning():
    assert not warnings_of("-XX:+UnlockDiagnosticVMOptions -XX:+UnlockExperimentalVMOptions -XX:G1NewSizePercent=10")


def test_what_only_jdk_8_accepts_resolves_as_it_did_there():
    logged = read_header(
        "CommandLine flags: -XX:G1HeapRegionSize=3145728 -XX:G1ReservePercent=60 -XX:SurvivorRatio=0 -XX:+UseG1GC "
        "-XX:MaxHeapSize=1073741824 -XX:MaxRAMFraction=1 -XX:ConcGCThreads=0 -XX:-UseParallelOldGC"
    )
    result = resolved(logged.flags, 17)
    assert (result.heap.max_bytes, result.heap.region_size_bytes, result.gc.reserve_percent) == (GB, 2 * MB, 50)
    assert not warnings_of(logged.flags, 17)


@pytest.mark.parametrize("collector", ["Serial", "G1"])
def test_a_threshold_of_16_promotes_nothing_for_its_age(collector):
    def promoted_bytes(threshold):
        lifetimes = mostly_garbage({"share": 0.0002, "mean": "1h"})
        flags = f"-XX:+Use{collector}GC -Xmn200m -XX:MaxTenuringThreshold={threshold}"
        return run(flags, workload__lifetimes=lifetimes).pauses()[-1].old.after_bytes

    assert promoted_bytes(16) == 0 < promoted_bytes(15)


def test_direct_memory_and_the_stack_size_change_the_process():
    deep = {"duration": "1s", "workload__threads": 100, "platform__costs__thread_memory": "512k"}
    usual = run(**deep).summary
    assert run("-XX:MaxDirectMemorySize=300m", **deep).summary.rss_other_mb == approx(usual.rss_other_mb + 300)
    assert run("-Xss256k", **deep).summary.rss_stacks_mb == approx(usual.rss_stacks_mb - 25)
    assert "only reserves addresses" in warnings_of("-Xss2m")
