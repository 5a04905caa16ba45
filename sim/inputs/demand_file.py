"""`workload.demand` from a CSV file of time and load, or from a monitoring system's series of requests."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sim.errors import InputError
from sim.inputs.series.cells import NUMBER, decoded, rows_of, time_of
from sim.scenario.draft import Draft
from sim.scenario.limits import MAX_ENTRIES, MAX_FILE_BYTES
from sim.scenario.production import MAX_LOAD, SHORTEST_PERIOD_S
from sim.scenario.units import format_duration, parse_count_rate

_KEY = ("workload", "demand")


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
    if loads := _loads_of_requests(draft, path):
        draft.set(_KEY, [{"at": format_duration(round(at_s, 6)), "load": load} for at_s, load in loads], str(path))
        return
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than 1 MB, the limit for a file of demand; average it over longer steps")
    points = list(_points(path, content))
    if not points:
        raise InputError(f"{path}: expected rows of time and load, got none")
    draft.set(_KEY, [point for _, point in points], draft.where(_KEY))
    draft.origins |= {(*_KEY, index): where for index, (where, _) in enumerate(points)}


def _loads_of_requests(draft: Draft, path: Path) -> list[tuple[float, float]]:
    """Load 1 is the workload's own rate of requests, or else the mean of the series."""
    from sim.inputs.series.demand import as_loads, requests_in  # few runs need it, and it brings in the log reader

    if not (requests := requests_in(path)):
        return []
    usual_per_s = None
    with suppress(ValueError):  # if the rate is there and cannot be read, validation says so
        usual_per_s = parse_count_rate(str(draft.get(("workload", "requests", "rate"))))
    return as_loads(requests, usual_per_s, MAX_ENTRIES)


def _points(path: Path, content: bytes) -> Iterator[tuple[str, dict[str, object]]]:
    times, count = _Times(), 0
    for line, cells in rows_of(str(path), decoded(str(path), content)):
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


def _load(cell: str) -> float:
    if not NUMBER.fullmatch(number := cell.removesuffix("%").strip()):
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
        seconds, clock = time_of(cell)
        is_date = clock != "uptime"
        self._first = first_s, are_dates = self._first or (seconds, is_date)
        if is_date != are_dates:
            raise ValueError(f"expected a {'date' if are_dates else 'duration'}, as in the first row, got '{cell:.40}'")
        at_s = round(seconds - first_s if is_date else seconds, 6)
        if at_s < self._last_s + 0.999 * SHORTEST_PERIOD_S or at_s < 0:
            raise ValueError(f"expected a later time than in the row before, got '{cell:.40}'")
        self._last_s = at_s
        return at_s
