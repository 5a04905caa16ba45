"""The program's methods, drawn from the workload's description of them."""

import numpy as np

from sim.scenario.model import Scenario
from sim.streams import random_stream

# Assumed: what compiled code takes per call and per bytecode, and how many methods loop.
_CALL_S, _BYTECODE_S = 2e-9, 0.3e-9
_LOOPING_SHARE, _MEDIAN_BACK_EDGES = 0.25, 6
_HOT_SITE_SHARE = 0.7
_MAX_COMPILED_BYTES = 8000


class Methods:
    """Arrays with an entry per method, hottest first. Rates are per second of fully compiled CPU time."""

    def __init__(self, scenario: Scenario) -> None:
        described = scenario.workload.methods
        # A stream per quantity, so that a larger program has the same hot methods.
        sizes, loops, lengths, sites = (
            random_stream(scenario.seed, f"method {name}") for name in ("sizes", "loops", "loop lengths", "call sites")
        )
        self.count = count = described.count
        weights = np.arange(1, count + 1) ** -float(described.skew)
        self.time_share = weights / weights.sum()
        self.bytecode_bytes = np.ceil(described.mean_size_bytes * sizes.lognormal(-0.5, 1, count)).clip(
            1, _MAX_COMPILED_BYTES
        )
        back_edges = (loops.random(count) < _LOOPING_SHARE) * _MEDIAN_BACK_EDGES * lengths.lognormal(0, 1.5, count)
        self.call_s = _CALL_S + self.bytecode_bytes * _BYTECODE_S * (1 + back_edges / 2)
        self.calls_per_s = self.time_share / self.call_s
        self.back_edges_per_s = self.calls_per_s * back_edges
        self.called_from_hot_sites = sites.random(count) < _HOT_SITE_SHARE
