"""What the floor under heap-after-GC says of the program: a leak, or a cache of soft references."""

from sim.leaks.leak import Leak, find_leak
from sim.leaks.soft_cache import SoftCache, find_soft_cache

__all__ = ["Leak", "SoftCache", "find_leak", "find_soft_cache"]
