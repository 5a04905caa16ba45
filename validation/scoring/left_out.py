"""Choose the ranges' widths and the verdict's thresholds, one program left out at a time.

    left-out gather recordings.json
    left-out gather field.json --data validation/field --no-hints
    left-out choose recordings.json field.json [--only-score held-out.json]

`choose` prints the errors, the left-out figures of trust and ranges, and the constants that all programs give.
"""

import io
import itertools
import json
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from statistics import fmean, median

import sim
from sim.fit.fitting import evidence_of, fitted_draft, logged_scenario
from sim.gclog.writer import GcLogWriter
from sim.predicting.busiest import stand_in
from sim.predicting.ceilings import ceilings_of
from sim.predicting.changes import changed_scenario
from sim.predicting.doubts import Thresholds
from sim.predicting.edge import extremes
from sim.predicting.questions import Question
from sim.predicting.ranges import GROUP_OF, Guess, spread_of_variants
from sim.predicting.trust import verdict_on_answer
from sim.simulation import simulate
from validation.markdown import print_headings, print_row
from validation.scoring import errors
from validation.scoring.cases import TIERS, add_case_arguments
from validation.scoring.logs import measure
from validation.scoring.predictions import for_each_case

CANDIDATES = [
    Thresholds(*limits)
    for limits in itertools.product((0.15, 0.2, 0.3), (1.7, 2.0, 2.5), (0.1, 0.2, 0.3), (0.0, 0.05, 0.08, 0.12))
]
COST_OF_A_WRONG_ANSWER = 12  # in good answers
WIDTHS = [step / 20 for step in range(41)]
HELD, FEWEST_FIGURES = 0.8, 12
KINDS = ("resize", "change", "switch")


def look(target, fit, asked):
    """Everything that any choice of constants needs of one case."""
    try:
        scenario = changed_scenario(fitted_draft(fit), asked["settings"], asked["flags"], fit).scenario
    except sim.InputError:
        return {"guess": {"outcome": "failed"}, "kind": "switch", "is_good": [False] * len(CANDIDATES), "spread": {}}
    evidence, question, log = evidence_of(fit), Question(logged_scenario(fit), scenario), io.StringIO()
    predicted = simulate(scenario, [GcLogWriter(log)])
    guess = measure(log.getvalue()) | {"outcome": predicted.outcome, "latency_p99_ms": predicted.latency_p99_ms}
    found = {"guess": guess, "kind": question.kind(evidence), "replay_error": evidence.replay_error}
    if found["kind"] == "replay":
        return found
    central = stand_in(scenario, predicted)
    bounds = extremes(central, evidence)
    return found | {
        "is_good": [verdict_on_answer(fit, question, predicted, bounds, each).trust == "good" for each in CANDIDATES],
        "predicted": predicted.as_dict(),
        "ceilings": ceilings_of(scenario),
        "spread": spread_of_variants(central, predicted, evidence, 1).figures if target["outcome"] == "ok" else {},
    }


def gather(args):
    rows = [
        found | {"tier": case.tier, "run": case.target | {"text": None}} for case, found in for_each_case(args, look)
    ]
    args.file.write_text(json.dumps(rows))


def is_badly_wrong(row):
    return bool(errors.trust([(row["guess"] | {"trust": "good"}, row["run"])])[1])


def weights(rows):
    """Each program counts alike, however many runs of it were recorded."""
    counts = Counter(row["run"]["program"] for row in rows)
    return [1 / counts[row["run"]["program"]] for row in rows]


def best_thresholds(rows):
    """The position of the candidate with the most good answers, less the cost of those that are badly wrong."""
    worth = [
        weight * (1 - COST_OF_A_WRONG_ANSWER * is_badly_wrong(row))
        for row, weight in zip(rows, weights(rows), strict=True)
    ]
    return max(
        range(len(CANDIDATES)), key=lambda n: sum(itertools.compress(worth, (row["is_good"][n] for row in rows)))
    )


def scored_figures(row):
    """Pairs of the scorer's name for a figure and the summary's."""
    run = row["run"]
    figures = [figure for figure in errors.SLACK if run["outcome"] == "ok" and errors.applies(figure, run)]
    return [(figure, errors.SUMMARY_KEYS.get(figure, figure)) for figure in figures]


def range_of(row, key, widths):
    """As `predict` gives it, with these widths for the groups of figures."""
    if key not in row["spread"]:
        return None
    return Guess(row["predicted"], row["spread"], row["replay_error"], row["ceilings"]).range_of(key, widths)


def best_widths(rows):
    """For each kind of question and group of figures, the least width that holds enough. A rare one is pooled."""

    def least(figures):
        def held(width):
            ranges = [range_of(row, key, widths[row["kind"]] | {GROUP_OF[key]: width}) for row, key, _ in figures]
            holds = [low <= real <= high for (low, high), (_, _, real) in zip(ranges, figures, strict=True)]
            return fmean(holds, weights([row for row, _, _ in figures]))

        return next((width for width in WIDTHS if held(width) >= HELD), WIDTHS[-1])

    widths = {kind: {} for kind in KINDS}
    for group in dict.fromkeys([GROUP_OF["elapsed_s"], *GROUP_OF.values()]):  # a run's length bounds its other times
        figures = [
            (row, key, row["run"]["real"][figure])
            for row in rows
            for figure, key in scored_figures(row)
            if GROUP_OF[key] == group and key in row["spread"]
        ]
        for kind in KINDS:
            own = [each for each in figures if each[0]["kind"] == kind]
            widths[kind][group] = least(own if len(own) >= FEWEST_FIGURES else figures)
    return widths


def answered(row, thresholds, widths):
    """The pair that the scorer takes."""
    ranges = {key: range_of(row, key, widths[row["kind"]]) for _, key in scored_figures(row)}
    return row["guess"] | {"trust": "good" if row["is_good"][thresholds] else "rough", "ranges": ranges}, row["run"]


def choose(sets, unseen):
    answers = {name: [row for row in rows if row["tier"] != "replay"] for name, rows in (sets | unseen).items()}
    known = [row for name in sets for row in answers[name]]
    constants = {}
    for program in {row["run"]["program"] for rows in answers.values() for row in rows}:
        others = [row for row in known if row["run"]["program"] != program]
        constants[program] = best_thresholds(others), best_widths(others)
    errors.show_headings(errors.SLACK)
    for (name, rows), tier in itertools.product((sets | unseen).items(), TIERS):
        errors.show(
            f"{name}: {tier}", [(row["guess"], row["run"]) for row in rows if row["tier"] == tier], errors.SLACK
        )
    print()
    print_headings(
        "Set", "Answers", "Good", "Of those, badly wrong", "Ranges hold", "Median width", "Outcomes: ok, oom"
    )
    for name, rows in answers.items():
        pairs = [answered(row, *constants[row["run"]["program"]]) for row in rows]
        outcomes = [
            [guess["outcome"] == kind for guess, run in pairs if run["outcome"] == kind] for kind in ("ok", "oom")
        ]
        shares = "{:.0f}% | {:.1f}% | {:.0f}% | {:.1f}".format(
            *errors.trust(pairs), *errors.coverage(pairs, errors.SLACK)
        )
        print_row(name, len(pairs), shares, ", ".join(f"{sum(each)} of {len(each)}" for each in outcomes))
    pairs = [answered(row, *constants[row["run"]["program"]]) for rows in answers.values() for row in rows]
    print(
        "\nBy figure:", *("{} {:.0f}%, x{:.1f};".format(each, *errors.coverage(pairs, [each])) for each in errors.SLACK)
    )
    print("Median replay error:", f"{median(row['replay_error'] for row in known if 'replay_error' in row):.1%}")
    print(asdict(CANDIDATES[best_thresholds(known)]), best_widths(known), sep="\n")


def add_arguments(parser):
    steps = parser.add_subparsers(dest="step", required=True)
    gathering, choosing = steps.add_parser("gather"), steps.add_parser("choose")
    gathering.add_argument("file", type=Path)
    add_case_arguments(gathering)
    choosing.add_argument("files", type=Path, nargs="+")
    choosing.add_argument("--only-score", type=Path, action="append", default=[], help="a set that no choice looks at")


def main(args):
    if args.step == "gather":
        gather(args)
    else:
        choose(
            *({each.stem: json.loads(each.read_text()) for each in files} for files in (args.files, args.only_score))
        )
