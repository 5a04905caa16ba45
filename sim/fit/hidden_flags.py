"""Flags that a log does not show, and that may be why a replay collects more or less often than the log."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median, quantiles

from sim.errors import InputError
from sim.events import Pause
from sim.fit.observe import Subject
from sim.scenario.ergonomics import given
from sim.scenario.load import apply_changes
from sim.scenario.units import MB, format_duration, format_size
from sim.simulation import build_runnable
from sim.summary import Summary

_SUSPICIOUS = 1.2  # collections, the log's over the replay's or the reverse
_CONSTANT = 0.06  # the quartiles' distance, over the median


def with_guessed_flags(subject: Subject, replayed: Summary) -> Iterator[Subject]:
    """The same run under each guess that the log leaves room for."""
    excess = (subject.logged.summary.collections + 1) / (replayed.collections + 1)
    pauses = [each for each in subject.run.events if isinstance(each, Pause) and each.name.startswith("Young")]
    if len(pauses) < 4 or 1 / _SUSPICIOUS < excess < _SUSPICIOUS:
        return
    for assumption, settings in _guesses(subject, pauses, too_few=excess > 1):
        draft, _ = apply_changes(subject.draft, settings, "")
        try:
            resolved = build_runnable(draft).scenario
        except InputError:  # it contradicts what the log does show
            continue
        note = f"{assumption}, which explains the log better than the default (--log-flags)"
        yield replace(subject, draft=draft, settings=resolved, assumptions=[*subject.assumptions, note])


def _guesses(subject: Subject, pauses: Sequence[Pause], too_few: bool) -> Iterator[tuple[str, Mapping[str, object]]]:
    draft, is_g1 = subject.draft, subject.settings.gc.collector == "g1"
    max_bytes = given(subject.settings.heap.max_bytes)
    usual_bytes = median(each.heap_capacity_bytes or max_bytes for each in pauses)
    heap: dict[str, object] = dict.fromkeys(("heap.initial", "heap.min"), _size(usual_bytes if is_g1 else max_bytes))
    may_have_grown = not subject.run.header.heap_initial_bytes and not draft.get(("heap", "min"))
    if may_have_grown:
        yield f"a heap that starts at {heap['heap.initial']}", heap
    low, young_bytes, high = quantiles((_young_bytes(*pair, is_g1) for pair in pairwise(pauses)), n=4)
    if high - low < _CONSTANT * young_bytes and not draft.get(("heap", "young_max")):
        young: dict[str, object] = dict.fromkeys(("heap.young_min", "heap.young_max"), _size(young_bytes))
        yield f"a young generation of {_size(young_bytes)}", young | (heap if may_have_grown else {})
    if is_g1 and too_few and not draft.get(("gc", "pause_goal")):
        goal = format_duration(max(round(quantiles((each.duration_s for each in pauses), n=5)[-1], 3), 0.001))
        yield f"a pause goal of {goal}", {"gc.pause_goal": goal}


def _young_bytes(earlier: Pause, pause: Pause, is_g1: bool) -> float:
    eden_bytes = (pause.heap_before_bytes or 0) - (earlier.heap_after_bytes or 0)
    if not pause.survivor:
        return eden_bytes * (1 if is_g1 else 10 / 8)
    return eden_bytes + (
        pause.survivor.before_bytes if is_g1 else 2 * (pause.survivor.capacity_bytes or eden_bytes / 8)
    )


def _size(size_bytes: float) -> str:
    return format_size(max(1, round(size_bytes / MB)) * MB)
