"""How locks are written into a header."""

from enum import IntEnum

import numpy as np

from sim.heap.markword import ALL_BITS, LOCK_BITS, LOCK_OWNER_SHIFT, LOCKED, MONITOR, UNLOCKED, Ints, MarkLayout, Marks


class Lock(IntEnum):
    UNLOCKED = 0
    LOCKED = 1
    INFLATED = 2
    BIASED = 3


_LOCK_FIELDS = np.array([UNLOCKED, LOCKED, MONITOR, UNLOCKED], np.uint64)


def locked(layout: MarkLayout, headers: Marks, locks: Ints, owners: Ints) -> Marks:
    """The marks of objects with these unlocked headers. Where a mark is a pointer, the lock must keep the header."""
    marks = headers & (ALL_BITS ^ LOCK_BITS) | _LOCK_FIELDS[locks]
    pointers = owners.astype(np.uint64) << LOCK_OWNER_SHIFT | _LOCK_FIELDS[locks]
    biased = layout.write("thread", layout.write("biased", marks, 1), owners)
    return np.where(locks == Lock.BIASED, biased, np.where(layout.is_displaced(marks), pointers, marks))


def unlocked(layout: MarkLayout, headers: Marks) -> Marks:
    """Headers without their lock or bias."""
    revoked = layout.write("thread", layout.write("biased", headers, 0), 0)
    return np.where(layout.is_biased(headers), revoked, headers) & (ALL_BITS ^ LOCK_BITS) | UNLOCKED
