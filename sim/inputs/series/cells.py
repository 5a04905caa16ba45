"""The rows and times of a CSV file, as spreadsheets and dashboards save it."""

import codecs
import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

from sim.errors import InputError
from sim.inputs.series.samples import Clock
from sim.scenario.units import parse_duration

NUMBER = re.compile(r"\+?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?")
_GROUPED = re.compile(r"([1-9]\d?\d?([,.' \xa0\u202f])\d{3}(?:\2\d{3})*)((?!\2)[.,]\d+)?(?![\d.,:])")
_DECIMAL_COMMA = re.compile(r'(?m)[;\t]"?(?:0,\d+|\d+,(?:\d\d?|\d{4,}))(?![\d,])')
_DAY_FIRST = re.compile(r"^(\d\d)\.(\d\d)\.(\d{4})\b")
_CLOCK = re.compile(r"(\d{1,6}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
_LEAST_UNIX_TIME = 1e9  # 2001 in seconds, and far beyond the longest run


def decoded(name: str, content: bytes) -> str:
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")  # a header may be in any code page
    if "\0" in text:
        raise InputError(f"{name}: not text; save it as CSV")
    return text


def rows_of(name: str, text: str) -> Iterator[tuple[int, list[str]]]:
    """Those that are not empty, with their line numbers, and with decimal points for decimal commas."""
    lines = re.split(r"\r\n|\r|\n", text.rstrip())
    delimiter = next((each for each in ";\t" if each in lines[-1]), ",")
    unclear_mark = _unclear_mark(text, delimiter)
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in rows:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not (rows.line_num == 1 and cells == ["sep="]):
                yield rows.line_num, [_with_decimal_point(cell, unclear_mark) for cell in cells]
    except csv.Error as error:
        raise InputError(f"{name}:{rows.line_num}: {error}") from error


def _unclear_mark(text: str, delimiter: str) -> str:
    """The one that may part thousands in `1,500` or `1.500`. Semicolons go with decimal commas."""
    if delimiter != "," and _DECIMAL_COMMA.search(text):
        return "."
    return "" if delimiter == ";" else ","


def _with_decimal_point(cell: str, unclear_mark: str) -> str:
    """And without marks between thousands."""
    if grouped := _GROUPED.match(cell):
        digits, mark, fraction = grouped.groups()
        if fraction or digits.count(mark) > 1 or mark not in ".,":
            cell = digits.replace(mark, "") + cell[len(digits) :]
        elif mark == unclear_mark:
            raise csv.Error(f"'{cell:.40}' may be thousands or a decimal; write it without a mark for thousands")
    return cell.replace(",", ".")


def time_of(cell: str) -> tuple[float, Clock]:
    """In seconds."""
    if NUMBER.fullmatch(cell):
        number = float(cell)
        seconds = number / 1000 if number >= 1000 * _LEAST_UNIX_TIME else number
        return seconds, "zoned" if number >= _LEAST_UNIX_TIME else "uptime"
    if clock := _CLOCK.fullmatch(cell):
        return int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3] or 0), "uptime"
    with suppress(ValueError):
        return parse_duration(cell), "uptime"
    with suppress(ValueError):
        written = _DAY_FIRST.sub(r"\3-\2-\1", cell).replace("/", "-")
        date = datetime.fromisoformat(re.sub(r" ?(?:UTC|GMT)$", "Z", written))
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp(), "zoned" if date.tzinfo else "local"
    why = "; in that form the day may come first or second" * bool(re.match(r"\d\d?/\d\d?/", cell))
    raise ValueError(f"expected a time such as 90, 10min, 01:30:00 or 2025-03-01T09:00:00, got '{cell:.40}'{why}")
