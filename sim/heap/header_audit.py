"""Finds what is wrong with a header layout, without a heap: one object in each state goes through forwarding."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sim.heap.forwarding import Forwarding
from sim.heap.locking import Lock, locked
from sim.heap.markword import (
    ALL_BITS,
    FLAT,
    INLINE_TYPE,
    LOCK_BITS,
    NULL_FREE,
    SELF_FORWARDED_BIT,
    MarkLayout,
    Marks,
)
from sim.scenario.header import BitRange

_TRAITS_BY_CLASS = np.array([0, 0, INLINE_TYPE, NULL_FREE, FLAT])  # class 0 is none
_PLAIN_CLASS, _VALUE_CLASS, _NULL_FREE_CLASS, _FLAT_CLASS = 1, 2, 3, 4
_ADDRESS = np.array([(1 << 30) - 1])  # the last word of an 8g heap
_BIAS_FIELDS = {"thread", "epoch"}


@dataclass(frozen=True)
class State:
    """An object as the application can leave it."""

    name: str
    mark: int
    klass: int = _PLAIN_CLASS


def states(layout: MarkLayout) -> list[State]:
    prototypes = layout.prototypes(_TRAITS_BY_CLASS)
    plain, value = prototypes[[_PLAIN_CLASS]], prototypes[[_VALUE_CLASS]]

    def held(lock: Lock) -> int:
        return int(locked(layout, plain, np.array([lock]), np.array([1]))[0])

    by_field = {
        "hash": State("hashed", int(layout.write("hash", plain, layout.largest("hash"))[0])),
        "biased": State("biased", held(Lock.BIASED)),
        "inline_type": State("value object", int(value[0]), _VALUE_CLASS),
        "larval": State("larval value", int(layout.write("larval", value, 1)[0]), _VALUE_CLASS),
        "null_free": State("null-free array", int(prototypes[_NULL_FREE_CLASS]), _NULL_FREE_CLASS),
        "flat": State("flat array", int(prototypes[_FLAT_CLASS]), _FLAT_CLASS),
    }
    always = [
        State("unlocked", int(plain[0])),
        State("locked", held(Lock.LOCKED)),
        State("inflated", held(Lock.INFLATED)),
    ]
    return always + [state for field, state in by_field.items() if field in layout.fields]


def overlaps(layout: MarkLayout) -> Iterator[str]:
    fields = {"lock": BitRange(0, 2), **layout.fields}
    for (one, bits), (other, other_bits) in itertools.combinations(fields.items(), 2):
        shared = bits.mask & other_bits.mask
        take_turns = "hash" in (one, other) and {one, other} & _BIAS_FIELDS
        if shared and not take_turns:
            where = BitRange(max(bits.low, other_bits.low), shared.bit_count())
            yield f"{one} and {other} overlap in bit{'s' * (where.width > 1)} {where}"


def confusions(layout: MarkLayout) -> Iterator[str]:
    """States that cannot be told apart."""
    forwarding = Forwarding(layout, layout.prototypes(_TRAITS_BY_CLASS))
    but_class = ALL_BITS ^ layout.bits("klass").mask
    for one, other in itertools.combinations(states(layout), 2):
        low_tests_agree = {one.name, other.name} == {"biased", "value object"} and (
            layout.bits("biased") == layout.bits("inline_type")
        )
        if low_tests_agree or not (one.mark ^ other.mark) & but_class:
            yield f"'{one.name}' and '{other.name}' cannot be told apart"
    aged = layout.write("age", _marks(states(layout)[0]), layout.largest("age"))
    for state in (*states(layout), State("aged", int(aged[0]))):
        if forwarding.is_forwarded(_marks(state))[0]:
            low_bits = state.mark & (SELF_FORWARDED_BIT | LOCK_BITS)
            yield f"'{state.name}' ({low_bits:03b}) cannot be told from 'forwarded', so it is never copied"


def losses(layout: MarkLayout) -> Iterator[str]:
    """What does not come back after a header has been used for forwarding."""
    forwarding = Forwarding(layout, layout.prototypes(_TRAITS_BY_CLASS))
    harmed: dict[tuple[str, str], list[str]] = {}
    for state in states(layout):
        mark, klass = _marks(state), np.array([state.klass])
        after = {}
        if not (forwarding.preserved_on_failure(mark)[0] or forwarding.is_forwarded(mark)[0]):
            after["self-forwarding"] = forwarding.undo_self(forwarding.to_self(mark, _ADDRESS), klass)
        if not forwarding.must_preserve(mark)[0]:
            after["a full collection"] = forwarding.reset(forwarding.to_offset(mark, _ADDRESS), klass)
        for cause, restored in after.items():
            if lost := _first_changed(layout, state.mark ^ int(restored[0])):
                harmed.setdefault((cause, lost), []).append(f"'{state.name}'")
    for (cause, lost), names in harmed.items():
        yield f"{cause} destroys the {lost} field of {', '.join(names)}"
    if forwarding.offset(forwarding.to_offset(_marks(states(layout)[0]), _ADDRESS)) != _ADDRESS:
        yield "klass overlaps bits 2..31, which a full collection needs for the new address"


def problems(layout: MarkLayout) -> list[str]:
    return [*overlaps(layout), *confusions(layout), *losses(layout)]


def _marks(state: State) -> Marks:
    return np.array([state.mark], np.uint64)


def _first_changed(layout: MarkLayout, changed_bits: int) -> str | None:
    masks = {"lock": LOCK_BITS} | {field: layout.bits(field).mask for field in ("klass", "biased", *layout.fields)}
    return next((field for field, mask in masks.items() if changed_bits & mask), None)
