"""Which settings only the IR compiler reads."""

from sim.scenario.code import Shape
from sim.scenario.jit import Ir
from sim.scenario.model import Scenario


def ignored_by_compiler(scenario: Scenario) -> list[str]:
    """A warning for each setting that needs the IR compiler, if the scenario runs the other."""
    if scenario.jit.model == "ir":
        return []
    changed = {"jit.ir": scenario.jit.ir != Ir(), "workload.methods.shape": scenario.workload.methods.shape != Shape()}
    for name, barrier in scenario.barriers.items():
        changed[f"barriers.{name}.fault"] = barrier.fault is not None
        changed[f"barriers.{name}.callee.inline"] = barrier.callee is not None and barrier.callee.inline
    return [f"{key} has no effect unless jit.model is ir" for key, is_changed in changed.items() if is_changed]
