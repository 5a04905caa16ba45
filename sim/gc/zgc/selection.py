"""What a ZGC cycle decides from its marking: the pages to relocate, and the age at which to promote."""

import math
from collections.abc import Iterator

import numpy as np

from sim.gc.zgc.events import PageCount
from sim.gc.zgc.heuristics import LARGEST_OBJECT_SHARE
from sim.heap.interface import MAX_AGE, Census, Floats, RegionIds
from sim.heap.pages import PageKind, Pages

# ZFragmentationLimit, and ZYoungCompactionLimit for the young generation.
FRAGMENTATION_LIMITS = {None: 0.25, "young": 0.25, "old": 0.05}
_TARGET_FILL = 1 - LARGEST_OBJECT_SHARE  # what is sure to fit in a page, in whatever order objects come
_LEAST_LOG_BASE, _MOST_LOG_BASE = 2, 16  # zGeneration.cpp, compute_tenuring_threshold


def relocation_set(census: Census, page_bytes: int, fragmentation_limit: float) -> tuple[RegionIds, Floats]:
    """zRelocationSetSelector.cpp, select_inner: the pages that free more than the limit when copied.

    They come sparsest first, with their live bytes.
    """
    target_bytes = _TARGET_FILL * page_bytes
    sparse = np.flatnonzero(census.live_bytes < (1 - fragmentation_limit) * target_bytes)
    if math.ceil(census.live_bytes[sparse].sum() / target_bytes) >= len(sparse):
        sparse = sparse[:0]
    sparse = sparse[np.argsort(census.live_bytes[sparse], kind="stable")]
    return census.ids[sparse], census.live_bytes[sparse]


def count_pages(marked: dict[PageKind, Pages], selected: dict[PageKind, RegionIds]) -> Iterator[PageCount]:
    """zRelocationSetSelector.cpp, stats: by kind and age."""
    for kind, (ids, ages, size_bytes, live_bytes) in marked.items():
        is_selected = np.zeros(len(ids) + 1)
        # Pages that became old during the marking have the highest ids, and are not counted.
        is_selected[ids.searchsorted(selected.get(kind, ids[:0]))] = 1
        is_selected, empty_bytes = is_selected[:-1], size_bytes * (live_bytes < 1)
        figures = (np.ones(len(ids)), is_selected, size_bytes, live_bytes, empty_bytes, live_bytes * is_selected)
        has_age = (ages == np.arange(ages.max(initial=0) + 1)[:, None]).astype(float)
        for age, (pages, chosen, *sizes_bytes) in enumerate((has_age @ np.array(figures).T).tolist()):
            if pages:
                yield PageCount(kind, age, int(pages), int(chosen), *sizes_bytes)


def tenuring_threshold(
    live_bytes_by_age: Floats, garbage_bytes: float, allocated_bytes: float, soft_max_bytes: int, most: int
) -> int:
    """zGeneration.cpp, compute_tenuring_threshold. The garbage and what was allocated are as of the end of marking.

    Later when little is alive and it dies fast; sooner when the application allocates as fast as cycles free.
    """
    populated = np.flatnonzero(live_bytes_by_age >= 1)
    if not len(populated):
        return 0
    followed = populated[1:][np.diff(populated) == 1]
    life_expectancy = (
        float(np.mean(live_bytes_by_age[followed] / live_bytes_by_age[followed - 1])) if len(followed) else 1
    )
    base = max(_LEAST_LOG_BASE, _MOST_LOG_BASE * min(1, allocated_bytes / (garbage_bytes + 1)))
    threshold = round(math.log(max(1, soft_max_bytes / live_bytes_by_age.sum()), base) / life_expectancy)
    return min(max(threshold, 1), int(populated[-1]) + 1, most, MAX_AGE)
