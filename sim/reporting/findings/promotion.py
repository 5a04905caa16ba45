"""Premature promotion: objects that reach the old generation for want of room, only to die there."""

from collections.abc import Iterator
from itertools import pairwise

from sim.events import Pause
from sim.reporting.findings.finding import Finding, Remedy, round_size
from sim.reporting.findings.sizes import most_committed_bytes, postponement, room_for, with_more_quota
from sim.reporting.quantities import size
from sim.reporting.subject import Subject
from sim.scenario.units import MB, parse_size

_LEAST_PAUSES = 10
_LEAST_SHARE_OF_ALLOCATION = 0.02
_SHORT_LIFE_PAUSES = 4  # a young generation of four times the size outlasts such objects
_CROWDED = 0.5  # beyond this share of the survivor space, HotSpot promotes objects younger


def premature_promotion(subject: Subject) -> Iterator[Finding]:
    if subject.summary.evacuation_failures or subject.live_data.thrashing or subject.live_data.soft_cache:
        return  # a full heap squeezes the young generation, and is the thing to mend
    pauses, old_growth_bytes = _until_old_was_last_cleaned(subject.of(Pause))
    spaces = [(p.eden, p.survivor, p.old) for p in pauses if _is_plain_young(p) and p.eden and p.survivor and p.old]
    if len(spaces) < _LEAST_PAUSES or not subject.heap_bytes:
        return
    allocated_bytes = sum(eden.before_bytes for eden, _, _ in spaces)
    promoted_bytes = sum(max(0, old.after_bytes - old.before_bytes) for _, _, old in spaces)
    spilled_bytes = sum(
        max(0, old.after_bytes - old.before_bytes)
        for _, survivor, old in spaces
        if survivor.capacity_bytes and survivor.after_bytes > _CROWDED * survivor.capacity_bytes
    )
    freed_bytes = promoted_bytes - max(0, old_growth_bytes)
    least_bytes = max(_LEAST_SHARE_OF_ALLOCATION * allocated_bytes, promoted_bytes / 2)
    if not allocated_bytes or min(spilled_bytes, freed_bytes) <= least_bytes:
        return
    evidence = (
        f"{promoted_bytes / allocated_bytes:.0%} of what was allocated, {size(promoted_bytes / MB)}, reached the old "
        f"generation; {spilled_bytes / promoted_bytes:.0%} of that from a crowded survivor space. At least "
        f"{freed_bytes / promoted_bytes:.0%} of it died there, where it costs more to collect."
    )
    survived_bytes = sum(survivor.after_bytes for _, survivor, _ in spaces)
    young_bytes = 4 * (allocated_bytes + survived_bytes) / len(spaces)
    grown_bytes = most_committed_bytes(subject) or subject.heap_bytes
    added_bytes, reason = young_bytes, "With a larger young generation, more objects die young."
    # By Little's law, what the old generation holds of them is their rate times their life.
    if old_growth_bytes <= _SHORT_LIFE_PAUSES * promoted_bytes / len(spaces):
        tenuring = "-XX:SurvivorRatio=3"
    elif promoted_bytes <= survived_bytes:
        tenuring = "-XX:SurvivorRatio=3 -XX:MaxTenuringThreshold=1"
        reason += " Those that live long are not copied again and again."
    else:
        tenuring, added_bytes = "-XX:MaxTenuringThreshold=0", max(young_bytes, grown_bytes)
        reason += " The rest may well live long, so they go to a larger old generation at once."
    heap_bytes, of_young = grown_bytes + added_bytes, f"-Xmn{round_size(young_bytes)} {tenuring}"
    if parse_size(wanted := round_size(heap_bytes)) <= subject.heap_bytes:  # the present limit has room for it
        remedy = Remedy(reason, f"-Xms{wanted} {of_young}")
    else:
        caveat = postponement(subject, parse_size(wanted) - subject.heap_bytes)
        remedy = Remedy(reason, f"-Xms{wanted} -Xmx{wanted} {of_young}", room_for(subject, parse_size(wanted)), caveat)
    yield Finding("warning", "Objects are promoted too early", evidence, with_more_quota(subject, remedy))


def _until_old_was_last_cleaned(pauses: list[Pause]) -> tuple[list[Pause], int]:
    """Those pauses, and the old generation's growth in them. What was promoted later may yet prove to live."""
    sizes = [
        (index, size) for index, p in enumerate(pauses) if p.old for size in (p.old.before_bytes, p.old.after_bytes)
    ]
    drops = [
        (index, after_bytes)
        for (_, before_bytes), (index, after_bytes) in pairwise(sizes)
        if after_bytes < before_bytes
    ]
    if not drops:
        return [], 0
    last, left_bytes = drops[-1]
    return pauses[: last + 1], left_bytes - sizes[0][1]


def _is_plain_young(pause: Pause) -> bool:
    """In the others, the old generation's growth is not what was promoted."""
    return pause.name.startswith("Young") and pause.name != "Young (Mixed)" and not pause.evacuation_failed
