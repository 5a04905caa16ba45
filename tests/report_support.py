"""Helpers for the tests of reports."""

import base64
import html
import json
import re
from pathlib import Path

import numpy as np
import yaml

from tests.support import IDEAL, jvmsim

# Markup of HTML, Plotly, Jinja and Rich, a terminal's escape, and a spreadsheet's formula.
HOSTILE = "=</script><img src=x onerror=alert(1)><b>%{x}{{7*7}}[red]&lt;\x1b[2J"
HOSTILE_SHOWN = HOSTILE.replace("\x1b", "\\x1b")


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
