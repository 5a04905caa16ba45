"""The statistical compiler: what compiling each method at each tier costs and yields."""

import numpy as np

from sim.jit.methods import Methods
from sim.scenario.costs import Costs
from sim.scenario.model import Scenario

# By tier, all assumed. Tier 3's profiling makes it about 30% slower than tier 2.
_OVER_PLAIN_C1 = (1, 1.1, 1.43)
_CODE_PER_BYTECODE = np.array([0, 12, 14, 38, 13])
_CODE_HEADER_BYTES, _CODE_UNIT_BYTES = 400, 128
_CALLEES_PER_BYTECODE = 2.5  # bytecode that C2 adds to each byte of its own, if every callee can be inlined


class StatisticalCompiler:
    """Tables with a row per tier and a column per method."""

    def __init__(self, scenario: Scenario, methods: Methods, costs: Costs) -> None:
        limits, sizes = scenario.jit.inlining, methods.bytecode_bytes
        fits = (sizes <= limits.max_size_bytes) | (methods.called_from_hot_sites & (sizes <= limits.hot_size_bytes))
        inlined = fits & limits.enabled
        with_callees = sizes * (1 + _CALLEES_PER_BYTECODE * sizes[inlined].sum() / sizes.sum())
        self.bytecode_bytes = np.array([sizes, sizes, sizes, sizes, with_callees])
        per_bytecode_s = [0, costs.c1_bytecode_s, costs.c1_bytecode_s, 1.5 * costs.c1_bytecode_s, costs.c2_bytecode_s]
        self.cpu_s = self.bytecode_bytes * np.array(per_bytecode_s)[:, None]
        code_bytes = _CODE_HEADER_BYTES + self.bytecode_bytes * _CODE_PER_BYTECODE[:, None]
        self.code_bytes = np.ceil(code_bytes / _CODE_UNIT_BYTES) * _CODE_UNIT_BYTES
        self.code_bytes[0] = 0
        factors = [costs.interpreter_slowdown, *(costs.c1_slowdown * over for over in _OVER_PLAIN_C1), 1]
        self.slowdown = np.array(factors)[:, None] + ~inlined * costs.java_call_s / methods.call_s
