"""Further runs of the same program: they add sightings of live data, and times for work that the main run lacks."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from sim.fit.estimator import Parameter, Residual
from sim.fit.misfit import gaps, replay_error
from sim.fit.observe import Subject
from sim.fit.populations import inflation
from sim.fit.priors import cost_parameters
from sim.fit.replaying import ReplayOrder
from sim.fit.residuals import figures_of, residuals_of
from sim.fit.timeline import Sighting
from sim.scenario.resolved import ResolvedScenario

_TELLING_LOAD = 1.25  # two loads further apart than this tell the clocks apart
_LOOSER = 3  # a companion's figures count for less: it ran on another day, and only its mean load is known
_CLOCKS = ((), ("age",), ("age", "mean"))  # which shapes of lifetime may go by the wall clock


@dataclass(frozen=True)
class Companion:
    subject: Subject
    load: float
    """Its traffic, or a batch's work, over the main run's."""
    label: str
    """It tells this run's figures from the others'."""

    def labelled(self, figures: Mapping[str, float]) -> dict[str, float]:
        return {self.label + name: value for name, value in figures.items()}

    def replay_error(self, fitted: ResolvedScenario) -> float:
        return replay_error(gaps(figures_of(self.subject.logged), self.order(fitted).run().figures))

    def survives_only_in_replay(self, fitted: ResolvedScenario) -> bool:
        return self.subject.logged.summary.outcome == "oom" and self.order(fitted).run().summary.outcome != "oom"

    def residuals(self) -> list[Residual]:
        return [
            replace(each, name=self.label + each.name, noise=each.noise * (_LOOSER if each.is_emergent else 1))
            for each in residuals_of(self.subject, {})
            if each.name in figures_of(self.subject.logged)
        ]

    def parameters(self, known: Collection[str]) -> list[Parameter]:
        return [
            replace(each, slopes={self.label + name: slope for name, slope in each.slopes.items()}, reach=0.03)
            for each in cost_parameters(self.subject)
            if each.name not in known
        ]

    def order(self, fitted: ResolvedScenario) -> ReplayOrder:
        """The program and the machine of `fitted`, in this run's JVM and at its load."""
        subject, own = self.subject, self.subject.settings
        platform = own.platform.model_copy(update={"costs": fitted.platform.costs, "noise": fitted.platform.noise})
        update = {"workload": fitted.workload.model_copy(update={"load": self.load}), "platform": platform}
        duration_s = subject.logged.summary.elapsed_s if subject.hints.mode == "service" else fitted.duration_s
        return ReplayOrder.of(subject, own.model_copy(update=update | {"duration_s": duration_s}))


def companion(main: Subject, other: Subject, number: int) -> Companion:
    mine, theirs = (_work_done(subject) / inflation(subject.settings) for subject in (main, other))
    return Companion(other, min(max(round(theirs / mine, 3), 0.01), 100), f"run {number}: ")


def _work_done(subject: Subject) -> float:
    """A batch's bytes, or a service's bytes per second once it has started up."""
    timeline, intervals = subject.logged.timeline, subject.logged.timeline.intervals
    if subject.hints.mode == "batch":
        return timeline.at_bytes
    if len(intervals) < 4:
        return timeline.at_bytes / (subject.logged.summary.elapsed_s or 1)
    in_first_quarter = sum(each.end_s < intervals[-1].end_s / 4 for each in intervals[:-2])
    before, *late = intervals[in_first_quarter:]
    return max(sum(each.size_bytes for each in late), 1) / max(late[-1].end_s - before.end_s, 1e-3)


def pooled_sightings(main: Subject, companions: Sequence[Companion]) -> list[Sighting]:
    """The others' sightings, on the main run's axis of allocation."""
    return [seen for each in companions for seen in _moved_sightings(main, each)]


def _moved_sightings(main: Subject, other: Companion) -> list[Sighting]:
    """Runs from launch start alike. Any other is taken to show the main run's last stretch."""
    timeline, end_bytes = other.subject.logged.timeline, main.logged.timeline.at_bytes
    scale = inflation(main.settings) / inflation(other.subject.settings)
    start_alike = main.run.from_launch and other.subject.run.from_launch
    offset_bytes = 0 if start_alike else end_bytes - scale * timeline.at_bytes
    doubt = abs(math.log(other.load)) / 2  # the live data may depend on the load
    moved = []
    for each in timeline.small:
        shift_bytes = min(offset_bytes, end_bytes - scale * each.at_bytes)
        at, start, end = (
            scale * position + shift_bytes for position in (each.at_bytes, each.from_bytes, each.to_bytes)
        )
        sizes_bytes = each.live_bytes, each.error_bytes + doubt * each.live_bytes, each.garbage_bytes
        live, error, garbage = (scale * size_bytes for size_bytes in sizes_bytes)
        if (end if each.whole else start) > 0:
            moved.append(Sighting(at, start * (not each.whole), end, live, error, each.whole, garbage))
    return moved


def at_other_loads(main: Subject, companions: Sequence[Companion]) -> list[Companion]:
    is_service = main.hints.mode == "service"
    return [each for each in companions if is_service and max(each.load, 1 / each.load) > _TELLING_LOAD]


def with_likeliest_clock(fitted: ResolvedScenario, witnesses: Sequence[Companion]) -> ResolvedScenario:
    """Data lives for so much time, or for so much work: runs at other loads show which."""

    def on_wall(kinds: Sequence[str]) -> ResolvedScenario:
        first, *others = fitted.workload.lifetimes
        lifetimes = [
            each.model_copy(update={"clock": "wall" if any(getattr(each, f"{kind}_s") for kind in kinds) else "work"})
            for each in others
        ]
        update = {"lifetimes": (first, *lifetimes), "expire_by": "arrivals" if kinds else "time"}
        return fitted.model_copy(update={"workload": fitted.workload.model_copy(update=update)})

    choices = [fitted, *map(on_wall, _CLOCKS)]
    return min(choices, key=lambda each: sum(one.replay_error(each) for one in witnesses)) if witnesses else fitted
