"""The heap's maximum, for logs that give only shares of it."""

from dataclasses import dataclass

from sim.scenario.units import MB

_WIDEST = 1.1  # bounds further apart tell too little


@dataclass
class HeapBounds:
    low_bytes: float = 0
    high_bytes: float = 0
    _largest_bytes: float = 0

    def narrow(self, size_bytes: float, low_bytes: float, high_bytes: float) -> None:
        """By a size whose share is known. Where sizes contradict each other, the largest is right."""
        if low_bytes <= self.high_bytes and high_bytes >= self.low_bytes:
            self.low_bytes, self.high_bytes = max(low_bytes, self.low_bytes), min(high_bytes, self.high_bytes)
        elif size_bytes > self._largest_bytes:
            self.low_bytes, self.high_bytes = low_bytes, high_bytes
        self._largest_bytes = max(self._largest_bytes, size_bytes)

    @property
    def likeliest_bytes(self) -> int | None:
        """People choose round sizes."""
        if not self.low_bytes or self.high_bytes > _WIDEST * self.low_bytes:
            return None
        steps = (MB << shift for shift in reversed(range(25)))
        sizes = (int(self.high_bytes // step) * step for step in steps)
        return next((size for size in sizes if size >= self.low_bytes), None)
