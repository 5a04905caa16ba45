"""Joins runs of lines into lives of a JVM, and gives each life's entries once and in order."""

import math
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import replace

from sim.gclog.reading import CLOCK_SLACK_S, LONGEST_SILENCES, MOST_SKIPPED_IDS, SAME_ORIGIN_S
from sim.gclog.tidying.direction import Direction
from sim.gclog.tidying.entries import Entry, Run

_MOST_RUNS = 20_000  # the rest stay as they come
_MOST_OPEN_LIVES = 100
_MOST_TURNS, _RECORDS_A_TURN = 20, 10
_TABLES = """
    CREATE TABLE IF NOT EXISTS entry (run, position, digest, is_whole, is_record, text);
    CREATE TABLE IF NOT EXISTS run (number INTEGER PRIMARY KEY, life, rank);
    DELETE FROM entry;
    DELETE FROM run;
"""
# An entry stands where it was first delivered, with the text of its best delivery.
_IN_ORDER = """
    SELECT (SELECT text FROM entry WHERE rowid = best), is_record * (deliveries - 1) FROM (
        SELECT life, position, rank, entry.rowid AS place, is_record,
            row_number() OVER (same ORDER BY rank, entry.rowid) AS delivery,
            first_value(entry.rowid) OVER (same ORDER BY is_whole DESC, entry.rowid DESC) AS best,
            count(*) OVER same AS deliveries
        FROM entry JOIN run ON run.number = entry.run
        WINDOW same AS (PARTITION BY life, coalesce(digest, entry.rowid))
    ) WHERE delivery = 1 ORDER BY life, position, rank, place
"""


class Ordering:
    """Keeps the entries in a database on disk, so that memory does not grow with the log."""

    def __init__(self, database: sqlite3.Connection, entries: Iterable[Entry], direction: Direction) -> None:
        self.repeated_records = 0
        self._database, self._runs = database, [Run(0)]
        self._lives: dict[int, Run] = {}  # by the number of each run that has joined one
        database.executescript(_TABLES)
        database.executemany("INSERT INTO entry VALUES (?, ?, ?, ?, ?, ?)", self._rows(entries, direction))
        database.execute("CREATE INDEX IF NOT EXISTS by_digest ON entry (digest)")
        database.execute("CREATE INDEX IF NOT EXISTS by_position ON entry (position)")
        self._join_runs()

    def texts(self) -> Iterator[str]:
        for text, repeats in self._database.execute(_IN_ORDER):
            self.repeated_records += repeats
            yield text

    def _rows(self, entries: Iterable[Entry], direction: Direction) -> Iterator[tuple[object, ...]]:
        run, is_shuffled, place = self._runs[0], direction.is_shuffled, -math.inf
        for entry in entries:
            if not entry.lines:
                continue
            if not is_shuffled and run.is_broken_by(entry) and len(self._runs) < _MOST_RUNS:
                self._runs.append(run := Run(len(self._runs)))
            position = entry.clock_s if direction.has_times else entry.gc_id
            run.add(entry, position)
            place = run.last if not is_shuffled else place if position is None else position
            is_record = entry.is_record
            self.repeated_records += entry.repeats if is_record else 0
            digest = hash(entry.own_text) if entry.own_text else None
            yield run.number, place, digest, entry.is_whole, is_record, "\n".join(entry.lines)

    def _join_runs(self) -> None:
        """A life is described as one long run, numbered as the earliest of its runs in the file."""
        ranked = sorted(self._runs, key=lambda run: (not run.has_launch, run.first))
        lives: list[Run] = []
        for run in ranked:
            if life := self._life_that_has(run) or self._life_before(run, lives[-_MOST_OPEN_LIVES:]):
                life.number, life.last = min(life.number, run.number), max(life.last, run.last)
                life.longest_silence = max(life.longest_silence, run.longest_silence)
                life.highest_id = max({life.highest_id, run.highest_id} - {None}, key=lambda n: n or 0, default=None)
                life.has_exit |= run.has_exit
            else:
                lives.append(life := replace(run))
            self._lives[run.number] = life
        rows = [(run.number, self._lives[run.number].number, rank) for rank, run in enumerate(ranked)]
        self._database.executemany("INSERT INTO run VALUES (?, ?, ?)", rows)

    def _life_that_has(self, run: Run) -> Run | None:
        """Where the run was delivered before. Two starts may share a header's line, but not a collection's."""
        text = run.first_record if run.has_launch else run.first_text
        for life in self._lives_with(text) if text else ():
            if not (run.has_launch and run.has_exit and life.has_exit):
                return life
        if run.has_launch:
            lives = self._lives_with(run.first_text)
            return next((life for life in lives if not (life.first_record and run.first_record)), None)
        return None

    def _lives_with(self, own_text: str) -> list[Run]:
        numbers = self._database.execute("SELECT DISTINCT run FROM entry WHERE digest = ?", [hash(own_text)])
        return [self._lives[number] for (number,) in numbers if number in self._lives]

    def _life_before(self, run: Run, lives: list[Run]) -> Run | None:
        """The one that the run continues most closely."""
        fitting = [] if run.has_launch else [life for life in lives if self._continues(run, life)]
        return min(fitting, key=lambda life: abs(run.first - life.last), default=None)

    def _continues(self, run: Run, life: Run) -> bool:
        if run.launched_s and life.launched_s and abs(run.launched_s - life.launched_s) > SAME_ORIGIN_S:
            return False
        silence = run.first - life.last
        if silence < -CLOCK_SLACK_S:
            return life.first <= run.first and self._fills_holes(run, life)
        if life.has_exit and silence > CLOCK_SLACK_S:
            return False
        if run.first_id is not None and life.highest_id is not None:
            return abs(run.first_id - life.highest_id) <= MOST_SKIPPED_IDS
        return silence <= max(LONGEST_SILENCES * max(run.longest_silence, life.longest_silence), CLOCK_SLACK_S)

    def _fills_holes(self, run: Run, life: Run) -> bool:
        """Pieces of one log take turns seldom. Two JVMs do so at almost every collection."""
        if not (life.first_id or 0) <= (run.first_id or 0) <= (life.highest_id or 0) + 1:
            return False
        query = "SELECT run FROM entry WHERE position BETWEEN ? AND ? AND is_record ORDER BY position"
        turns, records, was_own = 0, 0, True
        for (number,) in self._database.execute(query, (run.first, min(run.last, life.last))):
            if (is_own := number == run.number) or self._lives.get(number) is life:
                turns, records, was_own = turns + (is_own != was_own), records + 1, is_own
            if turns > _MOST_TURNS:
                return False
        return turns <= max(1, records / _RECORDS_A_TURN)
