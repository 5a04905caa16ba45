"""The verdict on an answer: how far to trust it, why, and the one step that would raise that."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from sim.experiment.edge import Extremes
from sim.experiment.questions import Question
from sim.fit.evidence import Evidence
from sim.fit.fitting import Fit, evidence_of
from sim.gc.registry import collector_type
from sim.scenario.ergonomics import given
from sim.scenario.model import Scenario
from sim.scenario.units import MB
from sim.summary import Summary

Trust = Literal["good", "rough", "none"]


@dataclass(frozen=True)
class Thresholds:
    """Beyond any of these an answer is `rough`. Calibrated, by validation/left_out.py."""

    replay_error: float = 0.2
    swing: float = 2.0
    """GC-active time with the most live data that the log allows, over that with the least."""
    stopped_share: float = 0.2
    """Of the time, paused, stalled or paced, where the log had much less."""
    least_active_share: float = 0.08
    """After a switch to a concurrent collector. With less to do, its cycles are mostly untimed fixed costs."""


THRESHOLDS = Thresholds()
# Assumed. The recordings have no replay so bad, and no log so short.
_HOPELESS_ERROR, _HOPELESS_GAP, _NOTABLE_GAP = 0.5, 2.0, 0.6
_FEWEST_COLLECTIONS, _MUCH_MORE = 8, 1.5
_LOADS, _LONGEST = (0.4, 2.5), 4  # times the logged one
_DETAILED_LOG = "log with -Xlog:gc* (on JDK 8, -XX:+PrintGCDetails)"
_PIN = "add a log that spans a collection of the old generation, such as after 'jcmd PID GC.run'"


class Doubt(NamedTuple):
    trust: Trust
    reason: str
    step: str


class Verdict(NamedTuple):
    trust: Trust
    reasons: list[str]
    step: str | None = None
    """What would raise the trust most."""

    @classmethod
    def of(cls, doubts: Sequence[Doubt], otherwise: str) -> "Verdict":
        if not (worst_first := sorted(doubts, key=lambda doubt: doubt.trust != "none")):
            return cls("good", [otherwise])
        return cls(worst_first[0].trust, [each.reason for each in worst_first], worst_first[0].step)

    def as_keys(self) -> dict[str, object]:
        return {"trust": self.trust, "trust_reasons": list(self.reasons), "trust_step": self.step}


def verdict_on_fit(fit: Fit) -> Verdict:
    return Verdict.of(list(_doubts_of_fit(fit, THRESHOLDS)), f"the replay is within {fit.replay_error:.0%} of the log")


def verdict_on_answer(
    fit: Fit, question: Question, predicted: Summary, extremes: Extremes | None, limits: Thresholds = THRESHOLDS
) -> Verdict:
    """Without `extremes`, the live set's interval is not looked at."""
    evidence = evidence_of(fit)
    doubts = [
        *(_doubts_of_live_set(extremes, evidence, predicted, limits) if extremes else ()),
        *_doubts_of_fit(fit, limits),
        *_doubts_of_regime(fit, question.asked, predicted, limits),
        *_doubts_of_question(question, predicted, evidence),
    ]
    holds = "the answer holds for any live set that it allows"
    return Verdict.of(doubts, f"the replay is within {fit.replay_error:.0%} of the log, and {holds}")


def _doubts_of_fit(fit: Fit, limits: Thresholds) -> Iterator[Doubt]:
    evidence, error = evidence_of(fit), fit.replay_error
    worst, gap = max(evidence.gaps.items(), key=lambda pair: pair[1])
    step = "give the logged JVM's flags with --log-flags, check --mode, or choose a steady stretch with --from and --to"
    if evidence.has_gap:
        step = "add the missing part of the log, or choose one side of the gap with --from and --to"
        yield Doubt("none", "collections are missing from the log: the old generation grew between two of them", step)
    if not evidence.ended_as_logged:
        yield Doubt("none", f"the logged JVM kept running, and its replay ends as '{fit.replayed.outcome}'", step)
    elif error > limits.replay_error or gap > _NOTABLE_GAP:
        trust: Trust = "none" if error > _HOPELESS_ERROR or gap > _HOPELESS_GAP else "rough"
        yield Doubt(trust, f"the replay is {error:.0%} off the log, and {gap:.0%} off in {worst}", step)
    if fit.logged.collections < _FEWEST_COLLECTIONS:
        yield Doubt("rough", f"the log has only {fit.logged.collections} collections", "use a longer log")
    if not evidence.has_details:
        yield Doubt("rough", "the log does not show what survives each collection", _DETAILED_LOG)
    if evidence.guessed_flags:
        yield Doubt("rough", "the replay needed a guess at the JVM's flags", "give its flags with --log-flags")
    if fit.logged.jdk not in (None, fit.replayed.jdk):
        reason = f"JDK {fit.logged.jdk} is replayed under the rules of {fit.replayed.jdk}"
        yield Doubt("rough", reason, "record a log on JDK 17, 21 or 25")


def _doubts_of_live_set(
    extremes: Extremes, evidence: Evidence, predicted: Summary, limits: Thresholds
) -> Iterator[Doubt]:
    is_unknown = not evidence.sees_old or evidence.unpinned_bytes > 0
    known = "does not pin the live set" if is_unknown else "pins the live set only roughly"
    if extremes.edge_bytes:
        low_mb, high_mb = (round(each / MB) for each in extremes.edge_bytes)
        edge = f"the least heap that suffices lies between {low_mb:,} and {high_mb:,} MB"
        reason = f"the log {known}, and the outcome depends on it: {edge}"
        yield Doubt(
            "rough",
            reason,
            _PIN if is_unknown else f"ask for a heap above {high_mb:,} MB, or add a log from a small heap",
        )
    elif extremes.lean.outcome != extremes.heavy.outcome:
        yield Doubt(
            "rough", f"the log {known}, and the outcome depends on it", _PIN if is_unknown else "allow more memory"
        )
    elif predicted.outcome == "ok" and extremes.swing > limits.swing:
        reason = f"the log {known}, and within that the collector's work varies {extremes.swing:.1f} times"
        yield Doubt("rough", reason, _PIN if is_unknown else "add a log from a heap of about this size")


def _doubts_of_regime(fit: Fit, asked: Scenario, predicted: Summary, limits: Thresholds) -> Iterator[Doubt]:
    if predicted.outcome != "ok":
        return
    if (share := _stopped_share(predicted)) > max(limits.stopped_share, _MUCH_MORE * _stopped_share(fit.logged)):
        reason = f"the collector stops the application for {share:.0%} of the time, and a real JVM may not survive that"
        yield Doubt("rough", reason, "ask for a larger heap")
    active_share = (predicted.gc_active_ms or 0) / 1e3 / (predicted.elapsed_s or 1)
    is_new = asked.gc.collector not in evidence_of(fit).collectors
    if is_new and collector_type(asked).relocates and active_share < limits.least_active_share:
        reason = "the new collector's cycles would be mostly roots and class unloading, which the log does not time"
        yield Doubt("rough", reason, "add a short log of that collector")


def _stopped_share(summary: Summary) -> float:
    return ((summary.pause_total_ms or 0) + summary.stall_ms + summary.pacing_ms) / 1e3 / (summary.elapsed_s or 1)


def _doubts_of_question(question: Question, predicted: Summary, evidence: Evidence) -> Iterator[Doubt]:
    logged, asked, workload = question.logged, question.asked, question.asked.workload
    if ignored := question.ignored_gc_flags:
        yield Doubt("rough", f"the answer leaves out {' '.join(ignored)}, which is not modelled", "ask without it")
    if predicted.outcome == "stuck":
        yield Doubt("rough", "the run makes no progress, and a real JVM might give up first", "ask for a larger heap")
    if workload.mode == "service" and not _LOADS[0] <= workload.load <= _LOADS[1] and not evidence.knows_clock:
        reason = f"at {workload.load:g} times the load, one log cannot tell how much more stays alive"
        yield Doubt("rough", reason, "add a log taken at another load")
    if asked.duration_s > _LONGEST * logged.duration_s and not evidence.sees_old:
        yield Doubt("rough", "the log cannot tell a slow leak from garbage, and the run is much longer", _PIN)
    if question.changes_layout and asked.gc.collector == logged.gc.collector:
        reason = "what another object layout saves depends on the objects' sizes, which a log hardly shows"
        yield Doubt("rough", reason, "add a log taken with that layout")
    if asked.platform.memory_limit_bytes and not evidence.knows_memory:
        spare_mb = given(asked.platform.memory_limit_bytes) / MB - (predicted.rss_peak_mb or 0)
        if predicted.outcome == "ok" and spare_mb < 0.25 * (predicted.rss_peak_mb or 0):
            yield Doubt(
                "rough", "the process nears its memory limit, and the log does not show native memory", "give --rss"
            )
