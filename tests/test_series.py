"""Series of traffic, CPU and memory: beside a log, and as a scenario's demand."""

import gzip
import json
import re
import warnings
from datetime import UTC, datetime, timedelta

import pytest
from pytest import approx

import sim
from sim.errors import InputError
from sim.fit.fitting import logged_scenario
from sim.fit.monitored import warnings_of_series, with_monitored
from sim.fit.runs import logged_runs
from sim.inputs.sorting import read_inputs, summarise_inputs
from sim.predicting.changes import differences
from sim.scenario.units import MB
from tests.fits import short_search
from tests.log_support import saved, text_of
from tests.support import ROOT, recording

UNDATED = recording("cache-jdk21-g1-384m-base")
LAUNCH = datetime.fromisoformat("2025-03-01T09:00:00+01:00")
LAUNCH_S = LAUNCH.timestamp()
SECONDS = range(-20, 41)


def dated(path):
    def stamp(found):
        return f"[{LAUNCH + timedelta(seconds=float(found[1])):%Y-%m-%dT%H:%M:%S.%f}"[:-3] + f"+0100]{found[0]}"

    return saved(re.sub(r"(?m)^\[(\d+\.\d+)s\]", stamp, text_of(path)))


@pytest.fixture
def log():
    return dated(UNDATED)


def level(during, outside):
    """The log lasts under 30 s."""
    return lambda second: during if 0 <= second < 30 else outside


def series(value, name=None, seconds=SECONDS, **labels):
    metric = labels | ({"__name__": name} if name else {})
    return {"metric": metric, "values": [[LAUNCH_S + second, str(value(second))] for second in seconds]}


def matrix(*result):
    return json.dumps({"status": "success", "data": {"resultType": "matrix", "result": result}})


def table(header, row, when=lambda second: f"{LAUNCH + timedelta(seconds=second):%Y-%m-%d %H:%M:%S}"):
    """`row` has a place for the time. Values outside the log are nine times as long."""
    rows = (row.format(when(second), level("", "9")(second)) for second in SECONDS)
    return "\n".join([header, *rows, ""])


def unix_ms(second):
    return round(1e3 * (LAUNCH_S + second))


def inspected(log, content, name="export"):
    summary, notes = summarise_inputs([saved(content, name), log])
    return summary.as_dict(), " ".join(notes)


CPU_SECONDS = "process_cpu_seconds_total"
GRAFANA = table('"Time","CPU"', "{},{}1.5")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("cpu.json", matrix(series(level(1.5, 9)))),
        ("cpu.json", json.dumps([series(level(1.5, 9))], indent=2)),
        ("q", gzip.compress(matrix(series(lambda second: 900 + 1.5 * second, CPU_SECONDS)).encode())),
        ("restart", matrix(series(lambda second: 1.5 * (second + 900 if second < 3 else second - 3), CPU_SECONDS))),
        ("share", matrix(series(level(0.75, 0.1), "process_cpu_usage"))),
        ("cpu", matrix(series(level(1, 9), mode="user"), series(level(0.5, 9), mode="system"))),
        ("cpu", matrix(series(level(0.2, 0.2), seconds=range(-20, -5), pod="old"), series(level(1.5, 9), pod="new"))),
        ("cpu", matrix(series(lambda second: "NaN" if second in (2, 3) else 1.5))),
        ("grafana.csv", GRAFANA),
        ("excel.csv", ("\N{BYTE ORDER MARK}sep=,\n" + GRAFANA).replace("\n", "\r\n")),
        ("german.csv", table("Zeit;CPU (Kerne)", "{};{}1,5").encode("cp1252")),
        ("wide.txt", table("time\tcpu", "{}\t{}1500m", unix_ms).encode("utf-16")),
        ("legend.csv", table(f'Time,"{CPU_SECONDS}{{job=""a"", pod=""b""}}"', "{},{}1.5")),
        (
            "long.csv",
            table(
                "Series;Time;Value",
                "cpu;{};{}1.5",
                lambda second: datetime.fromtimestamp(LAUNCH_S + second, UTC).isoformat(),
            ),
        ),
        ("cpu per pod", matrix(series(lambda second: 900 + 1.5 * second, CPU_SECONDS))),
        ("scraped", matrix(series(lambda second: 900 + 7.5 * ((second + 2) // 5), CPU_SECONDS))),
        ("titled.csv", "CPU of the shop\nExported,2025-03-01\n\n" + GRAFANA),
        ("units.csv", table("Time,CPU\n,millicores", "{},{}1500")),
        ("dots.csv", table("Zeit;CPU", "{};{}1,5").replace("2025-03-01", "01.03.2025")),
        ("cpu.csv", table("Time,request-router-7d9f8-x2k4b", "{},{}1.5")),
        ("cpu.csv", table("Series;Time;Value", "the whole shop;{};{}1.5")),
        ("cpu.csv", "0,1.5\n10,1.5\n20,1.5\n30,9\n"),
    ],
    ids=lambda each: each if len(each) < 15 else "",
)
def test_cpu_is_that_of_the_logs_own_time_however_it_was_exported(log, name, content):
    figures, _ = inspected(log, content, name)
    assert (figures["cpu_mean_cores"], figures["cpu_peak_cores"]) == approx((1.5, 1.5))


@pytest.mark.parametrize(
    ("header", "cell"), [("rss", str(600 * MB)), ("Memory (MB)", "600"), ("Working set", "600 MiB"), ("mem", "600Mi")]
)
def test_memory_has_its_unit_in_the_header_or_the_cell(log, header, cell):
    assert inspected(log, table(f"Time,{header}", "{},{}" + cell))[0]["rss_peak_mb"] == 600


def test_thousands_are_read_where_they_can_be_nothing_else(log):
    assert inspected(log, table("Time,rss", f'{{}},"{600 * MB:,}"'))[0]["rss_peak_mb"] == 600
    assert inspected(log, table("Time;rss MB", "{};1.200,5"))[0]["rss_peak_mb"] == 1200.5


COUNT = "http_server_requests_seconds_count"


@pytest.mark.parametrize(
    "content",
    [
        matrix(
            series(lambda second: 1100 * (second + 50), COUNT, status="200"),
            series(lambda second: 100 * (second + 50), COUNT, status="500"),
            series(level(7, 7), COUNT, status="404"),
            series(lambda second: 7 * (second + 50), "http_server_requests_seconds_sum", status="200"),
        ),
        table("Time,shop", "{},{}1.2K req/s"),
        table("Time,requests per minute", "{},{}72000"),
        table("Time,increase(http_requests_total[5m])", "{},{}360000"),
        table("Id,m1\nStatusCode,Complete\nFull label,app/shop Sum\nLabel,requests per 5 min", "{},{}360000").replace(
            "2025-03-01", "2025/03/01"
        ),
        table("Time,Total", "{},{}1200 req/s"),
        table("Time,requests per day", "{},{}103680000"),
    ],
    ids=["counters", "formatted", "minutes", "increase", "titled", "total", "days"],
)
def test_traffic_becomes_requests_per_second(log, content):
    assert inspected(log, content)[0]["traffic_mean_per_s"] == approx(1200)


@pytest.mark.parametrize(
    ("name", "content", "note"),
    [
        ("q.json", matrix(series(level(1, 1))), "put 'traffic', 'cpu' or 'memory'"),
        ("cpu.json", matrix(series(level(1, 1), "container_cpu_cfs_throttled_seconds_total")), "passed over"),
        ("cpu.json", matrix(), "no series with two values"),
        ("cpu.json", matrix(series(level(1, 1), seconds=range(3600, 3700))), "runs from 2025-03-01 10:00:00"),
        ("cpu.json", matrix(series(level(1, 1), seconds=[-3, -2, -1, 0, 50, 51])), "% of the log; left out"),
        ("cpu.csv", GRAFANA.replace(" 09:", " 14:").replace(" 08:", " 13:"), "name no zone"),
        ("cpu.json", matrix(series(level(1, 1), mode="idle")), "passed over"),
    ],
    ids=["nameless", "lookalike", "empty", "later", "gap", "zone", "idle"],
)
def test_what_cannot_be_used_is_left_out_with_the_reason(log, name, content, note):
    figures, notes = inspected(log, content, name)
    assert figures["cpu_mean_cores"] is None
    assert note in notes


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (matrix(series(level(1, 1), pod="a"), series(level(1, 1), pod="b")), "2 series of CPU .'{pod=a}', '{pod=b}'"),
        (table("Time,shop-1,shop-2", "{},1,1"), "export only that of one JVM"),
        (matrix(series(lambda second: 100 + second)), "put 'total' in the file's name"),
        (matrix(series(level(-1, 1))), "0 or more"),
        (matrix(series(level(1, 1)))[:300], "cut short"),
        (matrix().replace("matrix", "vector"), "query_range"),
        ('{"status":"error","errorType":"bad_data","error":"parse error"}', "parse error"),
        (table("Time,CPU", "{},45%"), "a percentage"),
        (table("Time,CPUUtilization", "{},1.5"), "a percentage"),
        (table("Time,RequestCount", "{},{}1500"), "a count for each period"),
        (matrix(series(lambda second: 900 + second - 9 * (second > 5), "cpu total")), "falls as no one counter does"),
        (table("Time;CPU;requests", "{};0,5;1.500"), "thousands or a decimal"),
        (table("Time\trequests", "{}\t1,500"), "thousands or a decimal"),
        (table("Time,memory", "{},600"), "name the unit"),
        (table("Time,requests", '{},"1,500"'), "thousands or a decimal"),
        ("Time,CPU\n03/01/2025 09:00,1\n03/01/2025 09:01,1\n", "cpu:2: expected a time such as"),
        ("Time,CPU\n0,1\n5,high\n", "cpu:3: expected a number"),
        ("Time,CPU\n0,1\n0,2\n5,1\n", "two values for one time"),
    ],
    ids=lambda each: each[:20],
)
def test_what_is_unclear_is_refused(log, content, message):
    with pytest.raises(InputError, match=message):
        inspected(log, content, "cpu")


@pytest.mark.parametrize(("name", "row"), [("CPU Usage-data.csv", "{},1.5,2,4"), ("x", "{},600 MiB,1 GiB,2 GiB")])
def test_a_pods_requests_of_cpu_or_memory_are_not_its_traffic(log, name, row):
    figures, notes = inspected(log, table('"Time","shop","requests","limits"', row), name)
    assert "traffic_mean_per_s" not in figures
    assert "'requests', 'limits'" in notes


def test_memory_that_cannot_be_what_the_jvm_took_is_left_out(log):
    figures, notes = inspected(log, table("Time,RSS MB", "{},60"))
    assert (figures["rss_peak_mb"], "that the heap alone held" in notes) == (None, True)
    zgc = dated(recording("cache-jdk17-z-384m-base"))
    figures, notes = inspected(zgc, table("Time,RSS MB", "{},1250"))
    assert (figures["rss_peak_mb"], "maps its heap three times" in notes) == (None, True)
    assert inspected(zgc, table("Time,working set MB", "{},480"))[0]["rss_peak_mb"] == 480


def test_a_log_without_dates_takes_all_of_a_series_and_says_so():
    figures, notes = inspected(UNDATED, matrix(series(level(1, 2))), "cpu")
    assert figures["cpu_mean_cores"] == approx(92 / 61)
    assert "no dates to line it up with" in notes


def test_each_start_of_the_jvm_has_its_own_part_of_a_series(log):
    later = saved(log.read_text().replace("T09:", "T10:"), "later.log")
    export = matrix(series(level(1, 1), pod="a"), series(lambda _: 2, seconds=range(3590, 3640), pod="b"))
    summary, _ = summarise_inputs([log, later, saved(export, "cpu")])
    assert (summary.cpu_mean_cores, summary.cpu_peak_cores) == approx((1.5, 2))


def test_more_cores_than_the_jvm_had_are_not_taken_in_silence(log):
    ((run, _),) = logged_runs(read_inputs([log, saved(matrix(series(level(5, 5))), "cpu")]), hints := sim.LogHints())
    with pytest.raises(InputError, match="cpu: 5 cores is more than the log's 2 CPUs"):
        with_monitored(hints, run)
    assert [len(list(warnings_of_series(hints, run, cpus))) for cpus in (4, 8)] == [1, 0]


def test_a_series_alone_asks_for_a_log():
    with pytest.raises(InputError, match="give a GC log beside it"):
        sim.inspect_log(saved(GRAFANA, "cpu.csv"))


def test_a_log_stores_export_is_still_a_log():
    chatter = "".join(f"{unix_ms(0)},200,served a request\n" for _ in range(400))
    lines = "".join(f'{unix_ms(0)},0,"{line}"\n' for line in text_of(UNDATED).splitlines())
    assert sim.inspect_log(saved(f"time,status,message\n{chatter}{lines}", "cpu.csv")) == sim.inspect_log(UNDATED)


@short_search()
def test_a_fit_takes_the_series_in_place_of_its_assumptions():
    log = dated(ROOT / "validation" / "jdks" / "logs" / "bank-jdk11-g1-384m-base.log.gz")
    export = saved(table("Time,CPU,RSS MB,requests/s", "{0},0.9,700,{1}100", unix_ms), "export.csv")
    with warnings.catch_warnings(action="ignore"):
        fit = sim.fit_log(log, export)
    assert not re.search("--process-cpu|--rss|--request-rate", " ".join(fit.assumptions))
    assert fit.replayed.cpu_mean_cores == approx(0.9, rel=0.25)
    assert fit.replayed.rss_peak_mb == approx(700, rel=0.03)
    assert logged_scenario(fit).workload.requests.rate_per_s == approx(100)
    ((run, _),) = logged_runs(read_inputs([log, export]), hints := sim.LogHints(service_time="5ms", process_cpu=1.2))
    assert (with_monitored(hints, run).request_cores, with_monitored(hints, run).process_cpu) == approx((0.5, 1.2))
    assert "ask with --load 91" in " ".join(fit.warnings)
    with pytest.raises(InputError, match="give both, or a series"):
        sim.fit_log(log, hints=sim.LogHints(service_time="5ms"))


def demand(content, **workload):
    settings = {"duration": "5min", "workload": {"demand": str(saved(content, "q")), **workload}}
    return [(each.at_s, each.load) for each in sim.load_scenario(saved(json.dumps(settings), "s.yaml")).workload.demand]


def test_requests_give_a_scenario_its_load_over_time():
    rates = {0: 100, 60: 300, 120: "NaN", 180: 200, 240: 200}
    content = matrix(series(rates.get, seconds=rates))
    requests = {"rate": "100/s", "service_time": "1ms"}
    assert demand(content, requests=requests) == [(0, 1), (60, 3), (180, 2), (240, 2)]
    assert demand("time;requests/s\n0;1500\n60;4500\n") == [(0, 0.5), (60, 1.5)]


def test_a_changed_demand_is_one_line():
    settings = {"workload.demand": str(saved("time,rps\n0,100\n1,300\n", "q.csv"))}
    before, after = (sim.load_scenario({"duration": "2s"}, settings=each) for each in ({}, settings))
    assert differences(before, after) == {"workload.demand": ("level", "2 point(s) with loads of 0.5 to 1.5")}


def test_a_longer_series_than_demand_can_hold_is_averaged():
    points = demand(matrix(series(lambda second: 50 + 100 * (second % 2), seconds=range(11_000))))
    assert points == [(second, 1) for second in range(0, 11_000, 2)]
