from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

import sim
from tests.support import SCENARIOS, jvmsim


def sweep_file(text):
    Path("sweep.yaml").write_text(f"scenario: {SCENARIOS / 'service.yaml'}\nset: {{duration: 20s}}\n{text}")
    return "sweep.yaml"


def test_the_example_runs_unchanged():
    command = jvmsim("sweep", SCENARIOS / "service-sweep.yaml", "--jobs", 2)
    assert command.status == 0
    assert "8/8" in command.err
    table = pd.read_csv("results/service-sweep-1/results.csv")
    assert list(table.columns[:5]) == ["run", "heap.max", "gc.pause_goal", "replicate", "seed"]
    assert list(table.heap_max_mb) == [8192] * 4 + [12288] * 4
    assert list(table.seed) == [1, 2] * 4
    pauses_ms = table.groupby("gc.pause_goal").pause_p50_ms.mean()
    assert pauses_ms["20ms"] < pauses_ms["200ms"] / 2


def test_the_table_is_the_same_for_any_number_of_processes():
    path = sweep_file("grid: {jdk: [17, 21, 25]}")
    for jobs in (1, 2):
        sim.run_sweep(path, out=str(jobs), jobs=jobs)
    assert Path("1/results.csv").read_bytes() == Path("2/results.csv").read_bytes()


def test_kept_events_join_the_table_by_run_id():
    sim.run_sweep(sweep_file("grid: {heap.max: [8g, 9g]}\nkeep_runs: true"), out="out", jobs=1)
    table = pd.read_csv("out/results.csv", index_col="run")
    events = pd.concat(pd.read_json(path, lines=True) for path in Path("out").glob("runs/*/events.jsonl"))
    paused_ms = events[events.kind == "pause"].groupby("run").duration_s.sum() * 1e3
    assert paused_ms.to_dict() == approx(table.pause_total_ms.to_dict())


def test_flags_can_be_swept_and_stay_text_in_a_spreadsheet():
    rows = sim.run_sweep(sweep_file("grid: {flags: [-Xmx4g, -Xmx6g]}"), out="out", jobs=1)
    assert [row.summary.heap_max_mb for row in rows] == [4096, 6144]
    assert list(pd.read_csv("out/results.csv")["flags"]) == ["'-Xmx4g", "'-Xmx6g"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("grid:\n  heap.max:\n    - 8g\n    - 9000", "sweep.yaml:6: heap.max: '9000' has no unit"),
        ("grid:\n  heap.maxx: [8g]", "sweep.yaml:4: heap.maxx: unknown key (did you mean 'max'?)"),
        ("grid:\n  heap.max: 8g", "sweep.yaml:4: grid.heap.max: expected a list"),
        ("grid: {seed: [1]}\nreplicate: 2", "(did you mean 'replicates'?)"),
        ("grid: {seed: [1, 2]}\nreplicates: 99999", "over the limit"),
    ],
)
def test_a_mistake_is_found_before_the_first_run(text, message):
    command = jvmsim("sweep", sweep_file(text))
    assert command.status == 2
    assert message in command.err
    assert not Path("results").exists()


def test_the_grid_overrides_flags_that_every_run_shares():
    Path("sweep.yaml").write_text(
        f"scenario: {SCENARIOS / 'service.yaml'}\n"
        "set: {duration: 5s, flags: [-Xms4g, -Xmx4g]}\ngrid: {heap.max: [5g]}"
    )
    assert sim.run_sweep("sweep.yaml")[0].summary.heap_max_mb == 5120


def test_an_interrupted_sweep_keeps_its_finished_rows_under_another_name():
    def interrupt(row):
        if row.run == "run-2":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sim.run_sweep(sweep_file("grid: {seed: [1, 2, 3]}"), out="out", jobs=1, on_row=interrupt)
    assert [path.name for path in Path("out").glob("*.csv")] == ["results.unfinished.csv"]
    assert len(pd.read_csv("out/results.unfinished.csv")) == 2


def test_overload_shows_in_the_table():
    assert "behind" in jvmsim("sweep", sweep_file("grid: {workload.load: [20]}")).out


def test_a_scenario_and_a_sweep_are_not_mistaken_for_each_other():
    assert "use 'jvmsim sweep'" in jvmsim("run", SCENARIOS / "service-sweep.yaml").err
    assert "use 'jvmsim run'" in jvmsim("sweep", SCENARIOS / "service.yaml").err
