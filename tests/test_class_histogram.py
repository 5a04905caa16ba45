"""Class histograms of real JVMs, as evidence."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

import sim
from sim.events import Pause
from sim.fit.fitting import fitted_draft
from sim.fit.live_data import peak_live_bytes
from sim.heap.layout import density
from sim.inputs.histogram.classes import widths_of
from sim.inputs.histogram.liveness import census_of
from sim.inputs.sorting import read_classes, read_inputs
from sim.predicting.changes import changed_scenario
from sim.scenario.units import MB
from tests.fits import short_search
from tests.log_support import saved, text_of
from tests.support import ROOT, jvmsim, recording
from validation.scoring.compact_headers import HISTOGRAMS, listed_saving, real_saving

COMPACT = "-XX:+UseCompactObjectHeaders"
QUOTES = HISTOGRAMS / "quotes-plain.txt.gz"
ALIKE_STRINGS = pytest.mark.xfail(strict=True, reason="its strings all have one padding, which no histogram shows")


def without_its_own_collection(program):
    """The log as it was before the histogram was asked for."""
    text = text_of(HISTOGRAMS / f"{program}-plain.log.gz")
    return saved(text[: text.rindex("\n", 0, text.index("Heap Inspection")) + 1])


@pytest.mark.parametrize(
    "program", ["bank", "cache", "kilobytes", "pages", "quotes", "service", pytest.param("rollup", marks=ALIKE_STRINGS)]
)
def test_compact_headers_are_predicted_within_three_percent_of_the_live_set(program):
    assert listed_saving(program) == pytest.approx(real_saving(program), abs=0.03)


def test_the_layout_is_told_from_the_sizes_of_the_jdks_classes():
    assert widths_of(read_classes(QUOTES)[0]) == (12, 4, 8)
    compact = HISTOGRAMS / "quotes-compact.txt.gz"
    assert widths_of(read_classes(compact)[0]) == (8, 4, 8)
    assert "live_compact_mb" not in sim.inspect_log(compact).figures


def test_inspect_takes_a_histogram_alone_and_predict_asks_for_a_log():
    shown = jvmsim("inspect", QUOTES).out
    assert [words for words in ("a class histogram", "44 MB", "java.math.BigDecimal 34%") if words not in shown] == []
    assert "give a GC log" in " ".join(jvmsim("predict", QUOTES).err.split())


@pytest.mark.parametrize(
    "as_saved",
    [
        lambda text: f"4711:\n{text}".replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: f"4711:\n{text}".replace("\n", "\r").encode(),
        lambda text: re.sub(r" \(.*\)", "", text).rstrip().encode(),
        lambda text: (text_of(HISTOGRAMS / "bank-plain.txt.gz") + text).encode(),
    ],
    ids=["jcmd on Windows", "PowerShell", "CR", "JDK 8", "the last of two"],
)
def test_every_form_gives_the_same_rows(as_saved):
    assert read_classes(saved(as_saved(text_of(QUOTES))))[0].rows == read_classes(QUOTES)[0].rows


@pytest.mark.parametrize(("lines", "pins"), [(5, False), (40, True)])
def test_the_head_of_a_histogram_pins_the_live_set_only_if_little_is_missing(lines, pins):
    head = saved("".join(text_of(QUOTES).splitlines(keepends=True)[:lines]), "head.txt")
    log = read_inputs([without_its_own_collection("quotes"), head])
    assert (log.attachments[0].pins_live_set, "cut off" in log.warnings[-1]) == (pins, True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace("java.lang.Integer ", "java.util.ArrayList$Itr "), "dead objects"),
        (lambda text: text_of(HISTOGRAMS / "cache-plain.txt.gz"), "another JVM"),
        (lambda text: text_of(HISTOGRAMS / "quotes-compact.txt.gz"), "headers take 8 bytes"),
    ],
)
def test_a_histogram_that_cannot_be_the_logs_live_set_is_left_out(change, message):
    log = read_inputs([HISTOGRAMS / "quotes-plain.log.gz", saved(change(text_of(QUOTES)), "histogram")])
    assert (log.attachments, message in log.warnings[-1]) == ((), True)


def test_a_histogram_whose_collection_is_early_in_the_log_says_nothing_of_its_end():
    log = read_inputs([HISTOGRAMS / "bank-plain.log.gz"])
    pauses = [each for each in log.stretches[0] if isinstance(each, Pause)]
    young = [each for each in pauses if each.name != "Full"]
    early = replace(log, stretches=[[*pauses, *young, *young]])
    assert not census_of(read_classes(HISTOGRAMS / "bank-plain.txt.gz")[0], early, []).pins_live_set


def test_the_tiny_histogram_of_another_process_does_not_pin_a_log_of_cycles():
    tiny = " num #instances #bytes class name\n 1: 9000 900000 [B\nTotal 9000 900000\n"
    log = read_inputs([recording("cache-jdk21-z-384m-base"), saved(tiny, "histogram")])
    assert (log.attachments, "never brought the heap below" in log.warnings[-1]) == ((), True)


@short_search()
@pytest.mark.filterwarnings("ignore:the log shows no collection of the old generation")
def test_a_histogram_pins_the_live_set_and_replaces_assumptions():
    log, histogram = without_its_own_collection("bank"), HISTOGRAMS / "bank-plain.txt.gz"
    alone, beside = sim.fit_log(log), sim.fit_log(log, histogram)
    for words in ("add a class histogram", "what was promoted early never dies"):
        assert [words in " ".join(fit.assumptions) for fit in (alone, beside)] == [True, False]
    compact = changed_scenario(fitted_draft(beside), {}, COMPACT, beside).scenario
    assert peak_live_bytes(compact) / MB == pytest.approx(sim.inspect_log(histogram).figures["live_mb"], rel=0.1)
    shrunk = density(compact, compact.workload.object_size.low_bytes).inflation
    assert 1 - shrunk == pytest.approx(real_saving("bank"), abs=0.03)


def test_the_histogram_study_runs_on_real_classes():
    result = jvmsim(
        "run", ROOT / "scenarios" / "heap-histogram.yaml", "--classes", QUOTES, "--out", "out", "--set=duration=2s"
    )
    assert result.status == 0, result.err
    events = map(json.loads, Path("out/events.jsonl").read_text().splitlines())
    counted = {each["name"]: each["instances"] for each in events if "instances" in each and "name" in each}
    assert next(iter(counted)) == "java.math.BigDecimal"
    assert counted["java.lang.Integer"] / counted["java.lang.String"] == pytest.approx(400_134 / 94_372, rel=0.02)


def test_classes_must_be_a_histogram():
    result = jvmsim("run", ROOT / "scenarios" / "heap-histogram.yaml", "--classes", ROOT / "scenarios" / "gc.log")
    assert "expected a class histogram" in " ".join(result.err.split())
