"""Proves each elision sound by following every path to it. It reads no dominators, and shares no logic with elision."""

from collections.abc import Container, Mapping
from typing import NamedTuple

from sim.jit.ir.graph import ANY_ELEMENT, SAFEPOINTS, Block, Graph, Op
from sim.scenario.barriers import Barrier


class UnsoundElision(NamedTuple):
    barrier: str
    access: Op
    path: tuple[str, ...]
    """The blocks of a way to the access with no cover, from the entry, a safepoint or the object's definition."""


def unsound_elisions(graph: Graph, barriers: Mapping[str, Barrier]) -> list[UnsoundElision]:
    return [
        UnsoundElision(name, op, tuple(each.name for each in path))
        for block, op in graph.ops()
        for name in op.elided
        if (path := _uncovered_path(graph, block, op, barriers[name].covered_by))
    ]


def _uncovered_path(graph: Graph, home: Block, access: Op, covered_by: Container[str]) -> tuple[Block, ...]:
    pending: list[tuple[tuple[Block, ...], list[Op]]] = [((home,), home.ops[: home.ops.index(access)])]
    entered: set[Block] = set()
    while pending:
        path, ops = pending.pop()
        for op in reversed(ops):
            if op.kind in covered_by and _concerns(op, access):
                break
            if op.kind in SAFEPOINTS or op.result == access.base:
                return path
        else:
            if path[0] is graph.blocks[0]:
                return path
            pending += [((block, *path), block.ops) for block in path[0].predecessors if block not in entered]
            entered.update(path[0].predecessors)
    return ()


def _concerns(op: Op, access: Op) -> bool:
    if op.kind == "allocate":
        return op.result == access.base
    return op.base == access.base and op.field == access.field != ANY_ELEMENT
