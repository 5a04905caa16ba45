"""Further runs of the same program: they add sightings of live data, and times for work that the main run lacks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sim.fit.drafting import as_draft
from sim.fit.estimate import Estimate, inflation
from sim.fit.misfit import replay_error
from sim.fit.observe import Observed, Subject
from sim.fit.refine_costs import match_costs
from sim.fit.timeline import Sighting, Timeline
from sim.scenario.units import format_duration

_TELLING_LOAD = 1.25  # two loads further apart than this tell the clocks apart


@dataclass(frozen=True)
class Companion:
    subject: Subject
    load: float
    """Its traffic, or a batch's work, over the main run's."""

    def replay(self, estimate: Estimate) -> Observed:
        subject = self.subject
        draft = as_draft(estimate, subject.draft, subject.hints)
        draft.data["workload"]["load"] = self.load
        if subject.hints.mode == "service":
            draft.data["duration"] = format_duration(round(subject.logged.summary.elapsed_s or 1, 3))
        return subject.replay(draft)


def companion(main: Subject, other: Subject) -> Companion:
    mine, theirs = (_work_done(subject) / inflation(subject.settings) for subject in (main, other))
    return Companion(other, min(max(round(theirs / mine, 3), 0.01), 100))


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


def pooled(main: Subject, companions: Sequence[Companion]) -> Timeline:
    """The main run's timeline, with the others' sightings on its axis of allocation."""
    timeline = main.logged.timeline
    return replace(
        timeline, small=[*timeline.small, *(seen for each in companions for seen in _moved_sightings(main, each))]
    )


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
        error_bytes = scale * (each.error_bytes + doubt * each.live_bytes)
        if (end if each.whole else start) > 0:
            moved.append(Sighting(at, start * (not each.whole), end, scale * each.live_bytes, error_bytes, each.whole))
    return moved


def timed_kinds(main: Subject, companions: Sequence[Companion]) -> set[str]:
    return main.logged.timeline.kinds_of_work.union(
        *(each.subject.logged.timeline.kinds_of_work for each in companions)
    )


def learn_costs(estimate: Estimate, main: Subject, companions: Sequence[Companion]) -> Estimate:
    """Each kind of GC work that the main run lacks takes its costs from the first companion that timed it."""
    known = main.logged.timeline.kinds_of_work
    for each in companions:
        logged = each.subject.logged.timeline
        if new := logged.kinds_of_work - known:
            estimate = match_costs(estimate, logged, each.replay(estimate).timeline, main.settings, new)
            known |= new
    return estimate


def at_other_loads(main: Subject, companions: Sequence[Companion]) -> list[Companion]:
    is_service = main.hints.mode == "service"
    return [each for each in companions if is_service and max(each.load, 1 / each.load) > _TELLING_LOAD]


def choose_clock(estimate: Estimate, witnesses: Sequence[Companion]) -> Estimate:
    """Data lives for so much time, or for so much work: runs at other loads show which."""

    def error(candidate: Estimate) -> float:
        pairs = [(each.subject.logged, each.replay(candidate)) for each in witnesses]
        return sum(replay_error(logged.summary, replayed.summary) for logged, replayed in pairs)

    choices = (frozenset(kinds) for kinds in (estimate.wall_clock_kinds, (), ("age", "mean")))
    return min((replace(estimate, wall_clock_kinds=kinds) for kinds in choices), key=error) if witnesses else estimate
