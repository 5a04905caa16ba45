"""Weak and final references that no collection has processed yet, as the CPU time that this will take."""


class PendingReferences:
    def __init__(self) -> None:
        self._young_s = self._old_s = 0.0

    def add(self, cpu_s: float) -> None:
        self._young_s += cpu_s

    def take_young(self, promoted_bytes: float, eden_bytes: float) -> float:
        """A young pause discovers the new ones. Referents are promoted as other data is, to be discovered again."""
        young_s, self._young_s = self._young_s, 0.0
        self._old_s += young_s * min(1.0, promoted_bytes / max(eden_bytes, 1))
        return young_s

    def take_old(self) -> float:
        old_s, self._old_s = self._old_s, 0.0
        return old_s

    def take_all(self) -> float:
        return self.take_young(0, 0) + self.take_old()
