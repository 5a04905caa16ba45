"""What lives in the heap, small objects and large, and how that is said in the workload's own layout."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sim.fit.curves import running_total
from sim.fit.large_objects import LargeObjects, fit_large_objects
from sim.fit.measured import Measured
from sim.fit.observe import Subject
from sim.fit.shapes import Shape
from sim.fit.sightings import Sightings
from sim.fit.survival import Survival, fit_survival
from sim.fit.timeline import Timeline
from sim.gc.registry import collector_type
from sim.heap.interface import Floats
from sim.heap.layout import density, mean_size_bytes
from sim.leaks import Leak, SoftCache
from sim.scenario.resolved import ResolvedScenario
from sim.scenario.units import KB, MB, SizeRange
from sim.scenario.workload import Lifetime

_AT_ONCE = Shape("mean", 32 * KB)  # assumed: the rest dies within so much allocation, which no log can resolve
_FROM_THE_START = 0.4  # a leak that shows within this share of the log was hidden by the start-up before
_EXIT, _DROPPED = 0.98, 0.8  # a program whose live data falls to this share so late in its log is ending
# Assumed: the largest of the large objects over the least that is large, and over the least if their size shows.
_SIZES_SPAN, _SHOWN_SIZES_SPAN = 8, 4


class _Class(NamedTuple):
    shape: Shape | None
    """None never dies."""
    share: float
    """Of the logged bytes that are not retained."""
    sizes: SizeRange
    inflation: float
    """Logged bytes per byte of the workload's own layout."""
    from_bytes: float = 0
    to_bytes: float = np.inf
    is_large: bool = False
    lingers: bool = False


@dataclass(frozen=True)
class Population:
    settings: ResolvedScenario
    small: Survival
    large: LargeObjects
    leak_from_bytes: float | None
    is_soft: bool
    object_bytes: list[int] | None = None
    """Of each class of `small`, and last of the data that does not die by age."""
    garbage_bytes: int | None = None
    """Of the objects that die at once."""

    def risen_bytes(self, at_bytes: Floats) -> Floats:
        """How much had gone to retained data by each position."""
        small = self.small
        return np.interp(at_bytes, small.retained_at_bytes, running_total(np.diff(small.retained_bytes).clip(0)))

    @property
    def kept_sizes(self) -> SizeRange:
        return self._sizes(-1)

    @property
    def kept_inflation(self) -> float:
        return inflation(self.settings, self.kept_sizes)

    @property
    def initial_large_bytes(self) -> float:
        return 0 if self.large.loaded_at_bytes else self.large.lasting_bytes

    @property
    def soft_bytes_per_byte(self) -> float:
        return self.small.lasting_share / self.kept_inflation * self.is_soft

    @property
    def own_bytes_per_byte(self) -> float:
        """What the lifetime classes allocate for each logged byte that is not retained."""
        return self.own_bytes_per_byte_at(np.inf)

    @property
    def changes_at_bytes(self) -> list[float]:
        ends_bytes = [at for each in self._classes for at in (each.from_bytes, each.to_bytes)]
        return [at for at in (*ends_bytes, *self.large.profile.edges_bytes.tolist()) if 0 < at < np.inf]

    def own_bytes_per_byte_at(self, at_bytes: float) -> float:
        return float(self._own_bytes(at_bytes).sum())

    def shares_at(self, at_bytes: float) -> tuple[float, ...] | None:
        """None where they are the steady ones."""
        own_bytes = self._own_bytes(at_bytes)
        return None if (own_bytes == self._own_bytes(np.inf)).all() else tuple((own_bytes / own_bytes.sum()).tolist())

    def lifetimes(self, bytes_per_s: float, by_wall: bool) -> tuple[Lifetime, ...]:
        """What a service drops at a fixed age is most likely under a time to live: that goes `by_wall`."""
        lifetimes = []
        for each, own_bytes in zip(self._classes, self._own_bytes(np.inf).tolist(), strict=True):
            shape = each.shape
            ends = {f"{shape.kind}_s": shape.scale_bytes / bytes_per_s} if shape else {"leak": True}
            clock = "wall" if by_wall and shape and shape.kind == "age" else "work"
            share = own_bytes / self.own_bytes_per_byte
            keys = {"share": share, "clock": clock, "size": each.sizes, "reference_arrays": each.lingers, **ends}
            keys["until_system_gc"] = bool(each.is_large and shape and self.large.until_system_gc)
            lifetimes.append(Lifetime.model_construct(None, **keys))
        return tuple(lifetimes)

    def _own_bytes(self, at_bytes: float) -> Floats:
        """By class, for each logged byte. The first class takes what the others leave."""
        shares = np.array(
            [each.share * (each.from_bytes <= at_bytes <= each.to_bytes) for each in self._classes], float
        )
        shares[[bool(each.is_large and each.shape) for each in self._classes]] *= self.large.profile.at(at_bytes)
        room = 1 - self.small.lasting_share * self.is_soft
        shares *= min(1, 0.999 * room / max(shares.sum(), 1e-9))
        shares[0] = room - shares.sum()
        own_bytes: Floats = shares / [each.inflation for each in self._classes]
        return own_bytes

    def _sizes(self, index: int) -> SizeRange:
        known = self.object_bytes
        return SizeRange(known[index], known[index]) if known else self.settings.workload.object_size

    @cached_property
    def _classes(self) -> list[_Class]:
        def small(shape: Shape | None, share: float, sizes: SizeRange, from_bytes: float = 0) -> _Class:
            return _Class(shape, share, sizes, inflation(self.settings, sizes), from_bytes)

        garbage = self.garbage_bytes
        classes = [small(_AT_ONCE, 0, SizeRange(garbage, garbage) if garbage else self.settings.workload.object_size)]
        classes += [
            small(*pair, self._sizes(index), self.small.mortal_from_bytes)
            for index, pair in enumerate(self.small.shares.items())
        ]
        if self.leak_from_bytes is not None and self.small.lasting_share:
            classes.append(small(None, self.small.lasting_share, self.kept_sizes, self.leak_from_bytes))
        return [*classes, *self._large_classes()]

    def _large_classes(self) -> Iterator[_Class]:
        large, geometry = self.large, collector_type(self.settings).geometry(self.settings)
        if large.passing_bytes <= geometry.region_bytes and not large.loaded_at_bytes:
            return
        least_bytes = int(geometry.large_above_bytes)
        low_bytes = round(large.size_bytes * np.log(_SHOWN_SIZES_SPAN) / (_SHOWN_SIZES_SPAN - 1) / KB) * KB
        sizes = SizeRange(
            max(least_bytes + KB, low_bytes), max(_SIZES_SPAN * least_bytes, _SHOWN_SIZES_SPAN * low_bytes)
        )
        samples_bytes = np.geomspace(sizes.low_bytes, sizes.high_bytes, 1000)
        padding = np.ceil(samples_bytes / geometry.region_bytes).sum() * geometry.region_bytes / samples_bytes.sum()
        for lingers, part in ((False, 1 - large.lingering_share), (True, large.lingering_share)):
            if part and large.passing_bytes > geometry.region_bytes:
                share = part * large.passing_bytes / self._flow_bytes(np.inf)
                yield _Class(large.shape or _AT_ONCE, share, sizes, padding, is_large=True, lingers=lingers)
        if until_bytes := large.loaded_at_bytes:
            yield _Class(
                None, large.lasting_bytes / self._flow_bytes(until_bytes), sizes, padding, 0, until_bytes, True
            )

    def _flow_bytes(self, at_bytes: float) -> float:
        """Allocated up to a position, and not retained."""
        at_bytes = min(at_bytes, self.small.retained_at_bytes[-1])
        return at_bytes - float(self.risen_bytes(np.array(at_bytes)))


def inflation(settings: ResolvedScenario, sizes: SizeRange | None = None) -> float:
    """Logged bytes per byte of the workload's own layout."""
    return density(settings, mean_size_bytes(sizes or settings.workload.object_size)).inflation


def _leak_share(timeline: Timeline, leak: Leak) -> float:
    """Of the bytes allocated, at the usual rate since it began."""
    edges_s = np.array([timeline.start_s or 0, *(each.end_s for each in timeline.intervals)])
    size_bytes = np.array([each.size_bytes for each in timeline.intervals])
    is_leaking = edges_s[1:] >= min(leak.since_s, edges_s[-1])
    served_s = (np.diff(edges_s) - timeline.clock.stopped_s(edges_s))[is_leaking].sum()
    return min(float(leak.bytes_per_s * served_s / max(size_bytes[is_leaking].sum(), 1)), 0.9)


def fit_population(
    timeline: Timeline,
    subject: Subject,
    leak: Leak | None,
    soft: SoftCache | None,
    known_shares: Mapping[Shape, float] | None,
) -> Population:
    total_bytes, from_launch = timeline.at_bytes, subject.run.from_launch
    leak_from_bytes, leak_share = None, 0.0
    if leak:
        leak_share = _leak_share(timeline, leak)
        leak_from_bytes = sum(each.size_bytes for each in timeline.intervals if each.end_s <= leak.since_s)
        leak_from_bytes *= leak_from_bytes > _FROM_THE_START * total_bytes
    pins, bounds = timeline.pins, timeline.bounds
    ending = [each for each in pins if each.at_bytes > _EXIT * total_bytes]
    most_bytes = max((each.live_bytes for each in pins[-len(ending) - 1 :]), default=0)
    if dropped := next((each for each in ending if each.live_bytes < _DROPPED * most_bytes), None):
        pins, bounds = ([each for each in seen if each.at_bytes < dropped.at_bytes] for seen in (pins, bounds))
    measured = Measured.of(subject.run)
    if measured.live_bytes:
        large_bytes = timeline.large[-1].live_bytes if timeline.large else 0
        pins = [*pins, timeline.whole_heap(max(measured.live_bytes - large_bytes, measured.live_bytes / 10), MB / 4)]
    if soft:
        pins, bounds = [timeline.whole_heap(soft.floor_bytes, MB)], []
    elif not (pins or from_launch):  # all that was there may be alive
        pins = [bounds[0]._replace(garbage_bytes=0)]
    young = [each for each in timeline.small if not each.whole]
    initial_bytes = timeline.initial_bytes if from_launch else None
    small = fit_survival(
        Sightings(
            young, pins, bounds, total_bytes, initial_bytes, leak_from_bytes, leak_share, bool(soft), known_shares
        )
    )
    large = fit_large_objects(timeline, subject.settings.heap.region_size_bytes or MB, from_launch)
    return Population(subject.settings, small, large, leak_from_bytes, bool(soft))
