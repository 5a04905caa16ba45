"""The collections of ZGC and Shenandoah, as their logs would tell them.

JFR does not say what a marking found alive. That is estimated from what the cycle left in place.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sim.events import CycleEnded, CycleStarted, Event, Generation, Pause, PhaseEnded, Traced
from sim.gclog.dialects.common import split_title
from sim.inputs.jfr.notes import Collection, Notes, RelocationSet, Span
from sim.scenario.units import MB

LEFT_GARBAGE = 0.12
"""Assumed, of the pages that a cycle leaves in place: half of the quarter at which both collectors would move them."""
_SMALL_PAGE_BYTES, _LARGEST_MEDIUM_PAGE_BYTES, _MEDIUM_PAGES_PER_HEAP = 2 * MB, 32 * MB, 32
_CYCLE_NAMES = {"ZGC Minor": "Minor Collection", "ZGC Major": "Major Collection", "Z": "Garbage Collection"}
_GENERATIONS: dict[str, Generation] = {"young": "young", "old": "old"}


def concurrent_events(collections: Sequence[Collection], notes: Notes, heap_max_bytes: int) -> Iterator[Event]:
    """`collections` are those that ended, in the order in which they began."""
    tracer = _Tracer(notes, heap_max_bytes)
    for collection in collections:
        assert collection.whole
        yield from _cycle(collection, collection.whole)
        tracer.see(collection, collection.whole)
    yield from tracer.finish()


def _generation_at(collection: Collection, span: Span) -> Generation | None:
    return next((_GENERATIONS[each.name] for each in collection.generations if each.holds(span.start_s)), None)


def _cycle(collection: Collection, whole: Span) -> Iterator[Event]:
    gc_id, cause, name = collection.gc_id, collection.cause, _CYCLE_NAMES.get(whole.name, "Concurrent Cycle")
    before_bytes, after_bytes = collection.before.used_bytes, collection.after.used_bytes
    capacity_bytes, end_s = collection.after.committed_bytes, -math.inf
    for span in sorted(collection.phases, key=lambda each: each.start_s):
        if span.start_s >= end_s:  # Shenandoah also lists the parts of a phase
            end_s, generation = span.end_s, _generation_at(collection, span)
            title = split_title(span.name)[0]
            yield PhaseEnded(time_s=end_s, gc_id=gc_id, name=title, duration_s=span.length_s, generation=generation)
    is_concurrent = True
    for span in collection.pauses:
        title, remarks = split_title(span.name.removeprefix("Pause "))
        pause = Pause(
            time_s=span.end_s,
            gc_id=gc_id,
            name=title,
            duration_s=span.length_s,
            cause=next(iter(remarks), None),
            generation=_generation_at(collection, span),
        )
        if title.startswith(("Full", "Degenerated")):
            is_concurrent = False
            pause = replace(pause, heap_before_bytes=before_bytes, heap_after_bytes=after_bytes)
            pause = replace(pause, heap_capacity_bytes=capacity_bytes, cause=pause.cause or cause)
        yield pause
    if is_concurrent:
        yield CycleStarted(time_s=whole.start_s, gc_id=gc_id, name=name, cause=cause)
        yield CycleEnded(
            time_s=whole.end_s,
            gc_id=gc_id,
            name=name,
            cause=cause,
            duration_s=whole.length_s,
            heap_before_bytes=before_bytes,
            heap_after_bytes=after_bytes,
            heap_capacity_bytes=capacity_bytes,
        )


class _Tracer:
    """What each cycle freed: by ZGC's relocation set, or else by the allocation that was sampled meanwhile."""

    def __init__(self, notes: Notes, heap_max_bytes: int) -> None:
        self._sets = sorted(notes.relocation_sets, key=lambda each: each.at_s)
        self._allocated, self._has_samples = notes.allocated_between, len(notes.allocated_at_s) > 1
        self._heap_max_bytes = heap_max_bytes
        # ZHeuristics::set_medium_page_size
        medium_bytes = min(max(heap_max_bytes // _MEDIUM_PAGES_PER_HEAP, _SMALL_PAGE_BYTES), _LARGEST_MEDIUM_PAGE_BYTES)
        self._page_bytes = {"Small": _SMALL_PAGE_BYTES, "Medium": 1 << medium_bytes.bit_length() - 1}
        self._traced: list[tuple[Traced, int]] = []  # each with the size of its generation

    def see(self, collection: Collection, whole: Span) -> None:
        before_bytes, after_bytes = collection.before.used_bytes, collection.after.used_bytes
        if before_bytes is None or after_bytes is None or any("Full" in each.name for each in collection.pauses):
            return
        for span in collection.generations or [whole]:
            allocated_bytes = self._allocated(span.start_s, span.end_s)
            if chosen := self._set_within(span):
                total_bytes, copied_bytes, emptied_bytes = chosen.total_bytes, chosen.copied_bytes, chosen.empty_bytes
                moved_bytes = sum(
                    self._page_bytes.get(kind, 0) * count for kind, count in chosen.selected_pages.items()
                )
                filled_bytes = math.ceil(copied_bytes / _SMALL_PAGE_BYTES) * _SMALL_PAGE_BYTES
                freed_bytes = emptied_bytes + max(0, moved_bytes - filled_bytes)
                left_bytes = total_bytes - emptied_bytes - moved_bytes
            elif self._has_samples and not collection.generations:
                total_bytes, copied_bytes, emptied_bytes = before_bytes, 0, 0
                freed_bytes = min(max(before_bytes + allocated_bytes - after_bytes, 0), before_bytes)
                left_bytes = before_bytes - freed_bytes
            else:
                continue
            is_last = span.end_s == max(each.end_s for each in collection.generations or [whole])
            ended_bytes = after_bytes if is_last else max(0, before_bytes + allocated_bytes - freed_bytes)
            generation = _GENERATIONS.get(span.name)
            peak_bytes = max(ended_bytes, before_bytes + self._allocated(span.start_s, _freeing_s(collection, span)))
            peak_bytes = min(peak_bytes, self._heap_max_bytes) if generation != "old" else ended_bytes
            traced = Traced(
                time_s=min(span.end_s, whole.end_s) - 1e-6,  # before its cycle's end, as in a log
                gc_id=collection.gc_id,
                duration_s=span.length_s,
                generation=generation,
                heap_before_bytes=before_bytes,
                heap_after_bytes=ended_bytes,
                live_bytes=copied_bytes + round((1 - LEFT_GARBAGE) * max(left_bytes, 0)),
                reclaimed_bytes=freed_bytes,
                emptied_bytes=emptied_bytes,
                copied_bytes=copied_bytes,
                tenuring_threshold=collection.tenuring_threshold if generation == "young" else None,
                heap_peak_bytes=peak_bytes,
                heap_capacity_bytes=collection.after.committed_bytes,
            )
            self._traced.append((traced, total_bytes))
            before_bytes = ended_bytes

    def finish(self) -> Iterator[Traced]:
        """A young collection promoted what the old generation had gained by the next."""
        last: tuple[Traced, int] | None = None
        freed_bytes = 0
        for traced, total_bytes in sorted(self._traced, key=lambda pair: _seen_at_s(pair[0])):
            if traced.generation != "young":
                freed_bytes += traced.reclaimed_bytes
                yield traced
                continue
            old_bytes = traced.heap_before_bytes - total_bytes
            if last:
                yield replace(
                    last[0], promoted_bytes=min(max(old_bytes - last[1] + freed_bytes, 0), last[0].live_bytes)
                )
            last, freed_bytes = (traced, old_bytes), 0
        if last:
            yield last[0]

    def _set_within(self, span: Span) -> RelocationSet | None:
        index = bisect_left(self._sets, span.start_s, key=lambda each: each.at_s)
        while index < len(self._sets) and (chosen := self._sets[index]).at_s <= span.end_s:
            if chosen.thread == span.thread and chosen.selected_pages:
                return chosen
            index += 1
        return None


def _freeing_s(collection: Collection, span: Span) -> float:
    """Until the pause that begins its relocation a cycle frees nothing, and the application allocates on."""
    pauses = (each for each in collection.pauses if span.holds(each.start_s))
    return next((each.end_s for each in pauses if "Final Mark" in each.name or "Relocate" in each.name), span.start_s)


def _seen_at_s(traced: Traced) -> float:
    """A young collection measures the old generation as it begins, and an old one has freed it when it ends."""
    return traced.time_s - traced.duration_s * (traced.generation == "young")
