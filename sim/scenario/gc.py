"""The collectors' settings. None leaves a value to the collector's default, or to ergonomics."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from sim.scenario.section import Flag, For, Section
from sim.scenario.units import Duration, Percent, Positive, Ratio, Threads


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
