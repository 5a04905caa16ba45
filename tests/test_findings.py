"""Each finding shows where its fault is and not elsewhere, and the setting that it suggests helps."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

import sim
from sim.reporting.findings.diagnosis import diagnose, in_place_of_faults
from sim.reporting.findings.finding import Remedy
from sim.reporting.findings.sizes import larger_heap
from sim.reporting.subject import open_log, run_subject
from tests.report_support import log_of, marking_pauses, young
from tests.support import ROOT, mostly_garbage, recording, scenario

CHURNING = {
    "duration": "15s",
    "workload__live_set": "550m",
    "workload__allocation_rate": "900m/s",
    "workload__lifetimes": mostly_garbage({"share": 0.1, "mean": "3s"}),
}
SPILLING = {
    "duration": "30s",
    "heap__max": "256m",
    "heap__initial": "256m",
    "workload__lifetimes": mostly_garbage({"share": 0.2, "mean": "400ms"}),
}
HISTOGRAM = {"at": "1s", "workers": 1, "watchdog": "50ms"}
G1, SERIAL, PARALLEL, ZGC, SHENANDOAH = (
    {"gc__collector": name} for name in ("g1", "serial", "parallel", "zgc", "shenandoah")
)
SMALL = {"duration": "30s", "heap__max": "256m", "heap__initial": "256m", "workload__live_set": "90m"}
SOFT = SMALL | {"duration": "20s", "workload__live_set": "20m", "workload__soft": {"fill_rate": "30m/s"}}


def surging(megabytes):
    """A report on top of sessions that turn over."""
    points = {"10s": 0, "14s": megabytes, "18s": megabytes, "19s": 0}
    return SMALL | {
        "duration": "40s",
        "workload__allocation_rate": "100m/s",
        "workload__retained": [{"at": at, "size": f"{size}m"} for at, size in points.items()],
        "workload__lifetimes": mostly_garbage({"share": 0.03, "mean": "3s"}),
    }


# The title, a scenario with the fault, and the figure that the remedy must at least halve.
FAULTS = [
    ("Out of memory", {"workload__live_set": "3g"}, None),
    ("Out of memory", G1 | {"workload__live_set": "1100m", "platform__memory_limit": "1500m"}, None),
    ("Out of metaspace", {"jit__warm": False, "heap__metaspace_max": "32m", "workload__classes__loaded": "100m"}, None),
    ("Killed for its memory", {"platform__memory_limit": "1100m", "heap__pretouch": False} | SERIAL | CHURNING, None),
    ("Killed by the watchdog", {"workload__live_set": "500m", "histogram": HISTOGRAM}, None),
    ("Evacuation failed", CHURNING | G1, "evacuation_failures"),
    ("Evacuation failed", surging(110) | G1, "evacuation_failures"),
    ("A surge of live data", surging(110) | G1, "full_pauses"),
    ("The heap thrashed", surging(110) | PARALLEL, "pause_total_ms"),
    ("A soft cache seems to fill the heap", SOFT | G1, "full_pauses"),
    ("Full collections", CHURNING | G1, "full_pauses"),
    (
        "Full collections",
        SERIAL | SPILLING | {"duration": "10s", "heap__initial": "16m", "heap__max": "1g"},
        "full_pauses",
    ),
    ("Full collections", CHURNING | PARALLEL | {"workload__allocation_rate": "300m/s"}, "full_pauses"),
    (
        "Long full collections",
        SERIAL
        | {
            "duration": "200s",
            "workload__live_set": "600m",
            "workload__lifetimes": mostly_garbage({"share": 0.003, "age": "30s"}),
            "platform__cost_scale": 2,
        },
        "pause_max_ms",
    ),
    ("The program calls System.gc()", G1 | {"workload__system_gc_every": "10s"}, "full_pauses"),
    ("The program calls System.gc()", SERIAL | {"workload__system_gc_every": "10s"}, "full_pauses"),
    (
        "Loading classes caused collections",
        PARALLEL | {"jit__warm": False, "workload__classes__loaded": "100m"},
        "full_pauses",
    ),
    ("Allocation stalled", CHURNING | ZGC | {"workload__allocation_rate": "600m/s"}, "stall_ms"),
    (
        "The collector seldom rests",
        G1 | {"duration": "30s", "workload__live_set": "750m", "workload__allocation_rate": "400m/s"},
        None,
    ),
    ("Allocation was paced", SHENANDOAH | {"workload__live_set": "300m"}, "pacing_ms"),
    (
        "Cycles degenerated",
        CHURNING | SHENANDOAH | {"gc__pacing": False, "workload__allocation_rate": "500m/s"},
        "degenerated_pauses",
    ),
    (
        "Pauses take much of the time",
        SERIAL | {"workload__lifetimes": mostly_garbage({"share": 0.22, "mean": "1s"})},
        None,
    ),
    (
        "Pauses take much of the time",
        G1
        | {
            "heap__max": "2g",
            "heap__initial": "2g",
            "platform__cpus": 2,
            "workload__lifetimes": mostly_garbage({"share": 0.3, "age": "3s"}),
        },
        None,
    ),
    (
        "Long pauses",
        SERIAL
        | {
            "heap__max": "8g",
            "heap__initial": "8g",
            "workload__lifetimes": mostly_garbage({"share": 0.3, "mean": "10s"}),
        },
        "pause_max_ms",
    ),
    ("Objects are promoted too early", SERIAL | SPILLING, "pause_total_ms"),
    ("Objects are promoted too early", G1 | SPILLING | {"heap__young_max": "80m"}, "pause_total_ms"),
    ("Objects are promoted too early", PARALLEL | SPILLING | {"heap__young_max": "60m"}, None),
    (
        "Humongous objects cause collections",
        G1
        | {
            "workload__live_set": "300m",
            "workload__lifetimes": mostly_garbage({"share": 0.5, "mean": "10ms", "size": "600k..2m"}),
        },
        "collections",
    ),
    ("The CPU quota throttled the JVM", G1 | SPILLING | {"platform__cpu_limit": 1.2}, "throttled_s"),
    ("The service fell behind", {"platform__cpus": 2, "workload__load": 3}, "behind_s"),
    ("The service fell behind", {"workload__threads": 1, "workload__load": 1.5}, "behind_s"),
    ("The service fell behind", CHURNING | PARALLEL, "behind_s"),
    ("The code cache filled", {"jit": {"code_cache": "4m", "tiered": False}}, "code_cache_fulls"),
]


def examine(settings, remedy=None):
    remedy = remedy or Remedy("")
    loaded, events = scenario(remedy.flags, **settings | dict(remedy.settings)), []
    summary = sim.run_scenario(loaded, on_event=events.append)
    subject = run_subject(loaded, summary, events)
    return subject, {finding.title: finding for finding in diagnose(subject)}


@pytest.mark.parametrize(("title", "settings", "figure"), FAULTS, ids=[title for title, *_ in FAULTS])
def test_a_fault_is_found_and_its_remedy_mends_it(title, settings, figure):
    before, findings = examine(settings)
    assert title in findings
    after, remaining = examine(settings, findings[title].remedy)
    assert title not in remaining
    assert after.summary.outcome == "ok"
    if figure:
        assert getattr(after.summary, figure) <= getattr(before.summary, figure) / 2


@pytest.mark.parametrize("collector", [G1, SERIAL, PARALLEL, ZGC, SHENANDOAH], ids=lambda each: each["gc__collector"])
def test_a_healthy_run_has_no_finding(collector):
    lifetimes = mostly_garbage({"share": 0.02, "mean": "2s"})
    roomy = {"workload__live_set": "30m", "workload__lifetimes": lifetimes, "platform__cpu_limit": 4}
    subject, findings = examine(collector | roomy)
    assert subject.summary.collections > 10
    assert findings == {}


@pytest.mark.parametrize("collector", [ZGC, SHENANDOAH, SERIAL | {"workload__system_gc_every": "5s"}], ids=str)
@pytest.mark.parametrize(("kept", "is_found"), [({"leak": True}, True), ({"mean": "3s"}, False)])
def test_a_leak_is_told_from_steady_data(collector, kept, is_found):
    lifetimes = mostly_garbage({"share": 0.04, **kept}, {"share": 0.4, "age": "200ms"})
    _, findings = examine(collector | {"workload__lifetimes": lifetimes})
    assert ("Live data keeps growing" in findings) == is_found


@pytest.mark.parametrize(("quota", "is_found"), [(0.3, True), (4, False)])
def test_a_log_shows_throttling_as_pauses_that_got_little_cpu(tmp_path, quota, is_found):
    settings = (
        SERIAL | SPILLING | {"platform__cpu_limit": quota, "workload__busy_cores": 0.1, "platform__cost_scale": 2}
    )
    sim.run_scenario(scenario(**settings), out="run")
    log = open_log([tmp_path / "run" / "gc.log"])
    assert log.summary.pause_max_ms > 100
    assert ("Pauses waited for the machine" in [finding.title for finding in diagnose(log)]) == is_found


def test_a_larger_heap_postpones_a_leak_by_as_long_as_its_finding_says():
    leaking = SMALL | G1 | {"duration": "100s", "workload__mode": "batch", "workload__allocation_rate": "40m/s"}
    leaking["workload__lifetimes"] = mostly_garbage({"share": 0.15, "leak": True})
    before, findings = examine(leaking)
    remedy = findings["Out of memory"].remedy
    after, remaining = examine(leaking, remedy)
    assert findings["Live data keeps growing"].remedy.written == ""
    assert {"Out of memory", "Live data keeps growing"} <= remaining.keys()
    promised_s = float(re.search(r"only postpones the trouble, by about (\d+) s", remedy.caveat)[1])
    assert after.summary.elapsed_s - before.summary.elapsed_s == pytest.approx(promised_s, rel=0.4)


def test_no_heap_cures_interference_and_none_is_suggested():
    disturbed = G1 | {"platform__interference": [{"at": "5s", "every": "10s", "delay": "2s"}]}
    before, findings = examine(disturbed)
    assert {title: each.remedy.written for title, each in findings.items()} == {"Pauses waited for the machine": ""}
    after, _ = examine(disturbed | {"heap__max": "4g", "heap__initial": "4g"})
    assert after.summary.pause_max_ms == pytest.approx(before.summary.pause_max_ms, rel=0.05)


def findings_of_log(*lines):
    Path("gc.log").write_text("".join(f"{line}\n" for line in lines))
    return {finding.title: finding for finding in diagnose(open_log([Path("gc.log")]))}


CALM = [(10.0 * second, young()) for second in range(1, 7)]
USING_SERIAL = "[0.0s][info][gc] Using Serial"


@pytest.mark.parametrize("cpu", ["", "\nUser=8.00s Sys=0.00s Real=4.20s", "\nUser=0.10s Sys=0.00s Real=4.20s"])
@pytest.mark.parametrize(
    "pause",
    [
        "Remark",
        "Cleanup",
        *(
            f"{name} ({cause})"
            for name in ("Full", "Young (Concurrent Start)")
            for cause in (
                *("Heap Dump Initiated GC", "Heap Inspection Initiated GC", "Diagnostic Command", "System.gc()"),
                *("Metadata GC Threshold", "Metadata GC Clear Soft References", "G1 Compaction Pause"),
            )
        ),
    ],
)
def test_a_pause_of_seconds_has_a_finding_whatever_its_kind(pause, cpu):
    findings = findings_of_log(log_of(*CALM, (500, f"Pause {pause} 300M->200M(512M) 4200.000ms{cpu}")))
    assert any("4.2 s" in each.evidence and each.level != "note" for each in findings.values())


@pytest.mark.parametrize(
    ("pauses", "titles"),
    [
        (list(marking_pauses(10, rests=0)), ["Cycles run back to back"]),
        (list(marking_pauses(10, rests=1)), []),
        (
            [
                (time_s, text.replace("Evacuation Pause", "Periodic Collection"))
                for time_s, text in marking_pauses(9, 0)
            ],
            [],
        ),
        ([(30.0 * number, young(ms=700)) for number in range(1, 7)], ["Pauses miss G1's goal"]),
        ([(2.0 * number, young(ms=390)) for number in range(1, 7)], ["Pauses take much of the time"]),
    ],
)
def test_a_plain_fault_in_a_short_log_is_found(pauses, titles):
    assert list(findings_of_log(log_of(*pauses))) == titles


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("[0.005s][info][gc] Using G1\n", "No collections to judge"),
        (log_of(*CALM[:2]), "Too few collections to judge"),
        (log_of(*((n, "Garbage Collection (Timer) 90M(9%)->50M(5%)") for n in range(9))), "does not tell the pauses"),
        (log_of(*((n, "Pause Mark Start 0.010ms") for n in range(9))), "does not tell the heap"),
        (log_of(*((n, young().replace("200M", f"{20 * n}M")) for n in range(1, 13))), "A leak is not ruled out"),
        (log_of(*((n, young().replace("200M", f"{min(40 * n, 240)}M")) for n in range(1, 13))), "Nothing stands out"),
        (log_of(*CALM), "Nothing stands out"),
    ],
)
def test_nothing_stands_out_only_where_a_fault_could_have(text, title):
    assert findings_of_log(text) == {}
    assert title in in_place_of_faults(open_log([Path("gc.log")])).title


@pytest.mark.parametrize(
    ("pause", "title"),
    [
        ("Young (Allocation Failure) 300M->200M(512M) 22000.000ms\nUser=0.10s Sys=0.00s Real=22.00s", "Pauses waited"),
        ("Young (Allocation Failure) 300M->200M(512M) 22000.000ms", "Long pauses"),
        ("Full (System.gc()) 300M->200M(512M) 22000.000ms", "The program calls"),
        ("Full (Allocation Failure) 300M->200M(512M) 22000.000ms", "Long full"),
    ],
)
def test_an_outage_is_serious_whatever_its_cause_and_can_be_found_in_the_log(pause, title):
    calm = [(second, "Pause Young (Allocation Failure) 300M->200M(512M) 5.000ms") for second in range(1, 7)]
    (finding,) = findings_of_log(USING_SERIAL, log_of(*calm, (8748, f"Pause {pause}"))).values()
    assert (finding.title.startswith(title), finding.level) == (True, "serious")
    assert "at 8,748 s (2.43 h)" in finding.evidence


@pytest.mark.parametrize(("count", "titles"), [(1, []), (2, ["Full collections"])])
def test_one_short_routine_full_collection_is_no_fault_however_short_the_log(count, titles):
    fulls = [(2 + number, "Pause Full (Allocation Failure) 300M->200M(512M) 100.000ms") for number in range(count)]
    assert list(findings_of_log(USING_SERIAL, log_of(*fulls))) == titles


@pytest.mark.parametrize(("flag", "titles"), [("", ["Pauses miss G1's goal"]), ("-XX:MaxGCPauseMillis=800", [])])
def test_pauses_are_held_to_the_goal_that_a_log_tells(flag, titles):
    pauses = (f"{30 * n}.000: [GC pause (G1 Evacuation Pause) (young) 300M->200M(512M), 0.7 secs]" for n in range(1, 7))
    assert list(findings_of_log(f"CommandLine flags: {flag} -XX:+UseG1GC", *pauses)) == titles


@pytest.mark.parametrize(("heap", "level"), [("256M", "serious"), ("8G", "warning")])
def test_a_leak_is_serious_only_if_its_end_can_be_foreseen_from_so_short_a_log(heap, level):
    fulls = [(5 * n, f"Pause Full (System.gc()) 200M->{20 + 3 * n}M(256M) 10.000ms") for n in range(1, 13)]
    findings = findings_of_log(USING_SERIAL, f"[0.0s][info][gc,init] Heap Max Capacity: {heap}", log_of(*fulls))
    assert findings["Live data keeps growing"].level == level


@pytest.mark.parametrize(("later", "is_leak"), [("0m", False), ("400m", True)])
def test_a_surge_that_ends_a_run_is_not_called_a_leak(later, is_leak):
    curve = [{"at": "0s", "size": "0m"}, {"at": "30s", "size": "240m"}, {"at": "50s", "size": later}]
    growing = {"duration": "60s", "workload__retained": curve, "workload__system_gc_every": "2s"}
    _, findings = examine(SMALL | G1 | growing | {"workload__allocation_rate": "100m/s"})
    assert ("Out of memory" in findings, "Live data keeps growing" in findings) == (True, is_leak)


def test_a_limit_that_the_heap_never_needed_is_not_raised_for_a_larger_young_generation():
    (finding,) = diagnose(open_log([ROOT / "validation" / "field" / "logs" / "shop-jdk21-g1-1024m-base.log.gz"]))
    assert ("-Xmn" in finding.remedy.flags, "-Xmx" in finding.remedy.flags) == (True, False)


@pytest.mark.parametrize(("lull_s", "since"), [(6, "For 84 s from 10 s"), (60, "For 40 s from 108 s")])
def test_a_brief_lull_does_not_move_the_start_of_thrashing(lull_s, since):
    times_s = [*range(10, 50, 2), *range(48 + lull_s, 90 + lull_s, 2)]
    fulls = [(time_s, "Pause Full (Allocation Failure) 500M->480M(512M) 1900.000ms") for time_s in times_s]
    assert findings_of_log(USING_SERIAL, log_of(*fulls))["The heap thrashed"].evidence.startswith(since)


def test_a_full_collection_that_frees_next_to_nothing_is_a_warning():
    full = "[90.0s][info][gc] GC(0) Pause Full (Allocation Failure) 500M->480M(512M) 90.000ms"
    header = (USING_SERIAL, "[0.0s][info][gc,init] Heap Max Capacity: 512M")
    assert list(findings_of_log(*header, full)) == ["The heap is nearly full"]
    assert findings_of_log(*header, full.replace("480M", "200M")) == {}


def test_a_safepoint_that_takes_long_to_reach_is_found():
    _, findings = examine({"duration": "10s", "workload__polls": {"stretch": "2s", "stretch_share": 1}})
    assert "Safepoints are slow to reach" in findings


def test_pinned_objects_are_not_a_lack_of_room():
    pause = "Pause Young (Normal) (G1 Evacuation Pause) (Evacuation Failure: Pinned) 144M->44M(512M) 10.000ms"
    (finding,) = findings_of_log(*(f"[{n + 1}.0s][info][gc] GC({n}) {pause}" for n in range(6))).values()
    assert (finding.title, finding.remedy.written) == ("Pinned objects stayed in place", "")
    assert "28% full" in finding.evidence


@pytest.mark.parametrize(
    ("error", "title", "written"),
    [
        ("Java heap space", "Out of memory", "-Xmx1g"),
        ("Metaspace", "Out of metaspace", "-XX:MaxMetaspaceSize=400m"),
        ("unable to create native thread", "An allocation failed", ""),
    ],
)
def test_an_error_in_a_log_gets_the_remedy_for_what_ran_out(error, title, written):
    findings = findings_of_log(
        "[1.0s][info][gc,metaspace] GC(0) Metaspace: 204800K->204800K(1230848K)",
        "[1.0s][info][gc] GC(0) Pause Young (Normal) (G1 Evacuation Pause) 144M->44M(512M) 10.000ms",
        f"java.lang.OutOfMemoryError: {error}",
    )
    assert {name: finding.remedy.written for name, finding in findings.items()} == {title: written}


def test_a_stuck_run_is_told_why():
    never_polls = {"workload__mode": "batch", "workload__polls": {"stretch": "1000d", "stretch_share": 1}}
    subject, findings = examine(never_polls)
    assert subject.summary.figures["stuck_because"] in findings["The run was stuck"].evidence


def test_a_corrupt_heap_comes_first_with_the_verifiers_words():
    subject, _ = examine({"workload__system_gc_every": "10s"})
    corrupt = replace(subject.summary, outcome="corrupt", figures={"corruption": "a lost class"})
    first, second = diagnose(replace(subject, summary=corrupt))
    assert "a lost class" in first.evidence
    assert (first.level, second.level) == ("serious", "warning")


@pytest.mark.parametrize(
    ("heap", "collector", "flags", "outgrows_machine"),
    [("2g", "g1", "-Xmx4g", False), ("16g", "g1", "-Xmx31g", True), ("16g", "zgc", "-Xmx32g", True)],
)
def test_a_larger_heap_minds_compressed_references_and_the_machine(heap, collector, flags, outgrows_machine):
    subject, _ = examine({"duration": "1s", "heap__max": heap, "gc__collector": collector})
    remedy = larger_heap(subject, "")
    assert (remedy.flags, "16 GB of memory" in remedy.reason) == (flags, outgrows_machine)


@pytest.mark.parametrize(
    ("tight", "roomy", "title", "flags"),
    [
        ("cache-jdk21-g1-48m-tight", "cache-jdk21-g1-1024m-base", "Evacuation failed", "-Xmx96m"),
        ("service-jdk21-z-64m-tight", "service-jdk21-z-1024m-base", "Allocation stalled", "-Xmx192m"),
    ],
)
def test_real_logs_show_their_faults(tight, roomy, title, flags):
    found, spared = ({each.title: each for each in diagnose(open_log([recording(name)]))} for name in (tight, roomy))
    assert found[title].remedy.flags == flags
    assert title not in spared
