"""`inspect`."""

from pathlib import Path

from sim.cli.console import show, warn
from sim.gclog.reader import read_log, summarise_log
from sim.report.terminal import log_screen


def inspect(paths: list[Path], as_json: bool) -> None:
    log = read_log(paths)
    warn(log.warnings)
    summary = summarise_log(log)
    if as_json:
        print(summary.as_json(), end="")
    else:
        show(log_screen(paths[0].name, summary))
