"""From log files, in any order, to one stream of records."""

import itertools
import shutil
import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from sim.errors import InputError
from sim.events import OutOfMemory
from sim.gclog.parser import Parser, Records
from sim.gclog.parts import Part, blocks_of, in_order
from sim.gclog.reading import Reading, Stretch
from sim.gclog.text import STANDARD_INPUT, name_of


def read_records(paths: Sequence[Path], warnings: list[str]) -> Iterator[Records]:
    """In batches. A `Stretch` precedes each unbroken run of events, and may have none."""
    if not paths:
        raise InputError("expected at least one GC log")
    paths = [file for path in paths for file in _files_of(path)]
    with ExitStack() as stack:
        names = {}
        for path in dict.fromkeys(paths):
            # Ordering files takes a first look at each, and a pipe can be read only once.
            is_spooled = len(paths) > 1 and (path == STANDARD_INPUT or path.is_fifo())
            names[_spooled(path, stack) if is_spooled else path] = name_of(path)
        faults: list[str] = []
        has_events = False
        for chain in in_order(list(names)):
            has_events |= yield from _read_chain(chain, names, warnings, faults)
        if not has_events:
            raise InputError(faults[0])
        warnings += faults


def _files_of(path: Path) -> list[Path]:
    """A folder stands for the rotated files in it, and a simulated run's for its log."""
    try:
        if path == STANDARD_INPUT or not path.is_dir():
            return [path]
        if (path / "summary.json").is_file() and (path / "gc.log").is_file():
            return [path / "gc.log"]
        files = [file for file in path.iterdir() if file.is_file() and file.suffix != ".html" and file.name[0] != "."]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if not files:
        raise InputError(f"{path}: holds no run or GC log")
    return sorted(files)


def _spooled(path: Path, stack: ExitStack) -> Path:
    copy = Path(stack.enter_context(TemporaryDirectory()), "gc.log")
    source = sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(path.open("rb"))
    with copy.open("wb") as file:
        shutil.copyfileobj(source, file)
    return copy


def _read_chain(
    chain: list[Part], names: dict[Path, str], warnings: list[str], faults: list[str]
) -> Generator[Records, None, bool]:
    """One parser reads on from file to file, since rotation may fall in the middle of a record."""
    parser, has_events = Parser(), False
    reading = parser.reading
    for part, following in zip(chain, [*chain[1:], None], strict=True):
        name, blocks = names[part.path], blocks_of(part, warnings)
        opening = next(blocks, "")
        for records in parser.parse(itertools.chain([opening], blocks), finishes=not following or bool(following.gap)):
            _refuse_unmodelled(reading, name)
            has_events = has_events or any(not isinstance(record, Stretch | OutOfMemory) for record in records)
            yield records
        if following and following.gap:
            warnings.append(f"{name}: {following.gap}; is a rotated file left out?")
            reading.skip_gap()
        warnings += _losses(reading, name)
    if not has_events:
        if "\0" in opening:
            raise InputError(f"{name}: {_not_text(opening)}")
        faults.append(f"{name}: no GC lines found; expected a log of -Xlog:gc*, or of JDK 8's -XX:+PrintGCDetails")
    return has_events


def _refuse_unmodelled(reading: Reading, name: str) -> None:
    collector = reading.facts.get("collector")
    if collector == "cms":
        raise InputError(f"{name}: a log of the CMS collector, which jvmsim does not model")
    if collector == "shenandoah" and reading.facts.get("jdk") == 8:
        raise InputError(f"{name}: a log of JDK 8's backport of Shenandoah, whose format jvmsim does not read")


def _losses(reading: Reading, name: str) -> Iterator[str]:
    if reading.unread_lines:
        yield f"{name}: {reading.unread_lines} GC line(s) were cut off or not understood"
    if gaps := reading.missing_ids:
        others = f", and {len(gaps) - 1} more such runs" if gaps[1:] else ""
        yield f"{name}: GC({gaps[0][0]}) to GC({gaps[0][-1]}) are missing{others}; their time is left out"
    reading.unread_lines, reading.missing_ids = 0, []


def _not_text(opening: str) -> str:
    if "G\0C\0" in opening or "g\0c\0" in opening:
        return "is UTF-16, as Windows PowerShell's '>' writes; save it as UTF-8, or let the JVM write the file itself"
    return "is not UTF-8 text; unpack any archive other than gzip first"
