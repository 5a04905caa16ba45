"""Replay, compare and correct, again and again; the closest replay wins."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sim.fit.drafting import as_draft
from sim.fit.estimate import Estimate
from sim.fit.hidden_flags import with_guessed_flags
from sim.fit.misfit import misfit
from sim.fit.observe import Subject
from sim.fit.pooling import Companion, learn_costs, timed_kinds
from sim.fit.refine import refine
from sim.fit.refine_costs import follow_timed_costs
from sim.summary import Summary

_GOOD_ENOUGH = 0.02
_WORTH_A_GUESS = 0.6  # a guessed flag must cut the misfit to this
_MOST_REPLAYS, _FEWEST_REPLAYS = 8, 4
_REPLAYED_COLLECTIONS = 2000  # in all replays together, so that a longer log gets fewer
_LONGEST_REPLAY_PAUSES = 1500


class Replay(NamedTuple):
    subject: Subject
    estimate: Estimate
    summary: Summary
    misfit: float


def affordable(subject: Subject) -> Subject:
    """Of a long run, only the opening is replayed more than once."""
    is_long = (subject.logged.summary.pauses or 0) > _LONGEST_REPLAY_PAUSES
    return subject.opening(_LONGEST_REPLAY_PAUSES) if is_long else subject


def closest_replay(estimate: Estimate, subject: Subject, companions: Sequence[Companion]) -> Replay:
    best = _closest(estimate, subject, companions)
    guessed = [_closest(estimate, each, companions) for each in with_guessed_flags(subject, best.summary)]
    convincing = [each for each in guessed if each.misfit < _WORTH_A_GUESS * best.misfit]
    return min(convincing, key=lambda replay: replay.misfit, default=best)


def _closest(estimate: Estimate, subject: Subject, companions: Sequence[Companion]) -> Replay:
    # The first replay has yet to divide out what the simulation adds, however close it came by luck.
    _, *refined = _replays(estimate, subject, companions)
    return min(refined, key=lambda replay: replay.misfit)


def _replays(estimate: Estimate, subject: Subject, companions: Sequence[Companion]) -> Iterator[Replay]:
    logged = subject.logged.summary
    rounds = min(max(_REPLAYED_COLLECTIONS // logged.collections, _FEWEST_REPLAYS), _MOST_REPLAYS)
    for count in range(1, rounds + 1):
        replayed = subject.replay(as_draft(estimate, subject.draft, subject.hints, subject.until_s))
        replay = Replay(subject, estimate, replayed.summary, misfit(logged, replayed.summary))
        yield replay
        if count == rounds or (replay.misfit < _GOOD_ENOUGH and count >= 3):
            return
        estimate = refine(estimate, subject, replayed)
        if count < _FEWEST_REPLAYS:
            estimate = learn_costs(estimate, subject, companions)
        estimate = follow_timed_costs(estimate, timed_kinds(subject, companions), subject.settings)
