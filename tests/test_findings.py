"""Each finding shows where its fault is and not elsewhere, and the setting that it suggests helps."""

from dataclasses import replace

import pytest

import sim
from sim.report.findings.diagnosis import diagnose
from sim.report.findings.sizes import larger_heap
from sim.report.subject import open_log, run_subject
from tests.support import mostly_garbage, recording, scenario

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

# The title, a scenario with the fault, and the figure that the remedy must at least halve.
FAULTS = [
    ("Out of memory", {"workload__live_set": "3g"}, None),
    ("Out of memory", G1 | {"workload__live_set": "1100m", "platform__memory_limit": "1500m"}, None),
    ("Out of metaspace", {"jit__warm": False, "heap__metaspace_max": "32m", "workload__classes__loaded": "100m"}, None),
    ("Killed for its memory", {"platform__memory_limit": "1100m", "heap__pretouch": False} | SERIAL | CHURNING, None),
    ("Killed by the watchdog", {"workload__live_set": "500m", "histogram": HISTOGRAM}, None),
    ("Evacuation failed", CHURNING | G1, "evacuation_failures"),
    ("Full collections", CHURNING | G1, "full_pauses"),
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
        SERIAL | {"workload__lifetimes": mostly_garbage({"share": 0.3, "mean": "1s"})},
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
    loaded, events = scenario(remedy.flags if remedy else "", **settings | (remedy.settings if remedy else {})), []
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
    roomy = {"workload__live_set": "50m", "workload__lifetimes": lifetimes, "platform__cpu_limit": 4}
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
