"""Score predictions from a JFR recording against those from the log of the same run.

The sources are the runs of validation/evidence/flights that have both, from `record-flights`. The others are from
`record`, minutes later, since the machine's speed differs more between days than the two inputs do.
The simulator is told only whether the program is a service.
"""

import tempfile
import warnings
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import sim
from validation.files import EVIDENCE, rows_of
from validation.recording.record_flights import flight_file
from validation.scoring.cases import cases, hints_of, load, question_of
from validation.scoring.errors import show, show_headings
from validation.scoring.logs import measure

FLIGHTS = EVIDENCE / "flights"
FIGURES = ["collections", "gc_active_ms", "paused_ms", "pause_p95_ms", "elapsed_s"]
INPUTS = {"log": str, "JFR": flight_file}


def _guess(fit, case):
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "out")
        outcome = sim.predict(fit, **question_of(case.source, case.target), out=out).predicted.outcome
        return measure((out / "gc.log").read_text()) | {"outcome": outcome}


def _guesses(run, inputs, its_cases):
    warnings.simplefilter("ignore", UserWarning)
    fit = sim.fit_log(
        FLIGHTS / "logs" / INPUTS[inputs](run["file"]),
        hints=sim.LogHints(**hints_of(run, no_hints=True, traffic=False)),
    )
    return [(_guess(fit, case), case.target) for case in its_cases]


def add_arguments(parser):
    parser.add_argument("--jobs", type=int, default=2, help="fits at a time (default: 2)")


def main(args):
    by_source = defaultdict(list)
    for case in cases(load(FLIGHTS)):
        is_plain_switch = case.tier == "switch" and case.target["heap_mb"] == case.source["heap_mb"]
        if case.tier == "resize" or is_plain_switch:
            by_source[case.source["file"]].append(case)
    runs = [run for run in rows_of(FLIGHTS / "runs.csv") if (FLIGHTS / "logs" / flight_file(run["file"])).exists()]
    with ProcessPoolExecutor(args.jobs) as pool:
        scored = {
            (run["collector"], run["program"], inputs): pool.submit(_guesses, run, inputs, by_source[run["file"]])
            for run in runs
            for inputs in INPUTS
        }
    show_headings(FIGURES)
    for (collector, program, inputs), pairs in scored.items():
        show(f"{program} {collector}: {inputs}", pairs.result(), FIGURES)
    for inputs in INPUTS:
        chosen = (pairs.result() for key, pairs in scored.items() if key[-1] == inputs)
        show(f"all: {inputs}", [pair for pairs in chosen for pair in pairs], FIGURES)
