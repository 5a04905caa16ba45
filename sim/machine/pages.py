"""First use of memory, which costs page faults."""

from sim.scenario.units import MB


class Pages:
    """Tracks the most heap ever in use. Whoever pushes that mark up pays for the faults."""

    def __init__(self, touch_mb_s: float) -> None:
        self._touch_byte_s = touch_mb_s / MB
        self._touched_bytes = 0.0

    def cost_s(self, used_bytes: float) -> float:
        return max(0.0, used_bytes - self._touched_bytes) * self._touch_byte_s

    def touch(self, used_bytes: float) -> float:
        """Returns the CPU time that it takes."""
        cost_s = self.cost_s(used_bytes)
        self._touched_bytes = max(self._touched_bytes, used_bytes)
        return cost_s

    def release_above(self, committed_bytes: float) -> None:
        self._touched_bytes = min(self._touched_bytes, committed_bytes)
