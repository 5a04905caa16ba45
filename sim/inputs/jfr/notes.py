"""Keeps the little that matters of each record, by collection, and ignores the rest."""

import re
import sys
from array import array
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from sim.errors import InputError
from sim.inputs.jfr.tool import Record

MOST_COLLECTIONS = 30_000  # a concurrent one has some twenty phases
_MOST_NAMES = 20_000  # of threads, and of classes
_ALLOCATION_STEP_S = 0.002
_DURATION = re.compile(r"PT(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
_Fields = dict[str, Any]


class Span(NamedTuple):
    """Times are seconds since the epoch."""

    start_s: float
    end_s: float
    name: str
    thread: str = ""

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s

    def holds(self, time_s: float) -> bool:
        return self.start_s <= time_s <= self.end_s


@dataclass(slots=True)
class Heap:
    """Before or after a collection. Only Parallel and G1 tell their spaces."""

    used_bytes: int | None = None
    committed_bytes: int | None = None
    eden_bytes: int | None = None
    eden_capacity_bytes: int | None = None
    survivor_bytes: int = 0
    survivor_capacity_bytes: int | None = None
    old_capacity_bytes: int | None = None
    metaspace_bytes: int | None = None
    humongous_bytes: int | None = None
    """Worked out later, if there is much of it."""

    @property
    def old_bytes(self) -> int:
        """With G1's humongous objects."""
        return max(0, (self.used_bytes or 0) - (self.eden_bytes or 0) - self.survivor_bytes)


@dataclass(slots=True)
class Collection:
    gc_id: int
    whole: Span | None = None
    """Named after the collector, such as `G1New`. None if it was under way when the recording ended."""
    cause: str | None = None
    g1_type: str | None = None
    before: Heap = field(default_factory=Heap)
    after: Heap = field(default_factory=Heap)
    pauses: list[Span] = field(default_factory=list)
    phases: list[Span] = field(default_factory=list)
    generations: list[Span] = field(default_factory=list)
    """ZGC's `young` and `old` parts."""
    cpu_s: list[float] = field(default_factory=list)
    """Of each pause."""
    aged_bytes: int | None = None
    """The sum of the age table."""
    tenuring_threshold: int | None = None
    has_failed: bool = False
    collection_set_bytes: int = 0
    copied_bytes: int | None = None
    """Out of G1's collection set."""


@dataclass(slots=True)
class RelocationSet:
    """What ZGC chose to free of one generation."""

    at_s: float
    thread: str
    total_bytes: int
    empty_bytes: int
    copied_bytes: int
    selected_pages: dict[str, int]
    """By kind of page. Empty before JDK 21."""


class Notes:
    def __init__(self, name: str, records: Iterable[Record]) -> None:
        self.name = name
        self.collections: dict[int, Collection] = {}
        self.has_dropped_collections = False
        self.facts: dict[str, _Fields] = {}
        """The last record of each type that describes the JVM or the machine."""
        self.relocation_sets: list[RelocationSet] = []
        self.stalls: list[Span] = []
        self.cpu_shares: list[tuple[float, float]] = []
        """When, and the share of all the machine's CPUs that the process had used since the last."""
        self.allocated_at_s, self.allocated_bytes = array("d"), array("d")
        """A running total, from the allocation samples."""
        self.bytes_by_class, self.bytes_by_thread = Counter[str](), Counter[int]()
        self.code_bytes: dict[str, int] = {}
        self._selected_pages: dict[str, dict[str, int]] = {}
        self._sampled_threads: set[int] = set()
        for kind, fields in records:
            try:
                _NOTERS.get(kind, Notes._fact)(self, kind, fields)
            except (KeyError, TypeError) as error:
                raise InputError(f"{name}: its jdk.{kind} events have unknown fields; give the GC log") from error

    def allocated_between(self, from_s: float, to_s: float) -> int:
        """In bytes, by the samples. 0 without any."""
        if len(self.allocated_at_s) < 2:
            return 0
        at_s, so_far_bytes = np.frombuffer(self.allocated_at_s), np.frombuffer(self.allocated_bytes)
        return int(np.ptp(np.interp([from_s, to_s], at_s, so_far_bytes)))

    def _of(self, fields: _Fields) -> Collection:
        if (gc_id := fields["gcId"]) not in self.collections:
            self.collections[gc_id] = Collection(gc_id)
            if len(self.collections) > MOST_COLLECTIONS:
                del self.collections[next(iter(self.collections))]
                del self.relocation_sets[: -2 * MOST_COLLECTIONS]
                self.has_dropped_collections = True
        return self.collections[gc_id]

    def _heap(self, fields: _Fields) -> Heap:
        collection = self._of(fields)
        return collection.before if fields["when"] == "Before GC" else collection.after

    def _fact(self, kind: str, fields: _Fields) -> None:
        self.facts[kind] = fields

    def _jvm(self, kind: str, fields: _Fields) -> None:
        if self.facts.get(kind, fields)["jvmStartTime"] != fields["jvmStartTime"]:
            raise InputError(f"{self.name}: holds recordings of several JVMs; split it with 'jfr disassemble'")
        self.facts[kind] = fields

    def _collection(self, kind: str, fields: _Fields) -> None:
        collection = self._of(fields)
        collection.whole, collection.cause = _span(fields), fields["cause"] and sys.intern(fields["cause"])

    def _heap_summary(self, kind: str, fields: _Fields) -> None:
        heap = self._heap(fields)
        heap.used_bytes, heap.committed_bytes = fields["heapUsed"], fields["heapSpace"]["committedSize"]

    def _g1_spaces(self, kind: str, fields: _Fields) -> None:
        heap = self._heap(fields)
        heap.eden_bytes, heap.eden_capacity_bytes = fields["edenUsedSize"], fields["edenTotalSize"]
        heap.survivor_bytes = fields["survivorUsedSize"]
        if heap.committed_bytes and fields["numberOfRegions"]:
            self.facts[kind] = {"regionSize": heap.committed_bytes // fields["numberOfRegions"]}

    def _parallel_spaces(self, kind: str, fields: _Fields) -> None:
        heap, eden, survivor = self._heap(fields), fields["edenSpace"], fields["fromSpace"]
        heap.eden_bytes, heap.eden_capacity_bytes = eden["used"], eden["size"]
        heap.survivor_bytes, heap.survivor_capacity_bytes = survivor["used"], survivor["size"]
        heap.old_capacity_bytes = fields["oldObjectSpace"]["size"]

    def _metaspace(self, kind: str, fields: _Fields) -> None:
        self._heap(fields).metaspace_bytes = fields["metaspace"]["used"]

    def _phase(self, kind: str, fields: _Fields) -> None:
        collection = self._of(fields)
        (collection.pauses if kind == "GCPhasePause" else collection.phases).append(_span(fields))

    def _cpu_time(self, kind: str, fields: _Fields) -> None:
        self._of(fields).cpu_s.append(seconds(fields["userTime"]) + seconds(fields["systemTime"]))

    def _g1_type(self, kind: str, fields: _Fields) -> None:
        self._of(fields).g1_type = sys.intern(fields["type"])

    def _evacuation(self, kind: str, fields: _Fields) -> None:
        collection = self._of(fields)
        collection.collection_set_bytes, collection.copied_bytes = fields["cSetUsedBefore"], fields["bytesCopied"]

    def _failure(self, kind: str, fields: _Fields) -> None:
        self._of(fields).has_failed = True

    def _age(self, kind: str, fields: _Fields) -> None:
        collection = self._of(fields)
        collection.aged_bytes = (collection.aged_bytes or 0) + fields["size"]

    def _generation(self, kind: str, fields: _Fields) -> None:
        collection, name = self._of(fields), "young" if "Young" in kind else "old"
        collection.generations.append(_span(fields | {"name": name}))
        collection.tenuring_threshold = fields.get("tenuringThreshold", collection.tenuring_threshold)

    def _relocation_group(self, kind: str, fields: _Fields) -> None:
        if "selectedPages" in fields:
            self._selected_pages.setdefault(_thread(fields), {})[fields["type"]] = fields["selectedPages"]

    def _relocation_set(self, kind: str, fields: _Fields) -> None:
        thread, sizes_bytes = _thread(fields), (fields["total"], fields["empty"], fields["relocate"])
        pages = self._selected_pages.pop(thread, {})
        self.relocation_sets.append(RelocationSet(moment_s(fields["startTime"]), thread, *sizes_bytes, pages))

    def _stall(self, kind: str, fields: _Fields) -> None:
        self.stalls.append(_span(fields))
        del self.stalls[: -10 * MOST_COLLECTIONS]

    def _cpu_load(self, kind: str, fields: _Fields) -> None:
        self.cpu_shares.append((moment_s(fields["startTime"]), (fields["jvmUser"] or 0) + (fields["jvmSystem"] or 0)))

    def _code_heap(self, kind: str, fields: _Fields) -> None:
        used_bytes = fields["reservedTopAddress"] - fields["startAddress"] - fields["unallocatedCapacity"]
        self.code_bytes[fields["codeBlobType"]] = max(used_bytes, self.code_bytes.get(fields["codeBlobType"], 0))

    def _allocation(self, kind: str, fields: _Fields) -> None:
        """A sample weighs what its thread has allocated since the last. The first reaches back before the recording."""
        thread = (fields["eventThread"] or {}).get("javaThreadId", 0)
        if thread not in self._sampled_threads and len(self._sampled_threads) < _MOST_NAMES:
            self._sampled_threads.add(thread)
            return
        at_s, size_bytes = moment_s(fields["startTime"]), max(fields["weight"], 0)
        if not self.allocated_at_s or at_s > self.allocated_at_s[-1] + _ALLOCATION_STEP_S:
            self.allocated_at_s.append(at_s)
            self.allocated_bytes.append(self.allocated_bytes[-1] if self.allocated_bytes else 0)
        self.allocated_bytes[-1] += size_bytes
        name = (fields["objectClass"] or {}).get("name", "").replace("/", ".")
        has_room = name in self.bytes_by_class or len(self.bytes_by_class) < _MOST_NAMES
        self.bytes_by_class[name if has_room else ""] += size_bytes
        if thread in self._sampled_threads:
            self.bytes_by_thread[thread] += size_bytes


_NOTERS: dict[str, Callable[[Notes, str, _Fields], None]] = {
    "JVMInformation": Notes._jvm,
    "GarbageCollection": Notes._collection,
    "GCHeapSummary": Notes._heap_summary,
    "G1HeapSummary": Notes._g1_spaces,
    "PSHeapSummary": Notes._parallel_spaces,
    "MetaspaceSummary": Notes._metaspace,
    "GCPhasePause": Notes._phase,
    "GCPhaseConcurrent": Notes._phase,
    "GCCPUTime": Notes._cpu_time,
    "G1GarbageCollection": Notes._g1_type,
    "EvacuationInformation": Notes._evacuation,
    "EvacuationFailed": Notes._failure,
    "PromotionFailed": Notes._failure,
    "TenuringDistribution": Notes._age,
    "ZYoungGarbageCollection": Notes._generation,
    "ZOldGarbageCollection": Notes._generation,
    "ZRelocationSetGroup": Notes._relocation_group,
    "ZRelocationSet": Notes._relocation_set,
    "ZAllocationStall": Notes._stall,
    "CPULoad": Notes._cpu_load,
    "CodeCacheStatistics": Notes._code_heap,
    "ObjectAllocationSample": Notes._allocation,
}
EVENT_TYPES = (
    *_NOTERS,
    *("GCConfiguration", "GCHeapConfiguration", "CPUInformation", "PhysicalMemory", "ContainerConfiguration"),
    *("ResidentSetSize", "JavaThreadStatistics", "CompilerStatistics", "Shutdown"),
)


def moment_s(written: str) -> float:
    return datetime.fromisoformat(written).timestamp()


def seconds(written: str | None) -> float:
    """Of an ISO 8601 duration. One that is missing is written as negative."""
    found = _DURATION.fullmatch(written or "")
    return (
        sum(float(part or 0) * unit_s for part, unit_s in zip(found.groups(), (3600, 60, 1), strict=True))
        if found
        else 0
    )


def _thread(fields: _Fields) -> str:
    thread = fields.get("eventThread") or {}
    return sys.intern(thread.get("javaName") or thread.get("osName") or "")


def _span(fields: _Fields) -> Span:
    start_s = moment_s(fields["startTime"])
    return Span(start_s, start_s + seconds(fields["duration"]), sys.intern(fields.get("name") or ""), _thread(fields))
