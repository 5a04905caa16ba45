"""What a log's safepoint lines add, and what they leave alone."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
from pytest import approx

import sim
from sim.fit.hints import LogHints
from sim.fit.runs import logged_runs
from sim.gclog import text as log_text
from sim.gclog.reader import read_log, summarise_log
from sim.predicting.caveats import has_notable_stops
from sim.reporting.findings.diagnosis import diagnose
from sim.reporting.subject import open_log, run_subject
from tests.fits import short_search
from tests.log_support import fixture, saved, text_of
from tests.report_support import Report, succeed
from tests.support import scenario

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SLOW, OTHER = "Safepoints are slow to reach", "The application stopped outside collections"
JDKS = (8, 11, 14, 17, 21, 25)
COLLECTION = "G1CollectForAllocation"


def header(jdk):
    if jdk == 8:
        return "OpenJDK 64-Bit Server VM (25.4-b09) for linux-amd64 JRE (1.8.0_402-b06), built on Jan  1 2024\n"
    return "[0.004s][info][gc] Using G1\n"


def pause(jdk, gc_id, end_s, length_s=0.5):
    if jdk == 8:
        return (
            f"{end_s - length_s:.3f}: [GC (Allocation Failure) [PSYoungGen: 5408K->12K(6174K)] 5929K->534K(20157K), "
            f"{length_s:.7f} secs] [Times: user=0.99 sys=0.00, real={length_s:.2f} secs]\n"
        )
    words = "Pause Young (Normal) (G1 Evacuation Pause) 38M->1M(64M)"
    return f"[{end_s:.3f}s][info][gc] GC({gc_id}) {words} {1e3 * length_s:.3f}ms\n"


def safepoint(jdk, end_s, operation, reach_s, at_s, within=""):
    """As each JDK writes it."""
    stamp = f"{end_s:.3f}: " if jdk == 8 else f"[{end_s:.3f}s][info][safepoint] "
    if jdk <= 11:
        entering = f"[{end_s - at_s:.3f}s][info][safepoint] Entering safepoint region: {operation}\n" * (jdk > 8)
        stopped = f"Total time for which application threads were stopped: {reach_s + at_s:.7f} seconds"
        return f"{entering}{within}{stamp}{stopped}, Stopping threads took: {reach_s:.7f} seconds\n"
    parts = {"Time since last": 0.3, "Reaching safepoint": reach_s}
    parts |= {"Cleanup": at_s / 4, "At safepoint": 0.75 * at_s} if jdk in (17, 21) else {"At safepoint": at_s}
    parts |= ({"Leaving safepoint": 0.007} if jdk >= 21 else {}) | {"Total": reach_s + at_s + 0.007 * (jdk >= 21)}
    told = ", ".join(f"{name}: {round(1e9 * each)} ns" for name, each in parts.items())
    return f'{within}{stamp}Safepoint "{operation}", {told}{", Threads: 1 runnable, 10 total" * (jdk == 25)}\n'


def log_of(jdk, *others, pauses=6):
    """A pause of 0.5 s each 100 s, whose safepoint takes 1 ms to reach and 2 ms more; and other safepoints."""
    parts = [(end_s, safepoint(jdk, end_s, *rest)) for end_s, *rest in others]
    for gc_id in range(pauses):
        end_s = 100 * (gc_id + 1)
        parts.append((end_s, safepoint(jdk, end_s, COLLECTION, 0.001, 0.502, pause(jdk, gc_id, end_s))))
    return header(jdk) + "".join(text for _, text in sorted(parts))


def eventful(jdk):
    return log_of(jdk, (50, "RevokeBias", 9, 0.01), (250, "ThreadDump", 0.002, 0.02), (650, "HeapDumper", 0.002, 26))


def stops_of(text):
    summary = sim.inspect_log(saved(text))
    assert summary.figures.items() >= summarise_log(read_log([Path("gc.log")])).figures.items()
    others = (summary.figures[key] for key in ("other_stop_total_ms", "other_stop_max_ms"))
    return summary.safepoint_reach_total_ms, summary.safepoint_reach_max_ms, *others


def findings_of(text):
    return {finding.title: finding for finding in diagnose(open_log([saved(text)]))}


EVENTFUL = approx((9010, 9000, 26_042, 26_000))


@pytest.mark.parametrize("jdk", JDKS)
def test_each_form_gives_the_waits_and_what_no_pause_explains(jdk):
    assert stops_of(eventful(jdk)) == EVENTFUL
    assert stops_of(re.sub(r"(?<=\d)\.(?=\d{3})", ",", eventful(jdk))) == EVENTFUL
    findings = findings_of(eventful(jdk))
    assert (findings[SLOW].level, findings[OTHER].level) == ("warning", "serious")
    assert "9 s for the last one, at 50 s" in findings[SLOW].evidence
    assert f"stop{' for HeapDumper' * (jdk > 8)} lasted 26 s with no collection, at 650 s" in findings[OTHER].evidence
    assert findings_of(log_of(jdk)).keys().isdisjoint({SLOW, OTHER})


@pytest.mark.parametrize("jdk", [8, 11, 21])
@pytest.mark.parametrize("block_chars", [1, 150, 400])
def test_the_ends_of_blocks_change_nothing(jdk, block_chars, monkeypatch):
    monkeypatch.setattr(log_text, "_blocks", lambda text: iter(lambda: "".join(text.readlines(block_chars)), ""))
    assert stops_of(eventful(jdk)) == EVENTFUL


@pytest.mark.parametrize("jdk", [8, 11, 21])
def test_lines_that_come_twice_count_once(jdk):
    assert stops_of("".join(2 * line for line in eventful(jdk).splitlines(keepends=True))) == EVENTFUL


@pytest.mark.parametrize("jdk", [8, 11, 21])
def test_each_start_keeps_its_own_stops(jdk):
    later = log_of(jdk, (50, "Deoptimize", 0, 3)).replace("38M", "37M").replace("5929K", "5928K")
    log = read_log([saved(log_of(jdk, (650, "HeapDumper", 0, 26)) + later.replace("0.004s", "0.005s"))])
    assert [[(stop.time_s, stop.other_s) for stop in each.long] for each in log.stops] == [[(650, 26)], [(50, 3)]]


@pytest.mark.parametrize("text", [*map(eventful, JDKS), text_of(fixture("jdk8-g1-tight"))], ids=[*JDKS, "recorded"])
def test_the_events_are_those_of_the_log_without_these_lines(text):
    log, bare = read_log([saved(text)]), read_log([saved(re.sub(r".*(afepoint|Total time).*\n", "", text))])
    assert (log.stretches, log.warnings) == (bare.stretches, bare.warnings)
    untold = {"safepoint_reach_total_ms": None, "safepoint_reach_max_ms": None, "figures": {}}
    assert summarise_log(log) != summarise_log(bare) == replace(summarise_log(log), **untold)


def test_a_real_logs_stops_and_pauses_add_up_to_what_it_prints():
    summary, text = sim.inspect_log(fixture("jdk8-g1-tight")), text_of(fixture("jdk8-g1-tight"))
    read_ms = summary.pause_total_ms + summary.safepoint_reach_total_ms + summary.figures["other_stop_total_ms"]
    assert read_ms == approx(1e3 * sum(map(float, re.findall(r"were stopped: (\S+)", text))))


@pytest.mark.parametrize("jdk", [8, 11, 21])
def test_a_collection_whose_pause_is_cut_off_is_no_other_stop(jdk):
    text = log_of(jdk)
    assert stops_of(text.partition(pause(jdk, 0, 100))[2])[3] == approx(2)
    assert stops_of(text.replace(pause(jdk, 2, 300), pause(jdk, 2, 300)[:55] + "\n"))[3] == approx(2)


def test_a_stop_that_far_outlasts_its_pause_is_found_and_dated():
    text = log_of(8) + safepoint(8, 705, COLLECTION, 0, 5.5, pause(8, 6, 700))
    text = re.sub(
        r"(?m)^(\d+)\.\d{3}: ", lambda at: "2026-03-01T14:{:02}:{:02}.000+0100: ".format(*divmod(int(at[1]), 60)), text
    )
    assert "5 s longer than its pause of 500 ms, at 2026-03-01 14:11:45" in findings_of(text)[OTHER].evidence


def test_jdk_7_does_not_tell_the_wait_from_the_stop():
    assert stops_of(re.sub(", Stopping.*", "", eventful(8))) == (None, None, approx(35_052), approx(26_002))


def test_thousands_of_long_stops_stay_small_and_keep_their_sums():
    many = [(601 + each, "ThreadDump", 0.3 * (each == 7), 0.15 + 0.5 * (each != 7)) for each in range(5000)]
    assert stops_of(log_of(21, *many)) == approx((306, 300, 12 + 5000 * 650 - 500, 650))
    assert len(read_log([Path("gc.log")]).stops[0].long) < 4000


def test_many_short_stops_are_found_and_lower_the_trust_only_if_they_add_up():
    for length_s, is_notable in ((0.09, True), (0.001, False)):
        text = log_of(8, *[(100.5 + each, "", 0, length_s) for each in range(499)])
        assert (OTHER in findings_of(text), has_notable_stops(sim.inspect_log("gc.log"))) == (is_notable, is_notable)


def test_a_window_has_only_its_own_stops():
    log = read_log([saved(eventful(21))])
    ((_, whole),), ((_, part),) = logged_runs(log, LogHints()), logged_runs(log, LogHints(start="90s", end="610s"))
    assert (whole.figures["other_stop_max_ms"], has_notable_stops(whole)) == (26_000, True)
    assert (part.figures["other_stop_max_ms"], has_notable_stops(part)) == (approx(20), False)


def test_the_screen_and_the_page_tell_the_stops_or_how_to_log_them():
    assert re.search(
        r"To safepoint .* longest 9 s\s+Other stops .* longest 26 s", succeed("inspect", saved(eventful(21))).out
    )
    for text, has_lines in ((eventful(21), True), (header(21) + pause(21, 0, 100), False)):
        succeed("report", saved(text))
        page = Report("gc-report.html").text
        assert (OTHER in page, "It has no safepoint lines" in page) == (has_lines, not has_lines)


@short_search()
def test_a_prediction_says_that_it_leaves_the_stops_out():
    sim.run_scenario(scenario(), out="truth")
    stops = safepoint(21, 800, COLLECTION, 0, 0.001) + safepoint(21, 900, "ThreadDump", 0, 3)
    fit = sim.fit_log(saved(Path("truth/gc.log").read_text() + stops))
    prediction = sim.predict(fit)
    assert prediction.trust == "rough"
    assert "stood still for 3.0 s outside the collector's pauses" in " ".join(prediction.trust_reasons)
    minor = sim.predict(replace(fit, logged=replace(fit.logged, pause_max_ms=5e3, pause_total_ms=9e4)))
    assert ["stood still" in " ".join(each) for each in (minor.trust_reasons, minor.caveats)] == [False, True]


@pytest.mark.parametrize(("at", "is_found"), [("2s", True), ("50s", False)])
def test_a_run_that_is_held_for_a_heap_dump_has_the_finding(at, is_found):
    forced, events = [{"at": at, "cause": "heap_dump", "hold": "3s"}], []
    loaded = scenario(duration="10s", workload__forced_collections=forced)
    subject = run_subject(loaded, sim.run_scenario(loaded, on_event=events.append), events)
    assert (OTHER in [finding.title for finding in diagnose(subject)]) == is_found
