"""HotSpot's KlassInfoTable: a fixed array of buckets, each a singly linked chain of classes."""

import itertools

import numpy as np

from sim.heap.markword import Ints
from sim.scenario.histogram import FOLD_PRIME, Index

_END = -1


def fold(hashes: Ints) -> Ints:
    """The remainder of 32-bit numbers by 65537. As 65536 is -1 by that modulus, the high half counts negative."""
    difference = (hashes & 0xFFFF) - (hashes >> 16)
    return np.where(difference < 0, difference + FOLD_PRIME, difference)


def find(addresses: Ints, among: Ints) -> Ints:
    """The index of each address."""
    order = np.argsort(among)
    return order[np.searchsorted(among, addresses, sorter=order)]


class KlassInfoTable:
    def __init__(self, index: Index, buckets: int, reference_address: int) -> None:
        """Hashes are distances from `reference_address`, which is that of an array class."""
        self._index, self._reference_address = index, reference_address
        self._heads = np.full(buckets, _END, np.int32)
        self._next = np.empty(0, np.int32)
        self.addresses = np.empty(0, np.int64)
        """By entry, as are the totals."""
        self.instances = np.empty(0, np.int64)
        self.size_bytes = np.empty(0, np.int64)

    def record(self, addresses: Ints, instances: Ints, size_bytes: Ints) -> Ints:
        """Add to the totals of distinct classes, given in the order of meeting them.

        Returns how many links a lookup of each class now follows.
        """
        self._insert(addresses[~np.isin(addresses, self.addresses)])
        entries = find(addresses, self.addresses)
        self.instances[entries] += instances
        self.size_bytes[entries] += size_bytes
        return self._depths()[entries]

    def chain_lengths(self) -> Ints:
        """Of the buckets that are in use."""
        return np.unique(self._buckets(self.addresses), return_counts=True)[1]

    def _buckets(self, addresses: Ints) -> Ints:
        hashes = (addresses - self._reference_address) >> 2 & 0xFFFF_FFFF
        if self._index == "fold":
            return fold(hashes)
        return hashes & len(self._heads) - 1 if self._index == "mask" else hashes % len(self._heads)

    def _depths(self) -> Ints:
        """Each entry's place in its chain, from 1 at the head."""
        depths, entries = np.zeros(len(self._next), np.int64), self._heads
        for depth in itertools.count(1):
            if not len(entries := entries[entries != _END]):
                break
            depths[entries] = depth
            entries = self._next[entries]
        return depths

    def _insert(self, addresses: Ints) -> None:
        """Each new entry goes to the head of its chain, so the classes met first end up deepest."""
        links = []
        for entry, bucket in enumerate(self._buckets(addresses).tolist(), len(self.addresses)):
            links.append(self._heads[bucket])
            self._heads[bucket] = entry
        self._next = np.append(self._next, np.array(links, np.int32))
        self.addresses = np.append(self.addresses, addresses)
        self.instances = np.pad(self.instances, (0, len(addresses)))
        self.size_bytes = np.pad(self.size_bytes, (0, len(addresses)))
