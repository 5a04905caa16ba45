"""A series as its file has it, before it is known what it measures."""

from dataclasses import dataclass, field
from typing import Literal

Clock = Literal["uptime", "zoned", "local"]
"""Seconds since the JVM started; Unix time; or dates that name no zone, counted as if they were in UTC."""


@dataclass
class Samples:
    title: str
    """A metric's name, or a column's header. Prometheus drops the name from what a function returns."""
    labels: dict[str, str]
    clock: Clock
    points: list[tuple[float, float]] = field(default_factory=list)
    """Times and values, in any order. NaN is a missing value."""
    unit: str = ""
    """What follows the numbers in their cells, apart from a multiple such as Ki."""
    is_as_scraped: bool = False
    """The title is surely the name of these values, and not a legend over what was computed from them."""

    @property
    def legend(self) -> str:
        labels = ",".join(f"{key}={value}" for key, value in self.labels.items())
        return f"{self.title}{f'{{{labels}}}' if labels else ''}"[:80]
