"""From logs to a scenario that reproduces them, with what that rests on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sim.fit.drafting import as_draft
from sim.fit.evidence import POOR_REPLAY_ERROR, Evidence, assumptions, gather, open_questions
from sim.fit.hints import LogHints
from sim.fit.measured import with_recorded
from sim.fit.misfit import gaps
from sim.fit.monitored import warnings_of_series, with_monitored
from sim.fit.observe import Subject, study
from sim.fit.pooling import Companion, at_other_loads, companion, with_likeliest_clock
from sim.fit.replaying import FitProgress, Replayed, ReplayOrder, Replays
from sim.fit.residuals import figures_of
from sim.fit.runs import logged_runs
from sim.fit.search import Estimate, affordable, estimate
from sim.gclog.reader import GcLog
from sim.scenario.draft import Draft
from sim.scenario.load import to_yaml
from sim.scenario.resolved import ResolvedScenario
from sim.scenario.units import MB, format_size
from sim.simulation import build_runnable, simulate
from sim.summary import Summary
from sim.workers import open_workers


@dataclass(frozen=True)
class Fit:
    """A scenario that reproduces a log."""

    logged: Summary
    replayed: Summary | None
    """None for a log of CMS, which is not simulated."""
    assumptions: list[str]
    warnings: list[str]
    _draft: Draft
    _evidence: Evidence
    _baseline: Summary

    @property
    def replay_error(self) -> float | None:
        """The replay's relative error in collections, full ones, pauses and their tail, GC time, memory and length."""
        return self._evidence.replay_error if self.replayed else None

    @property
    def yaml(self) -> str:
        """The scenario, as `jvmsim fit` writes it."""
        notes = ["Fitted to a GC log by jvmsim.", *(f"Assumed: {each}." for each in self.assumptions)]
        return "".join(f"# {note}\n" for note in notes) + to_yaml(self._draft.data)


def fitted_draft(fit: Fit) -> Draft:
    return fit._draft.copy()


def logged_scenario(fit: Fit) -> ResolvedScenario:
    return build_runnable(fit._draft).scenario


def baseline_of(fit: Fit) -> Summary:
    """The fitted scenario's own run. It is the replay, where there is one."""
    return fit._baseline


def evidence_of(fit: Fit) -> Evidence:
    return fit._evidence


def fit_scenario(log: GcLog, hints: LogHints, jobs: int | None = 1, progress: FitProgress | None = None) -> Fit:
    """The longest run gives the settings and the schedule. Any others add what they show of the same program."""
    main, *others = (
        study(run, summary, with_recorded(with_monitored(hints, run), run)) for run, summary in logged_runs(log, hints)
    )
    replace(hints, request_rate=main.hints.request_rate).check_against(main.settings.platform.cpus)
    companions = [companion(main, affordable(other), number) for number, other in enumerate(others, 2)]
    with open_workers(jobs) as workers:
        found = estimate(main, companions, Replays(workers, progress))
    witnesses = [each for each in at_other_loads(main, companions) if not each.subject.only_read]
    draft, scenario, replayed, figures = _finished(found, witnesses)
    each_gap = {} if main.only_read else gaps(figures_of(main.logged), figures)
    errors = [0 if each.subject.only_read else each.replay_error(scenario) for each in companions]
    alike = [each for each, error in zip(companions, errors, strict=True) if error <= POOR_REPLAY_ERROR]
    subjects, knows_clock = [main, *(each.subject for each in alike)], any(each in alike for each in witnesses)
    evidence = gather(subjects, found, scenario, each_gap, knows_clock, max(errors, default=0))
    whole_runs = (replace(each, subject=other) for each, other in zip(companions, others, strict=True))
    evidence = replace(evidence, misses_other_ending=any(each.survives_only_in_replay(scenario) for each in whole_runs))
    shared, unlike = _shared_with(main, companions, errors)
    assumed = [*found.subject.assumptions, *shared, *assumptions(main, evidence)]
    warnings = [
        *log.warnings,
        *main.warnings,
        *unlike,
        *warnings_of_series(hints, main.run, main.settings.platform.cpus),
        *open_questions(evidence),
    ]
    if evidence.replay_error > POOR_REPLAY_ERROR:
        warnings.append(f"the replay is about {evidence.replay_error:.0%} off the log; see --log-flags")
    if main.successor:
        draft = _moved(scenario, main.successor)
        return Fit(
            main.logged.summary, None, assumed, warnings, draft, evidence, simulate(build_runnable(draft).scenario)
        )
    return Fit(main.logged.summary, replayed, assumed, warnings, draft, evidence, replayed)


def _moved(fitted: ResolvedScenario, successor: Draft) -> Draft:
    """The same program and machine, from the stand-in to the JVM that the scenario is written for."""
    jvm = build_runnable(successor).scenario
    platform = fitted.platform.model_copy(update={"noise": jvm.platform.noise})
    update = {"duration_s": fitted.duration_s, "workload": fitted.workload, "platform": platform}
    return as_draft(jvm.model_copy(update=update), successor, jvm)


def _finished(found: Estimate, witnesses: Sequence[Companion]) -> Replayed:
    """With what the estimator leaves alone: the lifetimes' clock, and the memory outside the JVM's own."""
    subject, best = found.subject, found.best
    scenario, summary = with_likeliest_clock(best.scenario, witnesses), best.summary
    if rss_bytes := subject.hints.rss_bytes:
        native_bytes = max(0, round(rss_bytes - ((summary.rss_peak_mb or 0) - (summary.rss_other_mb or 0)) * MB))
        workload = scenario.workload.model_copy(update={"native_memory_bytes": native_bytes})
        scenario = scenario.model_copy(update={"workload": workload})
    return best if scenario is best.scenario else ReplayOrder.of(subject, scenario).run()


def _shared_with(
    main: Subject, companions: Sequence[Companion], errors: Sequence[float]
) -> tuple[list[str], list[str]]:
    """What is assumed of the other runs, and a warning for each that the scenario does not explain."""

    def jvm(subject: Subject) -> str:
        return f"{subject.collector}, {format_size(subject.settings.heap.max_bytes or 0)}"

    notes = [f"the longest run ({jvm(main)}) is the one to change"] if companions else []
    warnings = []
    for each, error in zip(companions, errors, strict=True):
        check = "it is not replayed" if each.subject.only_read else f"it replays {error:.0%} off"
        notes.append(f"the same program ran ({jvm(each.subject)}) at load {each.load:.2g}; {check}")
        if error > POOR_REPLAY_ERROR:
            warnings.append(
                f"another run ({jvm(each.subject)}) replays {error:.0%} off; "
                "if it is not of the same program it distorts the fit, so leave it out"
            )
    return notes, warnings
