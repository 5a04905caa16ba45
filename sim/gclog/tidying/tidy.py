"""From a file whose lines are wrapped, mixed, repeated or out of order, to a clean file for each JVM."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing

from sim.errors import InputError
from sim.gclog.lines import GC_TEXT
from sim.gclog.sources import Scratch
from sim.gclog.text import Source, read_blocks
from sim.gclog.tidying.direction import Direction
from sim.gclog.tidying.entries import entries_of
from sim.gclog.tidying.ordering import Ordering
from sim.gclog.tidying.senders import Senders
from sim.gclog.tidying.wrapping import parted, rejoined, wrap_in

_INNER_BREAK = "\x1e"  # keeps the lines of one exported record together while records change places
_NAMED_SENDERS = 4


def tidied(source: Source, scratch: Scratch, warnings: list[str]) -> list[Source]:
    try:
        with closing(sqlite3.connect(scratch.new_path())) as database:
            database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
            senders = _store_lines(source, database, warnings)
            tidy = [_written(source._replace(sender=sender), database, scratch, warnings) for sender in senders]
    except (OSError, sqlite3.Error) as error:
        raise InputError(f"{source.name}: its lines need sorting in temporary files, which failed: {error}") from error
    if len(senders) > 1:
        names = ", ".join(repr(sender.strip().replace("[from/", "[")) for sender in senders[:_NAMED_SENDERS])
        more = f" and {len(senders) - _NAMED_SENDERS} more" if senders[_NAMED_SENDERS:] else ""
        warnings.append(
            f"{source.name}: holds the lines of {len(senders)} JVMs, marked {names}{more}; each is read on its own"
        )
    return tidy or [source]


def _lines(source: Source, warnings: list[str]) -> Iterator[str]:
    head = next(filter(GC_TEXT.search, read_blocks(source, [])), "")
    blocks = read_blocks(source, warnings, _INNER_BREAK)
    lines: Iterator[str] = (line for block in blocks for line in block.removesuffix("\n").split("\n"))
    # A JSON string may hold half a surrogate pair, which no file or database takes.
    lines = (line if line.isascii() else line.encode(errors="replace").decode() for line in lines)
    return rejoined(lines, wrap) if (wrap := wrap_in(head)) else lines


def _store_lines(source: Source, database: sqlite3.Connection, warnings: list[str]) -> list[str]:
    """Returns the senders, in the order of their first lines."""
    senders = Senders(_lines(source, []))
    rows = ((senders.of(line), line) for line in _lines(source, warnings))
    database.execute("CREATE TABLE line (sender, text)")
    database.executemany("INSERT INTO line VALUES (?, ?)", rows)
    database.execute("CREATE INDEX by_sender ON line (sender)")
    having_gc_lines = "SELECT sender FROM line WHERE instr(text, 'GC') GROUP BY sender ORDER BY min(rowid)"
    return [sender for (sender,) in database.execute(having_gc_lines)]


def _written(source: Source, database: sqlite3.Connection, scratch: Scratch, warnings: list[str]) -> Source:
    def stored(order: str) -> Iterator[str]:
        query = f"SELECT text FROM line WHERE sender = ? ORDER BY rowid {order}"
        return (text for (text,) in database.execute(query, [source.sender]))

    direction = Direction(stored("ASC"))
    lines = (line for text in stored("DESC" if direction.is_reversed else "ASC") for line in text.split(_INNER_BREAK))
    ordering = Ordering(database, entries_of(parted(lines)), direction)
    with (path := scratch.new_path()).open("w", encoding="utf-8") as file:
        file.writelines(f"{text}\n" for text in ordering.texts())
    if ordering.repeated_records:
        warnings.append(f"{source.name}: {ordering.repeated_records} GC record(s) came more than once, and count once")
    return source._replace(path=path)
