"""A page has one plan, and its command works as printed."""

import json
import shlex
from pathlib import Path

import pytest
from pytest import approx

from sim.reporting.findings.finding import Finding, Remedy
from sim.reporting.findings.plan import plan_for
from sim.scenario.units import MB
from tests.report_support import log_of, make_run, succeed, write_scenario, young
from tests.support import IDEAL, ROOT, mostly_garbage

LIMIT = "platform.memory_limit"


@pytest.mark.parametrize(
    ("remedies", "written"),
    [
        (
            [Remedy("", "-Xmx256m")] * 4 + [Remedy("", "-Xms192m -Xmx192m -Xmn64m -XX:SurvivorRatio=3")],
            "-Xmx256m -Xms256m -Xmn64m -XX:SurvivorRatio=3",
        ),
        (
            [Remedy("", "-Xmx1g -XX:MaxTenuringThreshold=0"), Remedy("", "-Xmx2g -Xmn1g -XX:SurvivorRatio=3")],
            "-Xmx2g -Xmn1g -XX:SurvivorRatio=3",
        ),
        (
            [Remedy("", "-XX:+UseG1GC"), Remedy("", "-Xmx1g -Xmn64m"), Remedy("", "-XX:+UseZGC", {"jdk": 25})],
            "-Xmx1g -XX:+UseZGC jdk=25",
        ),
        (
            [Remedy("", "", {LIMIT: "512m"}), Remedy("", "-Xmx256m", {LIMIT: "400m"})],
            f"-Xmx256m {LIMIT}=768m",
        ),
        ([Remedy("", "", {"platform.cpu_limit": each}) for each in (2, 12, 4)], "platform.cpu_limit=12"),
    ],
)
def test_remedies_become_one_set_of_settings_that_agree(remedies, written):
    findings = [Finding("serious", f"Fault {number}", "", each) for number, each in enumerate(remedies)]
    plan = plan_for(findings, heap_bytes=128 * MB)
    assert plan.change.written == written
    assert {title for step in plan.steps for title in step.mends} == {each.title for each in findings}


def follow_the_plan(*paths):
    (command,) = (line for line in succeed("report", *paths).out.splitlines() if line.startswith("  jvmsim "))
    return shlex.split(command)[1:]


@pytest.mark.parametrize("collector", ["serial", "g1"])
def test_a_runs_command_gives_what_the_changed_scenario_would(collector):
    """The folder's scenario.yaml pins the young generation and the CPUs, which must follow the heap and the quota."""
    changes = {
        "duration": "5s",
        "gc": {"collector": collector},
        "heap": {"initial": "128m", "max": "128m"},
        "platform": IDEAL["platform"] | {"cpu_limit": 1, "memory_limit": "400m"},
        "workload": IDEAL["workload"] | {"live_set": "70m", "lifetimes": mostly_garbage({"share": 0.2, "mean": "1s"})},
    }
    make_run("it's mine", **changes)
    command = follow_the_plan("it's mine")
    assert "-Xmx" in command[3]
    assert f"{LIMIT}=" in " ".join(command)
    followed = succeed(*command, "--json")
    write_scenario(**changes)
    settings = [word for each in command[5::2] if not each.endswith("=null") for word in ("--set", each)]
    expected = succeed("run", "scenario.yaml", *command[2:4], *settings, "--json")
    assert json.loads(followed.out) == approx(json.loads(expected.out))
    assert "warning" not in followed.err


def test_a_logs_command_predicts_and_that_folders_report_knows_it():
    pauses = [
        (second, f"Pause Young (Allocation Failure) {24 + second}M->{8 + second}M(61M) 3.0ms") for second in (1, 2, 3)
    ]
    header = "[0.0s][info][gc] Using Serial\n[0.0s][info][gc,init] Heap Max Capacity: 64M\n"
    fulls = [(second, "Pause Full (Allocation Failure) 28M->9M(61M) 200.0ms") for second in (4, 5)]
    Path("my gc.log").write_text(header + log_of(*pauses, *fulls))
    assert 'jvmsim predict "my gc.log" --flags' in succeed("report", "my gc.log").out
    prediction = json.loads(succeed(*follow_the_plan("my gc.log"), "--no-ranges", "--json", "--out", "p").out)
    assert prediction["changes"]["heap.max"] == ["64m", "128m"]
    told = succeed("report", "p").out
    assert f"Trust: {prediction['trust']}" in told
    assert "heap.max: 64m → 128m" in told


def test_no_command_is_printed_that_would_be_refused():
    Path("gc.log").write_text(log_of((9, "Pause Full (G1 Compaction Pause) 500M->200M(512M) 90.000ms"), (10, young())))
    told = succeed("report", "gc.log").out
    assert ("Try -Xmx1g" in told, "jvmsim predict" in told, "fitting needs" in told) == (True, False, True)
    assert "does not tell -Xmx, only that the heap reached 512 MB" in " ".join(told.split())


def test_the_plan_for_a_cms_log_says_that_its_command_leaves_cms():
    told = succeed("report", ROOT / "tests" / "logs" / "jdk8-cms.log.gz").out
    assert "CMS is not simulated, so this command predicts a move" in " ".join(told.split())
