"""Advice is checked by running it, never against figures."""

import json
import math
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

import sim
from sim.fit.fitting import evidence_of
from sim.predicting.ranges import MODEL_ERRORS
from sim.reporting.tune_screen import tune_screen
from sim.scenario.draft import Draft
from sim.scenario.units import MB, parse_size
from sim.tuning.advice import java_flags, reservations
from sim.tuning.goal import Goal
from sim.tuning.problem import MOST_LIVE_DATA, pose
from sim.tuning.search import tune
from sim.tuning.space import Choice, Space, parse_space
from sim.tuning.trials import EVERY_CASE, FULL_AFTER_FAILURE, FULL_COLLECTION, Judge, Trial
from tests.support import ROOT, jvmsim, recording

APP = {
    "duration": "8s",
    "platform": {"cpus": 2},
    "heap": {"initial": "1g", "max": "1g"},
    "gc": {"collector": "g1"},
    "jit": {"warm": True},
    "workload": {
        "threads": 2,
        "busy_cores": 0.4,
        "allocation_rate": "40m/s",
        "live_set": "100m",
        "lifetimes": [{"share": 0.9, "mean": "1ms"}, {"share": 0.1, "mean": "500ms"}],
    },
}

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def tuned(*options, out="out", jobs=1):
    Path("app.yaml").write_text(yaml.dump(APP))
    command = jvmsim("tune", "app.yaml", "--out", out, "--jobs", jobs, *options)
    assert command.status == 0, command.err
    return command, json.loads(Path(out, "tuning.json").read_text())


def run(flags, **settings):
    return sim.run_scenario(sim.load_scenario(APP, settings=settings, flags=flags))


@pytest.fixture
def fit(shared_fits):
    return sim.fit_log(recording("service-jdk21-g1-384m-base"))


def test_the_advice_meets_the_goal_and_half_its_heap_does_not():
    command, found = tuned("--max-paused", "2%", "--headroom", 1.5, "--collector", "serial,parallel", "--cpus", 2)
    advice, load = found["advice"], {"workload.load": 1.5}
    assert f"java {advice['flags']}\n" in command.out
    assert advice in found["front"]
    assert advice["expected"]["stopped_percent"] < advice["pessimistic"]["stopped_percent"] <= 2

    resources = yaml.safe_load(advice["resources"])["resources"]
    pasted = run(advice["flags"], **load, **{"platform.memory_limit": resources["limits"]["memory"]})
    assert (pasted.outcome, pasted.collector) == ("ok", advice["collector"])
    assert pasted.paused_percent <= 2
    assert pasted.heap_max_mb * MB < parse_size(resources["limits"]["memory"])
    assert pasted == sim.run_scenario(sim.load_scenario("out/advised.yaml"))

    halved = run(f"{advice['flags']} -Xms{advice['heap_mb'] // 2}m -Xmx{advice['heap_mb'] // 2}m -Xmn16m", **load)
    assert halved.outcome != "ok" or halved.paused_percent > 2


def test_flags_are_turned_where_no_heap_size_would_do():
    """The limit lies between what the first young generation gives and what a large one does, whatever the costs."""
    heap = "-XX:+UseSerialGC -Xmx512m"
    settings = {"workload.mode": "batch", "workload.allocation_rate": "400m/s", "workload.live_set": "10m"}

    def advice(most_percent, flags):
        goal = Goal(limits={"stopped_percent": most_percent})
        tuning = tune(pose(Draft("app", APP), goal, Space(cpus=(2,)), settings, flags), jobs=1)
        assert (tuning.verdict, tuning.best.choice.heap_bytes) == ("advised", 512 * MB)
        return tuning.best

    first, large = advice(100, heap), advice(100, f"{heap} -Xmn358m")
    first_percent, large_percent = (each.pessimistic["stopped_percent"] for each in (first, large))
    assert large_percent < first_percent
    turned = advice((first_percent + large_percent) / 2, heap)
    assert dict(turned.choice.dials)["young"] > dict(first.choice.dials)["young"]


def test_any_number_of_jobs_finds_the_same():
    options = ("--max-paused", "5%", "--collector", "serial,g1", "--cpus", 2, "--flags", "-Xmx256m")
    assert tuned(*options, out="one")[1] == tuned(*options, out="two", jobs=2)[1]


def test_prices_choose_between_cpus():
    options = ("--max-paused", "20%", "--collector", "serial", "--cpus", "1,2", "--set", "workload.mode=batch")
    dear_cores = tuned(*options, "--core-price", 1, "--gb-price", 0.001, "--set", "workload.busy_cores=1", out="a")[1]
    dear_memory = tuned(*options, "--core-price", 0.001, "--gb-price", 1, "--set", "workload.busy_cores=2", out="b")[1]
    assert (dear_cores["advice"]["cpus"], dear_memory["advice"]["cpus"]) == (1, 2)


def test_an_unmet_goal_is_said_and_leaves_no_earlier_advice():
    options = ("--collector", "serial", "--cpus", 2, "--max-paused", "5%")
    tuned(*options)
    command, found = tuned(*options, "--max-memory", "128m", "--force")
    assert "Nothing that was tried meets the goal" in command.out
    assert "resources:" not in command.out
    assert (found["verdict"], found["advice"], found["front"]) == ("unmet", None, [])
    assert found["closest"]["memory_mb"] > 128
    assert not Path("out/advised.yaml").exists()


def test_a_burst_that_the_mean_hides_counts():
    peak = {"duration": "5min", "workload.phases": [{"duration": "100s"}, {"duration": "5s", "load": 3}]}
    problem = pose(Draft("app", APP), Goal(limits={"stopped_percent": 4}), Space(("serial",), cpus=(2,)), peak, "")
    flags = " ".join(java_flags(problem, tune(problem, jobs=1).best))
    assert run(flags, **{"duration": "30s", "workload.load": 3}).paused_percent <= 4


def test_advice_from_a_log_holds_in_every_variant_and_leaves_room_for_the_models_error(fit):
    goal, warm = Goal(limits={"stopped_percent": 10}), {"jit.warm": True}  # compiling is most of a short run's cost
    tuning = tune(pose(fit, goal, Space(("serial",), cpus=(2,)), warm, ""), jobs=1)
    prediction = sim.predict(fit, settings=warm, flags=" ".join(java_flags(tuning.problem, tuning.best)), ranges=True)
    assert (tuning.verdict, set(prediction.outcomes)) == ("advised", {"ok"})
    assert prediction.predicted.paused_percent * math.exp(MODEL_ERRORS["switch"]["time"] / 2) <= 10


@pytest.mark.usefixtures("shared_fits")
def test_advice_has_to_hold_with_the_most_live_data_that_the_log_allows():
    """With these flags a real JVM stops for full collections of over 130 ms."""
    log = ROOT / "validation" / "field" / "logs" / "surge-jdk21-g1-512m-base.log.gz"
    goal, flags = Goal(limits={"stopped_max_ms": 100}, headroom=1.5), "-XX:MaxNewSize=38m -XX:MaxGCPauseMillis=20"
    problem = pose(sim.fit_log(log, hints=sim.LogHints(process_cpu=0.34)), goal, Space(), {}, flags)
    trial = Judge(problem, "all").trial(Choice("g1", 21, 2, 256 * MB), EVERY_CASE)
    assert trial.expected.strain < 1 < next(run.strain for run in trial.runs if run.case == MOST_LIVE_DATA)


@pytest.mark.parametrize(("heap_mb", "fails"), [(256, True), (1024, False)])
def test_a_failed_evacuation_counts_as_the_full_collection_that_it_may_bring(heap_mb, fails):
    surge = [{"at": "3s", "size": "0b"}, {"at": "3.5s", "size": "60m"}, {"at": "5s", "size": "0b"}]
    goal, flags = Goal(limits={"stopped_max_ms": 5000}), "-Xmn100m -XX:+ExplicitGCInvokesConcurrent"
    problem = pose(Draft("app", APP), goal, Space(), {"workload.retained": surge}, flags)
    runs = {run.case: run for run in Judge(problem, "all").trial(Choice("g1", 21, 2, heap_mb * MB)).runs}
    assert any(run.summary.evacuation_failures for run in runs.values()) == fails
    assert (FULL_AFTER_FAILURE in runs) == fails
    if fails:
        assert (runs[FULL_AFTER_FAILURE].summary.full_pauses > 0, runs[FULL_AFTER_FAILURE].is_variant) == (True, True)


def test_with_the_live_set_unknown_no_heap_is_below_the_occupancy(fit):
    unseen = replace(
        fit,
        logged=replace(fit.logged, heap_after_gc_max_mb=300),
        _evidence=replace(evidence_of(fit), sees_old=False),
    )
    goal = Goal(limits={"stopped_percent": 50})
    assert min(pose(unseen, goal, Space(), {}, "").heaps_bytes) > 300 * MB
    assert min(pose(unseen, replace(goal, headroom=2), Space(), {}, "").heaps_bytes) > 600 * MB
    with pytest.raises(sim.InputError, match="live set is unknown"):
        pose(unseen, goal, Space(), {}, "-Xmx256m")


def test_todays_flags_are_called_guesses_where_the_fit_guessed_them(fit):
    guessed = replace(fit, _evidence=replace(evidence_of(fit), guessed_flags=True))
    problems = [pose(each, Goal(limits={"stopped_percent": 50}), Space(), {}, "") for each in (fit, guessed)]
    notes = [" ".join(reservations(each, Trial(each.today, (), 2**30))) for each in problems]
    assert ["guesses at today's flags" in each for each in notes] == [False, True]


def test_a_poor_replay_gets_no_advice(fit):
    poor = replace(fit, _evidence=replace(evidence_of(fit), gaps={"collections": 19, "paused time": 0}))
    tuning = tune(pose(poor, Goal(limits={"stopped_percent": 50}), Space(), {}, ""))
    assert (tuning.verdict, tuning.best) == ("withheld", None)
    assert tuning.trust.trust == "none"
    assert tune_screen(tuning)[-1].startswith("No advice")


@pytest.mark.parametrize(
    ("choice", "flags", "expected"),
    [
        (Choice("g1", 21, 2, 256 * MB), "-XX:G1NewSizePercent=20", "VMOptions -XX:G1NewSizePercent=20"),
        (Choice("g1", 17, 1, 256 * MB, (("pause_goal", 20),)), "-XX:MaxMetaspaceSize=1g", "-XX:MaxGCPauseMillis=20"),
        (Choice("zgc", 21, 4, 256 * MB, (("concurrent_threads", 3),)), "", "-XX:+ZGenerational"),
        (Choice("parallel", 25, 3, 256 * MB, (("young", 25),)), "-XX:-UseCompressedOops", "-Xmn64m"),
    ],
)
def test_the_flag_line_makes_the_simulated_jvm_on_a_larger_machine(choice, flags, expected):
    problem = pose(Draft("app", APP), Goal(limits={"stopped_percent": 5}), Space(), {}, flags)
    line = " ".join(java_flags(problem, Trial(choice, (), 0)))
    pasted = sim.load_scenario({"duration": "1s", "jdk": choice.jdk, "platform": {"cpus": 64}}, flags=line)
    assert expected in line
    searched = problem.scenario(choice)
    machines_own = {"stranded_bytes": searched.gc.stranded_bytes}  # ZGC has a page for each CPU, active or not
    assert (pasted.gc.model_copy(update=machines_own), pasted.heap) == (searched.gc, searched.heap)


def test_restrictions_are_read_as_people_type_them():
    assert parse_space(["ZGC, g1"], ["25", "21"], ["1..5,8"]) == Space(("g1", "zgc"), (21, 25), (1, 2, 3, 4, 5, 8))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "expected a goal"),
        ("--p99 50", "--p99: '50' has no unit"),
        ("--max-paused 0.05", "such as 5%"),
        ("--max-elapsed 5s", "only a batch"),
        ("--p99 5ms --headroom nan", "--headroom"),
        ("--p99 5ms --minimise cost", "--core-price is missing"),
        ("--p99 5ms --collector shenandoa", "did you mean 'shenandoah'"),
        ("--p99 5ms --cpus 4..2", "--cpus"),
        ("--p99 5ms --jdk 12", "--jdk"),
        ("--p99 5ms --mode batch", "describe a log"),
        ("--p99 5ms --collector g1 --flags -XX:+UseZGC", "give only one"),
        ("--p99 5ms --set platform.memory_limit=2g", "--max-memory"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(options, message):
    Path("app.yaml").write_text(yaml.dump(APP))
    command = jvmsim("tune", "app.yaml", *options.split())
    assert command.status == 2
    assert message in command.err
    assert not Path("results").exists()


def test_a_service_cannot_meet_a_pause_goal_by_never_collecting_but_a_batch_can():
    options = ("--max-pause", "1us", "--collector", "serial", "--cpus", 2)
    assert tuned(*options)[1]["verdict"] == "unmet"
    batch = tuned(*options, "--set", "workload.mode=batch", out="batch")[1]
    assert (batch["verdict"], batch["advice"]["summary"]["collections"]) == ("advised", 0)


@pytest.mark.parametrize(("heap", "case"), [("256m", "a run lengthened to"), ("8g", "the full collection")])
def test_the_full_collection_after_the_end_of_a_service_counts(heap, case):
    flags = f"-XX:+UseSerialGC -Xmx{heap} -Xmn16m"
    short, full = run(flags), run(flags, **{"workload.system_gc_every": "5s"})
    assert short.full_pauses == 0
    _, found = tuned("--max-pause", f"{0.6 * full.pause_max_ms:.3f}ms", "--cpus", 2, "--flags", flags)
    assert found["verdict"] == "unmet"
    assert found["closest"]["expected"]["stopped_max_ms"] < 0.6 * full.pause_max_ms
    assert found["closest"]["hardest_case"].startswith(case)


def test_a_full_collection_is_due_where_only_the_whole_run_promotes():
    growth = [{"at": "0s", "size": "0b"}, {"at": "8s", "size": "40m"}]
    settings = {"workload.retained": growth, "workload.lifetimes": [{"share": 1, "mean": "1us"}]}
    goal, flags = Goal(limits={"stopped_max_ms": 5000}), "-XX:+UseSerialGC -Xmx8g -Xmn16m"
    problem = pose(Draft("app", APP), goal, Space(), settings, flags)
    runs = Judge(problem, "unvaried").trial(Choice("serial", 21, 2, 8192 * MB)).runs
    assert ([run.puts_off_old for run in runs[:2]], runs[-1].case) == ([True, False], FULL_COLLECTION)


def test_flags_that_are_not_modelled_stay_in_the_line():
    flags = "-Xss256k -XX:+UseSerialGC -Xmx256m \\\n '-Dname=a b'"
    command, found = tuned("--max-pause", "5s", "--cpus", 2, "--flags", flags)
    assert found["advice"]["flags"].endswith(" -Xss256k '-Dname=a b'")
    assert f"java {found['advice']['flags']}\n" in command.out
    assert "not simulated: '-Dname=a b'" in command.out


def test_a_cpu_quota_is_advised_as_a_limit():
    options = ("--max-paused", "20%", "--flags", "-XX:+UseSerialGC -Xmx256m", "--set", "platform.cpu_limit=1.5")
    assert yaml.safe_load(tuned(*options)[1]["advice"]["resources"])["resources"]["limits"]["cpu"] == "1.5"


def test_the_fewest_cpus_are_found():
    _, found = tuned("--max-paused", "20%", "--minimise", "cpu", "--flags", "-XX:+UseSerialGC -Xmx256m")
    assert found["advice"]["cpus"] == 1


def test_latency_without_requests_is_called_the_jvms_delay():
    Path("app.yaml").write_text(yaml.dump(APP))
    requests = ("--set", "workload.requests={rate: 100/s, service_time: 1ms}")
    assert "only the delay that the JVM adds" in " ".join(jvmsim("run", "app.yaml", "--out", "a").out.split())
    assert "only the delay" not in " ".join(jvmsim("run", "app.yaml", "--out", "b", *requests).out.split())


@pytest.mark.usefixtures("shared_fits")
def test_advice_on_latency_from_a_log_asks_for_a_load_test():
    options = ("--p99", "1s", "--collector", "g1", "--cpus", 2, "--flags", "-Xmx1g", "--out", "out")
    command = jvmsim("tune", recording("service-jdk21-g1-384m-base"), *options)
    assert ("Trust: rough" in command.out, "the goal is on latency" in command.out) == (True, True)
