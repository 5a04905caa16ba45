"""What a log's records tell beyond their lengths: sizes, references, failures."""

import re

import pytest
from pytest import approx

import sim
from sim.events import CycleEnded, OutOfMemory, Traced
from sim.scenario.units import MB
from tests.log_support import events_of, fixture, pauses_of, saved, text_of
from tests.support import jvmsim, recording

G1 = "[0.004s][info][gc] Using G1\n"
YOUNG = "[1.010s][info][gc] GC(0) Pause Young (Normal) (G1 Evacuation Pause) {}144M->44M(512M) 10.000ms\n"


@pytest.mark.parametrize(("name", "rate"), [("carts-jdk21-z-2048m-base", 500), ("service-jdk21-z-384m-load1000", 125)])
def test_zgcs_half_empty_target_pages_are_not_allocation(name, rate):
    assert sim.inspect_log(recording(name)).allocation_mb_per_s == approx(rate, rel=0.005)


def test_zgcs_records_add_up_to_the_pages_of_eden():
    path = recording("bank-jdk21-z-192m-base")
    rows = re.findall(r"Eden +(?:-|(\d+)M \(\d+%\)) +(?:-|(\d+)M)", text_of(path))
    eden_mb = sum(-(-(int(live or 0) + int(garbage or 0)) // 2) * 2 for live, garbage in rows)
    cycles = events_of(path, Traced)
    last = max(place for place, cycle in enumerate(cycles) if cycle.generation == "young")
    allocated_bytes = cycles[last].heap_before_bytes + sum(cycle.reclaimed_bytes for cycle in cycles[:last])
    assert allocated_bytes / MB == approx(eden_mb, rel=0.005)


@pytest.mark.parametrize("name", ["jdk25-zgc-plain", "jdk25-shenandoah-plain"])
def test_a_plain_log_of_a_concurrent_collector_gives_its_sizes(name):
    cycles = [cycle for cycle in events_of(fixture(name), CycleEnded) if not cycle.aborted]
    assert len(cycles) > 10
    assert all(cycle.cause and cycle.heap_before_bytes and cycle.heap_after_bytes for cycle in cycles)
    summary = sim.inspect_log(fixture(name))
    assert (summary.heap_max_mb, summary.allocation_mb_per_s) == (96, None)
    assert 30 < summary.heap_after_gc_max_mb <= summary.heap_peak_mb <= 96


def test_a_shenandoah_cycle_on_one_line():
    cycles = "".join(
        f"[{n + 1}.100s][info][gc] GC({n}) Concurrent GC (Young) 440M->80M(512M) 100.000ms\n" for n in range(5)
    )
    summary = sim.inspect_log(saved("[0.004s][info][gc] Using Shenandoah\n" + cycles))
    assert (summary.collections, summary.gc_active_ms, summary.heap_peak_mb) == (5, approx(500), 440)


@pytest.mark.parametrize("words", ["Degenerated GC upgrading to Full GC", "Cancelling GC: Upgrade To Full GC"])
def test_an_upgraded_degenerated_pause_is_full(words):
    pause = "Pause Degenerated GC (Mark) 90M->40M(96M) 5.000ms"
    summary = sim.inspect_log(saved(f"[1.0s] GC(3) {words}\n[1.0s] GC(3) {pause}\n[2.0s] GC(4) {pause}\n"))
    assert (summary.pauses, summary.degenerated_pauses, summary.full_pauses) == (2, 2, 1)


def test_an_object_that_shenandoah_cannot_promote_fails_no_pause():
    path = fixture("jdk25-shenandoah-generational")
    assert "Promotion failed" in text_of(path)
    assert sim.inspect_log(path).evacuation_failures == 0


@pytest.mark.parametrize(
    ("note", "failed", "pinned"),
    [
        ("", True, False),
        (": Allocation", True, False),
        (": Pinned", False, True),
        (": Allocation / Pinned", True, True),
    ],
)
def test_pinned_regions_are_not_a_lack_of_room(note, failed, pinned):
    [pause] = pauses_of(saved(G1 + YOUNG.format(f"(Evacuation Failure{note}) ")))
    assert (pause.evacuation_failed, pause.pinned, pause.cause) == (failed, pinned, "G1 Evacuation Pause")


@pytest.mark.parametrize("log", [G1 + YOUNG.format(""), text_of(fixture("jdk8-serial"))], ids=["unified", "jdk8"])
@pytest.mark.parametrize(
    ("line", "reasons"),
    [
        ('Exception in thread "main" java.lang.OutOfMemoryError: Java heap space', ["Java heap space"]),
        ("[12:00][ERROR] Terminating due to java.lang.OutOfMemoryError: Metaspace", ["Metaspace"]),
        ("Caused by: java.lang.OutOfMemoryError", [None]),
        ("[2.0s][info][class,load] java.lang.OutOfMemoryError source: shared objects file", []),
        ("Started with -XX:+ExitOnOutOfMemoryError", []),
    ],
)
def test_an_out_of_memory_error_is_the_outcome(log, line, reasons):
    path = saved(f"{log}{line}\n")
    assert [error.reason for error in events_of(path, OutOfMemory)] == reasons
    assert sim.inspect_log(path).outcome == ("oom" if reasons else None)


def test_zgc_says_itself_that_memory_ran_out():
    assert "OutOfMemoryError" in jvmsim("inspect", recording("bank-jdk21-z-64m-tight")).out


def test_references_and_the_tenuring_threshold_in_a_unified_log():
    text, pauses = text_of(path := fixture("jdk17-parallel-references")), pauses_of(path)
    assert sum(pause.references for pause in pauses) == sum(map(int, re.findall(r"Discovered: (\d+)", text))) > 0
    logged_ms = re.findall(r"Reference Processing: (\S+)ms", text)
    assert [pause.reference_s * 1e3 for pause in pauses] == approx(list(map(float, logged_ms)))
    thresholds = [pause.tenuring_threshold for pause in pauses if pause.name == "Young"]
    assert thresholds == list(map(int, re.findall(r"new threshold (\d+)", text)))


REFERENCES = (
    "1.0: [SoftReference, 1 refs, 0.0010000 secs]1.0: [WeakReference, 20 refs, 0.0010000 secs]"
    "1.0: [FinalReference, 300 refs, 0.0010000 secs]1.0: [PhantomReference, 4000 refs, 5 refs, 0.0010000 secs]"
    "1.0: [JNI Weak Reference, 0.0000054 secs]"
)
TENURING = (
    "\nDesired survivor size 557056 bytes, new threshold 3 (max 15)\n- age   1:    1059888 bytes,    1059888 total\n"
)


@pytest.mark.parametrize(
    ("record", "failed"),
    [
        (f"[GC (Allocation Failure) {REFERENCES}{TENURING}[PSYoungGen: 9K->1K(9K)] 2048K->1024K(4096K)", False),
        (f"[GC (Allocation Failure) {REFERENCES}--{TENURING}[PSYoungGen: 9K->9K(9K)] 2048K->1024K(4096K)", True),
        (f"[GC (Allocation Failure) {REFERENCES}{TENURING}2048K->1024K(4096K)", False),
        (f"[GC (Allocation Failure) {REFERENCES}[PSYoungGen: 9K->1K(9K)] 2048K->1024K(4096K){TENURING}", False),
        (f"[GC pause (G1 Evacuation Pause) (young){TENURING}{REFERENCES}-- 2048K->1024K(4096K)", True),
    ],
)
def test_a_jdk_8_record_that_other_lines_split(record, failed):
    [pause] = pauses_of(saved(f"1.000: {record}, 0.0200000 secs]\n"))
    assert (pause.duration_s, pause.heap_after_bytes, pause.tenuring_threshold) == (0.02, MB, 3)
    assert (pause.references, pause.reference_s, pause.evacuation_failed) == (4326, approx(0.004), failed)


@pytest.mark.parametrize(
    "first", ["AdaptiveSizePolicy::update_averages:  survived: 2", "TLAB totals: thrds: 1", "Other"]
)
def test_a_jdk_8_record_without_a_cause(first):
    [pause] = pauses_of(saved(f"1.000: [GC {first}{TENURING} 2048K->1024K(4096K), 0.0200000 secs]\n"))
    assert (pause.duration_s, pause.tenuring_threshold) == (0.02, 3)


def test_the_end_of_a_jdk_8_record_without_its_start_is_counted():
    end = " 2048K->1024K(4096K), 0.0200000 secs]\n"
    with pytest.warns(UserWarning, match="1 GC line"):
        assert sim.inspect_log(saved(f"1.000: [GC{end}{end}3.000: [GC{end}")).pauses == 2


def test_a_jdk_8_record_with_the_warning_of_the_overhead_limit():
    [pause] = pauses_of(
        saved(
            "14.000: [Full GC (Ergonomics) [PSYoungGen: 512K->0K(1024K)] [ParOldGen: 1536K->1024K(3072K)] "
            "2048K->1024K(4096K), [Metaspace: 9K->9K(99K)]      GC time would exceed GCTimeLimit of 98%\n"
            ", 2.0000000 secs] [Times: user=7.00 sys=0.50, real=2.00 secs]\n"
        )
    )
    assert (pause.name, pause.duration_s, pause.heap_before_bytes, pause.cpu_s) == ("Full", 2, 2 * MB, 7.5)
