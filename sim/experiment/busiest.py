"""A short run that stands for a long one at its worst."""

import itertools
from collections.abc import Iterator

from sim.experiment.variants import life_s, longer_lived
from sim.runtime.schedule import Stage, stages
from sim.scenario.model import Scenario
from sim.scenario.workload import Phase

_LIVES_PER_WINDOW = 3


def busiest_window(scenario: Scenario, length_s: float) -> Scenario:
    """A warm service in its busiest phase, holding all that it leaks in the whole run. Of a batch, just the start.

    Data that would outlive a third of the window lives only so long, and more of it is made, so as much is alive.
    """
    workload = scenario.workload
    if length_s >= scenario.duration_s or workload.mode == "batch":
        return scenario.model_copy(update={"duration_s": min(length_s, scenario.duration_s)})
    steady = scenario.model_copy(update={"workload": workload.model_copy(update={"bursts": ()})})
    schedule = list(_within_duration(steady))
    leaks = [each.leak for each in workload.lifetimes]
    leaked_bytes = sum(
        seconds * stage.activity.bytes_per_s * sum(itertools.compress(stage.activity.shares, leaks))
        for stage, seconds in schedule
    )
    peak, _ = max(schedule, key=lambda pair: (pair[0].paced, pair[0].activity.bytes_per_s))
    cuts = [1 if each.leak else max(1, _LIVES_PER_WINDOW * life_s(each) / length_s) for each in workload.lifetimes]
    shares = [share * cut * (not leak) for share, cut, leak in zip(peak.activity.shares, cuts, leaks, strict=True)]
    shortest = min(range(len(shares)), key=lambda index: life_s(workload.lifetimes[index]))
    shares[shortest] = max(0.0, 1 - sum(shares) + shares[shortest])
    phase = workload.phases[peak.phase_index] if peak.phase_index < len(workload.phases) else None
    update = {
        "live_set_bytes": workload.live_set_bytes + round(leaked_bytes),
        "warm_up_s": 0,
        "lifetimes": tuple(longer_lived(each, 1 / cut) for each, cut in zip(workload.lifetimes, cuts, strict=True)),
        "phases": (
            (phase or Phase.model_validate({"duration": "1s"})).model_copy(
                update={"duration_s": length_s, "shares": tuple(share / sum(shares) for share in shares)}
            ),
        ),
        "bursts": tuple(each.model_copy(update={"at_s": min(each.at_s, length_s / 2)}) for each in workload.bursts),
    }
    return scenario.model_copy(
        update={
            "duration_s": length_s,
            "jit": scenario.jit.model_copy(update={"warm": True}),
            "workload": workload.model_copy(update=update),
        }
    )


def _within_duration(scenario: Scenario) -> Iterator[tuple[Stage, float]]:
    left_s = scenario.duration_s
    for stage in stages(scenario):
        yield stage, min(stage.length_s, left_s)
        if (left_s := left_s - stage.length_s) <= 0:
            return
