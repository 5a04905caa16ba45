"""What a program does over hours in production: demand and retained data over time, forced collections, soft caches."""

from itertools import pairwise
from typing import Annotated, Literal, Self, TypeVar

from pydantic import AfterValidator, Field, model_validator

from sim.errors import SettingError
from sim.scenario.section import Section
from sim.scenario.units import ByteRate, Duration, PositiveSize, Size, Sizes, Span, format_duration

SHORTEST_PERIOD_S = 10e-6  # the schedule cannot tell moments apart that are much closer
MAX_LOAD = 1000
Cause = Literal["system_gc", "metadata", "periodic", "heap_dump", "heap_inspection", "gc_locker"]


def _long_enough(period_s: float) -> float:
    if period_s < SHORTEST_PERIOD_S:
        raise ValueError("expected a period of at least 10us")
    return period_s


Period = Annotated[Span, AfterValidator(_long_enough)]


class DemandPoint(Section):
    """A step in a service's traffic."""

    at_s: Duration
    """From this time until the next point's."""
    load: Annotated[float, Field(ge=0, le=MAX_LOAD)]
    """Multiplies the traffic. 0 is idle. Before the first point it is 1."""


class RetainedPoint(Section):
    """A corner of the curve of retained data."""

    at_s: Duration
    """When."""
    size_bytes: Size
    """How much. The first point's is in the old generation from the start, and the last one's stays."""


Point = TypeVar("Point", DemandPoint, RetainedPoint)


def check_order(key: str, points: tuple[Point, ...]) -> None:
    for index, (earlier, later) in enumerate(pairwise(points), 1):
        if later.at_s - earlier.at_s < 0.999 * SHORTEST_PERIOD_S:
            raise SettingError(
                f"{key}.{index}.at",
                f"expected a time at least 10us after the point before, which is at {format_duration(earlier.at_s)}",
            )


class ForcedCollection(Section):
    """A collection that happens however much room the heap has."""

    at_s: Duration
    """When it first happens."""
    cause: Cause
    """`gc_locker` is a young pause. The others trace the whole heap; a dump or an inspection stops the world for it."""
    every_s: Period | None = None
    """Repeats it with this period."""
    until_s: Duration | None = None
    """No repeat comes later."""
    hold_s: Duration = 0
    """Further time at the safepoint of a `heap_dump` or `heap_inspection`, such as writing the dump."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.until_s is not None and self.until_s < self.at_s:
            raise SettingError("until", "expected a time no earlier than 'at'")
        if self.hold_s and self.cause not in ("heap_dump", "heap_inspection"):
            raise SettingError("hold", "only a heap_dump or a heap_inspection holds the safepoint")
        return self


class Soft(Section):
    """A cache of soft references. It fills any heap, until a collector clears it."""

    fill_rate_bytes_per_s: ByteRate
    """What is added while every look-up misses, at load 1, on top of `allocation_rate`."""
    size_bytes: PositiveSize | None = None
    """All that could be cached. Look-ups hit, and keep entries in use, by the share that is held. Default: no end."""
    object_size: Sizes | None = None
    """Mean size of its objects, which are never humongous. Default: `workload.object_size`."""
    initial_bytes: Size = 0
    """In the old generation from the start."""

    @model_validator(mode="after")
    def _starts_within_its_size(self) -> Self:
        if self.size_bytes and self.initial_bytes > self.size_bytes:
            raise SettingError("initial", "expected at most the cache's 'size'")
        return self
