"""What the JVM keeps outside the heap, where no rule of HotSpot's fixes the cost. memory.yaml has the figures."""

from sim.scenario.section import Section
from sim.scenario.units import Duration, Share, Size


class MemoryCosts(Section):
    vm_memory_bytes: Size
    """A JVM that has done nothing: its libraries, the shared class archive and its own tables."""
    thread_memory_bytes: Size
    """The touched part of one thread's stack, and its structures in the VM."""
    method_metadata_bytes: Size
    """Metaspace for one method that runs, with its share of its class. `workload.classes` may name more."""
    symbols_per_metadata: Share
    """Names and signatures, as a share of metaspace."""
    compiler_scratch_bytes: Size
    """Working memory that one C2 thread holds at its peak, in a program with 10m of compiled code or more."""
    g1_remembered_share: Share
    """G1's remembered sets and queues, as a share of the old generation in use."""
    string_table_memory_bytes: Size
    """One entry of string deduplication's table."""
    string_table_entry_s: Duration
    """Visiting one such entry in a collection."""
    string_lookup_s: Duration
    """Looking one string up in that table, beside the application."""
