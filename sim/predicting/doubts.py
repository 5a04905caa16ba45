"""Each reason to trust an answer less, with the step that would remove it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from sim.fit.evidence import LOG_DETAILS, PIN_THE_LIVE_SET, POOR_REPLAY_ERROR, Evidence
from sim.fit.fitting import Fit, baseline_of, evidence_of
from sim.fit.stand_in import SUCCESSOR
from sim.gclog.stops import BeyondPauses
from sim.jdk.table import JDKS
from sim.predicting.caveats import beyond_validation, has_notable_stops, stops_left_out
from sim.predicting.edge import Extremes
from sim.predicting.questions import Question
from sim.scenario.collectors import REGISTERED, descriptor_of
from sim.scenario.resolved import ResolvedScenario
from sim.scenario.units import MB
from sim.summary import Summary

Trust = Literal["good", "rough", "none"]


@dataclass(frozen=True)
class Thresholds:
    """Beyond any of these an answer is `rough`. Calibrated, by validation/scoring/left_out.py."""

    replay_error: float = 0.2
    swing: float = 1.7
    """GC-active time with the most live data that the log allows, over that with the least."""
    stopped_share: float = 0.1
    """Of the time, paused, stalled or paced, where the log had much less."""
    least_active_share: float = 0.12
    """After a switch to a concurrent collector. With less to do, its cycles are mostly untimed fixed costs."""


THRESHOLDS = Thresholds()
# Assumed. The recordings have no replay so bad, and no log so short.
_HOPELESS_ERROR, _HOPELESS_GAP, _NOTABLE_GAP = 0.5, 2.0, 0.6
_FEWEST_COLLECTIONS, _MUCH_MORE = 8, 1.5
_THRASHING = 0.3  # of the time, stopped
_LONGEST = 4  # times the logged work
_MUCH_HUMONGOUS = 0.25  # of what collections leave
_STEEP_TAIL = 5  # p99.9 latency over p99
_FAR = 2  # times the bounds of what was validated
_MANY_WORKERS = 4
_NEARLY_FULL, _NEARLY_BUSY = 0.9, 0.7  # of the heap, and of the cores


class Doubt(NamedTuple):
    trust: Trust
    reason: str
    step: str


def doubts_of_fit(fit: Fit, limits: Thresholds) -> Iterator[Doubt]:
    evidence, error = evidence_of(fit), evidence_of(fit).replay_error
    yield from doubts_without_replay(evidence)
    yield from _doubts_of_ending(fit)
    worst, gap = max(evidence.gaps.items(), key=lambda pair: pair[1], default=("", 0))
    step = "give the logged JVM's flags with --log-flags, check --mode, or choose a steady stretch with --from and --to"
    if evidence.has_gap:
        step = "add the missing part of the log, or choose one side of the gap with --from and --to"
        yield Doubt("none", "collections are missing from the log: the old generation grew between two of them", step)
    if not evidence.ended_as_logged and evidence.only_read:
        yield Doubt("none", "the logged JVM kept running, and the workload that was fitted overflows its heap", step)
    elif not evidence.ended_as_logged:
        yield Doubt("none", f"the logged JVM kept running, and its replay ends as '{baseline_of(fit).outcome}'", step)
    elif error > limits.replay_error or gap > _NOTABLE_GAP:
        trust: Trust = "none" if error > _HOPELESS_ERROR or gap > _HOPELESS_GAP else "rough"
        yield Doubt(trust, f"the replay is {error:.0%} off the log, and {gap:.0%} off in {worst}", step)
    if evidence.worst_companion_error > POOR_REPLAY_ERROR:
        reason = f"another of the logs replays {evidence.worst_companion_error:.0%} off, and may have distorted the fit"
        yield Doubt("none" if evidence.worst_companion_error > _HOPELESS_GAP else "rough", reason, "leave that log out")
    if (beyond := BeyondPauses.of(fit.logged)) and has_notable_stops(fit.logged):
        yield Doubt("rough", stops_left_out(beyond), "find those stops with 'jvmsim report', and remove their cause")
    if fit.logged.collections < _FEWEST_COLLECTIONS:
        yield Doubt("rough", f"the log has only {fit.logged.collections} collections", "use a longer log")
    if not evidence.has_details:
        yield Doubt("rough", "the log does not show what survives each collection", LOG_DETAILS)
    if evidence.lingers_under_jfr:
        reason = "JFR keeps young pauses from freeing humongous objects, so a JVM without it may collect far less"
        yield Doubt("rough", reason, "record with jdk.OldObjectSample#enabled=false, or give a log taken without JFR")
    if evidence.guessed_flags:
        yield Doubt("rough", "the replay needed a guess at the JVM's flags", "give its flags with --log-flags")
    if fit.logged.jdk not in (None, baseline_of(fit).jdk):
        reason = f"JDK {fit.logged.jdk} is simulated under the rules of {baseline_of(fit).jdk}"
        yield Doubt("rough", reason, f"record a log on {_validated_jdks()}")
    yield from doubts_of_model(baseline_of(fit).jdk, baseline_of(fit).collector, "record a log under")


def _doubts_of_ending(fit: Fit) -> Iterator[Doubt]:
    """The replay's error does not count an OutOfMemoryError that it misses."""
    logged, baseline = fit.logged, baseline_of(fit)
    if evidence_of(fit).misses_other_ending:
        reason = "a shorter run in the logs ran out of memory, and its replay does not"
        yield Doubt("rough", reason, "find out why with 'jvmsim report', or predict from that run alone")
    if logged.outcome != "oom" or baseline.outcome == "oom":
        return
    missed = f"the logged JVM ran out of memory, and {'its replay' if fit.replayed else 'the fitted workload'} does not"
    held_mb, replayed_mb = logged.heap_after_gc_max_mb or 0, baseline.heap_after_gc_max_mb or 0
    step = "add a class histogram, or a log from a heap that sufficed"
    if held_mb <= _NEARLY_FULL * (logged.heap_max_mb or baseline.heap_max_mb or 0):
        reason = f"{missed}; its collections do not show why, so no answer rules that out"
        yield Doubt("rough", reason, "look for one huge allocation, or a limit outside the heap")
    elif fit.replayed and replayed_mb < held_mb / _HOPELESS_GAP:
        reason = (
            f"{missed}: collections left up to {held_mb:,.0f} MB in the log, and {replayed_mb:,.0f} MB in the replay"
        )
        yield Doubt("none", reason, step)
    else:
        yield Doubt("rough", f"{missed}, so a heap that is predicted to suffice may not", step)


def doubts_without_replay(evidence: Evidence) -> Iterator[Doubt]:
    if evidence.only_read:
        title = descriptor_of(evidence.only_read).title
        reason = f"{title} is not simulated, so there was no replay to check the fitted workload against the log"
        yield Doubt(
            "rough", reason, f"record a log under {SUCCESSOR.title} or another collector, and predict from that"
        )


def doubts_of_model(jdk: int | None, collector: str | None, remedy: str) -> Iterator[Doubt]:
    """Of rules that no recording checks. The `remedy` opens the step, which ends with rules that are checked."""
    if jdk and not JDKS[jdk].is_validated:
        reason = f"the rules of JDK {jdk} were read from its source, and checked against no real run"
        yield Doubt("rough", reason, f"{remedy} {_validated_jdks()}")
    if collector in REGISTERED:
        reason = f"{collector} is a collector of your own, and was checked against no real run"
        yield Doubt("rough", reason, f"{remedy} a built-in collector")


def _validated_jdks() -> str:
    *earlier, last = (str(version) for version, jdk in JDKS.items() if jdk.is_validated)
    return f"JDK {', '.join(earlier)} or {last}"


def doubts_of_live_set(
    extremes: Extremes, evidence: Evidence, predicted: Summary, limits: Thresholds
) -> Iterator[Doubt]:
    is_unknown = not evidence.knows_live_set
    known = "does not pin the live set" if is_unknown else "pins the live set only roughly"
    if extremes.edge_bytes:
        low_mb, high_mb = (round(each / MB) for each in extremes.edge_bytes)
        edge = f"the least heap that suffices lies between {low_mb:,} and {high_mb:,} MB"
        reason = f"the log {known}, and the outcome depends on it: {edge}"
        yield Doubt(
            "rough",
            reason,
            PIN_THE_LIVE_SET if is_unknown else f"ask for a heap above {high_mb:,} MB, or add a log from a small heap",
        )
    elif extremes.lean.outcome != extremes.heavy.outcome:
        yield Doubt(
            "rough",
            f"the log {known}, and the outcome depends on it",
            PIN_THE_LIVE_SET if is_unknown else "allow more memory",
        )
    elif predicted.outcome == "ok" and extremes.swing > limits.swing:
        reason = f"the log {known}, and within that the collector's work varies {extremes.swing:.1f} times"
        yield Doubt("rough", reason, PIN_THE_LIVE_SET if is_unknown else "add a log from a heap of about this size")


def doubts_of_regime(fit: Fit, asked: ResolvedScenario, predicted: Summary, limits: Thresholds) -> Iterator[Doubt]:
    if predicted.outcome != "ok":
        return
    if (share := _stopped_share(predicted)) > max(limits.stopped_share, _MUCH_MORE * _stopped_share(fit.logged)):
        risk = "a real JVM may not survive that" if share > _THRASHING else "figures so far from the log are less sure"
        reason = f"the collector stops the application for {share:.0%} of the time, and {risk}"
        yield Doubt("rough", reason, "ask for a larger heap")
    cores = min(asked.platform.cpu_limit or math.inf, asked.platform.cpus)
    if not evidence_of(fit).knows_cpu and asked.workload.mode == "service":
        logged_share = (baseline_of(fit).cpu_mean_cores or 0) / (baseline_of(fit).cpus or 1)
        is_pressed = (predicted.cpu_mean_cores or 0) / cores > max(_NEARLY_BUSY, 1.1 * logged_share)
        if is_pressed or predicted.throttled_s:
            yield Doubt(
                "rough", "the CPUs would hardly suffice, going by a guess at how busy they were", "give --process-cpu"
            )
    if far := beyond_validation(fit, asked, _FAR):
        yield Doubt(
            "rough", f"the question is far beyond what was validated: {'; '.join(far)}", "add a log nearer to it"
        )
    active_share = (predicted.gc_active_ms or 0) / 1e3 / (predicted.elapsed_s or 1)
    is_new = asked.gc.collector not in evidence_of(fit).collectors
    if is_new and asked.collector.traits.is_concurrent and active_share < limits.least_active_share:
        reason = "the new collector's cycles would be mostly roots and class unloading, which the log does not time"
        yield Doubt("rough", reason, "add a short log of that collector")


def doubts_of_pacing(asked: ResolvedScenario, predicted: Summary, evidence: Evidence) -> Iterator[Doubt]:
    """A paced thread waits for each buffer. So the pool's size limits throughput, and a request's size who waits."""
    if not (predicted.pacing_ms and predicted.latency_p99_ms is not None):
        return
    if not (evidence.knows_threads and asked.workload.requests):
        reason = "pacing sets the tail latency, by the threads and what a request allocates, which no log shows"
        yield Doubt("rough", reason, "give --threads, --request-rate and --service-time")
    elif (predicted.latency_p999_ms or 0) > _STEEP_TAIL * predicted.latency_p99_ms:
        reason = "under 1% of requests are paced, and a few more would raise p99 latency to near its p99.9"
        yield Doubt("rough", reason, "go by the p99.9, or ask for a larger heap")


def _stopped_share(summary: Summary) -> float:
    return ((summary.pause_total_ms or 0) + summary.stall_ms + summary.pacing_ms) / 1e3 / (summary.elapsed_s or 1)


def doubts_of_question(question: Question, predicted: Summary, evidence: Evidence) -> Iterator[Doubt]:
    logged, asked, workload = question.logged, question.asked, question.asked.workload
    yield from doubts_of_model(asked.jdk, asked.gc.collector, "ask about")
    if ignored := question.ignored_flags:
        yield Doubt("rough", f"the answer leaves out {' '.join(ignored)}, which is not modelled", "ask without it")
    if any(key.startswith("latency") for key in question.limited):
        reason = "the goal is on latency, and a log shows neither slow requests nor their waits for the scheduler"
        yield Doubt("rough", reason, "load-test these settings")
    if predicted.outcome == "stuck":
        yield Doubt("rough", "the run makes no progress, and a real JVM might give up first", "ask for a larger heap")
    lengthening = asked.duration_s * workload.stretch / logged.duration_s
    if lengthening > _LONGEST and not (evidence.leak or evidence.shows_level_floor):
        reason = "the run is much longer than the log, which does not show that live data has stopped growing"
        yield Doubt("rough", reason, "use a log that spans several collections of the old generation")
    growth = asked.heap.max_bytes / logged.heap.max_bytes
    if workload.soft and not workload.soft.size_bytes and growth > _FAR:
        reason = "the log does not show how large the soft cache can get, and this heap has far more room for it"
        yield Doubt("rough", reason, "give its size with --set workload.soft.size=SIZE")
    if evidence.unmarked_large_share > _MUCH_HUMONGOUS and (asked.gc.collector != logged.gc.collector or growth < 1):
        reason = (
            f"{evidence.unmarked_large_share:.0%} of what the logged pauses left is humongous objects, "
            "and no marking shows how many of those were alive"
        )
        yield Doubt("rough", reason, PIN_THE_LIVE_SET)
    workers, asked_workers = (each.collector.safepoint_workers(each) for each in (logged, asked))
    if workers >= _MANY_WORKERS and _FAR * asked_workers <= workers and not evidence.shows_scaling:
        reason = f"the log does not show how many of its {workers} workers had work, so fewer may pause for less"
        yield Doubt("rough", reason, f"{LOG_DETAILS} for longer, so that its CPU times tell")
    if question.changes_layout and asked.gc.collector == logged.gc.collector and not evidence.knows_classes:
        reason = "what another object layout saves depends on the objects' sizes, which a log hardly shows"
        yield Doubt("rough", reason, "add a class histogram, or a log taken with that layout")
    if asked.rules.compact_strings != logged.rules.compact_strings:
        reason = "from JDK 9 on most strings take half the room, and a log does not show how much of the heap is text"
        yield Doubt("rough", reason, f"record a short log on JDK {asked.jdk}")
    if asked.platform.memory_limit_bytes and not evidence.knows_memory:
        spare_mb = asked.platform.memory_limit_bytes / MB - (predicted.rss_peak_mb or 0)
        if predicted.outcome == "ok" and spare_mb < 0.25 * (predicted.rss_peak_mb or 0):
            yield Doubt(
                "rough", "the process nears its memory limit, and the log does not show native memory", "give --rss"
            )
