"""The collectors, by the name that `gc.collector` gives."""

from sim.gc.collector import Collector
from sim.gc.g1.collector import G1

COLLECTORS: dict[str, type[Collector]] = {"g1": G1}
