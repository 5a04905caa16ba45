"""`workload.demand` from a CSV file of time and load, as a spreadsheet or a monitoring system saves it."""

import codecs
import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from sim.errors import InputError
from sim.scenario.draft import Draft
from sim.scenario.limits import MAX_ENTRIES, MAX_FILE_BYTES
from sim.scenario.production import MAX_LOAD, SHORTEST_PERIOD_S
from sim.scenario.units import format_duration, parse_duration

_KEY = ("workload", "demand")
_NUMBER = re.compile(r"\+?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?")
_CLOCK = re.compile(r"(\d{1,6}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
_LEAST_UNIX_TIME = 1e9  # 2001 in seconds, and far beyond the longest run


def inline_demand(draft: Draft, folder: Path) -> None:
    """Where the setting names a file, relative to `folder`, put its points there, each with its line as origin."""
    if not isinstance(name := draft.get(_KEY), str):
        return
    draft.files.add(path := folder / name)
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(draft.describe(_KEY, f"expected points or a CSV file; {path}: {reason}")) from error
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than 1 MB, the limit for a file of demand; average it over longer steps")
    points = list(_points(path, content))
    if not points:
        raise InputError(f"{path}: expected rows of time and load, got none")
    draft.set(_KEY, [point for _, point in points], draft.where(_KEY))
    draft.origins |= {(*_KEY, index): where for index, (where, _) in enumerate(points)}


def _points(path: Path, content: bytes) -> Iterator[tuple[str, dict[str, object]]]:
    times, count = _Times(), 0
    for line, cells in _rows(path, content):
        where = f"{path}:{line}"
        if not count and not any(re.match(r"[\d.+-]", cell) for cell in cells):
            continue  # a header
        if (count := count + 1) > MAX_ENTRIES:
            raise InputError(f"{where}: over the limit of {MAX_ENTRIES:,} rows; average them over longer steps")
        if len(cells) != 2:
            raise InputError(f"{where}: expected two columns, time and load, got {len(cells)}")
        try:
            yield where, {"at": format_duration(times.next_s(cells[0])), "load": _load(cells[1])}
        except ValueError as error:
            raise InputError(f"{where}: {error}") from error


def _rows(path: Path, content: bytes) -> Iterator[tuple[int, list[str]]]:
    """Those that are not empty, with their line numbers, and with decimal points for decimal commas."""
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")  # a header may be in any code page
    if "\0" in text:
        raise InputError(f"{path}: not text; save it as CSV")
    lines = re.split(r"\r\n|\r|\n", text.rstrip())
    delimiter = next((each for each in ";\t" if each in lines[-1]), ",")
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in rows:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if delimiter == "," and (unclear := [cell for cell in cells if re.fullmatch(r"[1-9]\d?\d?,\d{3}", cell)]):
                raise csv.Error(f"'{unclear[0]}' may be thousands or a decimal; write it without a comma")
            if cells:
                yield rows.line_num, [cell.replace(",", ".") for cell in cells]
    except csv.Error as error:
        raise InputError(f"{path}:{rows.line_num}: {error}") from error


def _load(cell: str) -> float:
    if not _NUMBER.fullmatch(number := cell.removesuffix("%").strip()):
        raise ValueError(f"expected a load of 0 or more, such as 1.5, got '{cell:.40}'")
    if (load := float(number) / (100 if cell.endswith("%") else 1)) > MAX_LOAD:
        raise ValueError(
            f"a load of {load:g} is over the limit of {MAX_LOAD}; divide it by the traffic that the workload describes"
        )
    return load


class _Times:
    """Dates count from the first row. Other times are from the start of the run."""

    def __init__(self) -> None:
        self._first: tuple[float, bool] | None = None
        self._last_s = -1.0

    def next_s(self, cell: str) -> float:
        seconds, is_date = _time(cell)
        self._first = first_s, are_dates = self._first or (seconds, is_date)
        if is_date != are_dates:
            raise ValueError(f"expected a {'date' if are_dates else 'duration'}, as in the first row, got '{cell:.40}'")
        at_s = round(seconds - first_s if is_date else seconds, 6)
        if at_s < self._last_s + 0.999 * SHORTEST_PERIOD_S or at_s < 0:
            raise ValueError(f"expected a later time than in the row before, got '{cell:.40}'")
        self._last_s = at_s
        return at_s


def _time(cell: str) -> tuple[float, bool]:
    """In seconds, and whether it is a date."""
    if _NUMBER.fullmatch(cell):
        number = float(cell)
        return number / 1000 if number >= 1000 * _LEAST_UNIX_TIME else number, number >= _LEAST_UNIX_TIME
    if clock := _CLOCK.fullmatch(cell):
        return int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3] or 0), False
    with suppress(ValueError):
        return parse_duration(cell), False
    with suppress(ValueError):
        date = datetime.fromisoformat(cell)
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp(), True
    raise ValueError(f"expected a time such as 90, 10min, 01:30:00 or 2025-03-01T09:00:00, got '{cell:.40}'")
