"""How far a replay is from its log."""

from sim.summary import Summary

# Added to both sides, so that a small figure cannot be off by a large factor.
_SLACKS = {"collections": 2, "pause_total_ms": 20, "gc_active_ms": 20, "elapsed_s": 0.01}
_TAIL_SLACK_MS, _TAIL_WEIGHT = 1, 0.1


def replay_error(logged: Summary, replayed: Summary) -> float:
    """The mean relative error of the figures that operators watch. Stalls and pacing add to it, as does a bad end."""
    errors = [_gap(getattr(logged, name), getattr(replayed, name), slack) for name, slack in _SLACKS.items()]
    held_up_s = abs(logged.stall_ms + logged.pacing_ms - replayed.stall_ms - replayed.pacing_ms) / 1e3
    return sum([*errors, held_up_s / (logged.elapsed_s or 1)]) / len(errors) + (replayed.outcome != "ok")


def misfit(logged: Summary, replayed: Summary) -> float:
    """What picks the best of several replays: their error, and a little the length of the longest pauses."""
    tail_error = _gap(logged.pause_p95_ms, replayed.pause_p95_ms, _TAIL_SLACK_MS)
    return replay_error(logged, replayed) + _TAIL_WEIGHT * tail_error


def _gap(one: float | None, other: float | None, slack: float) -> float:
    """By what share the larger exceeds the smaller."""
    low, high = sorted(((one or 0) + slack, (other or 0) + slack))
    return high / low - 1
