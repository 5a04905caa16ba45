"""The flags that JDK 8 ran with, as later JDKs would be given them."""

import math
import re
from collections.abc import Iterable

from sim.scenario.units import MB

_LARGEST_REGION_BYTES = 32 * MB
# The list also has the collector and the sizes that these led to.
_SUPERSEDED = re.compile(
    r"-XX:(-Use(Serial|Parallel|ParallelOld|G1)GC|.AggressiveHeap|\w+RAM(Fraction|Percentage)?=.*)"
)
# JDK 8 checks few ranges. Later ones refuse what lies outside these.
_RANGES = {
    **dict.fromkeys(
        ("G1HeapWastePercent", "G1MixedGCLiveThresholdPercent", "G1OldCSetRegionThresholdPercent"), (0, 100)
    ),
    "G1ReservePercent": (0, 50),
    "MaxGCPauseMillis": (1, math.inf),
    "MaxNodeLimit": (1000, 10**8),
    "MaxTenuringThreshold": (0, 16),
    "SurvivorRatio": (1, math.inf),
    "TargetSurvivorRatio": (0, 100),
    "TieredStopAtLevel": (0, 4),
}


def region_bytes(wanted_bytes: int) -> int:
    """JDK 8 rounds down to a power of two, and later JDKs up."""
    return min(1 << max(wanted_bytes, MB).bit_length() - 1, _LARGEST_REGION_BYTES)


def modernised(flags: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(_modernised(flag) for flag in flags if not _SUPERSEDED.fullmatch(flag)))


def _modernised(flag: str) -> str:
    if flag == "-XX:+UseParallelOldGC":
        return "-XX:+UseParallelGC"
    name, _, value = flag.removeprefix("-XX:").partition("=")
    if name == "InitialHeapSize":  # JDK 8 lists -Xms under this name, which by itself sets no minimum
        return f"-Xms{value}"
    if name == "G1HeapRegionSize" and value.isdecimal() and int(value):
        return f"-XX:{name}={region_bytes(int(value))}"
    if name in _RANGES and value.isdecimal():
        least, most = _RANGES[name]
        return f"-XX:{name}={min(max(int(value), least), most)}"
    return flag
