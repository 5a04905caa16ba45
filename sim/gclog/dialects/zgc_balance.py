"""Corrects what generational ZGC says that it reclaimed."""

from sim.events import Traced
from sim.scenario.units import MB


class Balance:
    """ZGC counts the bytes that it copies, not the pages that they fill (ZStatHeap::reclaimed). So the empty rest of
    each target page passes for allocation, and is reclaimed by the next cycle: in a small heap, most of the total.

    The pages of eden at a young collection are exactly those that the application took since the one before. They tell
    what that one really gave back.
    """

    def __init__(self) -> None:
        self.unsettled: Traced | None = None
        """The last young collection. Nobody may be handed it before the next has come."""
        self._unexplained_bytes = 0  # freed, and so far in no record; an old collection may be under way

    def add_old(self, old: Traced) -> None:
        if self.unsettled:
            self._unexplained_bytes -= old.reclaimed_bytes

    def add_young(self, young: Traced, eden_bytes: int | None) -> None:
        if (last := self.unsettled) and eden_bytes is not None:
            self._unexplained_bytes += last.heap_before_bytes + eden_bytes - young.heap_before_bytes
            reclaimed_bytes = min(max(self._unexplained_bytes, 0), last.reclaimed_bytes + MB)  # the log rounds down
            self._unexplained_bytes -= reclaimed_bytes
            object.__setattr__(last, "reclaimed_bytes", reclaimed_bytes)
            object.__setattr__(last, "emptied_bytes", min(last.emptied_bytes, reclaimed_bytes))
        self.unsettled = None if eden_bytes is None else young
