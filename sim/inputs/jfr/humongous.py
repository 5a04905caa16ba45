"""G1's humongous objects, which JFR counts as old.

Between pauses nothing else grows the old generation, and within a young pause nothing else is freed outside the
collection set. What a Remark or a full collection frees is taken to be humongous, as far as there is any. So the
objects that come and go are found, and those that last may count as small.
"""

from collections.abc import Sequence
from itertools import pairwise

from sim.inputs.jfr.notes import Collection

_NOTABLE_SHARE = 0.05  # of all allocation
_MOST_ID_STEP = 3  # a marking has an id too


def set_humongous_apart(stopping: Sequence[Collection], region_bytes: int) -> None:
    """Completes the heaps of young and full collections, unless such objects hardly matter."""
    if any(heap.eden_bytes is None for each in stopping for heap in (each.before, each.after)):
        return
    if any(now.gc_id - last.gc_id > _MOST_ID_STEP for last, now in pairwise(stopping)):
        return  # collections are missing, and what they promoted would be taken for humongous
    gained_bytes = sum(max(0, now.before.old_bytes - last.after.old_bytes) for last, now in pairwise(stopping))
    if gained_bytes <= _NOTABLE_SHARE * (gained_bytes + sum(each.before.eden_bytes or 0 for each in stopping)):
        return

    def in_regions(size_bytes: int) -> int:
        return max(0, round(size_bytes / region_bytes)) * region_bytes

    # A recording that begins in mid-run finds some there already: those that the heap later does without.
    small_bytes = min(heap.old_bytes for each in stopping for heap in (each.before, each.after))
    unfailed_bytes = small_bytes  # a failed evacuation turns whole regions old, and a full collection frees their dead
    for each in stopping:
        before, after = each.before, each.after
        before.humongous_bytes = in_regions(before.old_bytes - small_bytes)
        if each.whole and each.whole.name == "G1New":
            after.humongous_bytes = in_regions(before.humongous_bytes - _reclaimed_bytes(each))
            grown_bytes = after.old_bytes - after.humongous_bytes - small_bytes
            small_bytes += grown_bytes
            unfailed_bytes = min(small_bytes, unfailed_bytes + max(0, grown_bytes) * (not each.has_failed))
        else:
            after.humongous_bytes = in_regions(after.old_bytes - unfailed_bytes)
            small_bytes = unfailed_bytes = after.old_bytes - after.humongous_bytes


def _reclaimed_bytes(young: Collection) -> int:
    before, after = young.before, young.after
    is_mixed = young.g1_type == "Mixed"
    least_bytes = 0 if is_mixed else max(0, before.old_bytes - after.old_bytes)
    if young.copied_bytes is None or young.has_failed:
        return least_bytes
    # The collection set's size is a region or two too large, so it serves only where it has old regions.
    emptied_bytes = young.collection_set_bytes if is_mixed else (before.eden_bytes or 0) + before.survivor_bytes
    return max(least_bytes, (before.used_bytes or 0) - emptied_bytes + young.copied_bytes - (after.used_bytes or 0))
