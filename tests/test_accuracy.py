"""A small fixed sample of the scorer's cases, so that a change that harms accuracy fails.

The bounds are today's medians with room for the fit's own scatter. docs/accuracy.md has the whole sets.
"""

from pathlib import Path
from statistics import median

import pytest

import sim
from tests.support import ROOT
from validation.scoring.cases import cases, hints_of, load, question_of
from validation.scoring.errors import applies, error, trust
from validation.scoring.logs import measure

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

VALIDATION = ROOT / "validation"


@pytest.mark.parametrize(
    ("folder", "source", "most_percent"),
    [
        ("recordings", "service-jdk21-g1-384m-base", {"collections": 15, "gc_active_ms": 40, "paused_ms": 40}),
        ("recordings", "bank-jdk21-parallel-384m-base", {"collections": 15, "gc_active_ms": 25, "elapsed_s": 15}),
        ("recordings", "carts-jdk21-z-3072m-base", {"collections": 20, "gc_active_ms": 30}),
        ("field", "shop-jdk21-g1-256m-base", {"collections": 20, "paused_ms": 30, "pause_p95_ms": 40}),
    ],
)
def test_predictions_stay_near_the_recorded_runs(folder, source, most_percent):
    pairs = [
        (logged, target)
        for tier, logged, target in cases(load(VALIDATION / folder, [source.partition("-")[0]]))
        if logged["file"] == f"{source}.log.gz" and tier != "replay" and target["variant"] == "base"
    ]
    fit = sim.fit_log(VALIDATION / folder / "logs" / f"{source}.log.gz", hints=sim.LogHints(**hints_of(pairs[0][0])))
    answers = []
    for number, (logged, target) in enumerate(pairs):
        prediction = sim.predict(fit, out=str(number), **question_of(logged, target))
        guess = measure(Path(str(number), "gc.log").read_text())
        answers.append((guess | {"outcome": prediction.predicted.outcome, "trust": prediction.trust}, target))
    for figure, most in most_percent.items():
        errors = [error(guess, run["real"], figure) for guess, run in answers if applies(figure, run)]
        assert median(errors) < most, figure
    good_percent, badly_wrong_percent = trust(answers)
    assert (good_percent >= 20, badly_wrong_percent < 20) == (True, True)
