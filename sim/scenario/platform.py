"""The machine, and what each unit of the JVM's work costs on it."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from sim.scenario.section import Flag, Section
from sim.scenario.units import GB, Duration, Positive, Share, Size

Preset = Literal["linux-x64", "windows-x64", "macos-aarch64"]
PRESETS: tuple[Preset, ...] = get_args(Preset)
Factor = Annotated[float, Field(ge=0.001, le=1000)]


class Inlined(Section):
    """Which of HotSpot's C++ helpers the platform's compiler inlined. Each other call costs `call`."""

    copy_to_survivor: bool
    """Called once per object that a collector copies."""
    visit_reference: bool
    """Called once per reference field of an object that is copied or marked."""
    mark_in_bitmap: bool
    """Called once per object that is marked."""


class Costs(Section):
    """CPU time per unit of work. The preset gives each one's default, with its source."""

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
    barrier_instruction_s: Duration
    """One instruction of a barrier."""
    java_call_s: Duration
    """One call to a Java method that C2 did not inline, with the optimisations that it blocks."""
    interpreter_slowdown: Factor
    """Time in the interpreter over time in C2's code."""
    c1_slowdown: Factor
    """Time in C1's code, without profiling, over time in C2's."""
    c1_bytecode_s: Duration
    """C1's compile time per byte of bytecode, inlined callees included."""
    c2_bytecode_s: Duration
    """C2's compile time per byte of bytecode, inlined callees included."""


class Platform(Section):
    """The machine or container."""

    preset: Preset = "linux-x64"
    """Gives the defaults of `costs`."""
    cpus: Annotated[int, Field(ge=1, le=4096)] = 4
    """CPUs that all of the JVM's threads share."""
    cpu_limit: Annotated[float, Field(ge=0.01, le=4096)] | None = None
    """A container's quota, in cores. Once a period's quota is spent, every thread waits for the next."""
    cpu_period_s: Annotated[Duration, Field(ge=0.001)] = 0.1
    """The quota's period."""
    active_cpus: Annotated[int | None, Field(ge=1, le=4096), Flag("ActiveProcessorCount")] = None
    """CPUs that the JVM sizes its thread pools for. Default: `cpus`, or `cpu_limit` rounded up."""
    memory_bytes: Annotated[Size, Positive] = 16 * GB
    """Memory that the JVM sees, which sets the default heap size and collector."""
    cost_scale: Factor = 1
    """Multiplies every time in `costs`: 2 is a machine half as fast."""
    noise: Annotated[float, Field(ge=0, le=2)] = 0.1
    """Spread of the time that equal GC work takes, as the standard deviation of its logarithm."""
    costs: Costs
