"""The logs of JDK 8 and earlier."""

import re
from datetime import UTC, datetime

import pytest
from pytest import approx

import sim
from sim.events import CycleEnded, JvmStarted, PhaseEnded, Space
from sim.gclog.reader import read_log
from sim.scenario.units import KB, MB
from tests.log_support import allocated_mb, events_of, fixture, pauses_of, saved, text_of


@pytest.mark.parametrize(
    ("name", "collector", "pauses", "full_pauses"),
    [
        ("jdk8-serial", "serial", 41, 3),
        ("jdk8-parallel", "parallel", 59, 4),
        ("jdk8-verbose", "parallel", 59, 4),
        ("jdk8-g1", "g1", 105, 1),
        ("jdk8-g1-plain", "g1", 104, 1),
        ("jdk8-g1-tight", "g1", 243, 9),
    ],
)
def test_every_pause_is_read_and_the_allocation_adds_up(name, collector, pauses, full_pauses):
    summary = sim.inspect_log(fixture(name))
    assert (summary.collector, summary.pauses, summary.full_pauses) == (collector, pauses, full_pauses)
    assert allocated_mb(fixture(name)) == approx(1000, rel=0.05)
    assert read_log([fixture(name)]).warnings == []


@pytest.mark.parametrize("name", ["jdk8-serial", "jdk8-parallel", "jdk8-g1"])
def test_pauses_add_up_to_the_times_that_the_jvm_measured_apart(name):
    times = re.findall(r"user=(\S+) sys=(\S+), real=(\S+)", text_of(fixture(name)))
    pauses = pauses_of(fixture(name))
    assert sum(pause.duration_s for pause in pauses) == approx(sum(float(real) for *_, real in times), rel=0.1)
    assert sum(pause.cpu_s or 0 for pause in pauses) == approx(sum(float(a) + float(b) for a, b, _ in times))


def test_the_header_gives_the_jvm_and_flags_that_a_scenario_takes():
    log = read_log([fixture("jdk8-g1")])
    started = log.stretches[0][0]
    assert (started.jdk, started.collector, started.memory_bytes) == (8, "g1", 24681188 * KB)
    assert (started.heap_initial_bytes, started.heap_max_bytes, started.region_bytes) == (72 * MB, 72 * MB, MB)
    assert log.origins == [datetime(2026, 12, 25, 16, 22, 13, 308000, UTC)]
    with pytest.warns(UserWarning, match="not modelled"):
        assert sim.load_scenario({"duration": "1s"}, flags=log.flags).gc.pause_goal_s == approx(0.05)


def test_flags_leave_out_commands_and_name_parallel_as_later_jdks_do():
    text = text_of(fixture("jdk8-parallel")).replace(
        "-XX:+UseParallelGC", "-XX:OnError=mail -s it's down -XX:+UseParallelGC -XX:+UseParallelOldGC"
    )
    assert read_log([saved(text)]).flags == read_log([fixture("jdk8-parallel")]).flags


def test_g1s_ids_are_those_that_the_jvm_prints():
    printed = re.findall(r"#(\d+): \[(?:GC (?:pause|remark|cleanup)|Full GC)", text_of(fixture("jdk8-g1")))
    assert [pause.gc_id for pause in pauses_of(fixture("jdk8-g1"))] == list(map(int, printed))


def test_g1s_cycle_is_named_as_in_a_unified_log():
    path = fixture("jdk8-g1")
    assert [pause.name for pause in pauses_of(path)[15:22]] == [
        "Young (Concurrent Start)",
        "Young (Normal)",
        "Young (Normal)",
        "Remark",
        "Cleanup",
        "Young (Prepare Mixed)",
        "Young (Mixed)",
    ]
    cycle, mark = events_of(path, CycleEnded)[0], events_of(path, PhaseEnded)[1]
    assert (cycle.gc_id, cycle.aborted, cycle.duration_s) == (16, False, approx(0.0828, abs=1e-3))
    assert (mark.name, mark.duration_s) == ("Concurrent Mark From Roots", 0.0625022)


def test_g1_in_trouble():
    path = fixture("jdk8-g1-tight")
    assert sim.inspect_log(path).evacuation_failures == text_of(path).count("to-space exhausted") == 17
    assert sum(cycle.aborted for cycle in events_of(path, CycleEnded)) == text_of(path).count("mark-abort") > 0


def test_g1s_spaces():
    [pause] = pauses_of(
        saved(
            "7,250: [GC pause (young) (to-space overflow)7,300: [GC concurrent-mark-start]\n, 0,2500000 secs]\n"
            "   [Parallel Time: 240,0 ms, GC Workers: 13]\n"
            "   [Eden: 600,0M(600,0M)->0,0B(512,0M) Survivors: 24,0M->8192,0K Heap: 1,5G(2,0G)->920,0M(2,0G)]\n"
        )
    )
    assert (pause.time_s, pause.cause, pause.workers, pause.evacuation_failed) == (7.5, None, 13, True)
    assert (pause.eden, pause.survivor) == (Space(600 * MB, 0, 512 * MB), Space(24 * MB, 8 * MB))
    assert pause.old == Space(912 * MB, 912 * MB)


def test_parallels_spaces():
    second = pauses_of(fixture("jdk8-parallel"))[1]
    assert (second.eden.before_bytes, second.survivor.before_bytes) == (24576 * KB, 4085 * KB)
    assert (second.old.before_bytes, second.old.capacity_bytes) == (112 * KB, 65536 * KB)


def test_serial_gives_up_a_young_collection_for_a_full_one_in_one_record():
    young, full = (pause for pause in pauses_of(fixture("jdk8-serial")) if 1.0769 < pause.time_s < 1.125)
    assert (young.name, young.duration_s, young.heap_after_bytes) == ("Young", 0.0000245, 91962 * KB)
    assert (full.name, full.gc_id, full.old) == ("Full", young.gc_id + 1, Space(62458 * KB, 31790 * KB, 65536 * KB))
    assert young.duration_s + full.duration_s == approx(0.0462225)


def test_jdk_7_names_no_causes_and_has_a_permanent_generation():
    young, full = pauses_of(
        saved(
            "1.000: [GC-- [PSYoungGen: 900K->900K(1000K)] 2800K->2900K(3000K), 0.0100000 secs]\n"
            "1.010: [Full GC [PSYoungGen: 900K->0K(1000K)] [PSOldGen: 2000K->700K(2000K)] 2900K->700K(3000K) "
            "[PSPermGen: 50K->50K(80K)], 0.2000000 secs]\n"
        )
    )
    assert (young.name, young.evacuation_failed) == ("Young", True)
    assert (full.name, full.heap_after_bytes, full.duration_s) == ("Full", 700 * KB, 0.2)


def test_a_rotated_files_header_is_not_a_start():
    lines = text_of(fixture("jdk8-serial")).splitlines(keepends=True)
    later = saved("".join(["2026-12-25 16:22:10 GC log file created gc.log.1\n", *lines[:3], *lines[43:]]), "gc.log.1")
    alone = read_log([later])
    assert not isinstance(alone.stretches[0][0], JvmStarted)
    assert (alone.headers[0].heap_max_bytes, sim.inspect_log(later).jdk) == (96 * MB, 8)
    assert read_log([later, saved("".join(lines[:43]))]).stretches == read_log([fixture("jdk8-serial")]).stretches


@pytest.mark.parametrize("name", ["jdk8-serial", "jdk8-parallel", "jdk8-g1-tight"])
def test_a_record_cut_off_after_an_inner_duration_is_counted_and_left_out(name):
    text = text_of(fixture(name))
    end = re.compile(r"\[(DefNew|PSYoungGen|SoftReference)[^\]]*\]").search(text, 5000).end()
    log = read_log([saved(text[:end])])
    assert log.warnings == ["gc.log: 1 GC line(s) were cut off or not understood"]
    assert log.stretches[0] == read_log([fixture(name)]).stretches[0][: len(log.stretches[0])]
