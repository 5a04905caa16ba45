#!/usr/bin/env python3
"""Fit any GC logs with no hints, and print each one's replay error as a row of a Markdown table."""

import sys
import warnings
from pathlib import Path

import sim

LEAST_COLLECTIONS = 40


def row(path):
    try:
        if sim.inspect_log(path).collections < LEAST_COLLECTIONS:
            return None
        fit = sim.fit_log(path)
    except sim.InputError as error:
        return [path.name, str(error).partition(": ")[2], *[""] * 4]
    logged, replayed = fit.logged, fit.replayed
    return [
        path.name.removesuffix(".gz").removesuffix(".log"),
        f"{replayed.heap_max_mb:,.0f} MB, {replayed.cpus} CPUs",
        f"{logged.collections:,} / {replayed.collections:,}",
        f"{logged.full_pauses} / {replayed.full_pauses}",
        f"{logged.pause_total_ms / 1e3:.3g} / {replayed.pause_total_ms / 1e3:.3g}",
        f"{fit.replay_error:.0%}" + f" ({replayed.outcome})" * (replayed.outcome != "ok"),
    ]


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    print("| Log | Heap and CPUs | Collections | Full | Paused, s | Replay error |\n|" + " --- |" * 6)
    for cells in filter(None, map(row, map(Path, sys.argv[1:]))):
        print("|", " | ".join(cells), "|", flush=True)
