"""Room for compiled code."""

from sim.scenario.ergonomics import given
from sim.scenario.model import Scenario
from sim.scenario.units import KB

_STUB_BYTES = 1200 * KB  # assumed: the interpreter, stubs and adapters


class CodeCache:
    def __init__(self, scenario: Scenario) -> None:
        self.capacity_bytes = given(scenario.jit.code_cache_bytes)
        self.used_bytes = self.peak_bytes = min(_STUB_BYTES, self.capacity_bytes)
        self._has_sweeper = scenario.jdk == 17
        self._retired_bytes = 0
        self._after_unloading_bytes = self.used_bytes

    @property
    def free_bytes(self) -> int:
        return self.capacity_bytes - self.used_bytes

    def gc_cause(self) -> str | None:
        """Why the collector should trace the heap to unload code, if it should."""
        used, grown = (
            size_bytes / self.capacity_bytes
            for size_bytes in (self.used_bytes, self.used_bytes - self._after_unloading_bytes)
        )
        if self._has_sweeper or grown <= 0:
            return None
        if used >= 0.9:
            return "CodeCache GC Aggressive"
        return "CodeCache GC Threshold" if grown > 0.15 * (1 - used if used > 0.15 else 1) else None

    def install(self, new_bytes: int, replaced_bytes: int) -> None:
        self.used_bytes += new_bytes
        self.peak_bytes = max(self.peak_bytes, self.used_bytes)
        self._retired_bytes += replaced_bytes
        if self._has_sweeper:
            self.unload()

    def unload(self) -> int:
        """Free the code that newer code replaced. From JDK 21 that waits for the collector to trace the heap."""
        freed_bytes, self._retired_bytes = self._retired_bytes, 0
        self.used_bytes = self._after_unloading_bytes = self.used_bytes - freed_bytes
        return freed_bytes
