"""Judges each hypothesis in results/studies/load-barrier.csv against the three reported outcomes, as Markdown."""

import csv
from collections.abc import Iterator
from pathlib import Path

RESULTS = Path(__file__).parent.parent / "results" / "studies" / "load-barrier.csv"

# In the order of the sweep's grid. Its further rows combine the last of these with the others.
HYPOTHESES = ("opaque callee", "lost control", "overwritten counter", "inline body", "never in C2")
PLACEMENTS = ("1: thin", "2: heavy, before", "3: heavy, after")
SLOW_FACTOR, LARGE_FACTOR = 10, 2  # over the thin callee's run

Row = dict[str, str]


def runs_by_hypothesis(results: Path) -> dict[str, list[Row]]:
    with results.open(newline="") as file:
        rows = list(csv.DictReader(file))
    return {name: rows[3 * index : 3 * index + 3] for index, name in enumerate(HYPOTHESES)}


def explained(thin: Row, before: Row, after: Row) -> dict[str, bool]:
    def grew(key: str, factor: float) -> bool:
        return float(after[key]) > factor * float(thin[key])

    return {
        "1: always runs": 0 < float(thin["sampler_slow_paths"]) == float(thin["sampler_callee_runs"]),
        "2: seems never to run": float(before["sampler_callee_runs"]) == 0,
        "3: takes far longer": grew("elapsed_s", SLOW_FACTOR),
        "3: code blows up": grew("c2_code_kb", LARGE_FACTOR),
    }


def table(headings: list[str], rows: list[list[str]]) -> Iterator[str]:
    for cells in (headings, ["---"] * len(headings), *rows):
        yield f"| {' | '.join(cells)} |"


def main() -> None:
    runs = runs_by_hypothesis(RESULTS)
    keys = ("elapsed_s", "sampler_calls", "sampler_callee_runs", "c2_cpu_s", "c2_code_kb")
    figures = [
        [name, placement, *(f"{float(row[key]):,.{int(key == 'c2_cpu_s')}f}" for key in keys)]
        for name, rows in runs.items()
        for placement, row in zip(PLACEMENTS, rows, strict=True)
    ]
    print(*table(["Hypothesis", "Placement", *(f"`{key}`" for key in keys)], figures), "", sep="\n")
    verdicts = {name: explained(*rows) for name, rows in runs.items()}
    answers = [[name, *("yes" if holds else "no" for holds in each.values())] for name, each in verdicts.items()]
    print(*table(["Hypothesis", *verdicts[HYPOTHESES[0]]], answers), sep="\n")


if __name__ == "__main__":
    main()
