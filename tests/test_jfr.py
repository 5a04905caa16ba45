"""JFR recordings. Most tests stand a script in for the JDK's tool, which prints what the real one printed."""

import gzip
import io
import json
import re
from datetime import timedelta
from pathlib import Path

import pytest

import sim
from sim.errors import InputError
from sim.events import MODE_FAILURE, Pause, Traced
from sim.fit.measured import Measured
from sim.fit.observe import study
from sim.fit.runs import logged_runs
from sim.inputs.jfr import tool
from sim.inputs.jfr.notes import seconds
from sim.inputs.sorting import read_inputs
from sim.scenario.units import MB
from tests.fits import short_search
from tests.log_support import events_of, saved, text_of
from tests.support import ROOT, jvmsim

PRINTED, FLIGHTS = ROOT / "tests" / "logs" / "jfr", ROOT / "validation" / "evidence" / "flights" / "logs"
G1, SERIAL, ZGC = (f"{each}-384m-base" for each in ("cache-jdk21-g1", "bank-jdk21-serial", "bank-jdk21-z"))


def log_of(name):
    return PRINTED / f"{name}.log.gz"


@pytest.fixture
def install_tool(tmp_path, monkeypatch):
    def install(script):
        path = tmp_path / "jdk" / "bin" / "jfr"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        monkeypatch.setenv("JAVA_HOME", str(path.parents[1]))

    return install


@pytest.fixture
def recorded(install_tool):
    """Makes a file that starts as a recording does, and goes on with its JSON."""
    install_tool('for last; do :; done; tail -c +5 "$last"')

    def make(name, to="app.jfr", change=lambda text: text):
        return saved(tool.MAGIC + change(text_of(PRINTED / f"{name}.json.gz")).encode(), to)

    return make


def by_collection(events, kind):
    return {
        (each.gc_id, getattr(each, "name", None), each.generation): each for each in events if isinstance(each, kind)
    }


@pytest.mark.parametrize("name", [G1, SERIAL, ZGC, "jdk8-parallel", "jdk17-zgc", "jdk25-shenandoah", "jdk25-g1"])
def test_a_recording_tells_the_pauses_that_the_log_of_its_run_does(recorded, name):
    recording, log = read_inputs([recorded(name)]), read_inputs([log_of(name)])
    assert recording.collector == log.collector
    assert recording.headers[0].jdk == log.headers[0].jdk
    assert recording.headers[0].heap_max_bytes == (384 if "384m" in name else 192) * MB
    told, logged = by_collection(recording.stretches[0], Pause), by_collection(log.stretches[0], Pause)
    assert len(told) >= 8
    assert told.keys() <= logged.keys()
    assert sum(each.duration_s for each in told.values()) == pytest.approx(
        sum(logged[key].duration_s for key in told), rel=0.05, abs=1e-3
    )
    for key, pause in told.items():
        if pause.name.startswith(("Young", "Full")):
            assert pause.heap_after_bytes == pytest.approx(logged[key].heap_after_bytes, abs=MB)
            assert pause.evacuation_failed == logged[key].evacuation_failed


def test_what_zgc_freed_follows_from_its_relocation_sets(recorded):
    told = by_collection(read_inputs([recorded(ZGC)]).stretches[0], Traced)
    logged = by_collection(events_of(log_of(ZGC), Traced), Traced)
    assert len(told) >= 8
    assert sum(each.reclaimed_bytes for each in told.values()) == pytest.approx(
        sum(logged[key].reclaimed_bytes for key in told), rel=0.1
    )


@pytest.mark.parametrize("name", ["jdk17-zgc", ZGC])
def test_the_heap_peaks_within_a_cycle(recorded, name):
    told = by_collection(read_inputs([recorded(name)]).stretches[0], Traced)
    logged = by_collection(events_of(log_of(name), Traced), Traced)
    assert sum(each.heap_peak_bytes for each in told.values()) == pytest.approx(
        sum(logged[key].heap_peak_bytes for key in told), rel=0.15
    )


def test_a_recording_of_cms_tells_its_cycles_and_their_failures(recorded):
    told, logged = sim.inspect_log(recorded("jdk8-cms")), sim.inspect_log(log_of("jdk8-cms"))
    assert (told.collector, told.full_pauses) == ("cms", logged.full_pauses)
    assert told.evacuation_failures == logged.evacuation_failures == 3
    assert told.concurrent_cycles == logged.concurrent_cycles - 1  # the last was under way at the exit
    assert told.pause_total_ms == pytest.approx(logged.pause_total_ms, rel=0.03)
    assert told.allocation_mb_per_s == pytest.approx(logged.allocation_mb_per_s, rel=0.05)
    failures = sum(
        each.cause == MODE_FAILURE for each in read_inputs([Path("app.jfr")]).stretches[0] if isinstance(each, Pause)
    )
    assert failures == text_of(log_of("jdk8-cms")).count("concurrent mode failure") > 0


def test_inspect_adds_what_only_a_recording_measures(recorded):
    """The operating system counted 461 MB and 1.53 cores, the JVM's start included."""
    summary = sim.inspect_log(log_of(G1), recorded(G1))
    assert summary.collections == sim.inspect_log(log_of(G1)).collections
    assert summary.rss_peak_mb == pytest.approx(461, rel=0.02)
    assert summary.cpu_mean_cores == pytest.approx(1.53, rel=0.2)
    shown = jvmsim("inspect", "app.jfr").out
    assert [words for words in ("byte[] 9", "by 2 threads", "1,583 compilations") if words not in shown] == []


def test_it_is_known_by_its_content_and_gives_flags_but_no_properties(recorded):
    packed = saved(gzip.compress(recorded("jdk25-g1").read_bytes()), "download")
    flags = read_inputs([packed]).flags
    assert "-XX:MaxGCPauseMillis=50" in flags
    assert "-Dpassword" in text_of(PRINTED / "jdk25-g1.json.gz")
    assert [words for words in ("password", "Flight", ".log") if words in flags] == []


@short_search()
@pytest.mark.filterwarnings("ignore:the log shows no collection of the old generation")
def test_a_recording_replaces_assumptions(recorded):
    options = ("--threads", "--process-cpu", "--rss", "--log-flags")

    def assumed(*files):
        return [each for each in options if each in " ".join(sim.fit_log(*files).assumptions)]

    assert assumed(log_of(SERIAL)) == list(options)
    assert assumed(log_of(SERIAL), recorded(SERIAL)) == []


@short_search()
@pytest.mark.usefixtures("shared_fits")
@pytest.mark.parametrize(
    ("command", "written"),
    [
        ("report --out out.html", "out.html"),
        ("compare app.jfr --out out.html", "out.html"),
        ("fit --output fitted.yaml", "fitted.yaml"),
        ("predict --flags=-Xmx256m --no-ranges --out out", "out/prediction.json"),
    ],
)
def test_a_recording_goes_where_a_log_does(recorded, command, written):
    result = jvmsim(*command.split(), recorded(SERIAL))
    assert result.status == 0, result.err
    assert Path(written).stat().st_size


def test_a_recording_of_another_jvm_or_of_the_same_time_is_left_out(recorded):
    log = read_inputs([log_of(G1), recorded(SERIAL)])
    assert (log.attachments, "another JVM" in log.warnings[-1]) == ((), True)
    twice = read_inputs([recorded(SERIAL), recorded(SERIAL, "again.jfr")])
    assert (len(twice.stretches), "overlaps" in twice.warnings[-1]) == (1, True)


def test_a_replica_is_another_jvm_by_the_times_of_its_pauses(recorded):
    def later(found):
        return f"[{float(found[1]) * 1.2:.3f}s]"

    replica = saved(re.sub(r"(?m)^\[(\d+\.\d+)s\]", later, text_of(log_of(ZGC))), "replica.log")
    assert [len(read_inputs([log, recorded(ZGC)]).attachments) for log in (log_of(ZGC), replica)] == [1, 0]


@pytest.mark.parametrize(("later_h", "note"), [(0, "shares no collection"), (1, "another JVM")])
def test_a_recording_of_another_time_must_be_of_the_same_launch(recorded, later_h, note):
    empty = recorded(G1, change=lambda text: text.replace("jdk.GarbageCollection", "jdk.Other"))
    launch = read_inputs([recorded(G1, "whole.jfr")]).origins[0] + timedelta(hours=later_h)

    def dated(found):
        return f"[{launch + timedelta(seconds=float(found[1])):%Y-%m-%dT%H:%M:%S.%f}"[:-3] + f"{launch:%z}]{found[0]}"

    log = read_inputs([saved(re.sub(r"(?m)^\[(\d+\.\d+)s\]", dated, text_of(log_of(G1)))), empty])
    assert (len(log.attachments), note in log.warnings[-1]) == (1 - later_h, True)


def test_a_recording_that_has_not_ended_says_so():
    with pytest.raises(InputError, match="until it ends"):
        read_inputs([saved("", "app.jfr")])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("jdk.GCConfiguration", "jdk.Other", "lacks the JVM's GC events"),
        ("jdk.GarbageCollection", "jdk.Other", "saw no collection"),
        ('"heapUsed"', '"used"', "jdk.GCHeapSummary events have unknown fields"),
        ('"SerialOld"', '"Epsilon"', "of the collector Epsilon"),
    ],
)
def test_a_recording_that_cannot_serve_says_why(recorded, old, new, message):
    with pytest.raises(InputError, match=message):
        read_inputs([recorded(SERIAL, change=lambda text: text.replace(old, new))])


def test_without_the_tool_it_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    result = jvmsim("inspect", FLIGHTS / f"{G1}.jfr.gz")
    assert result.status != 0
    assert "Install a JDK" in " ".join(result.err.split())


def test_the_tool_is_not_given_options_meant_for_other_jvms(install_tool, monkeypatch):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Xlog:gc:gc.log")
    install_tool('echo "jfr print: options [$JAVA_TOOL_OPTIONS]" >&2; exit 1')
    with pytest.raises(InputError, match=r"\(options \[\]\)"):
        read_inputs([saved(tool.MAGIC)])


def test_records_may_straddle_blocks(monkeypatch):
    text = text_of(PRINTED / "jdk8-parallel.json.gz")
    monkeypatch.setattr(tool, "_BLOCK_CHARS", 97)
    whole = [(each["type"][4:], each["values"]) for each in json.loads(text)["recording"]["events"]]
    assert list(tool.parse_records(io.StringIO(text))) == whole


def test_durations():
    assert [seconds(each) for each in ("PT0.25S", "PT1H2M3S", "PT-2562047788015215H", None)] == [0.25, 3723, 0, 0]


@pytest.mark.skipif(not tool.find_tool(), reason="needs the JDK's jfr tool")
def test_the_real_tool_reads_a_real_recording_and_refuses_half_of_one():
    whole, log = FLIGHTS / f"{SERIAL}.jfr.gz", sim.inspect_log(FLIGHTS / f"{SERIAL}.log.gz")
    summary = sim.inspect_log(whole)
    assert summary.collections == pytest.approx(log.collections, abs=1)
    assert summary.allocation_mb_per_s == pytest.approx(log.allocation_mb_per_s, rel=0.1)
    with pytest.raises(InputError, match="cut short"):
        read_inputs([saved(gzip.decompress(whole.read_bytes())[:50_000], "half.jfr")])


def test_humongous_objects_are_told_from_old_ones(recorded):
    told = by_collection(read_inputs([recorded("jdk21-g1-blobs")]).stretches[0], Pause)
    logged = by_collection(events_of(log_of("jdk21-g1-blobs"), Pause), Pause)
    pairs = [(told[key].humongous, each.humongous) for key, each in logged.items() if each.humongous and key in told]
    assert sum(own.before_bytes - own.after_bytes for _, own in pairs) > 500 * MB
    for one, own in pairs:
        assert (one.before_bytes, one.after_bytes) == pytest.approx((own.before_bytes, own.after_bytes), abs=4 * MB)


def test_humongous_objects_that_jfr_itself_keeps_are_noticed(recorded):
    def are_kept(*files):
        ((run, summary),) = logged_runs(read_inputs(files), hints := sim.LogHints())
        return Measured.of(run).keeps_large_objects(study(run, summary, hints).logged.timeline)

    sampled = "jdk21-g1-blobs-sampled"
    assert [are_kept(recorded(sampled)), are_kept(log_of(sampled), recorded(sampled))] == [True, True]
    assert not are_kept(recorded("jdk21-g1-blobs"))


def test_humongous_objects_in_the_old_generation_are_not_taken_for_missing_collections(recorded):
    def has_gap(cause):
        def leaping(text):
            document = json.loads(text)
            for each in (each["values"] for each in document["recording"]["events"]):
                if each.get("gcId") == 3 and "cause" in each:
                    each["cause"] = cause
                elif each.get("gcId") == 3 and "heapUsed" in each:
                    each["heapUsed"] += 100 * MB
                if each.get("gcId", 0) >= 3:
                    each["gcId"] += 10
            return json.dumps(document)

        hints = sim.LogHints()
        ((run, summary),) = logged_runs(read_inputs([recorded("jdk25-g1", change=leaping)]), hints)
        return study(run, summary, hints).logged.timeline.has_gap

    assert [has_gap("G1 Evacuation Pause"), has_gap("G1 Humongous Allocation")] == [True, False]
