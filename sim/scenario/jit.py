"""The compilers' settings. None leaves a value to ergonomics."""

from typing import Annotated

from pydantic import Field

from sim.scenario.section import Flag, Section
from sim.scenario.units import PositiveSize, Size, Threads, Tier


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
    code_cache_bytes: Annotated[PositiveSize | None, Flag("ReservedCodeCacheSize", "b")] = None
    """Room for compiled code. Default: 240m, or 48m with a single compiler."""
    warm: bool = False
    """Start with every method at its final tier, as in a JVM that has long been running."""
    inlining: Inlining = Inlining()
