"""The collections of Serial, Parallel and G1, as their logs would tell them."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from sim.events import CycleEnded, CycleStarted, Event, Pause, PhaseEnded, Space
from sim.inputs.jfr.humongous import set_humongous_apart
from sim.inputs.jfr.notes import Collection, Heap, Notes, Span

_YOUNG = ("DefNew", "ParallelScavenge", "G1New", "ParNew")
_MARKING = "G1Old"
_G1_TYPES_OF_JDK_8 = {"Initial Mark": "Concurrent Start", "During Mark": "Normal"}


def stop_the_world_events(collections: Sequence[Collection], notes: Notes, region_bytes: int | None) -> Iterator[Event]:
    """`collections` are those that ended, in the order in which they began."""
    stopping = [each for each in collections if each.whole and each.whole.name != _MARKING]
    if region_bytes:
        set_humongous_apart(stopping, region_bytes)
    earlier: Collection | None = None
    for collection in stopping:
        _complete_serial(collection, earlier)
        yield pause_of(collection)
        earlier = collection
    index = 0
    for collection in collections:
        if (whole := collection.whole) and whole.name == _MARKING:
            remark_s = next((each.start_s for each in collection.pauses), whole.start_s)
            while index < len(stopping) and _whole(stopping[index]).start_s < remark_s:
                index += 1
            yield from _marking(collection, stopping[index - 1 : index + 1] if index else [], notes)


def _whole(collection: Collection) -> Span:
    assert collection.whole
    return collection.whole


def _small_old_bytes(heap: Heap) -> int:
    return max(0, heap.old_bytes - (heap.humongous_bytes or 0))


def _complete_serial(collection: Collection, earlier: Collection | None) -> None:
    """Serial tells no spaces. Its age table is what the survivor space holds, and eden is what came since the last."""
    before, after = collection.before, collection.after
    if before.eden_bytes is not None or before.used_bytes is None:
        return
    if _whole(collection).name in _YOUNG and collection.aged_bytes is None:
        return
    after.eden_bytes, after.survivor_bytes = 0, collection.aged_bytes or 0
    if earlier and earlier.after.eden_bytes is not None:
        before.eden_bytes = max(0, before.used_bytes - (earlier.after.used_bytes or 0))
        before.survivor_bytes = earlier.after.survivor_bytes
    elif not collection.gc_id:
        before.eden_bytes = before.used_bytes


def pause_of(collection: Collection) -> Pause:
    whole, before, after = _whole(collection), collection.before, collection.after
    name = "Young" if whole.name in _YOUNG else "Full"
    if name == "Young" and (kind := collection.g1_type):
        name = f"Young ({_G1_TYPES_OF_JDK_8.get(kind, kind)})"
    eden = survivor = old = humongous = None
    if before.eden_bytes is not None and after.eden_bytes is not None:
        eden = Space(before.eden_bytes, after.eden_bytes, after.eden_capacity_bytes)
        survivor = Space(before.survivor_bytes, after.survivor_bytes, after.survivor_capacity_bytes)
        old = Space(_small_old_bytes(before), _small_old_bytes(after), after.old_capacity_bytes)
    if before.humongous_bytes is not None and after.humongous_bytes is not None:
        humongous = Space(before.humongous_bytes, after.humongous_bytes)
    return Pause(
        time_s=whole.end_s,
        gc_id=collection.gc_id,
        name=name,
        duration_s=whole.length_s,
        cause=collection.cause,
        heap_before_bytes=before.used_bytes,
        heap_after_bytes=after.used_bytes,
        heap_capacity_bytes=after.committed_bytes,
        eden=eden,
        survivor=survivor,
        old=old,
        humongous=humongous,
        evacuation_failed=collection.has_failed,
        metaspace_bytes=after.metaspace_bytes,
        cpu_s=next(iter(collection.cpu_s), None),
    )


def _marking(cycle: Collection, around_remark: Sequence[Collection], notes: Notes) -> Iterator[Event]:
    """JFR lacks the heap at Remark. It freed what the old generation lost between the pauses before and after it."""
    whole, gc_id = _whole(cycle), cycle.gc_id
    is_undone = not cycle.pauses and not any("Mark From Roots" in each.name for each in cycle.phases) and cycle.phases
    name = "Concurrent Undo Cycle" if is_undone else "Concurrent Mark Cycle"
    yield CycleStarted(time_s=whole.start_s, gc_id=gc_id, name=name)
    yield from (
        PhaseEnded(time_s=each.end_s, gc_id=gc_id, name=each.name, duration_s=each.length_s) for each in cycle.phases
    )
    for pause, cpu_s in zip_longest(cycle.pauses, cycle.cpu_s[: len(cycle.pauses)]):
        is_remark = "Remark" in pause.name
        before_bytes, after_bytes = _heap_around(pause, is_remark, around_remark, cycle, notes)
        yield Pause(
            time_s=pause.end_s,
            gc_id=gc_id,
            name="Remark" if is_remark else "Cleanup",
            duration_s=pause.length_s,
            heap_before_bytes=before_bytes,
            heap_after_bytes=after_bytes,
            heap_capacity_bytes=cycle.after.committed_bytes,
            cpu_s=cpu_s,
        )
    is_aborted = not is_undone and len(cycle.pauses) < 2
    yield CycleEnded(time_s=whole.end_s, gc_id=gc_id, name=name, duration_s=whole.length_s, aborted=is_aborted)


def _heap_around(
    pause: Span, is_remark: bool, around: Sequence[Collection], cycle: Collection, notes: Notes
) -> tuple[int | None, int | None]:
    if not is_remark:  # Cleanup frees nothing, and the cycle ends soon after it
        return cycle.after.used_bytes, cycle.after.used_bytes
    if len(around) < 2 or (left_bytes := around[0].after.used_bytes) is None:
        return None, None
    last, following = around
    since_s, until_s = _whole(last).end_s, _whole(following).start_s
    gained_bytes, eden_bytes = following.before.old_bytes - last.after.old_bytes, following.before.eden_bytes or 0
    humongous_bytes = 0
    if last.after.humongous_bytes is not None:  # new ones hide what was freed
        humongous_bytes = max(notes.allocated_between(since_s, until_s) - eden_bytes, gained_bytes, 0)
    share = (pause.start_s - since_s) / max(until_s - since_s, 1e-9)
    before_bytes = left_bytes + round(share * (eden_bytes + humongous_bytes))
    before_bytes = min(before_bytes, cycle.after.committed_bytes or before_bytes)
    return before_bytes, max(0, before_bytes - max(0, humongous_bytes - gained_bytes))
