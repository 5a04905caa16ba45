"""Runs every sweep in scenarios/studies/, and writes its table to results/studies/. Arguments pick some by name."""

import shutil
import sys
import tempfile
from pathlib import Path

import sim

ROOT = Path(__file__).parent.parent


def main(names: list[str]) -> None:
    tables = ROOT / "results" / "studies"
    tables.mkdir(exist_ok=True)
    for study in sorted((ROOT / "scenarios" / "studies").glob("*.yaml")):
        if study.stem in (names or [study.stem]):
            with tempfile.TemporaryDirectory() as scratch:
                rows = sim.run_sweep(study, out=scratch)
                if failed := next((row for row in rows if row.error), None):
                    sys.exit(f"{study.stem}: {failed.run} {failed.error}")
                shutil.copyfile(Path(scratch, "results.csv"), tables / f"{study.stem}.csv")
            print(f"{study.stem}: {len(rows)} runs")


if __name__ == "__main__":
    main(sys.argv[1:])
