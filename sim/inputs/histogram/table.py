"""Reads a histogram's rows."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from sim.errors import InputError
from sim.gclog.attachment import Attachment
from sim.gclog.sources import Opened
from sim.gclog.text import Source, read_blocks

_HEADING = r"num +#instances +#bytes"
_ROW = r"(\d{1,7}): +(\d{1,18}) +(\d{1,18}) +(\S+)"
_START = re.compile(rf"^[ \t]*(?:{_HEADING}|1: +\d+ +\d+ +[\[A-Za-z])".encode(), re.MULTILINE)
_LINE = re.compile(rf"^[ \t]*(?:{_ROW}|Total +(\d{{1,18}}) +(\d{{1,18}})).*\n", re.MULTILINE)
_OF_A_LOG = re.compile(rb"\[(?:Full )?GC|\[gc|Class Histogram|CommandLine flags")  # a log may hold histograms too
_MOST_LINES_BEFORE = 20  # the pid, a prompt, the launcher's notices
_FILLER = re.compile(r"jdk\.internal\.vm\.Filler")
_SMALLEST_OBJECT_BYTES = 8
_SHORT_TAIL = 0.1


class Row(NamedTuple):
    name: str
    """As the JVM spells it, such as `[B`."""
    instances: int
    size_bytes: int

    @property
    def mean_bytes(self) -> float:
        return self.size_bytes / self.instances


@dataclass(frozen=True, kw_only=True)
class ClassHistogram(Attachment):
    rows: tuple[Row, ...]
    """Without the fillers that plug gaps in the heap. A last one with no name is what only the total tells."""
    is_cut_off: bool

    @property
    def size_bytes(self) -> int:
        return sum(row.size_bytes for row in self.rows)

    @property
    def instances(self) -> int:
        return sum(row.instances for row in self.rows)

    @property
    def is_nearly_whole(self) -> bool:
        """Sizes fall off faster than with the square of the rank, so the rest is below as many again of the last."""
        return not self.is_cut_off or len(self.rows) * self.rows[-1].size_bytes < _SHORT_TAIL * self.size_bytes


def is_histogram(opening: bytes) -> bool:
    opening = re.sub(rb"\r\n?", b"\n", opening.replace(b"\xc2\xa0", b" "))
    if not (start := _START.search(opening)):
        return False
    before = opening[: start.start()]
    return before.count(b"\n") <= _MOST_LINES_BEFORE and not _OF_A_LOG.search(before)


def read_histogram(source: Source, files: Opened) -> ClassHistogram:
    rows, total, count = list[Row](), None, 0
    for block in read_blocks(source, files.warnings):
        # Only the total can be told to be whole without the end of its line.
        text = block + "\n" if not block.endswith("\n") and "Total" in block[block.rfind("\n") :] else block
        for rank, instances, size_bytes, name, all_instances, all_bytes in _LINE.findall(text):
            if rank == "1":
                rows, total, count = [], None, count + 1
            if not rank:
                total = Row("", int(all_instances), int(all_bytes))
            elif int(size_bytes) >= _SMALLEST_OBJECT_BYTES * int(instances) > 0:
                rows.append(Row(name, int(instances), int(size_bytes)))
    if total and total.size_bytes < sum(row.size_bytes for row in rows):  # cut off within the number
        total = None
    if total:
        listed_instances, listed_bytes = sum(row.instances for row in rows), sum(row.size_bytes for row in rows)
        rest = Row("", total.instances - listed_instances, total.size_bytes - listed_bytes)
        rows += [rest] if rows and rest.size_bytes >= _SMALLEST_OBJECT_BYTES * rest.instances > 0 else []
    if not (rows := [row for row in rows if not _FILLER.search(row.name)]):
        raise InputError(f"{source.name}: the class histogram has no rows; take it with 'jcmd PID GC.class_histogram'")
    if count > 1:
        files.warnings.append(f"{source.name}: holds {count} class histograms; the last is read")
    return ClassHistogram(name=source.name, rows=tuple(rows), is_cut_off=total is None)
