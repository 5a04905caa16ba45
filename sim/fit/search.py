"""Puts the estimator to work on a log: what it varies, what it replays, and for how long."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from sim.events import Pause
from sim.fit.estimator import Estimator, Replay
from sim.fit.first_guess import FirstGuess, first_guess
from sim.fit.hidden_flags import with_guessed_flags
from sim.fit.misfit import gaps, replay_error
from sim.fit.observe import Subject
from sim.fit.parameters import COSTS_OF, Factors, adjusted
from sim.fit.pooling import Companion, pooled_sightings
from sim.fit.priors import assumed_residuals, parameters_of, with_followers
from sim.fit.replaying import Replayed, ReplayOrder, Replays
from sim.fit.residuals import figures_of, fixed_phases_running_s, residuals_of

MEMBERS = 9
_MOST_REPLAYS, _PAUSES_IN_ALL = 32, 14_000  # so that a longer log gets fewer replays
_LONG_LOG_PAUSES, _WINDOW_PAUSES = 1500, 500
_WORTH_A_GUESS, _PRICE_OF_A_GUESS = 0.85, 12  # a guessed flag must cut the cost to this share, and by so much more
_FIRST_STEPS, _MOST_GUESSES = 3, 2
_WORTH_A_FRESH_START = 0.1  # a replay error
_GRACE = 1.1  # a JVM that ran out of memory may replay for so many times as long


@dataclass(frozen=True)
class Estimate:
    subject: Subject
    """With any flags that were guessed."""
    guess: FirstGuess
    best: Replayed
    ended_as_logged: bool
    fitted: frozenset[str]
    """The parameters that the logs bore on."""
    members: list[dict[str, float]]
    """Other factors that explain the log, over the best ones."""


class _Search:
    def __init__(self, subject: Subject, guess: FirstGuess, companions: Sequence[Companion], replays: Replays) -> None:
        self.subject, self.guess, self.companions, self.replays = subject, guess, companions, replays
        running_s = fixed_phases_running_s(guess.scenario, guess.schedule)
        residuals, parameters = residuals_of(subject, running_s), parameters_of(subject, guess, running_s)
        residuals += assumed_residuals(subject, guess)
        for each in companions:
            residuals += each.residuals()
            parameters += each.parameters([known.name for known in parameters])
        self.estimator = Estimator(parameters, residuals, self._replay)

    def under(self, subject: Subject) -> "_Search":
        """A new search, for another guess at the flags."""
        return _Search(subject, self.guess.under(subject), self.companions, self.replays)

    def _replay(self, each_factors: Sequence[Factors]) -> list[Replay[Replayed]]:
        results = iter(self.replays.run([order for factors in each_factors for order in self._orders(factors)]))
        return [self._judged(*islice(results, 1 + len(self.companions))) for _ in each_factors]

    def _orders(self, factors: Factors) -> list[ReplayOrder]:
        fitted = adjusted(self.guess.scenario, with_followers(factors))
        if self.subject.logged.summary.outcome == "oom":
            fitted = fitted.model_copy(update={"duration_s": _GRACE * fitted.duration_s})
        return [ReplayOrder.of(self.subject, fitted), *(each.order(fitted) for each in self.companions)]

    def _judged(self, main: Replayed, *others: Replayed) -> Replay[Replayed]:
        logged, figures = self.subject.logged.summary, dict(main.figures)
        for each, replayed in zip(self.companions, others, strict=True):
            figures |= each.labelled(replayed.figures)
        shortfall = 0.0
        if main.summary.outcome != "ok" and logged.outcome != "oom":
            shortfall = max(0.01, 1 - (main.summary.elapsed_s or 0) / (logged.elapsed_s or 1))
        return Replay(main, figures, shortfall, main.summary.pauses or 0)

    @property
    def replay_error(self) -> float:
        best = self.estimator.best.replay
        return replay_error(gaps(figures_of(self.subject.logged), best.figures)) + bool(best.shortfall)

    def estimate(self) -> Estimate:
        best = self.estimator.best
        members = [
            {name: factor / best.factors[name] for name, factor in each.factors.items()}
            for each in self.estimator.members(MEMBERS)
        ]
        is_as_logged = not best.replay.shortfall
        return Estimate(self.subject, self.guess, best.replay.result, is_as_logged, frozenset(best.factors), members)


def estimate(subject: Subject, companions: Sequence[Companion], replays: Replays) -> Estimate:
    """Of a long log only one window is replayed many times. What it teaches starts the fit of the whole."""
    pauses = subject.logged.summary.pauses or 1
    if pauses <= _LONG_LOG_PAUSES:
        guess = first_guess(subject, pooled_sightings(subject, companions))
        search = _approached(_Search(subject, guess, companions, replays))
        search.estimator.refine(_MOST_REPLAYS, _PAUSES_IN_ALL)
        return search.estimate()
    window = _typical_window(subject)
    taught = _approached(_Search(window, first_guess(window), companions, replays))
    taught.estimator.refine(_MOST_REPLAYS, _PAUSES_IN_ALL / 2)
    steps = min(_PAUSES_IN_ALL // pauses, 4)
    as_taught = replace(taught.subject, run=subject.run, logged=subject.logged)
    whole = _begun_on_whole(as_taught, taught, like=taught.guess)
    if whole.replay_error > _WORTH_A_FRESH_START:  # the window is unlike the rest, or too short to show its lifetimes
        fresh = _with_best_guess(_begun_on_whole(subject, taught)) if steps else _begun_on_whole(as_taught, taught)
        whole = min(whole, fresh, key=lambda each: each.estimator.best.rank)
    whole.estimator.advance(steps)
    whole.estimator.rescue(3)
    return replace(whole.estimate(), members=taught.estimate().members)


def _begun_on_whole(subject: Subject, taught: _Search, like: FirstGuess | None = None) -> _Search:
    guess = first_guess(subject, pooled_sightings(subject, taught.companions), like)
    whole, factors = _Search(subject, guess, taught.companions, taught.replays), taught.estimator.best.factors
    whole.estimator.approach(0, {name: factors[name] for name in factors if not name.startswith("pace")})
    return whole


def _approached(search: _Search) -> _Search:
    search.estimator.approach(_FIRST_STEPS)
    for _ in range(_MOST_GUESSES):
        if (guessed := _with_best_guess(search)) is search:
            break
        search = guessed
        search.estimator.advance(_FIRST_STEPS)
    return search


def _with_best_guess(search: _Search) -> _Search:
    """Each guess at a hidden flag gets a replay with the costs learnt so far, and the closest gets a second."""
    best, rivals = search.estimator.best, []
    for subject in with_guessed_flags(search.subject, best.replay.result.summary):
        rivals.append(search.under(subject))
        rivals[-1].estimator.approach(0, {name: factor for name, factor in best.factors.items() if _is_speed(name)})
    if not rivals:
        return search
    rival = min(rivals, key=lambda each: each.estimator.best.cost)
    rival.estimator.advance(1)
    return rival if rival.estimator.best.cost < _WORTH_A_GUESS * best.cost - _PRICE_OF_A_GUESS else search


def _is_speed(parameter: str) -> bool:
    return (
        parameter in COSTS_OF
        or parameter in ("object_size", "object_cost", "busy_cores")
        or parameter.startswith("pace")
    )


def affordable(subject: Subject) -> Subject:
    return _typical_window(subject) if (subject.logged.summary.pauses or 0) > _WINDOW_PAUSES else subject


def _typical_window(subject: Subject) -> Subject:
    """A stretch of so many pauses. Half of all paused time lies in heavier stretches, and half in lighter ones."""
    ends_s, lengths_s = np.array(
        [(each.time_s, each.duration_s) for each in subject.run.events if isinstance(each, Pause)]
    ).T
    totals_s = np.cumsum(lengths_s)
    windows_s = totals_s[_WINDOW_PAUSES:] - totals_s[:-_WINDOW_PAUSES]
    lightest_first = np.argsort(windows_s, kind="stable")
    running_s = np.cumsum(windows_s[lightest_first])
    first = lightest_first[np.searchsorted(running_s, running_s[-1] / 2)]
    return subject.between(ends_s[first], ends_s[first + _WINDOW_PAUSES])
