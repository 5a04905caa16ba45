"""The collectors, by the name that `gc.collector` gives."""

import re
from pkgutil import resolve_name

from sim.errors import InputError, SettingError, did_you_mean
from sim.gc.collector import Collector
from sim.scenario.model import Scenario

# Named, not imported: a run needs only one.
_BUILT_IN = {
    "serial": "sim.gc.generational.serial:Serial",
    "parallel": "sim.gc.generational.parallel:Parallel",
    "g1": "sim.gc.g1.collector:G1",
    "zgc": "sim.gc.zgc.single:SingleGenerationZgc",
    "shenandoah": "sim.gc.shenandoah.collector:Shenandoah",
}
_GENERATIONAL_ZGC = "sim.gc.zgc.generational:GenerationalZgc"
REGISTERED: dict[str, type[Collector]] = {}


def register_collector(name: str, collector: type[Collector]) -> None:
    """Make a collector of your own available as `gc.collector: NAME`."""
    if name in _BUILT_IN or not re.fullmatch(r"[a-z][a-z0-9_-]*", name):
        raise InputError(f"'{name}': expected a lower-case word that is not a built-in collector's name")
    REGISTERED[name] = collector


def collector_type(scenario: Scenario) -> type[Collector]:
    name, known = str(scenario.gc.collector), [*_BUILT_IN, *REGISTERED]
    if name not in known:
        raise SettingError(
            "gc.collector", f"expected one of {', '.join(known)}; got '{name}'{did_you_mean(name, known)}"
        )
    if name in REGISTERED:
        return REGISTERED[name]
    built_in: type[Collector] = resolve_name(_GENERATIONAL_ZGC if scenario.gc.generational else _BUILT_IN[name])
    return built_in
