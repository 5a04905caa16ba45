"""Every answer opens with how far to trust it."""

import json
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

import sim
from sim.fit.fitting import logged_scenario
from sim.predicting.doubts import THRESHOLDS, doubts_of_regime
from sim.predicting.trust import verdict_on_fit
from tests.fits import short_search
from tests.support import jvmsim, mostly_garbage, recording, scenario

pytestmark = [pytest.mark.filterwarnings("ignore::UserWarning"), pytest.mark.usefixtures("shared_fits")]

SETTLED = "-XX:+UseParallelGC"  # in the logged heap its young pauses cost the same, whatever the old generation holds


@cache
def unpinned_fit():
    """This log never collects the old generation, and its collections leave 59 MB."""
    return sim.fit_log(recording("service-jdk21-g1-384m-base"))


def test_an_answer_that_hardly_depends_on_the_unknown_live_set_is_good():
    prediction = sim.predict(unpinned_fit(), flags=SETTLED)
    assert (prediction.trust, prediction.trust_step) == ("good", None)


def test_the_same_question_on_a_jdk_that_was_only_read_is_rough():
    prediction = sim.predict(unpinned_fit(), flags=SETTLED, settings={"jdk": 27})
    assert (prediction.trust, prediction.changes["heap.compact_headers"]) == ("rough", (False, True))
    assert any("JDK 27 were read from its source" in reason for reason in prediction.trust_reasons)


def test_a_move_to_or_from_jdk_8_is_rough_since_strings_change_size():
    prediction = sim.predict(unpinned_fit(), flags=SETTLED, settings={"jdk": 8})
    assert (prediction.trust, "strings" in prediction.trust_reasons[0]) == ("rough", True)


def test_an_outcome_that_depends_on_the_live_set_is_rough_and_names_the_edge():
    prediction = sim.predict(unpinned_fit(), flags="-Xmx56m")
    low_mb, high_mb = map(int, re.search(r"between (\d+) and (\d+) MB", prediction.trust_reasons[0]).groups())
    assert (prediction.trust, "GC.run" in prediction.trust_step) == ("rough", True)
    assert low_mb < 56 <= high_mb < 128  # the real JVM failed in 48 MB and ran in 80


@pytest.mark.parametrize(("percent", "risks"), [(5, []), (17, ["are less sure"]), (50, ["may not survive that"])])
def test_only_a_jvm_that_thrashes_is_said_to_be_in_danger(percent, risks):
    fit = unpinned_fit()
    predicted = replace(fit.replayed, pause_total_ms=10 * percent * fit.replayed.elapsed_s)
    reasons = [each.reason for each in doubts_of_regime(fit, logged_scenario(fit), predicted, THRESHOLDS)]
    assert [each.endswith(risk) for each, risk in zip(reasons, risks, strict=True)] == [True] * len(risks)


def log_with_a_gap(is_renumbered=False):
    """A JVM that came to hold 3 GB, with all but its first and last collections lost."""
    settings = {"duration": "80s", "workload__lifetimes": mostly_garbage({"share": 0.2, "leak": True})}
    collections = sim.run_scenario(scenario("-Xmx8g -Xms8g -Xmn256m", **settings), out="truth").collections
    lines = Path("truth/gc.log").read_text().splitlines(keepends=True)
    numbers = [re.search(r"GC\((\d+)\)", line) for line in lines]
    kept = [line for line, n in zip(lines, numbers, strict=True) if not n or not 4 <= int(n[1]) < collections - 3]
    text = "".join(kept)
    if is_renumbered:  # as on JDK 8, where nothing in the lines shows that some are lost
        text = re.sub(r"GC\((\d+)\)", lambda n: f"GC({min(int(n[1]), max(int(n[1]) - collections + 7, 4))})", text)
    Path("gap.log").write_text(text)
    return "gap.log"


@short_search()
def test_with_no_trust_the_screen_has_no_figures_and_the_files_are_written():
    command = jvmsim(
        "predict", log_with_a_gap(is_renumbered=True), "--flags", "-Xms1g -Xmx1g", "--no-ranges", "--out", "out"
    )
    kept, summary = (json.loads(Path("out", name).read_text()) for name in ("prediction.json", "summary.json"))
    assert (command.status, command.out.splitlines()[0], "Predicted" in command.out) == (0, "Trust: none", False)
    assert (kept["trust"], summary["outcome"]) == ("none", "oom")
    assert any("collections are missing" in reason for reason in kept["trust_reasons"])


@short_search()
def test_with_no_trust_tune_gives_no_advice():
    command = jvmsim(
        "tune", log_with_a_gap(), "--max-paused", "5%", "--collector", "g1", "--cpus", 4, "--jobs", 1, "--out", "out"
    )
    kept = json.loads(Path("out/tuning.json").read_text())
    assert (command.out.splitlines()[0], "java -" in command.out) == ("Trust: none", False)
    assert (kept["trust"], kept["verdict"], kept["advice"]) == ("none", "withheld", None)


def test_a_collectors_flag_that_is_not_modelled_makes_the_answer_rough():
    trusts = [
        sim.predict(unpinned_fit(), flags=f"{SETTLED} {flag}").trust
        for flag in ("-XX:+HeapDumpOnOutOfMemoryError", "-XX:ParallelGCBufferWastePct=5")
    ]
    assert trusts == ["good", "rough"]


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"duration": "10min"}, "does not show that live data has stopped growing"),
        ({"platform.cpu_limit": 0.6}, "a guess at how busy they were"),
        ({"platform.cpus": 64}, "32 times the CPUs"),
        ({"heap.max": "30g"}, "a heap 80 times the logged one"),
    ],
)
def test_a_question_that_the_log_cannot_bear_is_rough(settings, reason):
    prediction = sim.predict(unpinned_fit(), settings=settings)
    assert (prediction.trust, reason in " ".join(prediction.trust_reasons)) == ("rough", True)


@short_search()
def test_an_out_of_memory_error_that_the_replay_does_not_explain_is_rough():
    sim.run_scenario(scenario(), out="truth")
    Path("gc.log").write_text(Path("truth/gc.log").read_text() + "java.lang.OutOfMemoryError: Java heap space\n")
    prediction = sim.predict(sim.fit_log("gc.log"))
    assert (prediction.trust, "do not show why" in " ".join(prediction.trust_reasons)) == ("rough", True)


@pytest.mark.parametrize(
    ("replayed_mb", "outcome", "trust"), [(380, "ok", "rough"), (380, "stuck", "rough"), (100, "ok", "none")]
)
def test_a_replay_that_survives_the_full_heap_that_the_jvm_died_of_is_never_good(replayed_mb, outcome, trust):
    fit = unpinned_fit()
    replayed = replace(fit.replayed, heap_after_gc_max_mb=replayed_mb, outcome=outcome)
    logged = replace(fit.logged, outcome="oom", heap_after_gc_max_mb=382)
    verdict = verdict_on_fit(replace(fit, logged=logged, replayed=replayed, _baseline=replayed))
    assert verdict.trust == trust
    assert verdict.reasons[0].startswith("the logged JVM ran out of memory, and its replay does not")
    assert "do not show why" not in verdict.reasons[0]


@short_search()
@pytest.mark.parametrize("window_pauses", [500, 6], ids=["whole", "by a window"])
def test_an_out_of_memory_error_in_a_shorter_run_is_not_overlooked(window_pauses, monkeypatch):
    monkeypatch.setattr("sim.fit.search._WINDOW_PAUSES", window_pauses)
    sim.run_scenario(scenario(), out="long")
    sim.run_scenario(scenario(duration="30s"), out="short")
    Path("died.log").write_text(Path("short/gc.log").read_text() + "java.lang.OutOfMemoryError: Java heap space\n")
    verdict = verdict_on_fit(sim.fit_log("died.log", "long/gc.log"))
    assert (verdict.trust, verdict.reasons[0].startswith("a shorter run in the logs ran out")) == ("rough", True)


@short_search()
def test_the_replay_error_of_a_plain_zgc_log_counts_memory_and_names_only_what_it_counts():
    line = "[{0}.000s][info][gc] GC({0}) Garbage Collection (Allocation Rate) 500M(98%)->400M(78%)\n"
    Path("gc.log").write_text("".join(map(line.format, range(1, 9))))
    assert "%, in collections, memory, length." in jvmsim("fit", "gc.log", "-o", "fitted.yaml").out


def test_a_guess_at_the_cpu_leaves_a_short_service_the_room_that_it_really_had():
    """It used 0.7 of its two cores, and its p99 latency was 10 ms."""
    replayed = unpinned_fit().replayed
    assert replayed.cpu_mean_cores < 1.4
    assert replayed.latency_p99_ms < 30
