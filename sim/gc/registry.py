"""The collectors, by the name that `gc.collector` gives."""

import re

from sim.errors import InputError, SettingError, did_you_mean
from sim.gc.collector import Collector
from sim.gc.g1.collector import G1
from sim.gc.generational.parallel import Parallel
from sim.gc.generational.serial import Serial
from sim.gc.shenandoah.collector import Shenandoah
from sim.gc.zgc.generational import GenerationalZgc
from sim.gc.zgc.single import SingleGenerationZgc
from sim.scenario.model import Scenario

_BUILT_IN: dict[str, type[Collector]] = {
    "serial": Serial,
    "parallel": Parallel,
    "g1": G1,
    "zgc": SingleGenerationZgc,
    "shenandoah": Shenandoah,
}
REGISTERED: dict[str, type[Collector]] = {}


def register_collector(name: str, collector: type[Collector]) -> None:
    """Make a collector of your own available as `gc.collector: NAME`."""
    if name in _BUILT_IN or not re.fullmatch(r"[a-z][a-z0-9_-]*", name):
        raise InputError(f"'{name}': expected a lower-case word that is not a built-in collector's name")
    REGISTERED[name] = collector


def collector_type(scenario: Scenario) -> type[Collector]:
    name, known = str(scenario.gc.collector), _BUILT_IN | REGISTERED
    if name not in known:
        raise SettingError(
            "gc.collector", f"expected one of {', '.join(known)}; got '{name}'{did_you_mean(name, known)}"
        )
    return GenerationalZgc if scenario.gc.generational else known[name]
