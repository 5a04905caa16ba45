"""How a log ends, which says more of the heap's limit than of the program."""

from sim.leaks.floors import Floor
from sim.leaks.trend import fit_trend

_AT_LIMIT_SHARE = 0.85
_CROWDED_SHARE = 0.9  # of the limit
_STRUGGLING_SHARE, _THRASHING_SHARE = 0.25, 0.4
_LAST_GASP_SHARE = 0.05


def is_at_limit(floor: Floor, limit_bytes: float | None) -> bool:
    """Serial and Parallel never use all of their heap, but show that it is full by collecting in vain."""
    return floor.is_futile or (limit_bytes is not None and floor.held_bytes >= _AT_LIMIT_SHARE * limit_bytes)


def without_death(floors: list[Floor], limit_bytes: float | None) -> list[Floor]:
    """An OutOfMemoryError unwinds the threads that held the data, so a dying JVM's last collections free it all."""
    full = [floor for floor in floors if floor.evidence != "bound" and is_at_limit(floor, limit_bytes)]
    if not full or floors[-1].held_bytes > full[-1].held_bytes / 2:
        return floors
    is_last_gasp = floors[-1].time_s - full[-1].time_s < _LAST_GASP_SHARE * (floors[-1].time_s - floors[0].time_s)
    return [floor for floor in floors if floor.time_s <= full[-1].time_s] if is_last_gasp else floors


def thrashing_since(pinned: list[Floor], limit_bytes: float | None) -> Floor | None:
    """The first floor of a final plateau at the heap's limit, on which the application hardly ran."""
    first = last = pinned[-1]
    if not any(is_at_limit(floor, limit_bytes) for floor in pinned[-3:]):
        return None
    for floor in reversed(pinned):
        if floor.evidence == last.evidence:
            if abs(floor.held_bytes - last.held_bytes) > 0.03 * last.held_bytes:
                break
            first = floor
    return first if last.blocked_s - first.blocked_s > _THRASHING_SHARE * (last.time_s - first.time_s) > 0 else None


def struggling_since(pinned: list[Floor], limit_bytes: float | None) -> Floor | None:
    """Where a last stretch began in which a nearly full heap slowed the application, and the floor crept on upwards."""
    last = pinned[-1]
    if not any(is_at_limit(floor, limit_bytes and _CROWDED_SHARE * limit_bytes) for floor in pinned[-3:]):
        return None
    first = max(pinned, key=lambda f: last.blocked_s - f.blocked_s - _STRUGGLING_SHARE * (last.time_s - f.time_s))
    late = [f for f in pinned if f.time_s > (first.time_s + last.time_s) / 2 and f.evidence == "exact"]
    creep = fit_trend(late)
    if not creep or not creep.is_rising:
        return None
    return first if creep.bytes_per_s * (late[-1].served_s - late[0].served_s) > last.held_bytes / 100 else None
