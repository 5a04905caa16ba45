"""What each unit of the JVM's work costs, by area. Beside each area's module is a YAML file of presets."""

from sim.scenario.costs.gc import GcCosts
from sim.scenario.costs.jit import JitCosts
from sim.scenario.costs.memory import MemoryCosts
from sim.scenario.costs.objects import ObjectCosts

AREAS = ("gc", "jit", "objects", "memory")


class Costs(MemoryCosts, ObjectCosts, JitCosts, GcCosts):
    """CPU time and memory per unit of work. The preset gives each one's default, with its source."""
