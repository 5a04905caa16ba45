"""What the paths given to `report` and `compare` stand for, and what to call them."""

import re
from pathlib import Path

from sim.errors import InputError
from sim.reporting.subject import Subject, open_log, open_run
from sim.store.files import ADVISED, EVENTS, FINDINGS, PREDICTION, SCENARIO, SUMMARY
from sim.sweeping.stored import SWEEP_TABLES

_LOG_ENDINGS = re.compile(r"(\.(log|txt)(\.\d+)?(\.current)?)?(\.gz)?$")
_RUN_FILES = (SUMMARY, EVENTS)


def results_folder(path: Path) -> Path | None:
    """The run or sweep that a path names, or that it is the results of. None for what may be a log."""
    if path.suffix in (".yaml", ".yml") and path.is_file():
        raise InputError(f"{path}: expected results or a GC log; run it first, and give the folder that this makes")
    if (
        any(each.name == FINDINGS and each.is_file() for each in (path, path / FINDINGS))
        and not (path / SUMMARY).is_file()
    ):
        raise InputError(f"{path}: is a tuning; run its {ADVISED}, and give the folder that this makes")
    if path.name in (*_RUN_FILES, PREDICTION, *SWEEP_TABLES) and path.is_file():
        return path.parent
    return path if any((path / name).is_file() for name in (*_RUN_FILES, SCENARIO, *SWEEP_TABLES)) else None


def is_sweep(folder: Path) -> bool:
    """After --force a folder can hold both a sweep and a run. Then the later one counts."""
    present = [folder / name for name in (*SWEEP_TABLES, SUMMARY) if (folder / name).is_file()]
    return bool(present) and max(present, key=lambda path: path.stat().st_mtime_ns).name != SUMMARY


def open_one(path: Path) -> Subject:
    if is_sweep(path):
        raise InputError(f"{path}: is a sweep; 'jvmsim report' compares its runs")
    return open_run(path) if results_folder(path) else open_log([path])


def log_stem(path: Path) -> str:
    """gc.log.3.gz is of gc."""
    return _LOG_ENDINGS.sub("", path.resolve().name)[:200].strip("-") or "gc"


def distinct_names(paths: list[Path]) -> list[str]:
    """As little of the paths' ends as tells them apart."""
    parts = [path.resolve().parts for path in paths]
    names = []
    for own in parts:
        depth = 1
        while any(other != own and other[-depth:] == own[-depth:] for other in parts):
            depth += 1
        names.append(Path(*own[-depth:]).as_posix())
    if len(set(shorter := [_LOG_ENDINGS.sub("", name) or name for name in names])) == len(set(names)):
        names = shorter
    return [f"{name} ({index})" if names.count(name) > 1 else name for index, name in enumerate(names, 1)]
