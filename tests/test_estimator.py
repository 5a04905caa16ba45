"""The estimator on a model whose answer is known."""

import math

import numpy as np
from pytest import approx

from sim.fit.estimator import Estimator, Parameter, Replay, Residual

PARAMETERS = [
    Parameter("a", 1, {"x": 1}, reach=1),
    Parameter("b", 1, {"y": 1}, 1, holds_memory=True),
    Parameter("c", 0.5),
]
RESIDUALS = [Residual("x", 3 * 0.5, 0.02), Residual("y", 0.5**2, 0.02)]


def estimated(most_b=math.inf):
    """The truth is a = 3 and b = 0.5, and neither slope is as the estimator is told. Nothing depends on c."""

    def replay(factors):
        a, b = factors["a"], factors["b"]
        return Replay(None, {"x": a * b, "y": b**2}, shortfall=0.5 * (b > most_b), effort=1)

    estimator = Estimator(PARAMETERS, RESIDUALS, lambda many: [replay(each) for each in many])
    estimator.approach(3)
    estimator.refine(replays=60, effort=math.inf)
    return estimator


def test_it_learns_the_slopes_and_finds_the_parameters():
    assert estimated().best.factors == approx({"a": 3, "b": 0.5, "c": 1}, rel=0.05)


def test_members_agree_on_what_the_figures_tell_and_differ_on_the_rest():
    members = estimated().members(9)
    told, untold = (np.std([math.log(each.factors[name]) for each in members]) for name in ("b", "c"))
    assert told < 0.05 < 0.2 < untold


def test_a_first_guess_that_runs_out_of_memory_is_relieved():
    best = estimated(most_b=0.6).best
    assert (best.replay.shortfall, best.factors["b"]) == (0, approx(0.5, rel=0.05))
