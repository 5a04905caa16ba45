"""`report` of runs and logs, and `compare`: what the files hold."""

import gzip
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import sim
from sim.events import Pause, Space
from sim.reporting.charts.thinning import covered_shares, envelope, thinned
from sim.reporting.page import write_page
from sim.reporting.run_page import run_page
from sim.reporting.subject import Subject, group_by_kind, open_log
from tests.full_disk import files_limited_to
from tests.report_support import HOSTILE, HOSTILE_SHOWN, Report, log_of, make_run, make_sweep, succeed, young
from tests.support import jvmsim, recording

G1_LOG, ZGC_LOG = recording("service-jdk21-g1-384m-base"), recording("service-jdk21-z-64m-tight")


def summary_of(folder):
    return json.loads(Path(folder, "summary.json").read_text())


def area(bars):
    return float((bars["y"] * bars["width"]).sum())


def log_lines():
    return gzip.decompress(G1_LOG.read_bytes()).decode().splitlines(keepends=True)


def test_a_runs_charts_agree_with_its_summary():
    make_run("a", "--set", "jit.warm=false", "--set", "platform.cpu_limit=1.5", "--set", "events=all")
    assert "a/report.html" in succeed("report", "a").out
    charts, summary = Report("a/report.html").charts, summary_of("a")
    heap = charts["Heap by space"]
    assert max(sum(each["y"] for each in heap.values() if "stackgroup" in each)) == approx(
        summary["heap_peak_mb"], rel=0.02
    )
    assert heap["Maximum"]["y"][0] == 1024
    assert sum(each["y"].sum() for name, each in charts["Pauses over time"].items()) == approx(
        summary["pause_total_ms"]
    )
    assert charts["Percentiles"]["Pauses"]["y"][-1] == approx(summary["pause_max_ms"])
    assert 10 * area(charts["Share of the time held up"]["Paused"]) == approx(summary["pause_total_ms"])
    assert area(charts["Cores in use"]["Application"]) == approx(summary["mutator_cpu_s"])
    assert area(charts["Cores in use"]["Compilers"]) == approx(summary["compiler_cpu_s"])
    assert area(charts["Share of the time throttled"]["Waiting for the quota"]) == approx(100 * summary["throttled_s"])
    assert sum(each["y"][-1] for each in charts["Compilations so far"].values()) == summary["compilations"]
    assert charts["Code cache"]["In use"]["y"].max() == approx(summary["code_cache_peak_mb"], rel=0.1)


def test_pacing_is_drawn_though_the_default_events_lack_it():
    make_run("a", "--flags", "-XX:+UseShenandoahGC", "--set", "workload.live_set=300m")
    succeed("report", "a/summary.json")
    paced = Report("a/report.html").charts["Share of the time held up"]["Paced"]
    assert 10 * area(paced) == approx(summary_of("a")["pacing_ms"], rel=0.05)


def test_a_log_is_reported_here_and_what_it_does_not_tell_is_said():
    told = " ".join(succeed("report", ZGC_LOG).out.split())
    assert re.search(r"Allocation stalled\..* the longest took [\d.]+ ms, at [\d.]+ m?s\..*Try -Xmx", told)
    report = Report("service-jdk21-z-64m-tight-report.html")
    assert report.text.index("Allocation stalled") < report.text.index("Heap in use")
    held = report.charts["Share of the time held up"]
    assert 10 * area(held["Stalled"]) == approx(sim.inspect_log(ZGC_LOG).stall_ms, rel=0.02)
    assert "does not tell what was compiled" in report.text
    assert not {"Code cache", "Cores in use"} & report.charts.keys()
    assert all(len(trace["y"]) for traces in report.charts.values() for trace in traces.values())


def test_rotated_files_or_their_folder_give_the_whole_logs_charts():
    lines, folder = log_lines(), Path("logs")
    folder.mkdir()
    (folder / "gc.log.0").write_text("".join(lines[:300]))
    (folder / "gc.log").write_text("".join(lines[300:]))
    succeed("report", "logs/gc.log", "logs/gc.log.0")
    succeed("report", "logs")
    for name in ("gc-report.html", "logs-report.html"):
        assert Report(name).charts["Percentiles"]["Pauses"]["customdata"][0] == sim.inspect_log(G1_LOG).pauses


def test_a_restart_goes_on_where_the_first_jvm_ended():
    Path("twice.log").write_text("".join(log_lines() * 2))
    assert "2 starts" in succeed("report", "twice.log").err
    times = Report("twice-report.html").charts["Heap by space"]["Eden"]["x"]
    assert times.max() == approx(2 * sim.inspect_log(G1_LOG).elapsed_s, rel=0.05)


def test_each_start_of_the_jvm_keeps_its_own_dates():
    first = "[2026-03-01T14:00:00.000+0100][0.000s][info][gc] Using G1\n" + log_of(
        (5, young()), (9, young()), date=True
    )
    Path("gc.log").write_text(first + first.replace("T14", "T18"))
    log = open_log([Path("gc.log")])
    assert [log.moment(pause.time_s)[-8:] for pause in log.of(Pause)] == [
        "14:00:05",
        "14:00:09",
        "18:00:05",
        "18:00:09",
    ]


def test_a_simulated_zgc_heap_is_drawn_to_its_peak_with_its_capacity():
    make_run("a", "--flags", "-XX:+UseZGC -Xms64m", duration="5s")
    succeed("report", "a")
    heap = Report("a/report.html").charts["Heap in use"]
    assert heap["In use"]["y"].max() == approx(summary_of("a")["heap_peak_mb"])
    assert heap["In use"]["y"].max() <= heap["Committed"]["y"].max() < 1024


def test_a_log_without_times_or_spaces_is_drawn_by_collection():
    Path("gc.log").write_text(
        "".join(f"GC({n}) Pause Young (Allocation Failure) 9M->2M(16M) 1.5ms\n" for n in range(5))
    )
    succeed("report", "gc.log")
    report = Report("gc-report.html")
    assert report.charts["Pauses over time"]["Young"]["x"].tolist() == [0, 1, 2, 3, 4]
    assert "has no times" in report.text
    assert "does not tell the size of each space" in report.text


def test_a_run_that_ends_at_once_or_has_only_the_older_events_is_reported():
    make_run("a", "--set", "workload.live_set=2g")
    events = Path("a/events.jsonl").read_text().splitlines(keepends=True)
    Path("a/events.jsonl").write_text("".join(line for line in events if "cpu_used" not in line))
    assert "Out of memory" in succeed("report", "a").out
    assert "There was no pause" in Report("a/report.html").text


def test_a_day_of_pauses_stays_small_and_keeps_its_peaks():
    def pause(n):
        eden, old = Space((900 if n == 31_337 else 100 + n % 50) << 20, 0), Space(50 << 20, 50 << 20)
        duration_s = 0.9 - (n - 50_000) / 1e3 if 50_000 <= n < 50_020 else 0.01 + n % 7 / 1e3
        return Pause(
            time_s=n + 1.0, gc_id=n, name="Young", duration_s=duration_s, eden=eden, old=old, heap_before_bytes=1
        )

    subject = Subject("day", sim.Summary(collector="serial"), group_by_kind(map(pause, range(86_400))))
    write_page(Path("day.html"), run_page(subject))
    report = Report("day.html")
    assert report.size_bytes < 6e6
    assert report.charts["Heap by space"]["Eden"]["y"].max() == 900
    lengths_ms = report.charts["Pauses over time"]["Young"]["y"]
    assert (len(lengths_ms) <= 3000, (lengths_ms > 800).sum()) == (True, 20)


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(-99, 99)), min_size=1, max_size=200), st.integers(20, 60))
def test_thinning_keeps_the_extremes_within_its_limit(points, most):
    x, y = np.array(sorted(points), float).T
    kept = thinned(x, y, most)
    assert len(kept) <= most
    assert (y[kept].min(), y[kept].max()) == (y.min(), y.max())


def test_an_envelope_does_not_dip_where_a_slice_cuts_a_tooth():
    y = np.tile([9.0, 1.0], 50)
    lowest, highest = envelope(np.arange(100.0), y, slices=70)
    assert (set(y[lowest]), set(y[highest])) == ({1}, {9})


@given(st.lists(st.tuples(st.integers(0, 15), st.integers(0, 5)), min_size=1))
def test_overlapping_spans_count_once(spans):
    starts, lengths = np.array(spans, float).T
    expected = [any(start <= at < start + length for start, length in spans) for at in range(20)]
    assert covered_shares(starts, starts + lengths, np.arange(21.0)) == approx(np.array(expected, float))


def test_only_an_earlier_report_is_overwritten_unasked():
    shutil.copy(G1_LOG, "gc.log.gz")
    for _ in range(2):
        succeed("report", "gc.log.gz", "--out", "pages/gc.html")
    Path("mine.html").write_text("mine")
    refused = jvmsim("report", "gc.log.gz", "--out", "mine.html")
    assert (refused.status, "--force" in refused.err) == (2, True)
    assert Path("mine.html").read_text() == "mine"


def test_a_full_disk_keeps_the_earlier_report():
    make_run("a")
    succeed("report", "a")
    earlier = {path: path.read_bytes() for path in Path("a").iterdir()}
    with files_limited_to(1_000_000):
        assert jvmsim("report", "a").status == 2
    assert {path: path.read_bytes() for path in Path("a").iterdir()} == earlier


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("summary.json", None, "did not finish"),
        ("summary.json", '{"pauses": "many"}', "summary.json: is damaged"),
        ("summary.json", "[]", "summary.json: is damaged"),
        ("events.jsonl", '{"kind":"pause","time_s":1', "events.jsonl: is damaged"),
        ("events.jsonl", "", "cut short"),
        ("scenario.yaml", None, "scenario.yaml"),
    ],
)
def test_a_damaged_run_is_refused_by_name(file, content, words):
    make_run("a", duration="1s")
    Path("a", file).unlink() if content is None else Path("a", file).write_text(content)
    command = jvmsim("report", "a")
    assert (command.status, words in command.err) == (2, True), command.err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["report", "missing"], "missing"),
        (["report", "empty"], "holds no run"),
        (["report", "scenario.yaml"], "run it first"),
        (["report", "a", "a"], "jvmsim compare"),
        (["report", "a", "--out", "empty"], "is a folder"),
        (["compare", "a"], "from 2 to 8"),
    ],
)
def test_bad_arguments_are_explained(arguments, words):
    make_run("a", duration="1s")
    Path("empty").mkdir()
    command = jvmsim(*arguments)
    assert (command.status, words in command.err) == (2, True), command.err


def test_runs_and_logs_are_compared_under_names_that_differ():
    make_run("x/run")
    make_run("y/run", "--flags", "-Xmx256m")
    shutil.copy(ZGC_LOG, "real.log.gz")
    heading, *rows = succeed("compare", "x/run", "y/run", "real.log.gz").out.splitlines()
    assert heading.split() == ["x/run", "y/run", "real"]
    counts = [
        summary_of("x/run")["collections"],
        summary_of("y/run")["collections"],
        sim.inspect_log(ZGC_LOG).collections,
    ]
    assert ["Collections", *(f"{count:,}" for count in counts)] in [row.split() for row in rows]
    assert ["Collector", "G1", "G1", "ZGC"] in [row.split() for row in rows]
    report = Report("comparison.html")
    assert list(report.charts["Heap in use"]) == list(report.charts["Percentiles"]) == heading.split()
    assert report.charts["Time held up so far"]["y/run"]["y"][-1] == approx(summary_of("y/run")["pause_total_ms"] / 1e3)
    assert list(report.charts["Cores in use"]) == ["x/run", "y/run"]
    assert "Nothing to show for real" in report.text
    assert "real: Allocation stalled" in report.text


def test_names_stay_text_in_the_page_and_the_terminal():
    make_run("[red]a\x1b[2J", name=HOSTILE)
    command = succeed("compare", "[red]a\x1b[2J", G1_LOG)
    assert "[red]a\\x1b[2J" in command.out.splitlines()[0]
    assert "\x1b" not in command.out + succeed("report", "[red]a\x1b[2J", "--out", "a.html").out
    assert Report("a.html").text.startswith(HOSTILE_SHOWN)


def test_a_logs_long_pauses_use_no_more_cores_than_the_machine_has():
    succeed("report", recording("cache-jdk21-g1-384m-base"), "--out", "log.html")
    assert 1.5 < max(Report("log.html").charts["Cores in use"]["GC in pauses"]["y"]) <= 2.1  # CPU times are rounded


def test_a_setting_that_several_findings_share_is_printed_once():
    assert succeed("report", recording("cache-jdk21-g1-384m-base")).out.count("-Xmx768m") == 2  # with the command


def test_a_run_forced_over_other_results_is_what_is_reported():
    make_sweep("a", set={"duration": "1s"}, grid={"seed": [1, 2]})
    Path("a/prediction.json").write_text('{\n  "format": 1,\n  "changes": {}\n}')
    make_run("a", "--force", duration="1s")
    succeed("report", "a")
    assert "Simulated run" in Report("a/report.html").text
    assert not Path("a/prediction.json").exists()
