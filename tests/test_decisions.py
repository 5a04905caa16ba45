"""Goals, `--check` and `--json`; today's settings beside the advice; and the highest load."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from pytest import approx

import sim
from sim.fit.fitting import fitted_draft
from sim.goals import GoalCheck, measured
from sim.predicting.changes import changed_scenario
from sim.reporting.goal_screen import failure, goal_screen
from sim.reporting.subject import open_run
from sim.tuning.capacity import LOADS, _last_that_holds
from sim.tuning.goal import Goal
from sim.tuning.problem import pose
from sim.tuning.space import Choice, Space
from sim.tuning.today import meets_goal
from sim.tuning.trials import Judge
from sim.tuning.trusting import verdict_on_advice
from tests.support import jvmsim, recording

APP = {
    "duration": "4s",
    "platform": {"cpus": 2},
    "heap": {"initial": "256m", "max": "256m"},
    "gc": {"collector": "serial"},
    "jit": {"warm": True},
    "workload": {"threads": 2, "busy_cores": 0.4, "allocation_rate": "80m/s", "live_set": "20m"},
}
LOG = recording("service-jdk21-g1-384m-base")
ONLY_SERIAL = {"collectors": ["serial"], "cpus": [2], "jobs": 1}

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(autouse=True)
def _app(scratch_folder):
    Path("app.yaml").write_text(yaml.dump(APP))


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("--max-pause 1s --check", 0, "The goal holds"),
        ("--max-pause 1us", 0, "over a limit of"),
        ("--max-pause 1us --check", 1, "check failed: longest pause: "),
        ("--max-memory 64m --check", 1, "over a limit of 64 MB"),
        ("--p99 1s --set workload.warm_up=1min --check", 1, "check failed: p99 latency: not measured"),
        ("--flags -Xmx16m --flags -Xms16m", 0, "OutOfMemoryError"),
        ("--flags -Xmx16m --flags -Xms16m --check", 1, "check failed: the JVM runs out of memory"),
        ("--max-pause 1s --set workload.load=20 --check", 1, "falls behind its traffic"),
        ("--set workload.load=20 --check", 1, "check failed: the JVM falls behind its traffic"),
        ("--max-elapsed 1s", 2, "only a batch"),
    ],
)
def test_a_run_says_whether_its_goal_holds(options, status, words):
    command = jvmsim("run", "app.yaml", *options.split())
    assert (command.status, words in command.out + command.err) == (status, True), command


def test_json_is_alone_on_standard_output():
    printed = json.loads(
        jvmsim("run", "app.yaml", "--json", "--max-pause", "1us", "--max-paused", "50%", "--out", "a").out
    )
    assert (printed.pop("goal")["missed"], printed) == (
        ["stopped_max_ms"],
        json.loads(Path("a/summary.json").read_text()),
    )
    tuned = jvmsim(
        "tune", "app.yaml", "--maximise", "load", "--max-pause", "1us", "--json", "--check", "--jobs", 1, "--out", "b"
    )
    assert json.loads(tuned.out) == json.loads(Path("b/tuning.json").read_text())
    assert (tuned.status, json.loads(tuned.out)["loads"][0]["gives_way"]) == (1, "stopped_max_ms")


def test_a_limit_within_the_range_holds_but_is_at_risk():
    summary = sim.Summary(outcome="ok", pause_max_ms=5, stall_max_ms=8)
    check = GoalCheck({"stopped_max_ms": 10}, summary, {"stopped_max_ms": 12})
    assert (check.holds, check.figures, check.at_risk) == (True, {"stopped_max_ms": 8}, ["stopped_max_ms"])


@pytest.mark.usefixtures("shared_fits")
def test_a_job_can_gate_on_a_prediction():
    asked = ("predict", LOG, "--no-ranges", "--set", "duration=2s", "--flags", "-XX:+UseZGC", "--check")
    failed = jvmsim(*asked, "--json", "--max-memory", "100m", "--out", "a")
    assert json.loads(failed.out) == json.loads(Path("a/prediction.json").read_text())
    assert (failed.status, json.loads(failed.out)["goal"]["missed"]) == (1, ["memory_mb"])
    passed = jvmsim(*asked, "--max-memory", "8g")
    assert (passed.status, "one generation here; -XX:+ZGenerational" in " ".join(passed.out.split())) == (0, True)


def test_the_advice_stands_beside_todays_settings_with_the_saving():
    found = sim.tune(APP, {"max_paused": "10%"}, core_price=1, gb_price=1, out="out", **ONLY_SERIAL)
    today, advice, saving = found["today"], found["advice"], found["saving"]
    assert found == json.loads(Path("out/tuning.json").read_text())
    assert (today["heap_mb"], today["meets_goal"], "-Xmx256m" in today["flags"]) == (256, True, True)
    assert saving["memory_mb"] == today["memory_mb"] - advice["memory_mb"] > 100
    assert saving["cost"] == approx(saving["memory_mb"] / 1024)


@pytest.fixture
def as_logged(shared_fits):
    """The fit of a log that differs from its replay in these figures."""
    fit = sim.fit_log(LOG)
    return lambda **figures: replace(fit, logged=replace(fit.logged, **figures))


@pytest.fixture
def _only_today(monkeypatch):
    monkeypatch.setattr("sim.tuning.search._Search._try_cpus", lambda *_: [])  # as if no other choice held


@pytest.mark.usefixtures("_only_today")
def test_a_goal_that_the_log_meets_is_never_called_unmet(as_logged):
    quiet, goal = as_logged(pause_max_ms=0.5), {"max_pause": "0.6ms"}
    found = sim.tune(quiet, goal, jobs=1)
    assert (found["verdict"], found["advice"]["is_today"], found["advice"]["heap_mb"]) == ("advised", True, 384)
    (highest,) = sim.tune(quiet, goal, maximise="load", jobs=1)["loads"]
    assert (highest["load"], highest["range"]) == (1, [1, 1])


def test_nothing_dearer_is_advised_where_the_log_meets_the_goal(as_logged):
    quiet = as_logged(paused_percent=0.1)
    most = f"{0.8 * quiet.replayed.paused_percent}%"  # which takes a larger heap in the simulation
    found = sim.tune(quiet, {"max_paused": most}, collectors="g1", cpus=2, jobs=1)
    assert (found["advice"]["is_today"], found["saving"]["memory_mb"]) == (True, 0)
    assert [each["heap_mb"] > 384 for each in found["scouted"]] == [True]


@pytest.mark.parametrize("figures", [{"pause_max_ms": 60_000}, {"outcome": "oom"}])
def test_settings_that_failed_in_the_log_are_not_advised_on_their_replay(as_logged, figures):
    problem = pose(as_logged(**figures), Goal(limits={"stopped_max_ms": 5000}, headroom=1.1), Space(), {}, "")
    today = Judge(problem, "central").trial(problem.today)
    assert (today.runs[0].strain < 1, today.worst.case, today.holds) == (True, "the log itself", False)
    assert not meets_goal(problem, today)


def test_a_prediction_for_a_small_container_says_that_the_collector_has_to_be_named(as_logged):
    def warnings(limit, flags=""):
        fit = as_logged()
        return " ".join(changed_scenario(fitted_draft(fit), {"platform.memory_limit": limit}, flags, fit).warnings)

    assert "assumes -XX:+UseG1GC; without it a real JVM runs Serial" in warnings("1g")
    assert warnings("1g", "-XX:+UseG1GC") == warnings("2g") == ""


def test_a_forced_collection_that_breaks_the_goal_comes_with_the_way_to_leave_it_out():
    forced = APP | {"workload": APP["workload"] | {"forced_collections": [{"at": "3s", "cause": "heap_inspection"}]}}
    asked = {"goal": {"max_pause": "1min"}, "flags": "-Xmx256m"} | ONLY_SERIAL
    assert "--set 'workload.forced_collections=[]'" in sim.tune(forced, **asked)["warnings"][0]
    unforced = sim.tune(forced, settings={"workload.forced_collections": []}, **asked)
    assert unforced["today"]["summary"]["full_pauses"] == unforced["advice"]["summary"]["full_pauses"] == 0


@pytest.mark.parametrize(("change", "status"), [("--load 1.2 --memory-limit 8g", 1), ("--flags -Xmx1g", 0)])
def test_a_limit_that_the_log_misses_fails_the_check_until_the_jvm_changes(as_logged, monkeypatch, change, status):
    fit = as_logged(pause_max_ms=60_000)
    monkeypatch.setattr("sim.cli.commands.predict.fit_logs", lambda *_: fit)
    command = jvmsim("predict", LOG, *change.split(), "--max-pause", "5s", "--check", "--no-ranges", "--out", "p")
    assert (command.status, "in the log itself, over a limit" in command.err) == (status, bool(status))
    stored = open_run(Path("p")).prediction
    assert (stored.goal.holds, stored.trust) == (not status, "rough")
    assert "the same error here would break the goal" in " ".join(stored.trust_reasons)


def test_a_log_without_pauses_does_not_show_that_they_are_short():
    assert "stopped_max_ms" not in measured(sim.Summary(collections=9))


def test_advice_names_the_guesses_that_it_leans_on(as_logged):
    def reasons(fit, cpus):
        problem = pose(fit, Goal(limits={"stopped_max_ms": 5000}), Space(), {"workload.load": 0.4}, "")
        return " ".join(
            verdict_on_advice(problem, Judge(problem, "central").trial(Choice("g1", 21, cpus, 2**30))).reasons
        )

    doubts = ("the same error here would break the goal", "whether the CPUs suffice")
    usual, doubtful = reasons(as_logged(), 2), reasons(as_logged(pause_max_ms=60_000), 1)
    assert [(each in usual, each in doubtful) for each in doubts] == [(False, True)] * 2


@pytest.mark.parametrize(
    ("outcomes", "fails"), [({}, False), ({"ok": 5, "oom": 4}, False), ({"ok": 4, "oom": 5}, True)]
)
def test_the_check_fails_where_most_variants_do_not_finish(outcomes, fails):
    assert bool(failure(sim.Summary(outcome="ok"), None, outcomes)) == fails


def test_a_goal_is_at_risk_where_a_variant_does_not_finish():
    check = GoalCheck({"stopped_max_ms": 10}, sim.Summary(outcome="ok", pause_max_ms=5))
    varied = [replace(check, outcomes=each) for each in (["ok"], ["ok", "oom"])]
    assert ["not across" in goal_screen(each).plain for each in varied] == [False, True]
    assert [each.as_dict()["at_risk"] for each in varied] == [[], ["stopped_max_ms"]]


@pytest.mark.usefixtures("shared_fits", "_only_today")
def test_python_tunes_a_log_as_the_command_does():
    assert sim.tune(LOG, {"max_pause": "1s"}, jobs=1)["today"]["heap_mb"] == 384


def test_a_long_search_leaves_out_other_cpus_and_says_so(monkeypatch):
    monkeypatch.setattr("sim.tuning.search._EFFORT_FOR_FEWER_CPUS", 0)
    asked = {"source": APP, "goal": {"max_paused": "20%"}, "flags": "-XX:+UseSerialGC -Xmx256m", "jobs": 1}
    found = sim.tune(**asked)
    assert (found["advice"]["cpus"], found["warnings"][0].endswith("--cpus 1")) == (2, True)
    assert sim.tune(**asked, minimise="cpu")["advice"]["cpus"] == 1
    monkeypatch.setattr("sim.tuning.search._EFFORT_FOR_MORE_CPUS", 0)
    assert sim.tune(**asked | {"goal": {"max_paused": "0.001%"}})["warnings"][0].endswith("--cpus 4,8")


def test_the_highest_load_is_where_the_goal_turns():
    def paused_percent(load):
        return sim.run_scenario(sim.load_scenario(APP, settings={"workload.load": load})).paused_percent

    most_percent = paused_percent(3)
    command = jvmsim(
        "tune", "app.yaml", "--maximize", "load", "--max-paused", f"{most_percent}%", "--jobs", 1, "--out", "out"
    )
    (found,) = json.loads(Path("out/tuning.json").read_text())["loads"]
    assert (found["load"], found["gives_way"]) == (approx(3, rel=0.25), "stopped_percent")
    assert paused_percent(found["load"]) <= most_percent
    assert found["range"][0] < found["load"] < found["range"][1]
    assert "What gives way first" in command.out


def test_without_a_tight_goal_the_cpus_give_way_and_more_of_them_serve_more():
    found = sim.tune(APP, {"max_pause": "1min"}, maximise="load", cpus=[1, 2], settings={"duration": "2s"}, jobs=1)
    assert [(each["cpus"], each["gives_way"]) for each in found["loads"]] == [(2, "behind"), (1, "behind")]
    assert found["loads"][0]["load"] == approx(2 * found["loads"][1]["load"], rel=0.15)


@pytest.mark.parametrize("last", [-1, 0, 40, 64, 65, 150, len(LOADS) - 1])
def test_the_search_finds_the_last_load_that_holds(last):
    assert _last_that_holds(lambda step: step <= last, 64, 8) == last


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"maximise": "speed"}, "expected 'load'"),
        ({"maximise": "load", "minimise": "cpu"}, "do not go with it"),
        ({"maximise": "load", "settings": {"workload.mode": "batch"}}, "give --max-elapsed"),
        ({"goal": {"pause": "1s"}}, "expected limits among"),
    ],
)
def test_a_question_that_has_no_answer_is_refused(arguments, message):
    with pytest.raises(sim.InputError, match=message):
        sim.tune(APP, **{"goal": {"max_pause": "1s"}} | arguments)


def test_reports_are_written_from_python():
    sim.run_scenario(sim.load_scenario(APP), out="run")
    assert sim.report("run") == Path("run/report.html")
    assert "run" in sim.compare("run", "run/gc.log", out="both.html").read_text()
    with pytest.raises(sim.InputError, match="from 2 to 8"):
        sim.compare("run")
