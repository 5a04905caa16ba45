"""The JVM's lines out of what a log store exports: CSV, JSON lines or one JSON document, under any field name."""

import csv
import itertools
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from sim.gclog.lines import GC_TEXT

Record = dict[str, str]
"""Nested fields have dotted names."""

_SAMPLE_RECORDS = 200
_USUAL_FIELDS = ("log", "MESSAGE", "message")  # Docker's, journald's, and most log shippers'
_SENDER_FIELD = re.compile(
    r"(?i)(?:^|[\W_])(?:pod|container|instance|host|task|node|service|app|(?:log_?)?stream|source|pid|dyno|replica|log)"
    r"(?:[\W_]?(?:name|id))?$"
)
_JSON_LINE = re.compile(r'^\{ ?".*\} *$\n?', re.MULTILINE)
_JSON_OPENING = re.compile(r'\s*(?:\[\s*)*(?:\{\s*"|(?<=[\[\s])")')
_SPACE = re.compile(r"\s*")
_COLUMN_NAME = re.compile(r"[^\d\[][^\[\]:]{0,80}|")
_LONGEST_CELL_CHARS = 1 << 24


class Messages:
    """Learns from the first records with GC lines which field holds them."""

    def __init__(self, line_break: str) -> None:
        self._line_break = line_break
        self._field: str | None = None
        self._is_sender: dict[str, bool] = {}

    def lines(self, records: Iterable[Record]) -> Iterator[str]:
        records = iter(records)
        while batch := list(itertools.islice(records, _SAMPLE_RECORDS)):
            self._learn(batch)
            yield "".join(map(self._line, batch))

    def in_json_lines(self, block: str) -> str:
        """Other lines stay as they are: an application may write JSON between the JVM's lines."""
        if self._field is None:
            self._learn([record for line in _JSON_LINE.findall(block) for record in _json_records(line) or ()])
        return _JSON_LINE.sub(self._json_line, block)

    def _json_line(self, line: re.Match[str]) -> str:
        records = _json_records(line[0])
        return line[0] if records is None else "".join(map(self._line, records))

    def _learn(self, records: list[Record]) -> None:
        if self._field is None:
            votes = Counter(name for record in records for name, text in record.items() if GC_TEXT.search(text))
            self._field = max(votes, key=lambda name: (votes[name], name in _USUAL_FIELDS), default=None)

    def _line(self, record: Record) -> str:
        field = next((name for name in (self._field, *_USUAL_FIELDS) if name in record), None)
        if field is None:
            return ""
        text = record[field]
        if text.startswith('{"') and (inner := _json_records(text)):  # the store kept Docker's own JSON
            text = next((inner[0][name] for name in _USUAL_FIELDS if name in inner[0]), text)
        sender = "/".join(value for name, value in record.items() if name != field and self._names_sender(name))
        prefix = f"[from/{'_'.join(sender.split())}] " if sender else ""
        return prefix + self._line_break.join(text.splitlines()) + "\n"

    def _names_sender(self, name: str) -> bool:
        if name not in self._is_sender:
            self._is_sender[name] = name not in (*_USUAL_FIELDS, "stream") and bool(_SENDER_FIELD.search(name))
        return self._is_sender[name]


def _json_records(text: str) -> list[Record] | None:
    try:
        return list(_records(json.loads(text), "", {}))
    except (ValueError, RecursionError):
        return None


def _records(node: Any, name: str, inherited: Record) -> Iterator[Record]:
    """One for each entry of the innermost lists, with the fields of what surrounds it."""
    record, lists = dict(inherited), list[tuple[str, list[Any]]]()
    _flatten(node, name, record, lists)
    if not lists or any(GC_TEXT.search(text) for text in record.values()):
        yield record
        return
    own = {name: record.pop(name) for name in _USUAL_FIELDS if name in record}
    yield record | own
    for list_name, entries in lists:
        for entry in entries:
            yield from _records(_as_fields(entry), f"{list_name}[]", record)


def _flatten(node: Any, name: str, record: Record, lists: list[tuple[str, list[Any]]]) -> None:
    if isinstance(node, dict):
        for key, value in node.items():
            _flatten(value, f"{name}.{key}" if name else key, record, lists)
    elif isinstance(node, list):
        lists.append((name, node))
    elif isinstance(node, str | int):
        record[name] = str(node)


def _as_fields(entry: Any) -> Any:
    """A list within a list is a row: Loki's `[time, line]`, or CloudWatch's pairs of `field` and `value`."""
    if not isinstance(entry, list):
        return entry
    if all(isinstance(cell, dict) and "field" in cell for cell in entry):
        return {str(cell["field"]): cell.get("value") for cell in entry}
    return {str(place): cell for place, cell in enumerate(entry)}


def is_json_document(head: str) -> bool:
    """As against JSON lines, and against a log, which also begins with a bracket."""
    if not _JSON_OPENING.match(head):
        return False
    if head.lstrip()[0] == "[":
        return True
    first_line = head.lstrip().partition("\n")[0]
    return first_line[0] == "{" and _json_records(first_line) is None and not _JSON_LINE.search(head, len(first_line))


def document_records(text: str) -> Iterator[Record]:
    """Documents may follow each other, as pages of a query do."""
    decoder, place = json.JSONDecoder(), 0
    while (space := _SPACE.match(text, place)) and space.end() < len(text):
        document, place = decoder.raw_decode(text, space.end())
        yield from _records(document, "", {})


class Table(NamedTuple):
    delimiter: str
    names: list[str]

    def records(self, lines: Iterable[str]) -> Iterator[Record]:
        csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL_CHARS))
        last = len(self.names) - 1
        for row in csv.reader(lines, delimiter=self.delimiter):
            if len(row) > last:  # a last column that nobody quoted may hold the delimiter
                yield dict(zip(self.names, [*row[:last], self.delimiter.join(row[last:])], strict=True))


def table_in(head: str) -> Table | None:
    """A log has commas too. A table has whole GC lines in one column, and either quotes them or names its columns."""
    if not (found := GC_TEXT.search(head)):
        return None
    start = head.rfind("\n", 0, found.start()) + 1
    top, sample = head.split("\n", 10)[:10], head[start:].split("\n", _SAMPLE_RECORDS)[:_SAMPLE_RECORDS]
    tables = []
    for delimiter in ",;\t|":
        rows = [row for row in _rows(sample, delimiter) if any(map(GC_TEXT.search, row))]
        if not rows:
            continue
        width = min(map(len, rows))
        headers = [
            row for row in _rows(top, delimiter) if 1 < len(row) == width and all(map(_COLUMN_NAME.fullmatch, row))
        ]
        is_quoted = any(re.search(rf'(?:^|[{delimiter}])"[^"]*(?:{GC_TEXT.pattern})', line) for line in sample[:20])
        has_header = headers and all(row[0] != headers[0][0] for row in rows if row[0])  # else it is a line's prefix
        is_named = has_header and (delimiter != "," or _holds_whole_lines(rows, width, delimiter))
        if is_named or (is_quoted and not sample[0].startswith("{")):
            names = headers[0] if headers else [""] * width
            tables.append(Table(delimiter, [f"{place} {name.strip()}" for place, name in enumerate(names)]))
    return max(tables, key=lambda table: len(table.names), default=None)


def _rows(lines: list[str], delimiter: str) -> list[list[str]]:
    try:
        return list(csv.reader(lines, delimiter=delimiter))
    except csv.Error:
        return []


def _holds_whole_lines(rows: list[list[str]], width: int, delimiter: str) -> bool:
    cells = [
        cell for row in rows for cell in [*row[: width - 1], delimiter.join(row[width - 1 :])] if GC_TEXT.search(cell)
    ]
    return sum(cell.count("[") == cell.count("]") for cell in cells) >= 0.8 * len(cells)
