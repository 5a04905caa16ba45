"""What collectors' work costs. gc.yaml has each platform's figures."""

from typing import Annotated

from pydantic import AfterValidator

from sim.scenario.section import Section
from sim.scenario.units import Duration, Factor, PositiveSize, Share


class Inlined(dict[str, bool]):
    """A helper's name is an attribute too, like any other key of a scenario."""

    def __getattr__(self, name: str) -> bool:
        if name not in self:
            raise AttributeError(name)
        return self[name]


class GcCosts(Section):
    pause_setup_s: Duration
    """Serial work in any pause."""
    worker_start_s: Duration
    """Waking one GC worker for one task. They are woken one after another."""
    steal_s: Duration
    """Taking work from another worker's queue, under `detail: threads`."""
    time_slice_s: Duration
    """The longest that a thread waits to run when it wakes and GC threads hold every CPU."""
    wake_priority: Factor
    """A pause's worker, fresh from sleep, gets so many times the CPU of a compiler thread that it competes with."""
    contention: Share
    """Each further running thread slows the GC workers by this share."""
    memory_gb_s: Duration
    """Reading or writing 1g at the memory's full bandwidth, however many workers ask."""
    cached_graph_bytes: PositiveSize
    """Copying a graph of this size finds half of its objects in the CPU's caches and TLB."""
    cached_object: Share
    """Copying an object that is found there, over one that is not."""
    vm_roots_s: Duration
    """Scanning the VM's own roots in a young collection."""
    thread_roots_s: Duration
    """Scanning one thread's stack and retiring its allocation buffer."""
    card_scan_s: Duration
    """Scanning one dirty card."""
    copy_object_s: Duration
    """Copying one object in a pause, apart from its bytes."""
    copy_kb_s: Duration
    """Copying 1k of data."""
    failed_object_s: Duration
    """Restoring one object that found no room to be copied to."""
    preserved_mark_s: Duration
    """Saving and restoring one header that forwarding overwrites."""
    region_s: Duration
    """Bookkeeping for one region that is examined or freed."""
    mark_roots_s: Duration
    """Marking from the VM's roots and class data."""
    mark_object_s: Duration
    """Marking one object beside the application."""
    remark_s: Duration
    """Reference processing and class unloading at the end of marking."""
    weak_reference_s: Duration
    """Discovering and clearing one weak reference."""
    final_reference_s: Duration
    """Discovering one object with a finalizer, keeping it alive and queueing it."""
    bitmap_mb_s: Duration
    """Clearing the mark bitmap of 1m of heap."""
    full_mark_object_s: Duration
    """Marking one object in a full collection."""
    compact_object_s: Duration
    """Forwarding, adjusting and moving one object in a full collection, apart from its bytes."""
    brief_pause_s: Duration
    """A pause that only changes the phase of a concurrent collector."""
    housekeeping_s: Duration
    """Serial work in each cycle of ZGC or Shenandoah: handshakes with every thread, weak roots, statistics."""
    relocation: Factor
    """Copying one object in address order beside the application, over `copy_object`."""
    slot_read_s: Duration
    """Reading the next word of a table."""
    atomic_add_s: Duration
    """HotSpot's atomic add, on a cache line that no other worker uses."""
    relaxed_add_s: Duration
    """The same with no ordering at all."""
    plain_add_s: Duration
    """An increment that is not atomic."""
    shared_line_s: Duration
    """What an increment costs more when another worker uses its cache line."""
    touch_mb_s: Duration
    """Page faults on the first use of 1m of memory."""
    call_s: Duration
    """One call to a C++ helper that was not inlined."""
    inlined: Annotated[dict[str, bool], AfterValidator(Inlined)]
    """By name, whether the platform's compiler inlined a C++ helper: a built-in one, or one of `helpers`."""
