"""How far to trust a tuning."""

from sim.experiment.questions import Question
from sim.experiment.trust import Verdict, verdict_on_answer, verdict_on_fit
from sim.experiment.tuning.problem import Problem
from sim.experiment.tuning.trials import Trial
from sim.fit.fitting import logged_scenario


def verdict_on_source(problem: Problem) -> Verdict:
    if problem.fit:
        return verdict_on_fit(problem.fit)
    reason = "the scenario is taken at its word, and its costs were timed on another machine"
    return Verdict("rough", [reason], "tune on a GC log of the real program")


def verdict_on_advice(problem: Problem, trial: Trial) -> Verdict:
    """The live set's interval is left out: the search has already held the advice against it."""
    if not (problem.fit and (expected := trial.expected.summary)):
        return verdict_on_source(problem)
    question = Question(logged_scenario(problem.fit), problem.scenario(trial.choice), problem.unmodelled_flags)
    return verdict_on_answer(problem.fit, question, expected, None)
