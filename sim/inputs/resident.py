"""Whether a measure of a process's memory is what the JVM took, as a container is charged for it."""

from collections.abc import Sequence
from statistics import median

from sim.events import CycleEnded, Event, Pause
from sim.scenario.units import MB

_SINGLE_GENERATION_ZGC_CYCLE = "Garbage Collection"


def doubt_of_memory(peak_bytes: float, events: Sequence[Event], is_working_set: bool = False) -> str | None:
    """Why it is not, given the collections of its time."""
    collections = [each for each in events if isinstance(each, Pause | CycleEnded)]
    if not is_working_set and any(each.name == _SINGLE_GENERATION_ZGC_CYCLE for each in collections):
        return "ZGC with one generation maps its heap three times, and RSS counts each; use the container's working set"
    used_bytes = median([each.heap_before_bytes for each in collections if each.heap_before_bytes] or [0])
    if peak_bytes < used_bytes:
        return f"its {peak_bytes / MB:,.0f} MB is less than the {used_bytes / MB:,.0f} MB that the heap alone held"
    return None
