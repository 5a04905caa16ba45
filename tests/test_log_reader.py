"""Reading real logs."""

import gzip
import re
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import sim
from sim.events import Pause, Space, Traced
from sim.gclog.reader import read_log
from sim.scenario.units import MB
from tests.support import figures, jvmsim, recording

CACHE = recording("cache-jdk21-g1-384m-base")
TEXT = gzip.decompress(CACHE.read_bytes()).decode()
LINES = TEXT.splitlines(keepends=True)


def saved(text, name="gc.log"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return Path(name)


def test_a_recorded_log():
    summary = sim.inspect_log(CACHE)
    assert (summary.collector, summary.jdk, summary.cpus, summary.heap_max_mb) == ("g1", 21, 2, 384)
    assert (summary.collections, summary.full_pauses, summary.mixed_pauses, summary.evacuation_failures) == (
        76,
        4,
        9,
        9,
    )
    assert (summary.elapsed_s, summary.pause_max_ms) == approx((6.209, 131.386))
    assert (summary.pause_total_ms, summary.gc_active_ms) == approx((2518, 3334), rel=0.005)
    assert summary.outcome is summary.latency_p99_ms is summary.safepoint_reach_total_ms is None


def test_a_pause_has_its_spaces_and_phases():
    pause = next(event for event in read_log([CACHE]).stretches[0] if isinstance(event, Pause) and event.gc_id == 15)
    assert (pause.name, pause.cause, pause.evacuation_failed, pause.workers) == (
        "Young (Normal)",
        "G1 Evacuation Pause",
        True,
        2,
    )
    assert (pause.eden, pause.old) == (Space(201 * MB, 0, 10 * MB), Space(112 * MB, 357 * MB))
    assert [phase.name for phase in pause.phases][2] == "Evacuate Collection Set"


def _dated(found):
    return f"[2024-03-01T10:00:{float(found[1]):06.3f}+0100]"


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.replace("\n", "\r\n"),
        "\ufeff" + TEXT,
        re.sub(r"(\d)\.(\d+m?s)", r"\1,\2", TEXT),
        TEXT.replace("\n", "\nINFO [main] served 3 requests caf\xe9\n"),
        "".join(f"2024-03-01T09:00:00.123456789Z stdout F {line}" for line in LINES),
        re.sub(r"\[info\]\[[\w, ]+\]", "", TEXT),
        re.sub(r"\[(\d+)\.(\d+)s\]", lambda found: f"[{int(found[1] + found[2])}ms]", TEXT),
        re.sub(r"\[(\d+\.\d+)s\]", _dated, TEXT),
    ],
    ids=["plain", "crlf", "bom", "commas", "mixed in", "prefixed", "uptime only", "millis", "dates"],
)
def test_a_log_as_users_have_it_gives_the_clean_result(text):
    assert figures(sim.inspect_log(saved(text)).as_dict()) == approx(
        figures(sim.inspect_log(CACHE).as_dict()), rel=1e-4
    )


def test_rotated_files_in_any_order():
    parts = [saved("".join(LINES[start : start + 500]), f"gc.log.{start}") for start in range(0, len(LINES), 500)]
    assert sim.inspect_log(*reversed(parts)) == sim.inspect_log(CACHE)


def test_a_missing_rotated_file_is_named_and_its_time_left_out():
    first, last = saved("".join(LINES[:400]), "first"), saved("".join(LINES[800:]), "last")
    with pytest.warns(UserWarning, match=r"GC\(\d+\) to GC\(\d+\) are missing"):
        summary = sim.inspect_log(first, last)
    assert summary.paused_percent == approx(sim.inspect_log(CACHE).paused_percent, rel=0.15)


def test_overlapping_files_count_once():
    assert sim.inspect_log(
        saved("".join(LINES[:800]), "copy"), saved("".join(LINES[400:]), "later")
    ) == sim.inspect_log(CACHE)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("cache-jdk21-serial-384m-base", {"collector": "serial", "collections": 97, "pause_total_ms": 4872}),
        ("cache-jdk25-parallel-384m-base", {"collector": "parallel", "collections": 99, "pause_total_ms": 2536}),
        ("cache-jdk17-z-384m-base", {"collector": "zgc", "collections": 51, "gc_active_ms": 15139}),
        ("cache-jdk21-z-384m-base", {"collector": "zgc", "collections": 82, "gc_active_ms": 12378}),
        ("cache-jdk21-shenandoah-384m-base", {"collector": "shenandoah", "collections": 75, "gc_active_ms": 18091}),
        ("cache-jdk25-shenandoah-384m-base", {"collector": "shenandoah", "collections": 68, "gc_active_ms": 16000}),
    ],
)
def test_each_collectors_log_agrees_with_the_scorer(name, expected):
    summary = sim.inspect_log(recording(name))
    assert summary.collector == expected.pop("collector")
    assert {key: getattr(summary, key) for key in expected} == approx(expected, rel=0.01)
    # The program allocates about 11.5 GB under any collector, and more without compressed oops.
    assert 9000 < summary.allocation_mb_per_s * summary.elapsed_s < 13000


def test_shenandoahs_live_data_follows_from_what_its_log_says():
    cycles = [
        event
        for event in read_log([recording("cache-jdk21-shenandoah-384m-base")]).stretches[0]
        if isinstance(event, Traced)
    ]
    assert [cycle.live_bytes / MB for cycle in cycles[15:25]] == approx([86] * 10, abs=3)  # its pacer expects 85.8 MB


def test_pauses_that_a_log_cannot_show_are_null():
    summary = sim.inspect_log(saved("[1.2s][info][gc] GC(0) Garbage Collection (Warmup) 40M(10%)->20M(5%)\n"))
    assert (summary.collections, summary.pauses, summary.pause_total_ms, summary.gc_active_ms) == (1, None, None, None)


def test_a_restart_adds_up():
    with pytest.warns(UserWarning, match="2 starts"):
        twice = sim.inspect_log(saved(TEXT + TEXT))
    assert (twice.collections, twice.elapsed_s) == (152, approx(2 * 6.209))


def test_without_decorators_times_are_null():
    bare = sim.inspect_log(saved(re.sub(r"(?m)^(\[.*?\])+ ", "", TEXT)))
    assert bare == replace(
        sim.inspect_log(CACHE), elapsed_s=None, gc_active_ms=None, paused_percent=None, allocation_mb_per_s=None
    )


def test_a_cut_off_record_is_counted():
    with pytest.warns(UserWarning, match="1 GC line"):
        assert sim.inspect_log(saved(TEXT[: TEXT.index("(384M) 8.178ms")])).pauses == 1
    with pytest.warns(UserWarning, match="cut short"):
        assert 0 < sim.inspect_log(saved(CACHE.read_bytes()[:5000])).collections < 76


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no GC lines"),
        (TEXT.encode("utf-16"), "UTF-8"),
        (b"[0.01s][info][gc] Using Concurrent Mark Sweep\n", "CMS"),
    ],
    ids=["empty", "utf-16", "cms"],
)
def test_what_cannot_be_read_is_refused_by_name(content, cause):
    command = jvmsim("inspect", saved(content))
    assert command.status == 2
    assert cause in command.err


@given(
    st.lists(
        st.tuples(st.integers(0, len(TEXT)), st.integers(0, 3000), st.text("0123456789.,()[]M->s \n", max_size=6)),
        max_size=30,
    )
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_mangled_log_never_gives_a_traceback(tmp_path_factory, edits):
    text = TEXT
    for start, length, inserted in edits:
        text = text[:start] + inserted + text[start + length :]
    assert jvmsim("inspect", saved(text, tmp_path_factory.getbasetemp() / "mangled.log")).status in (0, 2)
