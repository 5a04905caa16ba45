"""The smallest heap, and the flags, with which one collector meets the goal on given CPUs.

The heaps that do are no half-line: a small one is collected too often, and a large one for too long at a time. So the
search climbs from a tight heap, turns the flags at each size, and bisects only below a size that holds.
"""

import bisect
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from scipy.optimize import minimize_scalar

from sim.tuning.problem import Problem
from sim.tuning.ranking import rank, within_memory
from sim.tuning.space import DIALS, STEPS_PER_DOUBLING, Choice
from sim.tuning.trials import BROKEN, EVERY_CASE, Judge, Trial

_LONGEST_STRIDE = 10  # steps of the heap's grid: about half as much again
_ROUGH_STEPS, _FINE_STEPS = 3, 1
_PATIENCE, _REAL_GAIN = 2, 0.9  # the climb ends after so many sizes that leave more than this share of the strain
_TRIES_PER_LINE = 5
_SCOUTING_EFFORT, _CONFIRMING_EFFORT = 2_500, 8_000  # before a search stops refining


class Sized(NamedTuple):
    trial: Trial
    """The best that holds, or else the closest."""
    simulations: int
    effort: int


def scout(problem: Problem, start: Choice) -> Sized:
    """Roughly, and on the central run alone."""
    search = _Search(problem, Judge(problem, "central"), _ROUGH_STEPS, _SCOUTING_EFFORT)
    best = search.smallest(start, first_stride=_LONGEST_STRIDE)
    if best.holds and problem.is_batch and problem.goal.minimise == "cost":
        best = search.cheapest(best)
    return Sized(best, search.judge.simulations, search.judge.effort)


def confirm(problem: Problem, start: Choice) -> Sized:
    """From what scouting found, up to what holds in every case."""
    search = _Search(problem, Judge(problem, "all"), _FINE_STEPS, _CONFIRMING_EFFORT)
    best = search.smallest(start, first_stride=_ROUGH_STEPS, at_most_below=_ROUGH_STEPS)
    if not best.holds:
        best = search.judge.trial(best.choice, EVERY_CASE)
    return Sized(best, search.judge.simulations, search.judge.effort)


def examine(problem: Problem, choice: Choice) -> Sized:
    """One choice in every case."""
    judge = Judge(problem, "all")
    return Sized(judge.trial(choice, EVERY_CASE), judge.simulations, judge.effort)


class _Search:
    def __init__(self, problem: Problem, judge: Judge, tolerance_steps: int, most_effort: int) -> None:
        self._problem, self.judge, self._tolerance_steps = problem, judge, tolerance_steps
        self._heaps_bytes = problem.heaps_bytes
        self._most_effort = most_effort

    @property
    def _is_spent(self) -> bool:
        return self.judge.effort > self._most_effort

    def _step_of(self, choice: Choice) -> int:
        return min(bisect.bisect_left(self._heaps_bytes, choice.heap_bytes), len(self._heaps_bytes) - 1)

    def _at(self, choice: Choice, step: int) -> Trial:
        return self.judge.trial(replace(choice, heap_bytes=self._heaps_bytes[step]))

    def smallest(self, start: Choice, first_stride: int, at_most_below: int = STEPS_PER_DOUBLING) -> Trial:
        step, stride, top = self._step_of(start), first_stride, len(self._heaps_bytes) - 1
        failing_step, fruitless = max(-1, step - at_most_below), 0
        best = latest = self._adjusted(self._at(start, step))
        while not best.holds and step < top:
            # A percentile can fall off a cliff once pauses are rare enough, so the largest heap always gets a try.
            failing_step, step = step, top if fruitless >= _PATIENCE else min(step + stride, top)
            latest = self._adjusted(self._at(latest.choice, step))
            if latest.strain < BROKEN and stride == _LONGEST_STRIDE:
                fruitless = 0 if latest.strain < _REAL_GAIN * best.strain else fruitless + 1
            best, stride = min(best, latest, key=lambda trial: trial.strain), min(2 * stride, _LONGEST_STRIDE)
        return self._bisected(best, failing_step) if best.holds else best

    def _bisected(self, holding: Trial, failing_step: int) -> Trial:
        may_adjust = True  # once: what suits a roomy heap may not suit a tight one
        while (step := self._step_of(holding.choice)) - failing_step > self._tolerance_steps * (1 + self._is_spent):
            middle = (step + failing_step) // 2
            trial = self._at(holding.choice, middle)
            if may_adjust and not trial.holds and step - middle >= _ROUGH_STEPS:
                trial, may_adjust = self._adjusted(trial), False
            if trial.holds:
                holding = trial
            else:
                failing_step = middle
        return holding

    def _adjusted(self, trial: Trial) -> Trial:
        """Turns one dial after another to where the strain is least, until the goal holds."""
        if trial.worst.ending in ("oom", "thrashing"):  # only more heap cures those
            return trial
        for name in self._problem.dials(trial.choice.collector):
            if not trial.holds:
                trial = self._turned(trial, name, lambda each: math.log(max(each.strain, 1)), until_it_holds=True)
        return trial

    def cheapest(self, holding: Trial) -> Trial:
        """A batch ends sooner with more heap, so more may cost less."""

        def cost(trial: Trial) -> float:
            is_allowed = trial.holds and within_memory(self._problem, trial)
            return rank(self._problem, trial)[0] if is_allowed else 2 * rank(self._problem, holding)[0]

        larger = self._heaps_bytes[self._step_of(holding.choice) + 1 :]
        best = self._along(holding, [replace(holding.choice, heap_bytes=size) for size in larger], cost)
        for name in self._problem.dials(best.choice.collector):
            best = self._turned(best, name, cost)
        return best

    def _turned(self, trial: Trial, dial: str, loss: Callable[[Trial], float], until_it_holds: bool = False) -> Trial:
        line = [trial.choice.turned(dial, position) for position in DIALS[dial].positions(trial.choice)]
        return self._along(trial, line, loss, until_it_holds)

    def _along(
        self, trial: Trial, line: Sequence[Choice], loss: Callable[[Trial], float], until_it_holds: bool = False
    ) -> Trial:
        """The best of `trial` and those that Brent's method tries along a line."""
        # A trial stops once it is no better than the best so far, so that one has to have met every case.
        tried = [self.judge.trial(trial.choice, EVERY_CASE) if line and not self._is_spent else trial]

        def loss_at(position: float) -> float:
            most_strain = max(1, math.nextafter(min(each.strain for each in tried), 0))
            tried.append(self.judge.trial(line[min(int(position), len(line) - 1)], most_strain))
            if self._is_spent or (until_it_holds and tried[-1].holds):
                raise StopIteration
            return loss(tried[-1])

        if line and not self._is_spent:
            with suppress(StopIteration):
                minimize_scalar(
                    loss_at, bounds=(0, len(line)), method="bounded", options={"maxiter": _TRIES_PER_LINE, "xatol": 0.5}
                )
        return min(tried, key=loss)
