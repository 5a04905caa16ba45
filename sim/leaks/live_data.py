"""All that the floors of a log show, over however many starts of the JVM."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from sim.events import Event, JvmStarted, Listener
from sim.leaks.ending import without_death
from sim.leaks.episodes import Rise, Surge, Thrashing, highest_surge, lasting_rise, longest_thrashing
from sim.leaks.floors import Floors
from sim.leaks.leak import Leak, leak_in
from sim.leaks.soft_cache import SoftCache, soft_cache_in
from sim.scenario.units import MB


@dataclass(frozen=True)
class LiveData:
    """Each is of the latest start that shows one."""

    leak: Leak | None = None
    soft_cache: SoftCache | None = None
    surge: Surge | None = None
    thrashing: Thrashing | None = None
    rise: Rise | None = None
    restarted_since_leak: bool = False

    @property
    def leak_description(self) -> str:
        if not self.leak:
            return ""
        return ("This is from before a restart. " if self.restarted_since_leak else "") + self.leak.description

    @property
    def figures(self) -> dict[str, float | str]:
        """Keys of a log's summary."""
        figures: dict[str, float | str] = {}
        if leak := self.leak:
            figures |= {
                "leak": self.leak_description,
                "leak_mb_per_s": leak.bytes_per_s / MB,
                "leak_since_s": leak.since_s,
                "leak_held_mb": leak.held_bytes / MB,
            }
            if leak.time_left_s is not None:
                figures["leak_time_left_s"] = leak.time_left_s
        if cache := self.soft_cache:
            figures |= {
                "soft_cache": cache.description,
                "soft_cache_fill_mb_per_s": cache.fill_bytes_per_s / MB,
                "soft_cache_floor_mb": cache.floor_bytes / MB,
            }
        return figures


class LiveDataWatch:
    """A missing rotated file does not break a trend, but a restart does."""

    def __init__(self) -> None:
        self._floors, self._earlier = Floors(), LiveData()

    def follow(self, stretch: Iterable[Event]) -> Iterator[Event]:
        """Hands on the events of one unbroken stretch."""
        listen = None
        for event in stretch:
            listen = listen or self._listener_from(event)
            listen(event)
            yield event

    def _listener_from(self, first: Event) -> Listener:
        if (last := self._floors.last) and (type(first) is JvmStarted or first.time_s < last.time_s):
            found = self.conclude()
            self._floors, self._earlier = Floors(), replace(found, restarted_since_leak=bool(found.leak))
        return self._floors

    def conclude(self, heap_max_bytes: float | None = None) -> LiveData:
        """`heap_max_bytes` is for a log that does not begin with its JVM's start."""
        floors, earlier = self._floors, self._earlier
        limit_bytes = floors.heap_max_bytes or heap_max_bytes
        leak, cache = leak_in(floors, limit_bytes), soft_cache_in(floors, limit_bytes)
        surge = thrashing = rise = None
        if heap_bytes := limit_bytes or floors.capacity_bytes:
            series = without_death(floors.series, limit_bytes)
            surge = None if cache else highest_surge(series, heap_bytes)
            thrashing, rise = longest_thrashing(series, heap_bytes), lasting_rise(series, heap_bytes)
        return LiveData(
            leak or earlier.leak,
            cache or earlier.soft_cache,
            surge or earlier.surge,
            thrashing or earlier.thrashing,
            rise or earlier.rise,
            not leak and earlier.restarted_since_leak,
        )


def live_data_of(stretches: Iterable[Iterable[Event]], heap_max_bytes: float | None) -> LiveData:
    watch = LiveDataWatch()
    for events in stretches:
        deque(watch.follow(events), maxlen=0)
    return watch.conclude(heap_max_bytes)
