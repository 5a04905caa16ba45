"""The objects, a row each. A reference is the row of the object that it points to."""

from collections.abc import Iterator
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim.heap.interface import Work
from sim.heap.markword import Ints, Mask

NULL = -1
DANGLING = -2
"""A reference to memory that has been freed."""


class Space(IntEnum):
    EDEN = 0
    SURVIVOR = 1
    OLD = 2
    LARGE = 3


_BATCH = 1 << 16
_COLUMNS = {
    "mark": np.uint64,
    "displaced": np.uint64,
    "class_word": np.int32,
    "size_bytes": np.int32,
    "space": np.uint8,
    "position": np.int64,
    "colour": np.uint8,
    "tag": np.int32,
}


class ObjectTable:
    mark: NDArray[np.uint64]
    displaced: NDArray[np.uint64]
    """The header that a lock keeps while the mark points to it."""
    class_word: NDArray[np.int32]
    """The class, unless the layout keeps it in the mark."""
    size_bytes: NDArray[np.int32]
    space: NDArray[np.uint8]
    position: NDArray[np.int64]
    """Bytes from the start of the space, which give the object's region and cards."""
    colour: NDArray[np.uint8]
    """Marking's bitmap and stack. 0 needs no marking."""
    tag: NDArray[np.int32]
    """A field that the verifier knows the object by. Collectors only copy it."""
    slots: NDArray[np.int32]
    """Every reference field, object after object."""
    first_slot: NDArray[np.int32]
    """Where each object's fields begin in `slots`, and where the last one's end."""

    def __init__(self) -> None:
        self.roots: Ints = np.empty(0, np.int32)
        self._buffers: dict[str, NDArray[Any]] = {}
        for name, dtype in (*_COLUMNS.items(), ("slots", np.int32)):
            self._replace(name, np.empty(0, dtype))
        self._replace("first_slot", np.zeros(1, np.int32))

    def __len__(self) -> int:
        return len(self.mark)

    def append(self, slot_counts: Ints, slots: Ints, **columns: Ints | int) -> None:
        """Add objects. Columns that are not given are 0."""
        self._extend("first_slot", len(slot_counts), len(self.slots) + np.cumsum(slot_counts))
        self._extend("slots", len(slots), slots)
        for name in _COLUMNS:
            self._extend(name, len(slot_counts), columns.get(name, 0))

    def slot_counts(self, rows: Ints | None = None) -> Ints:
        return np.diff(self.first_slot) if rows is None else self.first_slot[1:][rows] - self.first_slot[rows]

    def slots_of(self, rows: Ints) -> Ints:
        """The indices of these objects' fields."""
        counts = self.slot_counts(rows)
        indices: Ints = np.repeat(self.first_slot[rows] - (np.cumsum(counts, dtype=np.int32) - counts), counts)
        indices += np.arange(len(indices), dtype=np.int32)
        return indices

    def owners(self, slots: Ints) -> Ints:
        return np.searchsorted(self.first_slot, slots.astype(np.int32), side="right") - 1

    def chosen(self, rows: Ints) -> Mask:
        mask = np.zeros(len(self), bool)
        mask[rows] = True
        return mask

    def oldest_first(self, objects: Mask) -> Ints:
        """Copies keep the order of allocation, as on the cohort heap, so that regions die whole."""
        spaces = (np.flatnonzero(objects & (self.space == space)) for space in (Space.OLD, Space.SURVIVOR, Space.EDEN))
        return np.concatenate([rows[np.argsort(self.position[rows], kind="stable")] for rows in spaces])

    def work(self, rows: Ints) -> Work:
        return Work(float(self.size_bytes[rows].sum()), len(rows), float(self.slot_counts(rows).sum()))

    def numbered(self, rows: Ints) -> Ints:
        """Each object's row in a table of only these, in this order. The others get DANGLING."""
        new_rows = np.full(len(self), DANGLING, np.int32)
        new_rows[rows] = np.arange(len(rows), dtype=np.int32)
        return new_rows

    def keep(self, rows: Ints, new_rows: Ints | None = None) -> None:
        """Free all but these objects, and close up the table in this order.

        References follow `new_rows`. A collector reads those from forwarding pointers, so they can be wrong.
        """
        new_rows = self.numbered(rows) if new_rows is None else new_rows
        new_rows = np.append(new_rows, np.array([DANGLING, NULL], np.int32))  # so that those two map to themselves
        new_rows[(new_rows >= len(rows)) | (new_rows < DANGLING)] = DANGLING
        self.roots = new_rows[self.roots]
        first_slot = np.append(np.int32(0), np.cumsum(self.slot_counts()[rows], dtype=np.int32))
        slots = np.empty(first_slot[-1], np.int32)
        for batch in batches(len(rows)):
            fields = new_rows[self.slots[self.slots_of(rows[batch])]]
            slots[first_slot[batch.start] :][: len(fields)] = fields
        self._replace("slots", slots)
        self._replace("first_slot", first_slot)
        for name in _COLUMNS:
            self._replace(name, getattr(self, name)[rows])

    def _replace(self, name: str, values: NDArray[Any]) -> None:
        self._buffers[name] = values
        setattr(self, name, values)

    def _extend(self, name: str, count: int, values: Ints | int) -> None:
        used, buffer = len(getattr(self, name)), self._buffers[name]
        if used + count > len(buffer):
            buffer = self._buffers[name] = np.empty(2 * (used + count), buffer.dtype)  # untouched pages cost nothing
            buffer[:used] = getattr(self, name)
        buffer[used : used + count] = values
        setattr(self, name, buffer[: used + count])


def batches(count: int) -> Iterator[slice]:
    """Work on a whole heap goes in pieces, so that its temporary arrays stay small."""
    return (slice(start, start + _BATCH) for start in range(0, count, _BATCH))


def points_into(objects: Mask, references: Ints) -> Mask:
    return np.append(objects, [False, False])[references]  # what NULL and DANGLING index
