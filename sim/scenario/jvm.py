"""The JVM's settings: heap, collector, compilers and barriers. None leaves a value to ergonomics."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from sim.scenario.section import Flag, For, Section
from sim.scenario.units import Duration, Percent, Positive, Share, Size

Threads = Annotated[int, Field(ge=1, le=4096)]
Ratio = Annotated[int, Field(ge=1, le=10_000)]
Tier = Annotated[int, Field(ge=0, le=4)]
HeapSize = Annotated[Size, Positive]


class Heap(Section):
    """Sizes and layout of the Java heap."""

    max_bytes: Annotated[HeapSize | None, Flag("MaxHeapSize", "b")] = None
    """Largest heap (`-Xmx`), up to 16t. Default: `max_ram_percent` of the memory."""
    initial_bytes: Annotated[HeapSize | None, Flag("InitialHeapSize", "b")] = None
    """Heap at the start (`-Xms`). Default: `initial_ram_percent` of the memory."""
    min_bytes: Annotated[HeapSize | None, Flag("MinHeapSize", "b")] = None
    """The heap never shrinks below this. Default: `initial` if that is set, else 8m."""
    max_ram_percent: Annotated[Percent, Flag("MaxRAMPercentage")] = 25
    """Sets `max` when that is unset."""
    initial_ram_percent: Annotated[Percent, Flag("InitialRAMPercentage")] = 1.5625
    """Sets `initial` when that is unset."""
    young_min_bytes: Annotated[HeapSize | None, Flag("NewSize", "b"), For(g1=None)] = None
    """Smallest young generation. `-Xmn` sets this and `young_max`."""
    young_max_bytes: Annotated[HeapSize | None, Flag("MaxNewSize", "b"), For(g1=None)] = None
    """Largest young generation."""
    new_ratio: Annotated[Ratio | None, Flag("NewRatio"), For(g1=None)] = None
    """Old generation's size over the young one's."""
    region_size_bytes: Annotated[HeapSize | None, Flag("G1HeapRegionSize", "b"), For(g1=None)] = None
    """A power of two. Default: a 2048th of `max`, from 1m to 32m."""
    min_free_percent: Annotated[Percent | None, Flag("MinHeapFreeRatio"), For(g1=40)] = None
    """After a whole-heap collection, the heap grows until this much of it is free."""
    max_free_percent: Annotated[Percent | None, Flag("MaxHeapFreeRatio"), For(g1=70)] = None
    """After a whole-heap collection, the heap shrinks until at most this much is free."""
    pretouch: Annotated[bool, Flag("AlwaysPreTouch")] = False
    """Touch pages when they are committed, so that no thread faults on them later."""
    compressed_oops: Annotated[bool | None, Flag("UseCompressedOops")] = None
    """4-byte references. Default: on below 32g."""
    compact_headers: Annotated[bool, Flag("UseCompactObjectHeaders")] = False
    """8-byte object headers, from JDK 25."""


def _lower(written: object) -> object:
    return written.lower() if isinstance(written, str) else written


class Gc(Section):
    """The collector and its policy."""

    collector: Annotated[str | None, BeforeValidator(_lower)] = None
    """`g1`. Default: HotSpot's choice for the machine."""
    pause_goal_s: Annotated[Annotated[Duration, Positive] | None, Flag("MaxGCPauseMillis", "ms"), For(g1=0.2)] = None
    """The pause length that young sizing aims to stay under."""
    time_ratio: Annotated[Ratio | None, Flag("GCTimeRatio"), For(g1=12)] = None
    """Wanted application time over GC time. The heap grows when GC takes more."""
    parallel_threads: Annotated[Threads | None, Flag("ParallelGCThreads"), For(g1=None)] = None
    """Workers in a pause. Default: by the number of CPUs."""
    concurrent_threads: Annotated[Threads | None, Flag("ConcGCThreads"), For(g1=None)] = None
    """Workers beside the application. Default: by the number of CPUs."""
    dynamic_threads: Annotated[bool | None, Flag("UseDynamicNumberOfGCThreads"), For(g1=None)] = None
    """Use fewer workers when there is little to do. Default: on, unless `parallel_threads` is set."""
    max_tenuring_threshold: Annotated[int | None, Field(ge=0, le=15), Flag("MaxTenuringThreshold"), For(g1=15)] = None
    """Young collections that an object survives, at most, before it is promoted."""
    survivor_ratio: Annotated[Ratio | None, Flag("SurvivorRatio"), For(g1=8)] = None
    """Eden's size over a survivor space's."""
    target_survivor_percent: Annotated[Percent | None, Flag("TargetSurvivorRatio"), For(g1=50)] = None
    """The tenuring threshold falls when survivors fill more of their space."""
    disable_explicit: Annotated[bool, Flag("DisableExplicitGC")] = False
    """Ignore `System.gc()`."""
    explicit_concurrent: Annotated[bool | None, Flag("ExplicitGCInvokesConcurrent"), For(g1=False)] = None
    """`System.gc()` runs a concurrent cycle, not a full collection."""
    young_min_percent: Annotated[Percent | None, Flag("G1NewSizePercent"), For(g1=5)] = None
    """Smallest young generation, of the committed heap."""
    young_max_percent: Annotated[Percent | None, Flag("G1MaxNewSizePercent"), For(g1=60)] = None
    """Largest young generation, of the committed heap."""
    reserve_percent: Annotated[Percent | None, Field(le=50), Flag("G1ReservePercent"), For(g1=10)] = None
    """Heap kept free as room to copy into."""
    ihop_percent: Annotated[Percent | None, Flag("InitiatingHeapOccupancyPercent"), For(g1=45)] = None
    """Old occupancy that starts marking, until `adaptive_ihop` has learnt a better one."""
    adaptive_ihop: Annotated[bool | None, Flag("G1UseAdaptiveIHOP"), For(g1=True)] = None
    """Start marking as late as its observed length and the promotion rate allow."""
    mixed_count_target: Annotated[Ratio | None, Flag("G1MixedGCCountTarget"), For(g1=8)] = None
    """Mixed pauses over which a cycle's candidate regions are spread, at most."""
    mixed_live_percent: Annotated[Percent | None, Flag("G1MixedGCLiveThresholdPercent"), For(g1=85)] = None
    """Old regions that are more live than this are not collected."""
    mixed_max_percent: Annotated[Percent | None, Flag("G1OldCSetRegionThresholdPercent"), For(g1=10)] = None
    """Old regions in one mixed pause, at most, of the committed heap."""
    heap_waste_percent: Annotated[Percent | None, Flag("G1HeapWastePercent"), For(g1=5)] = None
    """Garbage that mixed pauses leave behind, of the committed heap."""


class Inlining(Section):
    """C2's inlining of Java methods. A call that stays costs `platform.costs.java_call`."""

    enabled: Annotated[bool, Flag("Inline")] = True
    """Inline at all."""
    max_size_bytes: Annotated[Size, Flag("MaxInlineSize", "b")] = 35
    """Largest bytecode inlined at any call site."""
    hot_size_bytes: Annotated[Size, Flag("FreqInlineSize", "b")] = 325
    """Largest bytecode inlined at a hot call site."""


class Jit(Section):
    """The compilers and the code cache."""

    enabled: Annotated[bool, Flag("UseCompiler")] = True
    """Off, everything is interpreted (`-Xint`)."""
    tiered: Annotated[bool, Flag("TieredCompilation")] = True
    """Off, methods go from the interpreter straight to C2."""
    stop_at_tier: Annotated[Tier, Flag("TieredStopAtLevel")] = 4
    """Highest tier: 0 interpreter, 1 C1, 2 C1 with counters, 3 C1 with profiling, 4 C2."""
    compiler_threads: Annotated[Threads | None, Flag("CICompilerCount")] = None
    """C1 and C2 threads together. Default: by the number of CPUs."""
    threshold_scaling: Annotated[float, Field(gt=0, le=1000), Flag("CompileThresholdScaling")] = 1
    """Multiplies the counts at which methods are compiled."""
    code_cache_bytes: Annotated[HeapSize | None, Flag("ReservedCodeCacheSize", "b")] = None
    """Room for compiled code. Default: 240m, or 48m with a single compiler."""
    warm: bool = False
    """Start with every method at its final tier, as in a JVM that has long been running."""
    inlining: Inlining = Inlining()


class Barrier(Section):
    """Code that runs at each reference load or store. Under a built-in's name, it changes only what it names."""

    enabled: bool = True
    """Off, the barrier costs nothing."""
    access: Literal["load", "store"]
    """Which accesses run it."""
    instructions: Annotated[float, Field(ge=0, le=1e6)]
    """Length of the path that always runs."""
    slow_instructions: Annotated[float, Field(ge=0, le=1e9)] = 0
    """Further length of the slow path."""
    slow_share: Share = 0
    """Share of the accesses that take the slow path while it is open."""
    slow_during: Literal["always", "marking", "relocation"] = "always"
    """When the slow path is open."""
    tiers: tuple[Tier, ...] = (0, 1, 2, 3, 4)
    """The tiers whose code carries the barrier."""
