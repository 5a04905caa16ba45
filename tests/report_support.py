"""Helpers for the tests of reports."""

import base64
import html
import json
import re
from pathlib import Path

import numpy as np
import yaml

from tests.support import IDEAL, jvmsim, mostly_garbage

# Markup of HTML, Plotly, Jinja and Rich, a terminal's escape, and a spreadsheet's formula.
HOSTILE = "=</script><img src=x onerror=alert(1)><b>%{x}{{7*7}}[red]&lt;\x1b[2J"
HOSTILE_SHOWN = HOSTILE.replace("\x1b", "\\x1b")
CROWDED = IDEAL["workload"] | {
    "live_set": "700m",
    "allocation_rate": "900m/s",
    "lifetimes": mostly_garbage({"share": 0.2, "mean": "1s"}),
}


def succeed(*arguments):
    command = jvmsim(*arguments)
    assert command.status == 0, command.err
    return command


def write_scenario(**changes):
    Path("scenario.yaml").write_text(yaml.safe_dump(IDEAL | {"duration": "20s"} | changes))


def make_run(out, *options, **changes):
    write_scenario(**changes)
    succeed("run", "scenario.yaml", "--out", out, *options)


def make_sweep(out, **sweep):
    write_scenario()
    Path("sweep.yaml").write_text(yaml.safe_dump({"scenario": "scenario.yaml"} | sweep, sort_keys=False))
    succeed("sweep", "sweep.yaml", "--out", out, "--jobs", 1)


def make_prediction(out, *options, name="p", flags="-XX:+UseG1GC", **changes):
    """A run, with the prediction.json of twice the load of a log that was calmer."""
    make_run(out, "--flags", flags, *options, duration="4s", name=name, workload=CROWDED)
    predicted = json.loads(Path(out, "summary.json").read_text())
    calm = predicted | {"evacuation_failures": 0, "full_pauses": 0, "paused_percent": 0.5}
    calm |= {"pause_p99_ms": 5, "pause_max_ms": 5}
    calm["rss_peak_mb"] *= 2
    ranges = {key: [predicted[key] / 2, 2 * predicted[key]] for key in ("paused_percent", "evacuation_failures")}
    prediction = {
        "format": 1,
        "trust": "rough",
        "trust_reasons": ["the log does not pin the live set"],
        "replay_error_percent": 7.5,
        "changes": {"workload.load": [1.0, 2.0]},
        "assumptions": ["2 application thread(s)"],
        "warnings": [],
        "outcomes": {"ok": 7, "oom": 2},
        "ranges": ranges | {"pause_max_ms": [4, 5000]},
        "logged": calm | {"outcome": None},
        "replayed": calm,
    }
    Path(out, "prediction.json").write_text(json.dumps(prediction | changes))


def log_of(*pauses, date=False):
    """Lines for pauses, each its end in seconds and its text. A dated log's JVM began at 14:00."""
    lines = []
    for gc_id, (time_s, text) in enumerate(pauses):
        stamp = f"[2026-03-01T14:{time_s // 60:02.0f}:{time_s % 60:06.3f}+0100]" * date + f"[{time_s:.3f}s][info]"
        lines += [f"{stamp}[gc] GC({gc_id}) {line}\n" for line in text.splitlines()]
    return "".join(lines)


def young(kind="Normal", ms=5, cause="G1 Evacuation Pause"):
    return f"Pause Young ({kind}) ({cause}) 300M->200M(512M) {ms:.3f}ms"


def marking_pauses(start_s, rests):
    """Six short cycles, with so many ordinary young pauses after each."""
    for cycle in range(6):
        at_s = start_s + 10 * cycle
        yield at_s, young("Concurrent Start")
        yield at_s + 0.1, "Concurrent Mark Cycle 100.000ms"
        yield from ((at_s + 1 + rest, young()) for rest in range(rests))


def _decoded(value):
    return np.frombuffer(base64.b64decode(value["bdata"]), value["dtype"]) if "bdata" in value else value


class Report:
    """A page's text, and each chart's traces by name. Of charts with one title, the first."""

    def __init__(self, path):
        self.size_bytes = Path(path).stat().st_size
        body = Path(path).read_text(encoding="utf-8").partition("<body>")[2].partition("<footer>")[0]
        self.text = " ".join(html.unescape(re.sub(r"<script.*?</script>|<.*?>", " ", body)).split())
        self.charts = {}
        for title, data in re.findall(r'aria-label="(.*?)"></div>\s*<script.*?>(.*?)</script>', body):
            traces = json.loads(data, object_hook=_decoded)["data"]
            self.charts.setdefault(html.unescape(title), {each.get("name", each["type"]): each for each in traces})
