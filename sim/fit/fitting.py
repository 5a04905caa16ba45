"""Fitting is estimation, then replay: simulate the logged settings, correct the estimate, and keep the best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sim.fit.drafting import as_draft
from sim.fit.estimate import Estimate, estimate_workload
from sim.fit.evidence import Evidence, assumptions, gather, open_questions
from sim.fit.hints import LogHints
from sim.fit.observe import Subject, study
from sim.fit.pooling import Companion, at_other_loads, choose_clock, companion, learn_costs, pooled
from sim.fit.refine import COSTS_OF, follow_timed_costs, misfit, refine, replay_error
from sim.fit.runs import logged_runs
from sim.gclog.reader import GcLog
from sim.scenario.draft import Draft
from sim.scenario.load import to_yaml
from sim.scenario.units import format_size
from sim.simulation import build_runnable, simulate
from sim.summary import Summary

POOR_REPLAY_ERROR = 0.25
_GOOD_ENOUGH_ERROR = 0.02
_MOST_REPLAYS, _FEWEST_REPLAYS = 8, 4
_REPLAYED_PAUSES = 8000  # in all replays together: a long log gets fewer, and then only its opening is replayed
_LONGEST_REPLAY_PAUSES = _REPLAYED_PAUSES // _FEWEST_REPLAYS


@dataclass(frozen=True)
class Fit:
    """A scenario that reproduces a log."""

    logged: Summary
    replayed: Summary
    assumptions: list[str]
    warnings: list[str]
    _draft: Draft
    _evidence: Evidence

    @property
    def replay_error(self) -> float:
        """The mean relative error of the replay's collections, paused time, GC-active time and length."""
        return replay_error(self.logged, self.replayed)

    @property
    def yaml(self) -> str:
        """The scenario, as `jvmsim fit` writes it."""
        notes = ["Fitted to a GC log by jvmsim.", *(f"Assumed: {each}." for each in self.assumptions)]
        return "".join(f"# {note}\n" for note in notes) + to_yaml(self._draft.data)


def fitted_draft(fit: Fit) -> Draft:
    return fit._draft.copy()


def evidence_of(fit: Fit) -> Evidence:
    return fit._evidence


def fit_scenario(log: GcLog, hints: LogHints) -> Fit:
    """The longest run gives the settings and the schedule. Any others add what they show of the same program."""
    main, *others = (study(run, summary, hints) for run, summary in logged_runs(log, hints))
    hints.check_against(main.settings.platform.cpus)
    companions = [companion(main, _affordable(other)) for other in others]
    replayed_part = _affordable(main)
    estimate = estimate_workload(pooled(main, companions), main.settings, hints, main.run.events)
    # The first replay has yet to divide out what the simulation adds, however close it came by luck.
    _, *refined = _replays(estimate, main, replayed_part, companions)
    best = min(refined, key=lambda replay: replay.error)
    witnesses = at_other_loads(main, companions)
    estimate = choose_clock(best.estimate, witnesses)
    draft = as_draft(estimate, main.draft, hints)
    is_current = replayed_part is main and estimate is best.estimate
    replayed = best.summary if is_current else simulate(build_runnable(draft).scenario)

    kinds = _timed_kinds(replayed_part, companions)
    evidence = gather([main, *others], frozenset(name for kind in kinds for name in COSTS_OF[kind]), bool(witnesses))
    assumed = [*main.assumptions, *_shared_with(main, companions, estimate), *assumptions(main, evidence)]
    warnings = [*log.warnings, *main.warnings, *open_questions(evidence)]
    if (error := replay_error(main.logged.summary, replayed)) > POOR_REPLAY_ERROR:
        warnings.append(f"the replay is about {error:.0%} off the log, so predictions are rough; see --log-flags")
    return Fit(main.logged.summary, replayed, assumed, warnings, draft, evidence)


def _affordable(subject: Subject) -> Subject:
    is_long = (subject.logged.summary.pauses or 0) > _LONGEST_REPLAY_PAUSES
    return subject.opening(_LONGEST_REPLAY_PAUSES) if is_long else subject


def _timed_kinds(main: Subject, companions: Sequence[Companion]) -> set[str]:
    return main.logged.timeline.kinds_of_work.union(
        *(each.subject.logged.timeline.kinds_of_work for each in companions)
    )


class _Replay(NamedTuple):
    estimate: Estimate
    summary: Summary
    error: float


def _replays(estimate: Estimate, main: Subject, part: Subject, companions: Sequence[Companion]) -> Iterator[_Replay]:
    logged, hints = part.logged, main.hints
    until_s = None if part is main else logged.summary.elapsed_s
    affordable = _REPLAYED_PAUSES // (logged.summary.pauses or 1)
    for count in range(1, min(max(affordable, _FEWEST_REPLAYS), _MOST_REPLAYS) + 1):
        replayed = part.replay(as_draft(estimate, main.draft, hints, until_s))
        error = misfit(logged.summary, replayed.summary)
        yield _Replay(estimate, replayed.summary, error)
        if error < _GOOD_ENOUGH_ERROR and count >= 3:
            return
        estimate = refine(estimate, part, replayed, until_s)
        if count < _FEWEST_REPLAYS:
            estimate = learn_costs(estimate, part, companions)
        estimate = follow_timed_costs(estimate, _timed_kinds(part, companions), main.settings)


def _shared_with(main: Subject, companions: Sequence[Companion], estimate: Estimate) -> list[str]:
    def jvm(subject: Subject) -> str:
        return f"{subject.settings.gc.collector}, {format_size(subject.settings.heap.max_bytes or 0)}"

    notes = [f"the longest run ({jvm(main)}) is the one to change"] if companions else []
    for each in companions:
        error = replay_error(each.subject.logged.summary, each.replay(estimate).summary)
        notes.append(f"the same program ran ({jvm(each.subject)}) at load {each.load:.2g}; it replays {error:.0%} off")
    return notes
