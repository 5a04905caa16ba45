"""`workload.demand` from a CSV file."""

from pathlib import Path

import pytest

import sim
from sim.errors import InputError
from sim.inputs.scenario_file import read_scenario
from sim.predicting.changes import changed_scenario
from tests.support import jvmsim

POINTS = [(0, 1), (90, 2.5), (600, 0)]


def points(scenario):
    return [(each.at_s, each.load) for each in scenario.workload.demand]


def with_file(content):
    Path("site").mkdir(exist_ok=True)
    Path("site/traffic.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    Path("site/shop.yaml").write_text("duration: 2s\njit: {warm: true}\nworkload: {demand: traffic.csv}\n")
    return "site/shop.yaml"


@pytest.mark.parametrize(
    "content",
    [
        "0,1\n90,2.5\n600,0",
        "time,load\n0s, 1\n1.5min, 2.5\n\n10min, 0\n\n",
        "\N{BYTE ORDER MARK}0;1\r\n90,0;2,5\r\n600;0\r\n;\r\n",
        "sep=;\r\nZeit;Last (größer)\r\n00:00;100%\r\n00:01:30;250%\r\n00:10;0%\r\n".encode("cp1252"),
        "time\tload\r0\t1\r90\t2,5\r600\t0\r".encode("utf-16"),
        '"Time","Load",\n"2025-03-01 23:55:00","1",\n"2025-03-01 23:56:30","2,5",\n"2025-03-02 00:05","0",\n',
        "2025-03-30T01:55:00+01:00,1\n2025-03-30T00:56:30Z,2.5\n2025-03-30T03:05:00+02:00,0\n",
        "1740000000,1\n1740000090,2.5\n1740000600,0\n",
        "1740000000000,1\n1740000090000,2.5\n1740000600000,0\n",
    ],
)
def test_a_file_reads_as_spreadsheets_and_dashboards_save_it(content):
    assert points(sim.load_scenario(with_file(content))) == POINTS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("time,load\n", "traffic.csv: expected rows of time and load"),
        ("time,load\n0,1\n5,high\n", "traffic.csv:3: expected a load of 0 or more"),
        ("0,1\n5,-1\n", "traffic.csv:2: expected a load of 0 or more"),
        ("0,1\n5,nan\n", "traffic.csv:2: expected a load of 0 or more"),
        ("0,1500\n", "traffic.csv:1: a load of 1500 is over the limit of 1000; divide it"),
        ('0,"1,500"\n', "traffic.csv:1: '1,500' may be thousands or a decimal"),
        ("0,1\n5,2,5\n", "traffic.csv:2: expected two columns"),
        ("0,1\n5,1\n5,2\n", "traffic.csv:3: expected a later time"),
        ("0,1\n2025-03-01,2\n", "traffic.csv:2: expected a duration, as in the first row"),
        ("03/01/2025,1\n", "traffic.csv:1: expected a time such as"),
        ("0,1\n99999d,1\n", "traffic.csv:2: workload.demand.1.at: past the limit"),
        (b"PK\3\4\0\0", "traffic.csv: not text"),
        ("".join(f"{second},1\n" for second in range(10_001)), "traffic.csv:10001: over the limit of 10,000 rows"),
        ("0" * 2**21, "traffic.csv: larger than 1 MB"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_is_refused_with_its_line(content, message):
    with pytest.raises(InputError, match=message):
        sim.load_scenario(with_file(content))


def test_a_missing_file_is_named_with_the_line_that_asks_for_it():
    path = with_file("")
    Path("site/traffic.csv").unlink()
    with pytest.raises(InputError, match=r"shop.yaml:3: workload.demand: .*site/traffic.csv: No such file"):
        sim.load_scenario(path)


def test_a_run_folder_holds_the_points_that_set_named():
    Path("other.csv").write_text("0,1\n90,2.5\n600,0\n")
    assert jvmsim("run", with_file("0,3\n"), "--set", "workload.demand=other.csv", "--out", "out").status == 0
    Path("other.csv").unlink()
    assert points(sim.load_scenario("out/scenario.yaml")) == POINTS


def test_a_sweep_finds_files_beside_itself():
    with_file("0,1\n")
    Path("site/double.csv").write_text("0,2\n")
    Path("site/sweep.yaml").write_text("scenario: shop.yaml\ngrid: {workload.demand: [traffic.csv, double.csv]}\n")
    usual, double = (row.summary.mutator_cpu_s for row in sim.run_sweep("site/sweep.yaml", jobs=1))
    assert double == pytest.approx(2 * usual, rel=0.1)


def test_a_question_about_a_scenario_may_name_a_file_too():
    Path("other.csv").write_text("0,1\n90,2.5\n600,0\n")
    asked = changed_scenario(read_scenario(Path(with_file("0,3\n"))), {"workload.demand": "other.csv"}, "")
    assert points(asked.scenario) == POINTS
