"""What lines of any log have: numbers, sizes and times."""

import re
from datetime import datetime
from functools import lru_cache

from sim.scenario.units import GB, KB, MB

MS = r"(\d+[.,]\d+) ?ms$"
SIZE = r"(\d+[BKMGT])"
EPOCH_S = 1e9  # a later time is a date, not an uptime
_UNITS = {"B": 1, "K": KB, "M": MB, "G": GB, "T": 1024 * GB}


def compiled(pattern: str) -> re.Pattern[str]:
    """With numbers no longer than a JVM writes, so that a damaged line cannot overflow the arithmetic."""
    return re.compile(pattern.replace(r"\d+", r"\d{1,19}+"), re.ASCII)


# A prefix may have brackets too, so the last group counts.
DECORATORS = compiled(
    r"\[(?:\d[\d.,]*[mn]?s|\d{4}-\d\d-\d\dT[\d:.,+-]+|\d+|info|debug|trace|gc[\w,]*) *\](?:\[[^\[\]]*\])* (?!\[)"
)
GC_TEXT = compiled(r"GC\(\d+\) |\]\[gc[\w,]* *\] |\[(?:Full )?GC[ (\[\d-]|CommandLine flags: |\d secs\]")
"""Found in most lines of a GC log, and in few others."""
_UPTIME = compiled(r"\[(\d+[.,]\d+)s *\]")
# Not the end of a number or date.
_JDK_8_UPTIME = compiled(r"(\d(?<!\d\d)(?<!\d[.,]\d)(?<!:\d\d:\d)\d{0,18}+[.,]\d{3}): ")
_COUNTED = compiled(r"\[(\d+)(ms|ns) *\]")
_DATE = compiled(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[.,]\d{3}[+-]\d{4}")


def number(text: str) -> float:
    """The JVM writes decimals by the locale."""
    return float(text.replace(",", "."))


@lru_cache(maxsize=4096)
def bytes_of(text: str) -> int:
    """Of `512K`, or `1,5G`."""
    return round(number(text[:-1]) * _UNITS[text[-1]])


def date_in(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(found[0]) if (found := _DATE.search(text)) else None
    except ValueError:
        return None


def jdk_8_clock_in(stamps: str) -> float | None:
    """Two threads' stamps may be shuffled together. They are then as good as equal."""
    if uptimes := _JDK_8_UPTIME.findall(stamps):
        return number(uptimes[-1])
    return date.timestamp() if (date := date_in(stamps)) else None


def clock_in(decorators: str) -> float | None:
    """Uptime if a unified log's decorators have it, else whatever clock they have."""
    if found := _UPTIME.search(decorators):
        return float(found[1].replace(",", "."))
    if counts := _COUNTED.findall(decorators):
        return min(int(count) / (1e3 if unit == "ms" else 1e9) for count, unit in counts)
    return date.timestamp() if (date := date_in(decorators)) else None
