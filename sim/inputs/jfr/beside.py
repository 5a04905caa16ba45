"""Recordings beside a log, or in its place."""

import math
from collections.abc import Sequence
from dataclasses import fields, replace
from datetime import datetime
from statistics import median

import numpy as np

from sim.errors import InputError
from sim.events import Event, JvmStarted, Pause
from sim.gclog.reader import GcLog
from sim.inputs.jfr.recording import Recording

_SAME_PAUSE, _TIMING_S = 0.1, 0.5e-3  # the two clocks do not start and stop at quite the same place
_SAME_INTERVAL_S = 2.5e-3  # logs round their times to a millisecond
_SAME_LAUNCH_S, _CLOCK_DRIFT = 2, 1e-4


def as_log(recordings: Sequence[Recording], warnings: list[str]) -> tuple[GcLog, list[Recording]]:
    """Each is a stretch. Dumps of one JVM may overlap, and then the longer counts."""
    kept: list[Recording] = []
    for recording in sorted(recordings, key=lambda each: -len(each.log.stretches[0])):
        if not recording.log.stretches[0]:
            if not kept:
                raise InputError(f"{recording.name}: the JFR recording saw no collection; record for longer")
            warnings.append(f"{recording.name}: the JFR recording saw no collection, and is left out")
        elif other := next((each for each in kept if _overlap(each.log, recording.log)), None):
            warnings.append(f"{recording.name}: overlaps {other.name}, a recording of the same JVM, and is left out")
        else:
            kept.append(recording)
    logs = sorted((each.log for each in kept), key=lambda log: (log.origins[0], log.stretches[0][-1].time_s))
    by_stretch = ("stretches", "origins", "headers", "stretch_flags", "signs")
    joined = {name: [getattr(log, name)[0] for log in logs] for name in by_stretch}
    return replace(kept[0].log, **joined), [replace(each, stands_in=True) for each in kept]  # type: ignore[arg-type]


def _overlap(one: GcLog, other: GcLog) -> bool:
    return one.origins == other.origins and bool(_pauses(one.stretches[0]).keys() & _pauses(other.stretches[0]))


def beside_log(log: GcLog, recordings: Sequence[Recording]) -> tuple[GcLog, list[Recording]]:
    """The log tells the collections better. Each recording completes the header and flags of its own JVM's stretch."""
    headers, flags, kept = list(log.headers), list(log.stretch_flags), []
    for recording in recordings:
        if (index := _stretch_of(recording, log)) is None:
            log.warnings.append(f"{recording.name}: is a recording of another JVM than {log.name}, and is left out")
            continue
        if log.has_times and not _meanwhile(recording, log, index):
            log.warnings.append(
                f"{recording.name}: shares no collection with {log.name}; what it measured is taken to hold then too"
            )
        told = {each.name: getattr(headers[index], each.name) for each in fields(JvmStarted)}
        headers[index] = replace(
            recording.log.headers[0], **{key: each for key, each in told.items() if each is not None}
        )
        flags[index] = flags[index] or recording.log.flags
        kept.append(replace(recording, log=replace(recording.log, stretches=[log.stretches[index]])))
    return replace(log, headers=headers, stretch_flags=flags, flags=log.flags or max(flags, key=len)), kept


def _stretch_of(recording: Recording, log: GcLog) -> int | None:
    """One with the same pauses; or else one of such a JVM, launched with it for all we know, and of another time."""
    own, recorded, possible = recording.log.headers[0], _pauses(recording.log.stretches[0]), []
    for index, (header, events) in enumerate(zip(log.headers, log.stretches, strict=True)):
        if header.collector not in (None, own.collector) or header.jdk not in (None, own.jdk):
            continue
        if not math.isclose(header.heap_max_bytes or own.heap_max_bytes or 0, own.heap_max_bytes or 0, rel_tol=0.1):
            continue
        logged, meanwhile = _pauses(events), _meanwhile(recording, log, index)
        by_id = [(recorded[each], logged[each]) for each in recorded if each in logged]
        if _are_same(by_id, log.has_times) or _are_same(meanwhile, log.has_times):  # JDK 8 logs no ids
            return index
        later_s = _launched_later_s(recording, log.origins[index])
        if not (by_id or meanwhile) and abs(later_s) < _SAME_LAUNCH_S + _CLOCK_DRIFT * events[-1].time_s:
            possible.append(index)
    return possible[-1] if possible else None


def _launched_later_s(recording: Recording, origin: datetime | None) -> float:
    """Than the log's time 0. Without dates, both are taken to count from the launch."""
    launch = recording.log.origins[0]
    return (launch - origin).total_seconds() if launch and origin and origin.tzinfo else 0


def _meanwhile(recording: Recording, log: GcLog, index: int) -> list[tuple[Pause, Pause]]:
    """Each recorded pause within the stretch's time, and the logged one that is nearest."""
    later_s, logged = _launched_later_s(recording, log.origins[index]), list(_pauses(log.stretches[index]).values())
    logged.sort(key=lambda each: each.time_s)
    ends_s = np.array([each.time_s for each in logged])
    middles_s = (ends_s[1:] + ends_s[:-1]) / 2
    return [
        (each, logged[middles_s.searchsorted(each.time_s + later_s)])
        for each in _pauses(recording.log.stretches[0]).values()
        if logged and ends_s[0] <= each.time_s + later_s <= ends_s[-1]
    ]


def _are_same(pairs: Sequence[tuple[Pause, Pause]], has_times: bool) -> bool:
    """Replicas of a service pause for about as long as each other, but not at the same intervals."""
    excess_s = [abs(one.duration_s - other.duration_s) - _SAME_PAUSE * other.duration_s for one, other in pairs]
    slips_s = np.abs(np.diff([one.time_s - other.time_s for one, other in pairs])).tolist() if has_times else []
    return bool(pairs) and median(excess_s) < _TIMING_S and median(slips_s or [0]) < _SAME_INTERVAL_S


def _pauses(events: Sequence[Event]) -> dict[int, Pause]:
    """By collection, its last pause."""
    return {each.gc_id: each for each in events if isinstance(each, Pause)}
