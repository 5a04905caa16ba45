"""`report` and `compare` of a prediction show its doubt."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from sim.events import Pause
from sim.predicting.ranges import MODEL_ERRORS, Ranges, with_model_error
from sim.reporting.findings.doubt import as_guesses
from sim.reporting.findings.finding import Finding, Remedy
from sim.reporting.plan_command import plan_with_command
from sim.reporting.stored_prediction import StoredPrediction
from sim.reporting.subject import open_log, open_run
from sim.reporting.verdicts import COSTS, Column, cells
from sim.summary import Summary
from tests.report_support import Report, make_prediction, succeed
from tests.support import ROOT, jvmsim

CALM = Summary(outcome="ok", collector="g1", elapsed_s=60, behind_s=0, pause_max_ms=20, full_pauses=6)


def within(low_ms, high_ms):
    return replace(CALM, pause_max_ms=low_ms), replace(CALM, pause_max_ms=high_ms)


@pytest.mark.parametrize(
    ("label", "changes", "ends", "is_guess", "verdict"),
    [
        ("Longest pause", {"pause_max_ms": 40}, None, False, "worse"),
        ("Longest pause", {"pause_max_ms": 21}, None, False, ""),
        ("Longest pause", {"pause_max_ms": 40}, within(25, 60), True, "worse"),
        ("Longest pause", {"pause_max_ms": 40}, within(15, 60), True, "may be worse"),
        ("Longest pause", {"pause_max_ms": 10}, within(5, 15), True, "better"),
        ("Longest pause", {"pause_max_ms": 10}, None, True, "may be better"),
        ("Longest pause", {"pause_max_ms": 10, "outcome": "oom"}, None, False, ""),
        ("Outcome", {"outcome": "oom"}, None, False, "worse"),
        ("Full collections", {"full_pauses": 12, "elapsed_s": 120}, None, False, ""),
        ("Elapsed", {"elapsed_s": 120}, None, False, ""),
    ],
)
def test_a_figure_is_better_or_worse_only_beyond_its_range(label, changes, ends, is_guess, verdict):
    judged = cells(Column(replace(CALM, **changes), ends, is_guess), against=Column(CALM))
    assert judged[label].verdict == verdict
    assert COSTS.keys() <= judged.keys()


@pytest.mark.parametrize(
    ("trust", "ranges", "doubts"),
    [
        ("good", {"full_pauses": (2, 9)}, ["likely"]),
        ("good", {"full_pauses": (0, 9)}, ["possible"]),
        ("good", {}, ["possible"]),
        ("rough", {"full_pauses": (2, 9)}, ["possible"]),
        ("good", {"full_pauses": (2, 9), "evacuation_failures": (0, 4)}, ["likely", "possible"]),
        ("none", {}, []),
    ],
)
def test_a_predicted_fault_is_never_a_fact(trust, ranges, doubts):
    prediction = StoredPrediction(CALM, CALM, CALM, 1, {}, [], [], ranges, trust=trust)
    fault = Finding("serious", "Full collections", "", figure="full_pauses")
    assert [each.doubt for each in as_guesses([fault], prediction)] == doubts


@pytest.mark.parametrize("kind", MODEL_ERRORS)
@pytest.mark.parametrize(("most", "titles"), [(0, []), (3, ["Full collections"])])
def test_a_rare_fault_is_possible_only_if_a_variant_of_the_workload_has_it(kind, most, titles):
    calm = replace(CALM, full_pauses=0)
    spread = Ranges({"full_pauses": (0, most), "evacuation_failures": (0, 0), "degenerated_pauses": (0, 0)}, {})
    changes = {"gc.collector": ("serial", "g1")} if kind == "switch" else {}
    ranges = with_model_error(spread, calm, kind, replay_error=0.3).figures
    prediction = StoredPrediction(calm, calm, calm, 30, changes, [], [], ranges)
    assert [each.title for each in as_guesses([], prediction)] == titles


def test_with_no_trust_no_predicted_figure_is_shown():
    make_prediction("p", trust="none", ranges={}, outcomes={})
    longest = f"{json.loads(Path('p/summary.json').read_text())['pause_max_ms']:.0f} ms"
    told = succeed("report", "p").out + succeed("compare", ROOT / "scenarios" / "gc.log", "p").out
    report, comparison = Report("p/report.html"), Report("comparison.html")
    for text in (told, report.text, comparison.text):
        assert ("Trust: none" in text, longest in text, "Evacuation" in text) == (True, False, False)
    assert (report.charts, list(comparison.charts["Heap in use"])) == ({}, ["gc"])


def test_a_predictions_own_log_and_goal_are_read_with_it_and_damage_is_named():
    make_prediction("p", goal={"limits": {"stopped_max_ms": 4000}}, outcomes={"ok": 9})
    assert open_log([Path("p/gc.log")]).prediction.goal.at_risk == ["stopped_max_ms"]
    Path("p/prediction.json").write_text('{"format": 1, "changes": 3}')
    assert "prediction.json: is damaged" in jvmsim("report", "p").err


def test_a_predictions_own_log_is_read_once(monkeypatch):
    make_prediction("p")
    monkeypatch.setattr("sim.reporting.subject.read_log", lambda _: pytest.fail("read again"))
    assert open_log([Path("p/gc.log")]).of(Pause)[0].phases


def test_without_a_replay_a_prediction_is_set_against_the_log():
    changes = {"gc.collector": ["cms", "zgc"]}
    make_prediction("p", flags="-XX:+UseZGC", replayed=None, replay_error_percent=None, changes=changes)
    for told in (succeed("report", "p").out, succeed("compare", "p", "p").out):
        assert "Against the log" in told
        assert "Replay error" not in told
        assert "-XX:+ZGenerational gives it two" in told


def test_a_released_prediction_has_its_ranges_and_claims_no_good_trust():
    prediction = open_run(ROOT / "tests" / "released" / "prediction").prediction
    assert (prediction.trust, [end.collections for end in prediction.ends]) == ("rough", [11, 12])


def test_settings_that_meet_their_goal_get_no_plan_unless_something_is_serious():
    def has_plan(most_ms, level, outcome="ok"):
        goal = {"limits": {"stopped_max_ms": most_ms}}
        make_prediction(name := f"{level}{most_ms}{outcome}", goal=goal, outcomes={"ok": 7, outcome: 2})
        subject = open_run(Path(name))
        keeping_up = replace(subject.prediction, predicted=CALM)
        findings = [Finding(level, "", "", Remedy("", "-Xmx4g"))]
        return bool(plan_with_command(replace(subject, prediction=keeping_up), findings))

    assert [has_plan(1e6, "warning"), has_plan(1e6, "serious"), has_plan(1, "warning")] == [False, True, True]
    assert has_plan(1e6, "warning", "oom")


@pytest.mark.parametrize("name", ["tuning", "tuning/tuning.json"])
def test_a_tuning_is_not_taken_for_a_log(name):
    assert "is a tuning; run its advised.yaml" in jvmsim("report", ROOT / "tests" / "released" / name).err
