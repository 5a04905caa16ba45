"""Findings of pauses that take too long, whatever their kind."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

from sim.events import Pause, Stall
from sim.jdk.table import JDKS, nearest_jdk
from sim.reporting.findings.finding import Finding, Level, Remedy, counted
from sim.reporting.findings.sizes import larger_heap, multiple_of_heap, with_flags
from sim.reporting.quantities import span
from sim.reporting.subject import Subject
from sim.scenario.collectors import traits_of
from sim.scenario.command_line import has_flag, unlock_for
from sim.scenario.units import MB

EXPLICIT = "System.gc()"
BY_TOOLS = ("Heap Dump", "Heap Inspection", "Diagnostic Command", "JvmtiEnv")
ASKED_FOR = (EXPLICIT, *BY_TOOLS)
"""How the causes begin that say nothing of the heap's size."""
_HOLDING = ("Heap Dump", "Heap Inspection")
LONG_PAUSE_MS, _GRAVE_PAUSE_MS = 1000, 10_000
COSTLY_PERCENT, _GRAVE_PERCENT, _MANY_PAUSES = 10, 25, 10
_MOSTLY_PROMOTED = 0.8
_DEFAULT_GOAL_MS = 200


def level_of(pauses: Sequence[Pause]) -> Level:
    return level_of_length(1e3 * max(pause.duration_s for pause in pauses))


def level_of_length(stopped_ms: float) -> Level:
    """A long enough stop is an outage, whatever its cause."""
    return "serious" if stopped_ms > _GRAVE_PAUSE_MS else "warning"


def moment_of(subject: Subject, event: Pause | Stall) -> str:
    return f", at {subject.moment(event.time_s)}" if subject.has_times else ""


def lengths(subject: Subject, pauses: Sequence[Pause]) -> str:
    longest = max(pauses, key=lambda each: each.duration_s)
    when = moment_of(subject, longest)
    if len(pauses) == 1:
        return f"It took {span(longest.duration_s * 1e3)}{when}."
    total = span(sum(each.duration_s for each in pauses) * 1e3)
    return f"They took {total} in all, and the longest {span(longest.duration_s * 1e3)}{when}."


def percent_of_time(subject: Subject, milliseconds: float) -> float:
    return milliseconds / 10 / subject.summary.elapsed_s if subject.summary.elapsed_s else 0


def costly_pauses(subject: Subject) -> Iterator[Finding]:
    own = [
        pause for pause in subject.of(Pause) if not (pause.cause or "").startswith(ASKED_FOR) and not is_starved(pause)
    ]
    own_ms = 1e3 * sum(pause.duration_s for pause in own)
    is_habit = len(own) >= _MANY_PAUSES or own_ms - 1e3 * max((p.duration_s for p in own), default=0) > LONG_PAUSE_MS
    if is_habit and (percent := percent_of_time(subject, own_ms)) > COSTLY_PERCENT:
        evidence = f"{counted(len(own), 'pause')} stopped the application for {percent:.0f}% of the time."
        yield Finding(
            "serious" if percent > _GRAVE_PERCENT else "warning",
            "Pauses take much of the time",
            evidence,
            less_paused(subject),
            figure="paused_percent",
            above=COSTLY_PERCENT,
        )
    young = filter(is_own_young, own)
    # In a heap that thrashes, no other collector would do better.
    if not subject.live_data.thrashing and (long := [each for each in young if each.duration_s * 1e3 > LONG_PAUSE_MS]):
        evidence = f"{counted(len(long), 'young collection')} took over a second. {lengths(subject, long)}"
        remedy = zgc = _zgc_on(subject.summary.jdk)
        if subject.heap_bytes and (subject.summary.heap_after_gc_max_mb or 0) * MB > subject.heap_bytes / 4:
            remedy = with_flags(multiple_of_heap(subject, subject.heap_bytes, 2, zgc.reason), zgc.flags)
            remedy = replace(remedy, settings={**remedy.settings, **zgc.settings})
        yield Finding(level_of(long), "Long pauses", evidence, remedy, figure="pause_max_ms", above=LONG_PAUSE_MS)


def _zgc_on(version: int | None) -> Remedy:
    """With the first JDK that has it with generations only, if the present one has it at most as an experiment."""
    reason = "ZGC copies beside the application, at the price of more CPU and heap."
    rules = nearest_jdk(version) if version else None
    if rules and version and has_flag("UseZGC", rules) and not unlock_for("UseZGC", rules):
        is_optional = version >= rules.version and has_flag("ZGenerational", rules)
        return Remedy(reason, "-XX:+UseZGC -XX:+ZGenerational" if is_optional else "-XX:+UseZGC")
    later = next(jdk.version for jdk in JDKS.values() if jdk.zgc.generations == "two")
    return Remedy(f"{reason} It {'needs' if version else 'may need'} a later JDK.", "-XX:+UseZGC", {"jdk": later})


def less_paused(subject: Subject) -> Remedy:
    """A young pause costs what survives it, and a larger heap does not change that for data that lives long."""
    remedy = larger_heap(subject, "Collections then come less often, and more objects die between them.")
    if subject.summary.evacuation_failures:  # a lack of room squeezes eden, and is the thing to mend first
        return remedy
    young = [pause for pause in subject.of(Pause) if pause.name.startswith("Young") and not is_starved(pause)]
    if sum(pause.duration_s for pause in young) * 1e3 <= (subject.summary.pause_total_ms or 0) / 2:
        return remedy
    spaces = [(p.survivor, p.old) for p in young if p.survivor and p.old and p.name != "Young (Mixed)"]
    promoted_bytes = sum(max(0, old.after_bytes - old.before_bytes) for _, old in spaces)
    if promoted_bytes > _MOSTLY_PROMOTED * sum(survivor.after_bytes for survivor, _ in spaces):
        reason = "Most survivors reach the old generation anyway, and are then copied once, not twice."
        remedy = with_flags(remedy, "-XX:MaxTenuringThreshold=0", reason)
    goal_s = goal_of(subject)
    if (
        traits_of(subject.summary.collector).sizes_young_by_pause_goal
        and goal_s
        and median(pause.duration_s for pause in young) > goal_s / 2
    ):
        reason = "G1 keeps eden small to meet its pause goal, so fewer pauses must be longer ones."
        remedy = with_flags(remedy, f"-XX:MaxGCPauseMillis={3e3 * goal_s:.0f}", reason)
    return remedy


def goal_of(subject: Subject) -> float | None:
    if subject.scenario:
        return subject.scenario.gc.pause_goal_s
    return (subject.logged_flag("MaxGCPauseMillis") or _DEFAULT_GOAL_MS) / 1e3


def is_own_young(pause: Pause) -> bool:
    """Nobody asked for it, and its length is its own work's."""
    return pause.name.startswith("Young") and not (pause.cause or "").startswith(ASKED_FOR) and not is_starved(pause)


def tells_of_starving(subject: Subject) -> bool:
    """Of a run's own CPU quota, there is a finding that knows more."""
    return not subject.scenario or bool(subject.scenario.platform.interference)


def is_starved(pause: Pause) -> bool:
    """A log rounds CPU time to 10 ms, so a short pause tells nothing. A heap dump waits for its file by design."""
    has_waited = pause.duration_s >= 0.1 and pause.cpu_s is not None and pause.cpu_s < pause.duration_s / 2
    return has_waited and not (pause.cause or "").startswith(_HOLDING)


def starved_pauses(subject: Subject) -> Iterator[Finding]:
    """The machine's interference."""
    if tells_of_starving(subject) and (starved := list(filter(is_starved, subject.of(Pause)))):
        longest = max(starved, key=lambda pause: pause.duration_s)
        evidence = f"In {counted(len(starved), 'pause')} the collector got less than half of one core. "
        evidence += f"{lengths(subject, starved)} That one used {span((longest.cpu_s or 0) * 1e3)} of CPU."
        remedy = Remedy(
            "No heap size cures this. Look for a container's CPU limit, busy neighbours, swapping, or a slow disk "
            "under the log."
        )
        yield Finding(level_of(starved), "Pauses waited for the machine", evidence, remedy, is_cause=True)
