"""`init`."""

import shlex
from pathlib import Path

from sim.cli.console import show
from sim.errors import InputError
from sim.experiment.examples import copy_examples


def init(folder: Path) -> None:
    if folder.is_file():
        raise InputError(f"{folder}: is a file; expected a folder")
    written, kept = copy_examples(folder)
    left = f" Left {len(kept)} as they were, since they were already there." if kept else ""
    scenario, sweep = (shlex.quote((folder / name).as_posix()) for name in ("service.yaml", "service-sweep.yaml"))
    show(f"Wrote {len(written)} files to {folder}.{left}", f"Try:\n  jvmsim run {scenario}\n  jvmsim sweep {sweep}")
