"""What collectors' work costs. gc.yaml has each platform's figures."""

from sim.scenario.section import Section
from sim.scenario.units import Duration, Factor, Share


class Inlined(Section):
    """Which of HotSpot's C++ helpers the platform's compiler inlined. Each other call costs `call`."""

    copy_to_survivor: bool
    """Called once per object that a collector copies."""
    visit_reference: bool
    """Called once per reference field of an object that is copied or marked."""
    mark_in_bitmap: bool
    """Called once per object that is marked."""
    claim_index: bool
    """The 5 small functions that claim and visit each index of ZGC's page table."""
    last_level_count: bool
    """`calculate_last_level_count` and `level_to_last_level_count_coverage`: 7 calls per index of the claim tree."""
    levels_size: bool
    """15 calls per index of the claim tree."""
    level_multiplier: bool
    """15 calls per index of the claim tree."""


class GcCosts(Section):
    pause_setup_s: Duration
    """Serial work in any pause."""
    worker_start_s: Duration
    """Waking one GC worker for one task, and its termination."""
    time_slice_s: Duration
    """The longest that a thread waits to run when it wakes and GC threads hold every CPU."""
    wake_priority: Factor
    """A pause's worker, fresh from sleep, gets so many times the CPU of a compiler thread that it competes with."""
    contention: Share
    """Each further running worker slows all of them by this share."""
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
    serial_copying: Factor
    """Serial's copying, which goes breadth first and so misses the cache more, over `copy_object`."""
    g1_sharing: Share
    """What G1's copying costs more once several workers share it and its queues of cards."""
    parallel_sharing: Share
    """The same for Parallel, whose workers only steal work."""
    g1_roots_s: Duration
    """What only G1 scans in every young pause: the code roots and remembered sets of its regions."""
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
    scan_object_s: Duration
    """Scanning one live object in address order, to rebuild G1's remembered sets."""
    update_object_s: Duration
    """Updating the references of one live object, after Shenandoah has evacuated."""
    bitmap_mb_s: Duration
    """Clearing the mark bitmap of 1m of heap."""
    full_mark_object_s: Duration
    """Marking one object in a full collection."""
    compact_object_s: Duration
    """Forwarding, adjusting and moving one object in a full collection, apart from its bytes."""
    card_table_mb_s: Duration
    """Looking through the card table of 1m of old generation, under Serial and Parallel."""
    walk_mb_s: Duration
    """Stepping over 1m of dead 56-byte objects, in Serial's full collection."""
    brief_pause_s: Duration
    """A pause that only changes the phase of a concurrent collector."""
    housekeeping_s: Duration
    """Serial work in each cycle of ZGC or Shenandoah: handshakes with every thread, weak roots, statistics."""
    shenandoah_marking: Factor
    """Shenandoah's marking, which also counts each region's live data, over `mark_object`."""
    parallel_full_marking: Factor
    """Parallel's marking, which also builds its summary of the heap, over `full_mark_object`."""
    g1_full_collection: Factor
    """G1's full collection, region by region, over `full_mark_object` and `compact_object`."""
    zgc_marking: Factor
    """ZGC's marking, which also heals pointers, over `mark_object`."""
    zgc_young_marking: Factor
    """The same in the young generation, whose live objects are scattered among dead ones."""
    relocation: Factor
    """Copying one object in address order beside the application, over `copy_object`."""
    zgc_forwarding_s: Duration
    """Setting up, filling and probing a forwarding table, for each object that ZGC relocates."""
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
    inlined: Inlined
