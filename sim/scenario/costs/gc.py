"""What collectors' work costs. gc.yaml has each platform's figures."""

from sim.scenario.section import Section
from sim.scenario.units import Duration, Share


class Inlined(Section):
    """Which of HotSpot's C++ helpers the platform's compiler inlined. Each other call costs `call`."""

    copy_to_survivor: bool
    """Called once per object that a collector copies."""
    visit_reference: bool
    """Called once per reference field of an object that is copied or marked."""
    mark_in_bitmap: bool
    """Called once per object that is marked."""


class GcCosts(Section):
    pause_setup_s: Duration
    """Serial work in any pause."""
    worker_start_s: Duration
    """Waking one GC worker for one task, and its termination."""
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
    rebuild_object_s: Duration
    """Scanning one live object to rebuild remembered sets."""
    bitmap_mb_s: Duration
    """Clearing the mark bitmap of 1m of heap."""
    full_mark_object_s: Duration
    """Marking one object in a full collection."""
    compact_object_s: Duration
    """Forwarding, adjusting and moving one object in a full collection, apart from its bytes."""
    touch_mb_s: Duration
    """Page faults on the first use of 1m of memory."""
    call_s: Duration
    """One call to a C++ helper that was not inlined."""
    inlined: Inlined
