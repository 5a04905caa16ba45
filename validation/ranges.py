#!/usr/bin/env python3
"""How often the real figure falls inside the 80% range that `predict` prints, and how wide that range is."""

from collections import defaultdict
from statistics import median

import score
from predictions import for_each_case, parse_arguments

# The scorer's names for the summary's keys.
FIGURES = {
    "collections": "collections",
    "gc_active_ms": "gc_active_ms",
    "paused_ms": "pause_total_ms",
    "pause_p95_ms": "pause_p95_ms",
    "elapsed_s": "elapsed_s",
    "latency_p99_ms": "latency_p99_ms",
}


def look(target, predict):
    """For each figure, whether the range held it, and the range's top over its bottom."""
    if target["outcome"] != "ok":
        return {}
    prediction = predict(ranges=True)
    verdicts = {}
    for figure, key in FIGURES.items():
        if score.applies(figure, target):
            low, high = prediction.ranges.get(key, (0, 0))
            inside = prediction.predicted.outcome == "ok" and low <= target["real"][figure] <= high
            verdicts[figure] = inside, high / low if low else float("inf")
    return verdicts


def cell(verdicts):
    if not verdicts:
        return ""
    inside, widths = zip(*verdicts, strict=True)
    return f"{sum(inside) / len(inside):.0%} of {len(inside)}, ×{median(widths):.1f}"  # noqa: RUF001


if __name__ == "__main__":
    table = defaultdict(lambda: defaultdict(list))
    for tier, _, verdicts in for_each_case(parse_arguments(__doc__), look):
        for figure, verdict in verdicts.items():
            for row in (tier, "all"):
                table[row][figure].append(verdict)
                table[row]["all"].append(verdict)
    print("| Tier |", " | ".join([*FIGURES, "all"]), "|\n|" + " --- |" * (len(FIGURES) + 2))
    for row in [*score.TIERS, "all"]:
        print(f"| {row} |", " | ".join(cell(table[row][figure]) for figure in [*FIGURES, "all"]), "|")
