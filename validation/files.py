"""Where the data lies, and its tables."""

import csv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SCENARIOS = ROOT / "scenarios"
STUDY_TABLES = ROOT / "results" / "studies"
PROGRAMS = ROOT / "validation" / "programs"
RECORDINGS = ROOT / "validation" / "recordings"
FIELD = ROOT / "validation" / "field"
EVIDENCE = ROOT / "validation" / "evidence"


def rows_of(table: Path) -> list[dict[str, str]]:
    with table.open(newline="") as file:
        return list(csv.DictReader(file))


def recorded_run(file: str, folder: Path = RECORDINGS) -> dict[str, str]:
    return next(run for run in rows_of(folder / "runs.csv") if run["file"] == file)
