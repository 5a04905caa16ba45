"""A class histogram, as `jmap -histo` asks for it."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from sim.errors import SettingError
from sim.scenario.section import Section
from sim.scenario.units import Duration, Span, Threads

Index = Literal["divide", "constant", "fold", "mask"]
FOLD_PRIME = 65537
_BUCKETS = {"divide": 20011, "constant": 20011, "fold": FOLD_PRIME, "mask": 65536}


class Histogram(Section):
    """A stop-the-world count of the heap's objects by class."""

    at_s: Duration
    """When it is asked for, from the program's start."""
    every_s: Span | None = None
    """Ask again this long after each one ends."""
    workers: Threads | None = None
    """Threads that walk the heap, at most `gc.parallel_threads`, or 60% of the CPUs with ZGC. Default: 3/8 of them."""
    index: Index = "constant"
    """A hash becomes a bucket by a hardware divide, a constant divisor, folding its halves (65537), or a mask."""
    buckets: Annotated[int, Field(ge=1, le=1 << 22)] | None = None
    """Size of the table. Default: 20011; 65537 for `fold`; 65536 for `mask`."""
    watchdog_s: Span | None = None
    """The process is killed if the histogram stops it for this long."""
    top: Annotated[int, Field(ge=0)] = 20
    """Classes that `events.jsonl` lists, most bytes first."""

    @property
    def bucket_count(self) -> int:
        return self.buckets or _BUCKETS[self.index]

    @model_validator(mode="after")
    def _index_fits_the_table(self) -> Self:
        if self.index == "fold" and self.bucket_count != FOLD_PRIME:
            raise SettingError("buckets", f"expected {FOLD_PRIME} for 'index: fold', got {self.buckets}")
        if self.index == "mask" and self.bucket_count.bit_count() != 1:
            raise SettingError("buckets", f"expected a power of two for 'index: mask', got {self.buckets}")
        return self
