"""What one execution of a barrier does on average, found by following its steps."""

from functools import lru_cache
from typing import Literal, NamedTuple

from sim.scenario.barriers import Barrier, Step

GcActivity = Literal["idle", "marking", "relocation"]


class Path(NamedTuple):
    reached: tuple[float, ...]
    """Share of the executions that run each step."""
    instructions: float
    system_calls: float
    slow_paths: float
    calls: float
    callee_runs: float
    """Calls in which the callee does its work."""


class _Execution(NamedTuple):
    counter_after: int
    steps_run: int
    callee_ran: bool


def _execute(barrier: Barrier, counter: int, with_call: bool) -> _Execution:
    """One access that passes every `test`, with the thread's counter at this value."""
    period, samples_at = barrier.period or 0, barrier.samples_at
    register, callee_ran = 0, False
    for index, step in enumerate(barrier.steps):
        if step.do == "read_counter":
            register = counter
        elif step.do == "count_down" and register:
            counter = register - 1
        elif step.do == "test_counter":
            if register > 1:
                return _Execution(counter, index + 1, callee_ran)
            counter = period
        elif step.do == "call" and with_call:
            callee_ran = samples_at in (None, counter)
            counter = period if counter == samples_at else counter
    return _Execution(counter, len(barrier.steps), callee_ran)


def _counter_cycle(barrier: Barrier, with_call: bool) -> list[tuple[_Execution, int]]:
    """The executions that repeat for ever once the counter has settled, each with how often it occurs per round."""
    # Above this no step can tell one value from the next, so a long countdown is taken in one stride.
    eventful = len(barrier.steps) + 2 + (barrier.samples_at or 0)
    counter = barrier.period or 0
    history: dict[int, tuple[_Execution, int]] = {}
    while counter not in history:
        execution = _execute(barrier, counter, with_call)
        fall = counter - execution.counter_after
        repeats = max(1, (counter - eventful) // fall) if fall > 0 else 1
        history[counter] = execution, repeats
        counter -= repeats * fall
    return list(history.values())[list(history).index(counter) :]


def _passes(step: Step, activity: GcActivity) -> float:
    if step.during and (activity == "idle" or step.during not in (activity, "cycle")):
        return 0
    return 1 if step.passes is None else step.passes


@lru_cache(maxsize=256)
def follow(barrier: Barrier, activity: GcActivity, with_call: bool = True) -> Path:
    """Without the call, as in code from which the compiler dropped it."""
    cycle = _counter_cycle(barrier, with_call)
    executions = sum(repeats for _, repeats in cycle)
    reached: list[float] = []
    past_tests, calls, callee_runs = 1.0, 0.0, 0.0
    for index, step in enumerate(barrier.steps):
        past_counter = sum(repeats for execution, repeats in cycle if execution.steps_run > index) / executions
        reached.append(past_tests * past_counter if with_call or step.do != "call" else 0)
        if step.do == "call":
            calls = reached[-1]
            callee_runs = past_tests * sum(repeats for each, repeats in cycle if each.callee_ran) / executions
        past_tests *= _passes(step, activity)
    steps, callee = list(zip(barrier.steps, reached, strict=True)), barrier.callee
    own_instructions = sum(share * (step.length + step.stall) for step, share in steps)
    return Path(
        reached=tuple(reached),
        instructions=own_instructions + (callee_runs * callee.instructions if callee else 0),
        system_calls=callee_runs * callee.system_calls if callee else 0,
        slow_paths=next((share for step, share in steps if step.slow), 0),
        calls=calls,
        callee_runs=callee_runs,
    )
