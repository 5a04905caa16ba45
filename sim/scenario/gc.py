"""The collectors' settings. None leaves a value to the collector's default, or to ergonomics."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from sim.scenario.section import Flag, For, Section
from sim.scenario.units import Duration, Factor, Percent, Positive, Ratio, RatioOrZero, Size, Threads

G1_TIME_RATIO = 12


def _lower(written: object) -> object:
    return written.lower() if isinstance(written, str) else written


def _distributor_name(written: object) -> object:
    return {"0": "claim_tree", "1": "striped"}.get(str(written), written)


Distributor = Annotated[Literal["claim_tree", "striped", "found_old"], BeforeValidator(_distributor_name)]
Increment = Literal["hotspot", "relaxed", "plain"]


class Gc(Section):
    """The collector and its policy."""

    collector: Annotated[str | None, BeforeValidator(_lower)] = None
    """`serial`, `parallel`, `g1`, `zgc` or `shenandoah`. Default: HotSpot's choice for the machine."""
    pause_goal_s: Annotated[
        Annotated[Duration, Positive] | None, Flag("MaxGCPauseMillis", "ms"), For(parallel=None, g1=0.2)
    ] = None
    """The pause length that young sizing aims to stay under."""
    time_ratio: Annotated[RatioOrZero | None, Flag("GCTimeRatio"), For(parallel=99, g1=G1_TIME_RATIO)] = None
    """Wanted application time over GC time. The heap grows when GC takes more."""
    parallel_threads: Annotated[
        Threads | None, Flag("ParallelGCThreads"), For(parallel=None, g1=None, shenandoah=None)
    ] = None
    """Workers in a pause. Default: by the number of CPUs."""
    concurrent_threads: Annotated[Threads | None, Flag("ConcGCThreads"), For(g1=None, zgc=None, shenandoah=None)] = None
    """Workers beside the application. Default: by the number of CPUs."""
    dynamic_threads: Annotated[
        bool | None, Flag("UseDynamicNumberOfGCThreads"), For(parallel=None, g1=None, zgc=True)
    ] = None
    """Use fewer workers when there is little to do. Default: on, unless `parallel_threads` is set."""
    max_tenuring_threshold: Annotated[
        int | None, Field(ge=0, le=16), Flag("MaxTenuringThreshold"), For(serial=15, parallel=15, g1=15, zgc=None)
    ] = None
    """Young collections that an object survives, at most, before it is promoted. 16 is no limit."""
    survivor_ratio: Annotated[Ratio | None, Flag("SurvivorRatio"), For(serial=8, parallel=None, g1=8)] = None
    """Eden's size over a survivor space's."""
    target_survivor_percent: Annotated[Percent | None, Flag("TargetSurvivorRatio"), For(serial=50, g1=50)] = None
    """The tenuring threshold falls when survivors fill more of their space."""
    disable_explicit: Annotated[bool, Flag("DisableExplicitGC")] = False
    """Ignore `System.gc()`."""
    soft_ref_ms_per_mb: Annotated[int, Field(ge=0, le=10**12), Flag("SoftRefLRUPolicyMSPerMB")] = 1000
    """A soft reference may lie unused so long for each 1m that the last collection left free; see `workload.soft`."""
    string_deduplication: Annotated[bool, Flag("UseStringDeduplication")] = False
    """Equal strings share one array; see `workload.strings`. On JDK 17, only under G1 and Shenandoah."""
    explicit_concurrent: Annotated[bool | None, Flag("ExplicitGCInvokesConcurrent"), For(g1=False, shenandoah=True)] = (
        None
    )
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
    copy_waste_percent: Annotated[Percent | None, For(g1=0)] = None
    """Room that copying loses at the ends of the workers' buffers, of the bytes copied. Evacuation fails sooner."""
    adaptive_size: Annotated[bool | None, Flag("UseAdaptiveSizePolicy"), For(parallel=True)] = None
    """Resize the spaces and move the tenuring threshold by the cost of collections."""
    overhead_limit: Annotated[bool | None, Flag("UseGCOverheadLimit"), For(parallel=True)] = None
    """Give up when five full collections in a row take 98% of the time and leave under 2% free."""
    generational: Annotated[bool | None, Flag("ZGenerational"), For(zgc=None)] = None
    """Off by default on JDK 21. JDK 17 has only the single generation, and 25 only the two."""
    young_threads: Annotated[Threads | None, Flag("ZYoungGCThreads"), For(zgc=None)] = None
    """Most workers for the young generation. Default: `concurrent_threads`."""
    old_threads: Annotated[Threads | None, Flag("ZOldGCThreads"), For(zgc=None)] = None
    """Most workers for the old generation. Default: `concurrent_threads`."""
    spike_tolerance: Annotated[Factor | None, Flag("ZAllocationSpikeTolerance"), For(zgc=None)] = None
    """Cycles start early enough for this many times the allocation rate. Default: 2; 1 with a single generation."""
    proactive: Annotated[bool | None, Flag("ZProactive"), For(zgc=True)] = None
    """Collect without need, when that takes under 2% of the time."""
    interval_s: Annotated[Duration | None, Flag("ZCollectionInterval", "s"), For(zgc=None)] = None
    """Collect the whole heap at least this often. 0 is never."""
    stranded_bytes: Annotated[Size | None, For(zgc=None)] = None
    """Heap in partly filled pages that no cycle frees. Default: one medium page, and a small one per worker."""
    index_distributor: Annotated[Distributor | None, Flag("ZIndexDistributorStrategy"), For(zgc=None)] = None
    """How Concurrent Remap Roots finds the old pages. Default: `claim_tree` on JDK 21, `found_old` on 25."""
    index_increment: Annotated[Increment | None, For(zgc=None)] = None
    """How a worker claims an index. `plain` is not atomic, so workers may claim one twice. Default: `hotspot`."""
    pacing: Annotated[bool | None, Flag("ShenandoahPacing"), For(shenandoah=True)] = None
    """Hold allocation back to the pace of the cycle, so that the heap does not run out first."""
    min_free_threshold_percent: Annotated[Percent | None, Flag("ShenandoahMinFreeThreshold"), For(shenandoah=10)] = None
    """A cycle starts when less of the heap is free, whatever the allocation rate."""
