"""`inspect`."""

from pathlib import Path

from sim.cli.console import show, warn
from sim.gclog.reader import summarise_files
from sim.gclog.text import name_of
from sim.report.terminal import log_screen


def inspect(paths: list[Path], as_json: bool) -> None:
    summary, warnings = summarise_files(paths)
    warn(warnings)
    if as_json:
        print(summary.as_json(), end="")
    else:
        show(log_screen(Path(name_of(paths[0])).name, summary))
