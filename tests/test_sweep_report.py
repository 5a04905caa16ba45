"""`report` of a sweep."""

from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

from sim.reporting.sweep_choice import choose, front_of
from sim.reporting.sweep_data import Axis, Point, SweepData
from sim.reporting.sweep_screen import sweep_screen
from sim.summary import Summary
from sim.sweeping.rows import SweepRow
from tests.report_support import Report, make_sweep, succeed
from tests.support import jvmsim, mostly_garbage

BUSY = {
    "duration": "10s",
    "workload.allocation_rate": "500m/s",
    "platform.noise": 0.2,
    "workload.live_set": "150m",
    "workload.lifetimes": mostly_garbage({"share": 0.3, "mean": "300ms"}),
}


def test_curves_heat_map_and_front_agree_with_the_table():
    heaps = ["-Xmx1g", "-Xmx128m", "-Xmx512m"]
    make_sweep("s", set=BUSY, grid={"gc.collector": ["serial", "g1"], "flags": heaps}, replicates=3)
    assert "Out of memory at 2 of 6 points" in succeed("report", "s").out
    report, points = Report("s/report.html"), pd.read_csv("s/points.csv")
    assert "All have flags=-Xmx128m" in report.text
    sound = points[points.ok == 3]
    g1, curve = sound[sound["gc.collector"] == "g1"], report.charts["By flags"]["gc.collector=g1"]
    assert curve["y"] == approx(g1.latency_p99_ms_mean.to_numpy(), abs=1e-5)
    assert curve["y"] + curve["error_y"]["array"] == approx(g1.latency_p99_ms_high.to_numpy(), abs=1e-5)
    assert curve["error_y"]["array"].max() > 0
    cells = report.charts["By gc.collector and flags"]
    assert [row[1] for row in cells["heatmap"]["z"]] == approx([curve["y"][0], None, curve["y"][1]])
    assert cells["scatter"]["text"] == ["oom", "oom"]
    costs = list(zip(sound.rss_peak_mb_mean, sound.latency_p99_ms_mean, strict=True))
    unbeaten = sorted(x for x, y in costs if not any(a <= x and b <= y and (a, b) != (x, y) for a, b in costs))
    front = report.charts["p99 latency against peak memory"]["On the front"]["x"]
    assert front[0] == approx(unbeaten[0])
    assert all(any(x == approx(each) for each in unbeaten) for x in front)


def point(heap, latencies_ms, memory_mb, behind_s=0):
    figures = {"outcome": "ok", "elapsed_s": 60, "rss_peak_mb": memory_mb, "behind_s": behind_s}
    return [
        SweepRow("run", {"heap.max": heap}, replicate, 1, Summary(latency_p99_ms=latency_ms, **figures))
        for replicate, latency_ms in enumerate(latencies_ms)
    ]


@pytest.mark.parametrize(
    ("larger", "smaller", "title", "groups"),
    [
        (
            [18, 18.7, 19.4],
            [18.1, 18.8, 19.5],
            "2 points tie for the lowest p99 latency; prefer heap.max=1g",
            (1, 1, 1),
        ),
        ([18.7], [18.9], "2 points tie for the lowest p99 latency; prefer heap.max=1g", (1, 1, 1)),
        ([18.6, 18.7, 18.8], [19.4, 19.5, 19.6], "p99 latency is lowest with heap.max=2g", (2, 0, 1)),
    ],
)
def test_points_tie_within_their_noise_and_then_the_cheaper_is_preferred(larger, smaller, title, groups):
    slow, behind = point("4g", [each + 30 for each in larger], 4200), point("512m", [1] * len(larger), 600, behind_s=9)
    points = [point("2g", larger, 2200), point("1g", smaller, 1100), slow, behind]
    assert choose(SweepData(points)).title.startswith(title)
    assert tuple(map(len, front_of(SweepData(points).sound, "rss_peak_mb", "latency_p99_ms"))) == groups
    assert any(title in each for each in sweep_screen(points) if isinstance(each, str)) == ("tie" in title)


def test_a_lead_in_memory_that_is_noise_leaves_the_front_to_the_smaller_heap():
    def rows(heap_gb, memories_mb):
        figures = {"outcome": "ok", "elapsed_s": 60, "behind_s": 0, "latency_p99_ms": 16, "heap_max_mb": 1024 * heap_gb}
        return [
            SweepRow("run", {"heap.max": f"{heap_gb}g"}, replicate, 1, Summary(rss_peak_mb=memory_mb, **figures))
            for replicate, memory_mb in enumerate(memories_mb)
        ]

    data = SweepData([rows(12, [4420, 4430]), rows(8, [4460, 4506])])
    front = front_of(data.sound, "rss_peak_mb", "latency_p99_ms")
    assert [[each.described() for each in group] for group in front] == [["heap.max=8g"], ["heap.max=12g"], []]


def test_a_far_slower_point_is_not_on_the_front_for_a_saving_that_is_noise():
    slow, quick = point("1g", [100, 101], 1000), point("2g", [16, 17], 1002)
    front = front_of(SweepData([slow, quick]).sound, "rss_peak_mb", "latency_p99_ms")
    assert [[each.described() for each in group] for group in front] == [["heap.max=2g"], [], ["heap.max=1g"]]


def test_a_service_that_fell_behind_is_not_on_a_front():
    make_sweep("s", set=BUSY | {"workload.busy_cores": 2}, grid={"platform.cpus": [1, 8], "gc.collector": ["g1"]})
    assert "fell behind at 1 of 2 points" in succeed("report", "s").out
    cores = Report("s/report.html").charts["p99 latency against mean CPU"]["On the front"]["x"]
    assert cores.min() > 2


def test_a_sample_is_drawn_as_dots_and_ranges():
    ranges = {"heap.max": "1g..8g", "workload.load": "0.5..2"}
    make_sweep("s", set={"duration": "3s"}, sample={"count": 20, "ranges": ranges})
    succeed("report", "s/results.csv")
    report = Report("s/report.html")
    heaps_gb = report.charts["By heap.max"]["scatter"]["x"]
    assert (len(heaps_gb), 1 <= heaps_gb.min() < heaps_gb.max() <= 8) == (20, True)
    assert len(report.charts["By heap.max and workload.load"]["heatmap"]["z"]) == 6
    assert "no confidence interval" in report.text


def test_a_bare_or_unfinished_table_is_enough_and_a_foreign_one_is_refused():
    make_sweep("s", set=BUSY, grid={"heap.max": ["512m", "1g", "2g"]})
    table = pd.read_csv("s/results.csv")
    Path("bare").mkdir()
    table.drop(columns="error").iloc[:0:-1].to_csv("bare/results.unfinished.csv", index=False, encoding="utf-8-sig")
    assert "unfinished" in succeed("report", "bare").err
    assert "2 points" in Report("bare/report.html").text
    assert "Not simulated at 1 of 3 points" in succeed("report", "s").out
    assert "is above heap.max" in Report("s/report.html").text
    table.to_csv("s/results.csv", sep=";")
    assert "expected commas" in jvmsim("report", "s").err
    assert "is a sweep" in jvmsim("compare", "s", "bare").err


@pytest.mark.parametrize(
    ("values", "unit", "positions"),
    [
        (["8g", "512m"], "GB", {"512m": 0.5, "8g": 8}),
        (["1s", "20ms"], "ms", {"20ms": 20, "1s": 1000}),
        (["10", "2"], "", {"2": 2, "10": 10}),
        (["zgc", "g1"], None, {"zgc": 0, "g1": 1}),
        (["1g", "null"], None, {"1g": 0, "null": 1}),
    ],
)
def test_quantities_lie_at_their_size_and_other_values_in_order(values, unit, positions):
    axis = Axis.of("key", [Point([SweepRow("run", {"key": value}, 0, 1, Summary())]) for value in values])
    assert (axis.unit, list(axis.positions.items())) == (unit, list(positions.items()))
