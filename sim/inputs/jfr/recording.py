"""A JFR recording: a GC log in effect, and what it measured of the process."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import accumulate
from statistics import fmean
from typing import Any

from sim.errors import InputError
from sim.events import Event, JvmExited, JvmStarted, Stall
from sim.gclog.attachment import Attachment
from sim.gclog.cms import CMS
from sim.gclog.jdk8.flags import modernised
from sim.gclog.reader import GcLog
from sim.gclog.sources import Opened
from sim.gclog.text import Source
from sim.inputs.jfr.cms import cms_events
from sim.inputs.jfr.cycles import concurrent_events
from sim.inputs.jfr.notes import EVENT_TYPES, MOST_COLLECTIONS, Notes, moment_s
from sim.inputs.jfr.pauses import stop_the_world_events
from sim.inputs.jfr.tool import Record, records_of
from sim.scenario.collectors import traits_of

# By JFR's name for the old generation's collector.
_COLLECTORS = {
    "SerialOld": ("serial", "-XX:+UseSerialGC"),
    "ParallelOld": ("parallel", "-XX:+UseParallelGC"),
    "G1Old": ("g1", "-XX:+UseG1GC"),
    "ConcurrentMarkSweep": (CMS, "-XX:+UseConcMarkSweepGC"),
    "Z": ("zgc", "-XX:+UseZGC"),
    "ZGC Major": ("zgc", "-XX:+UseZGC"),
    "Shenandoah": ("shenandoah", "-XX:+UseShenandoahGC"),
}
# No property, agent or path is taken over: they may be secret. The heap's limits are known as the JVM settled them.
_FLAG = re.compile(r"-XX:(?!\w*(?:Flight|HeapSize|File|Path|On\w*Error))(?:[+-]\w+|\w+=[\w.]+)|-X(?:mn|ss)\w+|-Xint")
_VERSION = re.compile(r"JRE .*?\((?:1\.)?(\d+)")  # a vendor's name may come first
_FROM_LAUNCH_S, _MISSED_AT_LAUNCH = 15, 4  # JFR itself takes a moment to start, and a few collections
_MOST_ALLOCATION = 0.95


@dataclass(frozen=True, kw_only=True)
class Recording(Attachment):
    log: GcLog
    """Its collections, as one stretch. That is empty if it saw none, and is the log's own beside a log."""
    cores: Sequence[tuple[float, float]]
    """Each second or so: the uptime, and the cores that the process had used since the last."""
    threads: int | None
    """Those that did nearly all the allocation."""
    rss_peak_bytes: int | None
    compilations: int | None
    code_cache_bytes: int | None
    bytes_by_class: Mapping[str, int]
    """What was allocated, by the samples."""
    stands_in: bool = False
    """There is no GC log beside it."""

    def mean_cores(self, from_s: float = 0, to_s: float = float("inf")) -> float | None:
        within = [cores for at_s, cores in self.cores if from_s < at_s <= to_s]
        return fmean(within) if within else None


def read_recording(source: Source, files: Opened) -> Recording:
    return recording_of(source.name, records_of(source, EVENT_TYPES, files.scratch), files.warnings)


def recording_of(name: str, records: Iterable[Record], warnings: list[str]) -> Recording:
    notes = Notes(name, records)
    if not all(kind in notes.facts for kind in ("JVMInformation", "GCConfiguration", "GCHeapConfiguration")):
        raise InputError(
            f"{name}: the JFR recording lacks the JVM's GC events; record with the JDK's own settings, as "
            "-XX:StartFlightRecording and 'jcmd PID JFR.start' do by default"
        )
    if notes.has_dropped_collections:
        warnings.append(f"{name}: only its last {MOST_COLLECTIONS:,} collections are read")
    origin = datetime.fromisoformat(notes.facts["JVMInformation"]["jvmStartTime"])
    origin_s, hardware_threads = origin.timestamp(), _fact(notes, "CPUInformation", "hwThreads") or 0
    header, flags = _jvm(notes)
    log = GcLog(
        name=name,
        collector=header.collector,
        stretches=[_events(notes, header, origin_s)],
        has_times=True,
        warnings=warnings,
        flags=flags,
        origins=[origin],
        headers=[header],
        stretch_flags=[flags],
        signs=[set()],
    )
    return Recording(
        name=name,
        log=log,
        # The first reading has none before it to count from.
        cores=[(at_s - origin_s, share * hardware_threads) for at_s, share in notes.cpu_shares[1:] if hardware_threads],
        threads=_allocating_threads(notes),
        rss_peak_bytes=_fact(notes, "ResidentSetSize", "peak"),
        compilations=_fact(notes, "CompilerStatistics", "compileCount"),
        code_cache_bytes=sum(notes.code_bytes.values()) or None,
        bytes_by_class=dict(notes.bytes_by_class),
    )


def _fact(notes: Notes, kind: str, field: str) -> Any:
    """None if it is missing, or is a limit that was not set."""
    value = notes.facts.get(kind, {}).get(field)
    return None if type(value) is int and not 0 < value < 1 << 62 else value


def _jvm(notes: Notes) -> tuple[JvmStarted, str]:
    gc, heap, jvm = (notes.facts[kind] for kind in ("GCConfiguration", "GCHeapConfiguration", "JVMInformation"))
    if gc["oldCollector"] not in _COLLECTORS:
        raise InputError(f"{notes.name}: a JFR recording of the collector {gc['oldCollector']}; give its GC log alone")
    collector, its_flag = _COLLECTORS[
        "ParallelOld" if gc["youngCollector"] == "ParallelScavenge" else gc["oldCollector"]
    ]
    flags = modernised(filter(_FLAG.fullmatch, [*(jvm["jvmArguments"] or "").split(), its_flag]))
    cpus, version = _fact(notes, "CPUInformation", "hwThreads"), _VERSION.search(jvm["jvmVersion"])
    is_generational = gc["oldCollector"] == "ZGC Major" or "-XX:ShenandoahGCMode=generational" in flags
    header = JvmStarted(
        time_s=0,
        collector=collector,
        jdk=int(version[1]) if version else None,
        cpus=cpus,
        active_cpus=_fact(notes, "ContainerConfiguration", "effectiveCpuCount") or cpus,
        memory_bytes=_fact(notes, "PhysicalMemory", "totalSize"),
        heap_min_bytes=heap["minSize"],
        heap_initial_bytes=heap["initialSize"],
        heap_max_bytes=heap["maxSize"],
        region_bytes=_fact(notes, "G1HeapSummary", "regionSize"),
        pretouch="-XX:+AlwaysPreTouch" in flags,
        compressed_oops=heap["usesCompressedOops"],
        compact_headers="-XX:+UseCompactObjectHeaders" in flags,
        generational=is_generational if traits_of(collector).is_concurrent else None,
        parallel_workers=gc["parallelGCThreads"] or None,
        concurrent_workers=gc["concurrentGCThreads"] or None,
    )
    return header, " ".join(flags)


def _events(notes: Notes, header: JvmStarted, origin_s: float) -> list[Event]:
    # One that was under way when the recording began has no heap before it.
    ended = [each for each in notes.collections.values() if each.whole and each.before.used_bytes is not None]
    ended.sort(key=lambda each: each.whole.start_s if each.whole else 0)
    if not ended:
        return []
    if traits_of(header.collector).is_concurrent:
        events = list(concurrent_events(ended, notes, header.heap_max_bytes or 0))
    elif header.collector == CMS:
        events = list(cms_events(ended))
    else:
        events = list(stop_the_world_events(ended, notes, header.region_bytes))
    if not events:
        return []
    began_s = min(event.time_s for event in events)
    events += [Stall(time_s=each.end_s, duration_s=each.length_s) for each in notes.stalls if each.end_s > began_s]
    events.sort(key=lambda event: event.time_s)
    if shutdown := notes.facts.get("Shutdown"):
        events.append(JvmExited(time_s=max(moment_s(shutdown["startTime"]), events[-1].time_s)))
    for index, event in enumerate(events):
        events[index] = replace(event, time_s=event.time_s - origin_s)
    is_from_launch = ended[0].gc_id == 0 or (ended[0].gc_id < _MISSED_AT_LAUNCH and events[0].time_s < _FROM_LAUNCH_S)
    return [header, *events] if is_from_launch else events


def _allocating_threads(notes: Notes) -> int | None:
    """Threads that come and go, or are virtual, count for no more than were ever alive at once."""
    sizes_bytes = sorted(notes.bytes_by_thread.values(), reverse=True)
    if not (wanted_bytes := _MOST_ALLOCATION * sum(sizes_bytes)):
        return None
    count = 1 + sum(so_far < wanted_bytes for so_far in accumulate(sizes_bytes))
    return min(count, int(_fact(notes, "JavaThreadStatistics", "peakCount") or count))
