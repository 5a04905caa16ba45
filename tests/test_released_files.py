"""What the released version stored still opens whole, and can be resumed and replaced."""

import csv
import json
import shutil
from pathlib import Path

import pytest
import yaml

import sim
from sim.events import Pause
from sim.reporting.subject import open_run
from sim.scenario.load import scenario_data
from sim.store.files import is_own
from sim.sweeping.stored import read_sweep
from tests.support import ROOT, jvmsim


@pytest.fixture(autouse=True)
def released():
    shutil.copytree(ROOT / "tests" / "released", ".", dirs_exist_ok=True)


def stored(name):
    return json.loads(Path(name).read_text())


def leaves(value, path=()):
    if not isinstance(value, dict | list):
        return {path: value}
    entries = value.items() if isinstance(value, dict) else enumerate(value)
    return {leaf: each for key, inner in entries for leaf, each in leaves(inner, (*path, key)).items()}


def keys(value):
    return {path for path in leaves(value) if not any(isinstance(part, int) for part in path)}


def succeed(*arguments):
    command = jvmsim(*arguments)
    assert command.status == 0, command.err
    return command


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["prediction/scenario.yaml", "sweep/runs/run-2/scenario.yaml", "tuning/advised.yaml"])
def test_a_resolved_scenario_keeps_every_value(name):
    written = leaves(yaml.safe_load(Path(name).read_text()))
    loaded = leaves(scenario_data(sim.load_scenario(name)))
    assert {path: loaded.get(path) for path in written} == written


def test_whether_a_helper_is_inlined_is_still_an_attribute():
    inlined = sim.load_scenario(
        "tuning/advised.yaml", settings={"platform.costs.inlined.levels_size": False}
    ).platform.costs.inlined
    assert (inlined.copy_to_survivor, inlined.levels_size, hasattr(inlined, "other")) == (True, False, False)


def test_a_fitted_scenario_runs():
    assert succeed("run", "fitted.yaml", "--out", "again").err == ""
    written = yaml.safe_load(Path("fitted.yaml").read_text())
    assert keys(written) <= keys(yaml.safe_load(Path("again/scenario.yaml").read_text()))
    assert stored("again/summary.json")["outcome"] == "ok"


def test_a_prediction_opens_with_every_figure_and_pause():
    summary, run = stored("prediction/summary.json"), open_run(Path("prediction"))
    assert summary.items() <= run.summary.as_dict().items()
    assert len(run.of(Pause)) == sim.inspect_log("prediction").pauses == summary["pauses"] > 0
    succeed("compare", "prediction", "sweep/runs/run-1")


def test_a_sweep_opens_with_every_cell():
    with Path("sweep/results.csv").open() as file:
        written = list(csv.DictReader(file))
    for cells, (row,) in zip(written, read_sweep(Path("sweep")).points, strict=True):
        figures = {key: value for key, value in row.summary.as_dict().items() if isinstance(value, int | float)}
        assert (
            figures.items() >= {key: float(cells[key]) for key in list(cells)[8:] if cells[key][:1].isdigit()}.items()
        )
        assert row.parameters == {"gc.collector": cells["gc.collector"]}
    succeed("report", "sweep")


def test_an_unfinished_sweep_continues_in_its_folder():
    Path("sweep/results.csv").unlink()
    Path("sweep/runs/run-2/summary.json").rename("sweep/runs/run-2/summary.json.partial")
    succeed("sweep", "sweep.yaml", "--out", "sweep", "--jobs", 1)
    assert [row.summary.outcome for (row,) in read_sweep(Path("sweep")).points] == ["ok", "ok"]
    assert not list(Path("sweep").rglob("*.partial"))


def test_a_finished_sweep_is_replaced_only_if_asked_and_its_runs_go_with_it():
    Path("sweep.yaml").write_text("scenario: app.yaml\ngrid: {seed: [1]}\n")
    command = ("sweep", "sweep.yaml", "--out", "sweep", "--jobs", 1)
    assert "--force" in jvmsim(*command).err
    succeed(*command, "--force")
    assert list(Path("sweep/runs").iterdir()) == []


def test_a_run_replaces_a_prediction():
    succeed("run", "app.yaml", "--out", "prediction", "--force")
    assert not Path("prediction/prediction.json").exists()


def test_a_tuning_is_replaced_by_one_with_all_of_its_keys():
    earlier = stored("tuning/tuning.json")
    assert is_own(Path("tuning/advised.yaml"))
    options = ("--max-pause", "200ms", "--cpus", 2, "--jobs", 1, "--flags", earlier["advice"]["flags"])
    succeed("tune", "app.yaml", *options, "--out", "tuning", "--force")
    assert keys(earlier) <= keys(stored("tuning/tuning.json"))
    assert is_own(Path("tuning/tuning.json"))
