"""A finding, and its remedy."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

from sim.scenario.units import GB, MB, format_size

Level = Literal["serious", "warning", "note", "good"]


@dataclass(frozen=True)
class Remedy:
    reason: str
    flags: str = ""
    settings: Mapping[str, object] = field(default_factory=dict)
    """By dotted key, for what is not a JVM flag."""
    caveat: str = ""
    """What must be said wherever the setting is shown."""

    @property
    def written(self) -> str:
        return " ".join([self.flags, *(f"{key}={value}" for key, value in self.settings.items())]).strip()


@dataclass(frozen=True)
class Finding:
    level: Level
    title: str
    evidence: str
    remedy: Remedy | None = None
    is_cause: bool = False
    """It explains other findings, so it comes before them."""
    figure: str = ""
    above: float = 0
    """The key of the summary that measures the fault, which is there while that is above this."""
    doubt: Literal["likely", "possible"] | None = None
    """Of a prediction, whose findings are no facts."""

    @property
    def rank(self) -> int:
        """The graver, the lower."""
        return 2 * get_args(Level).index(self.level) + (not self.is_cause)


def round_size(size_bytes: float) -> str:
    """Rounded up to what a person would type."""
    step_bytes = GB if size_bytes > 3 * GB else 128 * MB if size_bytes > 512 * MB else 16 * MB
    return format_size(math.ceil(size_bytes / step_bytes) * step_bytes)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
