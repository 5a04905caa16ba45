"""The trace that copying, marking and compaction share."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from sim.heap.markword import Ints, Mask
from sim.heap.objects.table import ObjectTable, points_into


def trace(table: ObjectTable, starts: Ints, within: Mask) -> Ints:
    """The objects that `starts` lead to without leaving `within`, breadth first."""
    source = len(table)  # one more node, which points to the starts and takes every reference that is not followed
    targets = np.concatenate((table.slots, starts), dtype=np.int32)
    targets[~points_into(within, targets)] = source
    first_target = np.append(table.first_slot, np.int32(len(targets)))
    graph = csr_array((np.zeros(len(targets)), targets, first_target), shape=(source + 1, source + 1))
    return breadth_first_order(graph, source, return_predecessors=False)[1:]
