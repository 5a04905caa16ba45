"""jvmsim: a discrete-event simulator of the HotSpot JVM. The names here, and `sim.events`, are its public API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sim.api import fit_log, inspect_log, load_scenario, predict, run_scenario, run_sweep
    from sim.errors import InputError
    from sim.experiment.predict import Prediction
    from sim.experiment.sweep import SweepRow
    from sim.fit.fitting import Fit
    from sim.fit.hints import LogHints
    from sim.scenario.model import Scenario
    from sim.summary import Summary

__all__ = [
    "Fit",
    "InputError",
    "LogHints",
    "Prediction",
    "Scenario",
    "Summary",
    "SweepRow",
    "fit_log",
    "inspect_log",
    "load_scenario",
    "predict",
    "run_scenario",
    "run_sweep",
]
_HOMES = {"Fit": "sim.fit.fitting", "Prediction": "sim.experiment.predict", "InputError": "sim.errors"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `jvmsim --help` need not wait for numpy."""
    if name not in __all__:
        raise AttributeError(f"module 'sim' has no attribute '{name}'")
    return getattr(import_module(_HOMES.get(name, "sim.api")), name)
