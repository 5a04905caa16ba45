"""The verdict on an answer: how far to trust it, why, and the one step that would raise that."""

from collections.abc import Sequence
from typing import NamedTuple

from sim.fit.fitting import Fit, baseline_of, evidence_of
from sim.predicting.compilers import doubts_of_compilers
from sim.predicting.doubts import (
    THRESHOLDS,
    Doubt,
    Thresholds,
    Trust,
    doubts_of_fit,
    doubts_of_live_set,
    doubts_of_pacing,
    doubts_of_question,
    doubts_of_regime,
    doubts_without_replay,
)
from sim.predicting.edge import Extremes
from sim.predicting.goal import doubts_of_goal
from sim.predicting.questions import Question
from sim.summary import Summary


class Verdict(NamedTuple):
    trust: Trust
    reasons: list[str]
    step: str | None = None
    """What would raise the trust most."""

    @classmethod
    def of(cls, doubts: Sequence[Doubt], otherwise: str) -> "Verdict":
        if not (worst_first := sorted(doubts, key=lambda doubt: doubt.trust != "none")):
            return cls("good", [otherwise])
        reasons = dict.fromkeys(each.reason for each in worst_first)  # the log and the question may share one
        return cls(worst_first[0].trust, list(reasons), worst_first[0].step)

    def as_keys(self) -> dict[str, object]:
        return {"trust": self.trust, "trust_reasons": list(self.reasons), "trust_step": self.step}


def verdict_on_fit(fit: Fit) -> Verdict:
    within = f"the replay is within {evidence_of(fit).replay_error:.0%} of the log"
    return Verdict.of(list(doubts_of_fit(fit, THRESHOLDS)), within)


def verdict_on_answer(
    fit: Fit, question: Question, predicted: Summary, extremes: Extremes | None, limits: Thresholds = THRESHOLDS
) -> Verdict:
    """A replay that is hopeless needs no `extremes`."""
    evidence = evidence_of(fit)
    doubts = [
        *doubts_without_replay(evidence),
        *doubts_of_compilers(question, baseline_of(fit), predicted),
        *(doubts_of_live_set(extremes, evidence, predicted, limits) if extremes else ()),
        *doubts_of_fit(fit, limits),
        *doubts_of_regime(fit, question.asked, predicted, limits),
        *doubts_of_question(question, predicted, evidence),
        *doubts_of_pacing(question.asked, predicted, evidence),
        *doubts_of_goal(fit, question.limited, predicted),
    ]
    holds = "the answer holds for any live set that it allows"
    return Verdict.of(doubts, f"the replay is within {evidence.replay_error:.0%} of the log, and {holds}")
