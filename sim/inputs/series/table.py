"""Series in CSV: a column of times, and a column for each series or one that names it. Grafana exports both."""

import math
import re
from itertools import zip_longest

from sim.errors import InputError
from sim.gclog.lines import GC_TEXT
from sim.inputs.series.cells import NUMBER, rows_of, time_of
from sim.inputs.series.samples import Samples

_TIME_HEADER = re.compile(r"(?i)^@?(?:time|date|uptime|elapsed)")
_LABEL = re.compile(r'(\w+)="([^"]*)"')
_MISSING = frozenset({"", "nan", "null", "undefined", "none", "n/a", "#n/a", "-", "inf", "+inf", "-inf"})
_VALUE = re.compile(
    rf"(?P<number>{NUMBER.pattern})\s*(?P<multiple>[kKMGT]i?|Mil|m)?\s*(?P<unit>%|B|[a-zµ]*|[a-zA-Z]*/\w+)"
)
_CELL = re.compile(r"[^\s\[]*|[\d.+-].{0,34}|[\w:]*\{\w+=.*\}")  # never the message of a log store's export
_LINE = re.compile(r"[\r\n]+")
_DATE = re.compile(r"\d{4}[-/]\d\d[-/]\d\d|\d{10}")
_MOST_ROWS_ABOVE, _MOST_ODD = 12, 0.15  # an odd row is then refused with its line
_Rows = list[tuple[int, list[str]]]


def is_table(opening: bytes) -> bool:
    text = opening.decode(errors="replace")
    if "\0" in text or GC_TEXT.search(text) or len(lines := _LINE.split(text)[:-1]) < 2:
        return False
    # Without commas no number is unclear. That is for the reader to say.
    text = "\n".join(lines).replace(",", "." if re.search("[;\t]", lines[-1]) else ";")
    try:
        headers, records = _split(list(rows_of("", text)))
    except InputError:
        return False
    rows = [cells[headers[:1] == ["Series"] :] for _, cells in records]  # Grafana's legends are free text
    has_values = any(sum(cell[:1].isdecimal() for cell in cells) > 1 for cells in rows)
    return has_values and sum(not all(map(_CELL.fullmatch, cells)) for cells in rows) <= _MOST_ODD * len(rows)


def read_table(name: str, text: str) -> list[Samples]:
    headers, rows = _split(list(rows_of(name, text)))
    at = next((index for index, header in enumerate(headers) if _TIME_HEADER.match(header)), 0)
    columns = range(len(headers) or max((len(cells) for _, cells in rows), default=0))
    naming = [index for index in columns if index != at and _holds_names(rows, index)]
    found: dict[tuple[int, tuple[str, ...]], Samples] = {}
    for line, cells in rows:
        try:
            if len(cells) > len(columns):
                raise ValueError(f"expected {len(columns)} columns, as in the header, got {len(cells)}")
            cells += [""] * (len(columns) - len(cells))
            time_s, clock = time_of(cells[at])
            for index in (index for index in columns if index != at and index not in naming):
                if (key := (index, tuple(cells[each] for each in naming))) not in found:
                    title, labels = _titled(headers, index, {each: cells[each] for each in naming})
                    found[key] = Samples(title, labels, clock)
                if clock != (samples := found[key]).clock:
                    raise ValueError(f"expected a time written as in the first row, got '{cells[at]:.40}'")
                value, unit = _value(cells[index])
                samples.points.append((time_s, value))
                samples.unit = unit or samples.unit
        except ValueError as error:
            raise InputError(f"{name}:{line}: {error}") from error
    return list(found.values())


def _split(rows: _Rows) -> tuple[list[str], _Rows]:
    """The header, and the records under it. A title, or CloudWatch's notes on the query, may stand above."""
    first = next((index for index, (_, cells) in enumerate(rows[:_MOST_ROWS_ABOVE]) if _is_record(cells)), 1)
    names, headers = ([[], [], *(cells for _, cells in rows[:first])])[-2:]
    if len(names) >= len(headers) > 1 and _TIME_HEADER.match(names[0]) and not _TIME_HEADER.match(headers[0]):
        headers = [f"{name} {unit}" for name, unit in zip_longest(names, headers, fillvalue="")]  # a row of units
    return headers, rows[first:]


def _is_record(cells: list[str]) -> bool:
    if cells[0][:1].isdecimal():
        return len(cells) > 1 or bool(_DATE.match(cells[0]) or NUMBER.fullmatch(cells[0]))
    return len(cells) > 2 and any(map(_DATE.match, cells)) and bool(_VALUE.fullmatch(cells[-1]))


def _holds_names(rows: _Rows, index: int) -> bool:
    present = [cells[index] for _, cells in rows if index < len(cells) and cells[index].lower() not in _MISSING]
    return bool(present) and not any(re.match(r"[\d.+-]", cell) for cell in present)


def _titled(headers: list[str], index: int, names: dict[int, str]) -> tuple[str, dict[str, str]]:
    """Labels come from a legend such as `name{pod="a"}`, and from columns such as `pod`."""
    words, labels = [headers[index]] if headers else [], {}
    for column, cell in names.items():
        if not headers or headers[column].lower() in ("series", "metric", "name", "__name__"):
            words.append(cell)
        else:
            labels[headers[column].lower()] = cell
    legend = " ".join(word for word in words if word.lower() != "value")
    labels |= _LABEL.findall(legend)
    return " ".join([labels.pop("__name__", ""), re.sub(r"\{.*\}", "", legend)]).strip(), labels


def _value(cell: str) -> tuple[float, str]:
    if cell.lower() in _MISSING:
        return math.nan, ""
    if not (found := _VALUE.fullmatch(cell)):
        raise ValueError(f"expected a number of 0 or more, such as 1.5 or 512 MiB, got '{cell:.40}'")
    multiple, unit = found["multiple"] or "", found["unit"]
    if multiple.endswith("i"):
        unit = "B"
    power = -1 if multiple == "m" else " KMGT".index(multiple[:1].upper())
    return float(found["number"]) * (1024.0 if unit == "B" else 1000.0) ** power, unit
