"""Other scenarios that would explain a log as well as the fitted one, and other days on the same machine.

Each input is off by a log-normal factor. The spreads, as standard deviations of the logarithm, are assumed; they were
chosen with the recordings in view, and docs/accuracy.md says how often the variants' range holds the real figure.
"""

import math
from collections.abc import Mapping
from statistics import NormalDist

from sim.fit.evidence import Evidence
from sim.fit.refine_costs import COSTS_OF
from sim.scenario.model import Scenario
from sim.scenario.platform import Platform
from sim.scenario.workload import Lifetime, Workload
from sim.streams import random_stream

COUNT = 9  # of ten draws alike, one falls below nine others and one above them: so their range holds 80%

_SPREADS = {
    "gc_speed": 0.15,
    "code_speed": 0.2,
    "untimed_costs": 0.4,
    "allocation": 0.04,
    "survival": 0.1,
    "lifetimes": 0.12,
    "live_set": 0.05,
    "unseen_lifetimes": 1.0,
    "clock": 1.0,
}
_OTHER_COLLECTOR, _GUESSED_SURVIVAL, _UNSEEN_LIVE_SET = 0.2, 0.5, 0.15  # each widens one of the spreads
_OTHER_CLOCK_ABOVE = 1.5  # three draws of nine
_LONG_LIVED = 0.2  # of the run


def variants(scenario: Scenario, evidence: Evidence, replay_error: float) -> list[Scenario]:
    """A Latin hypercube, and the same one for every scenario, so that two scenarios meet the same luck."""
    spreads = _SPREADS | {
        name: math.hypot(_SPREADS[name], *further)
        for name, further in {
            "gc_speed": (min(replay_error, 1), _OTHER_COLLECTOR * (scenario.gc.collector not in evidence.collectors)),
            "survival": (_GUESSED_SURVIVAL * (not evidence.has_details),),
            "live_set": (_UNSEEN_LIVE_SET * (not evidence.sees_old),),
        }.items()
    }
    deciles = [NormalDist().inv_cdf((rank + 1) / (COUNT + 1)) for rank in range(COUNT)]
    draws = {name: random_stream(0, f"variant {name}").permutation(deciles) for name in spreads}
    varied = []
    for index in range(COUNT):
        factors = {name: math.exp(spread * draws[name][index]) for name, spread in spreads.items()}
        update = {
            "seed": scenario.seed + index + 1,
            "platform": _platform(scenario.platform, factors, evidence),
            "workload": _workload(scenario, factors, evidence),
        }
        varied.append(scenario.model_copy(update=update))
    return varied


def _platform(platform: Platform, factors: Mapping[str, float], evidence: Evidence) -> Platform:
    untimed = {name for names in COSTS_OF.values() for name in names} - evidence.timed_costs
    changes = dict.fromkeys(untimed, factors["untimed_costs"]) | {"compiled_code": factors["code_speed"]}
    costs = platform.costs.model_copy(
        update={name: getattr(platform.costs, name) * factor for name, factor in changes.items()}
    )
    return platform.model_copy(update={"costs": costs, "cost_scale": platform.cost_scale * factors["gc_speed"]})


def _workload(scenario: Scenario, factors: Mapping[str, float], evidence: Evidence) -> Workload:
    workload = scenario.workload
    shortest_s = min(map(life_s, workload.lifetimes))
    weights = [
        factors["live_set"] if each.leak else 1 if life_s(each) == shortest_s else factors["survival"]
        for each in workload.lifetimes
    ]

    def reweighted(shares: tuple[float, ...]) -> tuple[float, ...]:
        weighted = [share * weight for share, weight in zip(shares, weights, strict=True)]
        return tuple(each / sum(weighted) for each in weighted)

    def rate(bytes_per_s: float | None) -> dict[str, float | None]:
        return {"allocation_rate_bytes_per_s": bytes_per_s and bytes_per_s * factors["allocation"]}

    shares = reweighted(tuple(each.share for each in workload.lifetimes))
    return workload.model_copy(
        update=rate(workload.allocation_rate_bytes_per_s)
        | {
            "live_set_bytes": round(workload.live_set_bytes * factors["live_set"]),
            "lifetimes": tuple(
                _lifetime(each, share, scenario, factors, evidence)
                for each, share in zip(workload.lifetimes, shares, strict=True)
            ),
            "phases": tuple(
                phase.model_copy(
                    update=rate(phase.allocation_rate_bytes_per_s)
                    | {"shares": phase.shares and reweighted(phase.shares)}
                )
                for phase in workload.phases
            ),
        }
    )


def _lifetime(
    lifetime: Lifetime, share: float, scenario: Scenario, factors: Mapping[str, float], evidence: Evidence
) -> Lifetime:
    is_unseen = not evidence.sees_old and life_s(lifetime) > _LONG_LIVED * scenario.duration_s
    changed = longer_lived(lifetime, factors["unseen_lifetimes" if is_unseen else "lifetimes"])
    flips = scenario.workload.mode == "service" and not evidence.knows_clock and factors["clock"] > _OTHER_CLOCK_ABOVE
    clock = {"work": "wall", "wall": "work"}[lifetime.clock] if flips else lifetime.clock
    return changed.model_copy(update={"share": share, "clock": clock})


def life_s(lifetime: Lifetime) -> float:
    return lifetime.mean_s or lifetime.age_s or lifetime.batch_s or math.inf


def longer_lived(lifetime: Lifetime, factor: float) -> Lifetime:
    spans = {name: getattr(lifetime, name) for name in ("mean_s", "age_s", "batch_s")}
    return lifetime.model_copy(update={name: seconds * factor for name, seconds in spans.items() if seconds})
