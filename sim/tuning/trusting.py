"""How far to trust a tuning."""

from collections.abc import Iterator

from sim.fit.fitting import Fit, evidence_of, logged_scenario
from sim.predicting.busiest import stand_in
from sim.predicting.doubts import THRESHOLDS, Doubt, doubts_of_fit, doubts_of_model, doubts_of_regime
from sim.predicting.edge import extremes
from sim.predicting.questions import Question
from sim.predicting.trust import Verdict, verdict_on_answer, verdict_on_fit
from sim.tuning.advice import advised_scenario
from sim.tuning.problem import Problem
from sim.tuning.trials import Trial

_AS_WRITTEN = Doubt(
    "rough",
    "the scenario is taken at its word, and its costs were timed on another machine",
    "tune on a GC log of the real program",
)
_LEAK = Doubt(
    "rough",
    "the log shows a leak, so any heap lasts only for a time",
    "mend the leak, or tune for the time between restarts with --set duration=24h",
)


def verdict_on_source(problem: Problem) -> Verdict:
    return verdict_on_fit(problem.fit) if problem.fit else Verdict.of([_AS_WRITTEN], "")


def verdict_on_advice(problem: Problem, trial: Trial) -> Verdict:
    if not (problem.fit and (expected := trial.expected.summary)):
        of_source = doubts_of_fit(problem.fit, THRESHOLDS) if problem.fit else [_AS_WRITTEN]
        doubts = [*of_source, *doubts_of_model(trial.choice.jdk, trial.choice.collector, "ask about")]
        return Verdict.of(doubts, "") if doubts else verdict_on_source(problem)
    fit = problem.fit
    bounds = extremes(stand_in(problem.scenario(trial.choice), expected), evidence_of(fit))
    # The search for the highest load advises no memory limit.
    advised = problem.scenario(trial.choice) if problem.goal.maximise else advised_scenario(problem, trial)
    question = Question(logged_scenario(fit), advised, problem.unmodelled_flags, problem.goal.limits)
    verdict = verdict_on_answer(fit, question, expected, bounds)
    of_answer = [Doubt(verdict.trust, reason, verdict.step) for reason in verdict.reasons if verdict.step]
    leak = [_LEAK] if evidence_of(fit).leak else []
    raised = {each.step for each in doubts_of_regime(fit, advised, expected, THRESHOLDS)}
    of_search = [each for each in _doubts_of_search(problem, fit, trial) if each.step not in raised]
    return Verdict.of([*leak, *of_answer, *of_search], verdict.reasons[0])


def _doubts_of_search(problem: Problem, fit: Fit, trial: Trial) -> Iterator[Doubt]:
    """A search goes to the edge of what the scenario allows, so it leans on each guess more than a prediction does."""
    is_squeezed = trial.choice.load > 1 or trial.choice.cpus < problem.today.cpus
    if is_squeezed and not (problem.is_batch or evidence_of(fit).knows_cpu):
        yield Doubt("rough", "whether the CPUs suffice rests on a guess at how busy they were", "give --process-cpu")
