"""The dominator tree, kept as C2 keeps it: each block has its immediate dominator and its depth."""

from sim.jit.ir.graph import Block, Graph
from sim.scenario.jit import DominatorUpkeep


def build_tree(graph: Graph) -> int:
    """Cooper, Harvey and Kennedy's iteration, which also handles irreducible loops. Returns the blocks visited."""
    order = _reverse_postorder(graph.blocks[0])
    position = {block: index for index, block in enumerate(order)}
    sources = [[position[each] for each in block.predecessors] for block in order]
    has_loops = any(source >= index for index, each in enumerate(sources) for source in each)
    idoms, visited = [0] + [-1] * (len(order) - 1), len(order)
    while _refine(idoms, sources) and has_loops:
        visited += len(order)
    order[0].idom, order[0].depth = None, 1
    for block, idom in zip(order[1:], idoms[1:], strict=True):
        block.idom, block.depth = order[idom], order[idom].depth + 1
    return visited


def _refine(idoms: list[int], sources: list[list[int]]) -> bool:
    """Give each block the common dominator of those predecessors that have one yet. True if any changed."""
    changed = False
    for index in range(1, len(idoms)):
        common = -1
        for source in sources[index]:
            if idoms[source] < 0:
                continue
            while common >= 0 and source != common:
                if source > common:
                    source = idoms[source]
                else:
                    common = idoms[common]
            common = source
        if idoms[index] != common:
            idoms[index], changed = common, True
    return changed


def _reverse_postorder(entry: Block) -> list[Block]:
    order, seen, stack = [], {entry}, [(entry, iter(entry.successors))]
    while stack:
        for successor in stack[-1][1]:
            if successor not in seen:
                seen.add(successor)
                stack.append((successor, iter(successor.successors)))
                break
        else:
            order.append(stack.pop()[0])
    return order[::-1]


def dominates(block: Block, other: Block) -> bool:
    """C2's query. It climbs by the difference in depth, and so trusts the depths as well as the links."""
    above: Block | None = other
    for _ in range(other.depth - block.depth):
        above = above.idom if above else None
    return above is block


def keep_tree(graph: Graph, goto: Block, upkeep: DominatorUpkeep) -> int:
    """Look after the tree once `goto` has split an edge. Returns the blocks visited."""
    if upkeep == "stale":
        return 0
    if upkeep == "rebuild":
        return build_tree(graph)
    (before,), (after,) = goto.predecessors, goto.successors
    goto.idom, goto.depth = before, before.depth + 1
    # Critical edges are not split, so `after` may be a join. Then only back edges may bypass the goto.
    takes_over = after.idom is before and all(each is goto or dominates(after, each) for each in after.predecessors)
    if upkeep == "wrong_idom":
        takes_over = not dominates(after, before)
    if not takes_over:
        return 1
    after.idom = goto
    return 1 if upkeep == "stale_depths" else 1 + _renew_depths(after)


def _renew_depths(root: Block) -> int:
    """The tree has no links downwards, so follow the flow, into each block whose dominator was visited."""
    visited, pending = {root}, [root]
    while pending:
        block = pending.pop()
        block.depth = block.idom.depth + 1 if block.idom else 1
        for successor in block.successors:
            if successor not in visited and successor.idom in visited:
                visited.add(successor)
                pending.append(successor)
    return len(visited)


def verify_tree(graph: Graph) -> list[str]:
    """The checks of HotSpot's debug builds. Like them, this does not work out dominance at joins afresh."""
    entry, *others = graph.blocks
    problems = [] if entry.depth == 1 else [f"{entry.name} is the root but has depth {entry.depth}"]
    for block in others:
        if block.idom is None:
            problems.append(f"{block.name} has no immediate dominator")
        elif block.depth != block.idom.depth + 1:
            problems.append(f"{block.name} has depth {block.depth} under {block.idom.name} at {block.idom.depth}")
        elif len(block.predecessors) == 1 and block.idom is not block.predecessors[0]:
            problems.append(f"{block.name} is not dominated by its only predecessor, {block.predecessors[0].name}")
    return problems
