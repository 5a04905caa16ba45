"""Late barrier elision: a barrier goes if a dominating operation covers it, with no safepoint between."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from sim.jit.ir.dominators import dominates
from sim.jit.ir.graph import ANY_ELEMENT, SAFEPOINTS, Block, Graph, Op, reachable
from sim.scenario.barriers import Barrier


class _Site(NamedTuple):
    block: Block
    position: int
    op: Op


def elide_barriers(graph: Graph, barriers: Mapping[str, Barrier]) -> None:
    accesses: list[_Site] = []
    covers: dict[tuple[str, str], list[_Site]] = defaultdict(list)  # by object and field; an allocation has no field
    for block in graph.blocks:
        for position, op in enumerate(block.ops):
            if op.kind == "allocate":
                covers[op.result, ""].append(_Site(block, position, op))
            elif op.field and op.field != ANY_ELEMENT:
                covers[op.base, op.field].append(_Site(block, position, op))
            if op.late_barriers:
                accesses.append(_Site(block, position, op))
    for access in accesses:
        op = access.op
        candidates = covers[op.base, ""] + covers[op.base, op.field]
        op.elided = tuple(
            name
            for name in op.late_barriers
            if any(cover.op.kind in barriers[name].covered_by and _holds_until(cover, access) for cover in candidates)
        )


def _holds_until(cover: _Site, access: _Site) -> bool:
    if cover.block is access.block:
        between = access.block.ops[cover.position + 1 : access.position]
        return cover.position < access.position and not any(op.kind in SAFEPOINTS for op in between)
    if not dominates(cover.block, access.block):
        return False
    # As in C2, the blocks at both ends count whole.
    blocks = reachable([access.block], lambda block: () if block is cover.block else block.predecessors)
    return not any(op.kind in SAFEPOINTS and op is not cover.op for block in blocks for op in block.ops)
