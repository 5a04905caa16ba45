"""What a collector writes into the header of an object that it moves, or fails to move, and how it undoes that."""

import numpy as np

from sim.heap.markword import (
    ALL_BITS,
    FORWARDED,
    LOCK_BITS,
    SELF_FORWARDED_BIT,
    UNLOCKED,
    Ints,
    MarkLayout,
    Marks,
    Mask,
)

PRESERVED_MARK_BYTES = 16  # an address and a mark
_LOW_BITS = SELF_FORWARDED_BIT | LOCK_BITS
_POINTER_SHIFT, _OFFSET_SHIFT = 3, 2


class Forwarding:
    """Addresses are in 8-byte words, so a pointer leaves the three low bits free."""

    def __init__(self, layout: MarkLayout, prototypes: Marks) -> None:
        self._layout, self._prototypes = layout, prototypes
        self._scheme = layout.self_forwarding
        self._class_bits = layout.bits("klass").mask

    def to_copy(self, addresses: Ints) -> Marks:
        return addresses.astype(np.uint64) << _POINTER_SHIFT | FORWARDED

    def to_self(self, marks: Marks, addresses: Ints) -> Marks:
        if self._scheme == "overwrite":
            return self.to_copy(addresses)
        return marks | (_LOW_BITS if self._scheme == "low_bits" else SELF_FORWARDED_BIT)

    def is_forwarded(self, marks: Marks) -> Mask:
        forwarded: Mask = marks & _LOW_BITS >= FORWARDED if self._scheme == "bit" else marks & LOCK_BITS == FORWARDED
        return forwarded

    def forwardee(self, marks: Marks, addresses: Ints) -> Ints:
        """Where forwarded objects at these addresses are now."""
        pointers = (marks >> _POINTER_SHIFT).astype(np.int64)
        return pointers if self._scheme == "overwrite" else np.where(marks & SELF_FORWARDED_BIT, addresses, pointers)

    def undo_self(self, marks: Marks, class_words: Ints) -> Marks:
        """The headers of self-forwarded objects after the pause, before any preserved ones are put back."""
        if self._scheme == "overwrite":
            return self.reset(marks, class_words)
        if self._scheme == "low_bits":
            return marks & (ALL_BITS ^ _LOW_BITS) | UNLOCKED
        return marks & (ALL_BITS ^ SELF_FORWARDED_BIT)

    def to_offset(self, marks: Marks, addresses: Ints) -> Marks:
        """A full collection's forwarding. It spares the class, since no copy exists yet to read that from."""
        offsets = addresses.astype(np.uint64) << _OFFSET_SHIFT | FORWARDED
        return marks & self._class_bits | offsets & (ALL_BITS ^ self._class_bits)

    def offset(self, marks: Marks) -> Ints:
        return ((marks & (ALL_BITS ^ self._class_bits)) >> _OFFSET_SHIFT).astype(np.int64)

    def reset(self, marks: Marks, class_words: Ints) -> Marks:
        """Fresh headers, for whichever class each object now seems to have."""
        classes = self._layout.read("klass", marks).astype(np.int64) if self._layout.holds_class else class_words
        return self._prototypes.take(classes, mode="clip")

    def must_preserve(self, marks: Marks) -> Mask:
        """Which headers hold something that a fresh one would lack, by the layout's rule."""
        layout = self._layout
        needed = np.zeros(len(marks), bool)
        for field in layout.preserve:
            if field == "lock":
                needed |= (marks & LOCK_BITS != UNLOCKED) | layout.is_biased(marks)
            else:
                needed |= marks & layout.bits(field).mask != 0
        return needed

    def preserved_on_failure(self, marks: Marks) -> Mask:
        """Bit 2 alone overwrites nothing, so it saves nothing."""
        return self.must_preserve(marks) & (self._scheme != "bit")
