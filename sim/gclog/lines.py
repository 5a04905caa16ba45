"""The lines of a unified log (`-Xlog`), apart from their decorators."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import IO

from sim.errors import InputError

_GZIP_MAGIC = b"\x1f\x8b"
# Whatever a container runtime or a shell put before the decorators is skipped.
_DECORATED = re.compile(r"((?:\[[^\[\]]*\])+) ?(?=[^\[]|$)")
_UPTIME = re.compile(r"\[(\d+[.,]\d+)s *\]")
_COUNTED = re.compile(r"\[(\d+)(ms|ns) *\]")
_DATE = re.compile(r"\[(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[.,]\d+[+-]\d{4})\]")


def read_lines(path: Path, warnings: list[str]) -> Iterator[tuple[str, str]]:
    """Each line's decorators and message."""
    try:
        with path.open("rb") as file:
            content: IO[bytes] | gzip.GzipFile = (
                gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == _GZIP_MAGIC else file
            )
            for line in io.TextIOWrapper(content, encoding="utf-8-sig", errors="replace"):
                found = None if line.startswith("GC(") else _DECORATED.search(line)
                yield (found[1], line[found.end() :].rstrip()) if found else ("", line.rstrip())
    except EOFError:
        warnings.append(f"{path}: the gzip file is cut short; read as far as it goes")
    except (OSError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def number(text: str) -> float:
    """The JVM writes decimals by the locale."""
    return float(text.replace(",", "."))


def time_of(decorators: str) -> float | None:
    """Uptime if the decorators have it, else whatever clock they have."""
    if found := _UPTIME.search(decorators):
        return number(found[1])
    if counts := _COUNTED.findall(decorators):
        return min(int(count) / (1e3 if unit == "ms" else 1e9) for count, unit in counts)
    try:
        return datetime.fromisoformat(found[1]).timestamp() if (found := _DATE.search(decorators)) else None
    except ValueError:
        return None
