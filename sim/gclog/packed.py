"""A sequence of events that stays small, for logs with millions of them."""

import io
import pickle
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields
from operator import attrgetter
from typing import Any, overload

from sim.events import Event, Pause, PhaseEnded, PhaseTime, Space
from sim.gclog.quick import new_pause, new_phase_ended

_CHUNK_EVENTS = 2048
_QUICK: dict[type, Callable[..., Event]] = {Pause: new_pause, PhaseEnded: new_phase_ended}


def _restore(kind: type, values: tuple[Any, ...]) -> Any:
    return _QUICK.get(kind, kind)(**dict(zip(_NAMES[kind], values, strict=True)))


def _reducer(kind: type) -> Callable[[Any], tuple[Any, ...]]:
    """A frozen dataclass's own way of pickling is several times slower."""
    values = attrgetter(*_NAMES[kind])
    if kind in (Space, PhaseTime):
        return lambda part: (kind, values(part))
    return lambda event: (_restore, (kind, values(event)))


_NAMES: dict[type, list[str]] = {
    kind: [field.name for field in fields(kind)] for kind in (Space, PhaseTime, *Event.__subclasses__())
}
_REDUCERS = {kind: _reducer(kind) for kind in _NAMES}


class PackedEvents(Sequence[Event]):
    """Keeps events compressed, in chunks. Iterating, and slicing a window, unpack only a chunk at a time."""

    def __init__(self, events: Iterable[Event]) -> None:
        self._chunks: list[bytes] = []
        self._rest: list[Event] = []
        self._unpacked: tuple[int, list[Event]] = (-1, [])
        self.extend(events)

    def extend(self, events: Iterable[Event]) -> None:
        self._rest += events
        packed = len(self._rest) - len(self._rest) % _CHUNK_EVENTS
        for start in range(0, packed, _CHUNK_EVENTS):
            pickler = pickle.Pickler(buffer := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
            pickler.dispatch_table = _REDUCERS
            pickler.dump(self._rest[start : start + _CHUNK_EVENTS])
            self._chunks.append(zlib.compress(buffer.getbuffer(), level=1))
        del self._rest[:packed]

    def __len__(self) -> int:
        return len(self._chunks) * _CHUNK_EVENTS + len(self._rest)

    def __iter__(self) -> Iterator[Event]:
        for number in range(len(self._chunks) + 1):
            yield from self._chunk(number)

    @overload
    def __getitem__(self, index: int) -> Event: ...

    @overload
    def __getitem__(self, index: slice) -> list[Event]: ...

    def __getitem__(self, index: int | slice) -> Event | list[Event]:
        if isinstance(index, slice):
            return [self[place] for place in range(len(self))[index]]
        number, place = divmod(range(len(self))[index], _CHUNK_EVENTS)
        return self._chunk(number)[place]

    def _chunk(self, number: int) -> list[Event]:
        if number == len(self._chunks):
            return self._rest
        if number != self._unpacked[0]:
            self._unpacked = number, pickle.loads(zlib.decompress(self._chunks[number]))
        return self._unpacked[1]
