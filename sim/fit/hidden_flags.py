"""Flags that a log does not show, and that may be why a replay collects more or less often than the log."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import fmean, median, quantiles

from sim.errors import InputError
from sim.events import Pause
from sim.fit.measured import Measured
from sim.fit.observe import Subject
from sim.scenario.load import apply_changes
from sim.scenario.units import MB, format_duration, format_size
from sim.simulation import build_runnable
from sim.summary import Summary

Guess = tuple[str, Mapping[str, object]]
_SUSPICIOUS = {
    "collections": 1.15,
    "full_pauses": 1.5,
    "concurrent_cycles": 1.5,
}  # the log's over the replay's, or the reverse
_FEWEST_PAUSES = 4


def with_guessed_flags(subject: Subject, replayed: Summary) -> Iterator[Subject]:
    """The same run under each guess that the log leaves room for. A JFR recording tells all the flags."""
    if subject.only_read or Measured.of(subject.run).recording:
        return
    pauses = [each for each in subject.run.events if isinstance(each, Pause) and each.name.startswith("Young")]
    if len(pauses) < _FEWEST_PAUSES or not _is_suspicious(subject.logged.summary, replayed):
        return
    predicts = subject.settings.collector.traits.sizes_young_by_pause_goal
    for assumption, settings in (*_sizes(subject, pauses), *(_g1_policy(subject, pauses) if predicts else ())):
        draft, _ = apply_changes(subject.draft, settings, "")
        try:
            resolved = build_runnable(draft).scenario
        except InputError:  # it contradicts what the log does show
            continue
        if resolved != subject.settings:
            note = f"{assumption}, which explains the log better than the default (--log-flags)"
            yield replace(subject, draft=draft, settings=resolved, assumptions=[*subject.assumptions, note])


def _is_suspicious(logged: Summary, replayed: Summary) -> bool:
    return any(
        not 1 / most < (getattr(logged, name) + 2) / (getattr(replayed, name) + 2) < most
        for name, most in _SUSPICIOUS.items()
    )


def _is_in_full_view(subject: Subject) -> bool:
    """From JDK 17 on, the header gives the heap's sizes and the rules are those that are modelled."""
    header = subject.run.header
    return header.jdk == subject.settings.jdk and bool(header.heap_initial_bytes)


def _sizes(subject: Subject, pauses: Sequence[Pause]) -> Iterator[Guess]:
    draft, collector = subject.draft, subject.settings.collector
    max_bytes = subject.settings.heap.max_bytes
    usual = _size(min(median(each.heap_capacity_bytes or max_bytes for each in pauses), max_bytes))
    heap: dict[str, object] = {} if _is_in_full_view(subject) else dict.fromkeys(("heap.initial", "heap.min"), usual)
    if heap:
        yield f"a heap that starts at {usual}", heap
    edens_bytes = [_eden_bytes(*pair) for pair in pairwise(pauses)]
    low_bytes, _, high_bytes = quantiles(edens_bytes, n=4)
    if draft.get(("heap", "young_max")) or (_is_in_full_view(subject) and high_bytes > 1.1 * low_bytes):
        return
    eden_bytes = max(fmean(edens_bytes), MB)
    spaces = [each.survivor for each in pauses if each.survivor]
    if not collector.traits.has_contiguous_spaces:
        young_bytes, ratios = eden_bytes + fmean([each.before_bytes for each in spaces] or [0]), {}
    else:
        survivor_bytes = median([each.capacity_bytes or each.after_bytes for each in spaces] or [0]) or eden_bytes / 8
        young_bytes = eden_bytes + 2 * survivor_bytes
        ratios = {"gc.survivor_ratio": min(max(round(eden_bytes / survivor_bytes), 1), 1000)}
    young = dict.fromkeys(("heap.young_min", "heap.young_max"), _size(young_bytes))
    yield f"a young generation of {_size(young_bytes)}", heap | young
    if ratios:
        fixed = {"gc.adaptive_size": False} if "adaptive_size" in collector.settings.defaults() else {}
        yield f"a young generation of {_size(young_bytes)}, with fixed survivor spaces", heap | young | ratios | fixed


def _g1_policy(subject: Subject, pauses: Sequence[Pause]) -> Iterator[Guess]:
    draft = subject.draft
    if not draft.get(("gc", "pause_goal")):
        goal = format_duration(max(round(quantiles((each.duration_s for each in pauses), n=5)[-1], 3), 0.001))
        yield f"a pause goal of {goal}", {"gc.pause_goal": goal}
    started_percent = [
        100 * (each.heap_after_bytes or 0) / each.heap_capacity_bytes
        for each, following in pairwise(pauses)
        if following.name == "Young (Concurrent Start)" and each.heap_capacity_bytes
    ]
    if len(started_percent) >= _FEWEST_PAUSES and not draft.get(("gc", "ihop_percent")):
        percent = min(round(quantiles(started_percent, n=4)[0]), 100)
        yield f"marking that starts at {percent}% of the heap", {"gc.ihop_percent": percent, "gc.adaptive_ihop": False}


def _eden_bytes(earlier: Pause, pause: Pause) -> float:
    return pause.eden.before_bytes if pause.eden else (pause.heap_before_bytes or 0) - (earlier.heap_after_bytes or 0)


def _size(size_bytes: float) -> str:
    return format_size(max(1, round(size_bytes / MB)) * MB)
