"""Lines series up with a log."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from sim.events import Event
from sim.gclog.attachment import Attachment
from sim.gclog.reader import GcLog
from sim.inputs.resident import doubt_of_memory
from sim.inputs.series.meaning import Quantity, Series
from sim.inputs.series.reading import Export, as_one
from sim.inputs.series.steps import Steps

_LEAST_COVERED, _WELL_COVERED = 0.5, 0.9


@dataclass(frozen=True, kw_only=True, eq=False)
class Metric(Attachment):
    """One quantity of one stretch of the log."""

    quantity: Quantity
    stretch: Sequence[Event]
    steps: Steps
    """All that was exported; by the JVM's uptime, if it is lined up."""
    is_lined_up: bool

    def during(self, events: Sequence[Event]) -> Steps | None:
        """None if it covers too little of them."""
        if not self.is_lined_up:
            return self.steps
        steps = self.steps.within(events[0].time_s, events[-1].time_s)
        return steps if steps.covered_s > _LEAST_COVERED * _length_s(events) else None


def lined_up(exports: Sequence[Export], log: GcLog) -> Iterator[Metric]:
    """Adds to the log's warnings."""
    longest = log.longest
    for quantity in dict.fromkeys(series.quantity for export in exports for series in export.series):
        name = ", ".join(each.name for each in exports if any(one.quantity == quantity for one in each.series))
        series = [one for each in exports for one in each.series if one.quantity == quantity]
        for index in range(len(log.stretches)):
            notes = log.warnings if index == longest else []
            if metric := _of_stretch(name, series, log.only(index), notes, index == longest):
                yield metric


def _of_stretch(name: str, series: list[Series], log: GcLog, notes: list[str], is_longest: bool) -> Metric | None:
    events, origin, quantity = log.stretches[0], log.origins[0], series[0].quantity
    is_lined_up = log.has_times and (origin is not None or all(each.clock == "uptime" for each in series))
    if not is_lined_up:
        if not is_longest:
            return None
        notes.append(f"{name}: the log has no dates to line it up with, so all of its {quantity} is taken as the log's")
    else:
        moved = [_by_uptime(each, origin) for each in series]
        series = [each for each in moved if each.steps.within(events[0].time_s, events[-1].time_s).covered_s]
        if not series:
            notes.append(f"{name}: left out, since {_mismatch(moved, events, origin)}")
            return None
    whole = as_one(name, series)
    cpus = log.headers[0].active_cpus
    if whole.is_share_of_cpus and not cpus:
        notes.append(f"{name}: left out, since it is a share of the CPUs, and the log does not say how many there were")
        return None
    steps = whole.steps.times(cpus if whole.is_share_of_cpus and cpus else 1)
    metric = Metric(name=name, quantity=quantity, stretch=events, steps=steps, is_lined_up=is_lined_up)
    if quantity == "memory" and (doubt := _doubt_of_memory(metric, whole)):
        notes.append(f"{name}: its memory is left out, since {doubt}")
        return None
    if is_lined_up:
        covered = steps.within(events[0].time_s, events[-1].time_s).covered_s / _length_s(events)
        if covered < _WELL_COVERED:
            use = "; left out, unless --from and --to choose that part" * (covered <= _LEAST_COVERED)
            notes.append(f"{name}: its {quantity} covers {covered:.0%} of the log{use}")
        if whole.clock == "local" and origin:
            notes.append(f"{name}: its dates name no zone, and are read in the log's, {origin.tzname() or 'UTC'}")
    return metric


def _doubt_of_memory(metric: Metric, series: Series) -> str | None:
    first_s, last_s = metric.steps.edges_s[[0, -1]] if metric.is_lined_up else (-math.inf, math.inf)
    meanwhile = [each for each in metric.stretch if first_s <= each.time_s <= last_s]
    return doubt_of_memory(metric.steps.peak, meanwhile, series.is_working_set)


def _by_uptime(series: Series, origin: datetime | None) -> Series:
    if series.clock == "uptime" or origin is None:
        return series
    origin_s = origin.replace(tzinfo=UTC if series.clock == "local" else origin.tzinfo or UTC).timestamp()
    return replace(series, steps=Steps(series.steps.edges_s - origin_s, series.steps.levels))


def _mismatch(series: Sequence[Series], events: Sequence[Event], origin: datetime | None) -> str:
    def moment(uptime_s: float) -> str:
        try:
            return f"{origin + timedelta(seconds=uptime_s):%Y-%m-%d %H:%M:%S}" if origin else f"{uptime_s:,.0f} s"
        except OverflowError:
            return "no date"

    first_s, last_s = min(each.steps.edges_s[0] for each in series), max(each.steps.edges_s[-1] for each in series)
    zone = "; its dates name no zone, so export them in the log's, or as Unix times" * (series[0].clock == "local")
    return (
        f"it has no values in the log's time: it runs from {moment(first_s)} to {moment(last_s)}, "
        f"and the log from {moment(events[0].time_s)} to {moment(events[-1].time_s)}{zone}"
    )


def _length_s(events: Sequence[Event]) -> float:
    return max(events[-1].time_s - events[0].time_s, math.ulp(1))
