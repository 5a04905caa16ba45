"""Findings of the long pauses that no lack of room explains. With them, every pause of over a second has a finding."""

from collections.abc import Iterator

from sim.events import Pause
from sim.reporting.findings.finding import Finding, Level, Remedy, counted
from sim.reporting.findings.pauses import (
    BY_TOOLS,
    LONG_PAUSE_MS,
    goal_of,
    is_own_young,
    is_starved,
    lengths,
    level_of,
    tells_of_starving,
)
from sim.reporting.quantities import span_s
from sim.reporting.subject import Subject
from sim.scenario.collectors import traits_of

_LONG_CONCURRENT_MS = 100  # such a collector aims at a few milliseconds at most
_FAR_OVER_GOAL, _OFTEN, _LEAST_MISSES = 2, 0.1, 3


def _has_long(pauses: list[Pause]) -> bool:
    return any(1e3 * pause.duration_s > LONG_PAUSE_MS for pause in pauses)


def _is_of_a_tool(pause: Pause) -> bool:
    return (pause.cause or "").startswith(BY_TOOLS)


def of_tools(subject: Subject) -> Iterator[Finding]:
    if caused := list(filter(_is_of_a_tool, subject.of(Pause))):
        causes = ", ".join(dict.fromkeys(str(pause.cause) for pause in caused))
        evidence = f"{counted(len(caused), 'pause')} came from outside the program ({causes}). "
        evidence += lengths(subject, caused)
        if "Heap Dump" in causes:
            evidence += " The application also waits while a dump is written."
        remedy = Remedy(
            "No heap size cures this. Find what calls jmap or jcmd, and take the JVM out of service before it does."
        )
        level: Level = level_of(caused) if _has_long(caused) else "note"
        yield Finding(level, "A tool stopped the application", evidence, remedy, is_cause=True)


def of_other_kinds(subject: Subject) -> Iterator[Finding]:
    """Such as a Remark."""
    least_ms = _LONG_CONCURRENT_MS if traits_of(subject.summary.collector).is_concurrent else LONG_PAUSE_MS
    long = [each for each in subject.of(Pause) if each.duration_s * 1e3 > least_ms and not _is_told_of(subject, each)]
    if not long:
        return
    longest = max(long, key=lambda pause: pause.duration_s)
    evidence = f"{counted(len(long), 'pause')} took over {span_s(least_ms / 1e3)}. {lengths(subject, long)}"
    title = f"A long {longest.name} pause" if len(long) == 1 else f"Long pauses, such as {longest.name}"
    remedy = Remedy(_where_to_look(longest))
    yield Finding(level_of(long), title, evidence, remedy, figure="pause_max_ms", above=least_ms)


def _is_told_of(subject: Subject, pause: Pause) -> bool:
    if _is_of_a_tool(pause):
        return True
    if is_starved(pause):
        return tells_of_starving(subject)
    return is_own_young(pause) or pause.name == "Full" or pause.name.startswith("Degenerated")


def _where_to_look(pause: Pause) -> str:
    if (pause.reference_s or 0) > pause.duration_s / 2:
        return "Most of it went on references and finalizers. See that ParallelRefProcEnabled is on, or make fewer."
    phase = max(pause.phases, key=lambda each: each.duration_s, default=None)
    if phase and phase.duration_s > pause.duration_s / 2:
        return f"Most of it, {span_s(phase.duration_s)}, went on the phase '{phase.name}'."
    if is_starved(pause):
        return "It got little CPU, so look at the CPU quota."
    usual = "Marking's last pause processes references and unloads classes. " * ("mark" in pause.name.lower())
    return f"{usual}-Xlog:gc+phases=debug shows where the time goes."


def over_the_goal(subject: Subject) -> Iterator[Finding]:
    if not traits_of(subject.summary.collector).sizes_young_by_pause_goal or not (goal_s := goal_of(subject)):
        return
    young = list(filter(is_own_young, subject.of(Pause)))
    missed = [pause for pause in young if pause.duration_s > _FAR_OVER_GOAL * goal_s]
    if len(missed) >= max(_LEAST_MISSES, _OFTEN * len(young)) and not _has_long(missed):
        whose = "its" if subject.scenario or subject.logged_flag("MaxGCPauseMillis") else "the default"
        evidence = f"{len(missed):,} of {len(young):,} young pauses took over twice {whose} goal of {span_s(goal_s)}. "
        remedy = Remedy("G1 shrinks eden to meet its goal, unless -Xmn, NewSize or G1NewSizePercent forbid it.")
        figure, above = "pause_max_ms", 1e3 * _FAR_OVER_GOAL * goal_s
        yield Finding(
            "warning", "Pauses miss G1's goal", evidence + lengths(subject, missed), remedy, figure=figure, above=above
        )
