"""Fitting is estimation, then replay: simulate the logged settings, correct the estimate, and keep the best."""

from collections.abc import Sequence
from dataclasses import dataclass

from sim.fit.drafting import as_draft
from sim.fit.estimate import Estimate, estimate_workload
from sim.fit.evidence import Evidence, assumptions, gather, open_questions
from sim.fit.hints import LogHints
from sim.fit.misfit import replay_error
from sim.fit.observe import Subject, study
from sim.fit.pooling import Companion, at_other_loads, choose_clock, companion, pooled, timed_kinds
from sim.fit.refine_costs import COSTS_OF
from sim.fit.replays import affordable, closest_replay
from sim.fit.runs import logged_runs
from sim.gclog.reader import GcLog
from sim.scenario.draft import Draft
from sim.scenario.load import to_yaml
from sim.scenario.units import format_size
from sim.simulation import build_runnable, simulate
from sim.summary import Summary

POOR_REPLAY_ERROR = 0.25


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
    companions = [companion(main, affordable(other)) for other in others]
    estimate = estimate_workload(pooled(main, companions), main.settings, hints, main.run.events)
    best = closest_replay(estimate, affordable(main), companions)
    witnesses = at_other_loads(main, companions)
    estimate = choose_clock(best.estimate, witnesses)
    draft = as_draft(estimate, best.subject.draft, hints)
    is_replayed = best.subject.until_s is None and estimate.wall_clock_kinds == best.estimate.wall_clock_kinds
    replayed = best.summary if is_replayed else simulate(build_runnable(draft).scenario)

    timed_costs = frozenset(name for kind in timed_kinds(best.subject, companions) for name in COSTS_OF[kind])
    evidence = gather([main, *others], timed_costs, knows_clock=bool(witnesses))
    shared, unlike = _shared_with(main, companions, estimate)
    assumed = [*best.subject.assumptions, *shared, *assumptions(main, evidence)]
    warnings = [*log.warnings, *main.warnings, *unlike, *open_questions(evidence)]
    if (error := replay_error(main.logged.summary, replayed)) > POOR_REPLAY_ERROR:
        warnings.append(f"the replay is about {error:.0%} off the log, so predictions are rough; see --log-flags")
    return Fit(main.logged.summary, replayed, assumed, warnings, draft, evidence)


def _shared_with(main: Subject, companions: Sequence[Companion], estimate: Estimate) -> tuple[list[str], list[str]]:
    """What is assumed of the other runs, and a warning for each that the scenario does not explain."""

    def jvm(subject: Subject) -> str:
        return f"{subject.settings.gc.collector}, {format_size(subject.settings.heap.max_bytes or 0)}"

    notes = [f"the longest run ({jvm(main)}) is the one to change"] if companions else []
    warnings = []
    for each in companions:
        error = replay_error(each.subject.logged.summary, each.replay(estimate).summary)
        notes.append(f"the same program ran ({jvm(each.subject)}) at load {each.load:.2g}; it replays {error:.0%} off")
        if error > POOR_REPLAY_ERROR:
            warnings.append(
                f"another run ({jvm(each.subject)}) replays {error:.0%} off; "
                "if it is not of the same program it distorts the fit, so leave it out"
            )
    return notes, warnings
