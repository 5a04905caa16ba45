"""Findings of the time for which the application stood still outside the collector's pauses."""

from collections.abc import Callable, Iterator
from datetime import timedelta

from sim.gclog.stops import LONG_STOP_MS, OTHER_MAX, OTHER_TOTAL, BeyondPauses, Stop
from sim.reporting.findings.finding import Finding, Remedy
from sim.reporting.findings.pauses import LONG_PAUSE_MS, level_of_length
from sim.reporting.quantities import percent, span, span_s
from sim.reporting.subject import Subject

_OTHER_STOPS = "The application stopped outside collections"
_COSTLY_PERCENT = 5
_NAME_THEM = "-Xlog:safepoint names each operation, as -XX:+PrintSafepointStatistics does on JDK 8."


def _longest(subject: Subject, length_s: Callable[[Stop], float]) -> tuple[Stop, str] | None:
    """With its moment, as the log has it."""
    stretches = zip(subject.log.stops, subject.log.origins, strict=False) if subject.log else ()
    if not (stops := [(stop, origin) for each, origin in stretches for stop in each.long]):
        return None
    stop, origin = max(stops, key=lambda pair: length_s(pair[0]))
    if stop.time_s is None:
        return stop, ""
    if origin:
        return stop, f", at {origin + timedelta(seconds=stop.time_s):%Y-%m-%d %H:%M:%S}"
    return stop, f", at {subject.uptime(stop.time_s)}"


def slow_safepoints(subject: Subject) -> Iterator[Finding]:
    if (longest_ms := subject.summary.safepoint_reach_max_ms or 0) > LONG_STOP_MS:
        _, when = _longest(subject, lambda stop: stop.reach_s) or (None, "")
        evidence = f"Threads that had stopped waited up to {span(longest_ms)} for the last one{when}. "
        evidence += f"Such waits took {span(subject.summary.safepoint_reach_total_ms)} in all, on top of the pauses."
        advice = "No heap size cures this. Look for long loops without a safepoint poll."
        if not subject.scenario:
            advice += " Swapping or a CPU limit can also hold a thread up; -XX:+SafepointTimeout names it."
        yield Finding(level_of_length(longest_ms), "Safepoints are slow to reach", evidence, Remedy(advice))


def logged_stops(subject: Subject) -> Iterator[Finding]:
    if not (beyond := BeyondPauses.of(subject.summary)):
        return
    figures = subject.summary.figures
    longest_ms, total_ms = float(figures[OTHER_MAX]), float(figures[OTHER_TOTAL])
    if longest_ms > LONG_STOP_MS and (longest := _longest(subject, lambda stop: stop.other_s)):
        stop, when = longest
        evidence = f"One stop{f' for {stop.operation}' if stop.operation else ''} lasted {span(longest_ms)}"
        evidence += f" longer than its pause of {span_s(stop.paused_s)}" if stop.paused_s else " with no collection"
        evidence += f"{when}. Time stopped outside pauses comes to {span(total_ms)}."
        if subject.summary.safepoint_reach_max_ms is None:
            evidence += " This log does not tell how much of that went on reaching the safepoint."
        advice = "No heap size cures this. Look for a heap dump or a thread dump, swapping, or a slow disk."
        remedy = Remedy(advice if stop.operation else f"{advice} {_NAME_THEM}")
        yield Finding(level_of_length(longest_ms), _OTHER_STOPS, evidence, remedy)
    elif beyond.percent > _COSTLY_PERCENT and beyond.total_ms > LONG_PAUSE_MS and beyond.longest_ms <= LONG_STOP_MS:
        evidence = f"Short stops outside pauses, and the waits for safepoints, took {span(beyond.total_ms)}: "
        evidence += f"{percent(beyond.percent)} of the time."
        advice = f"No heap size cures this. Look for a profiler, thread dumps or revoked biased locks. {_NAME_THEM}"
        yield Finding("warning", _OTHER_STOPS, evidence, Remedy(advice))


def simulated_stops(subject: Subject) -> Iterator[Finding]:
    if not (scenario := subject.scenario):
        return
    summary, workload = subject.summary, scenario.workload
    begun = [each for each in workload.forced_collections if each.at_s * workload.stretch < (summary.elapsed_s or 0)]
    if (held_ms := 1e3 * max((each.hold_s for each in begun), default=0)) > LONG_STOP_MS:
        evidence = f"A heap dump or inspection held it for {span(held_ms)} on top of any pause."
        remedy = Remedy("No heap size cures this. Take the JVM out of service before a tool looks at its heap.")
        yield Finding(level_of_length(held_ms), _OTHER_STOPS, evidence, remedy)
    needed_ms = summary.figures.get("histogram_needed_ms")
    if summary.outcome == "ok" and isinstance(needed_ms, float) and needed_ms > LONG_PAUSE_MS:
        remedy = Remedy("More histogram.workers shorten it.")
        yield Finding("warning", "A class histogram stopped the application", f"It took {span(needed_ms)}.", remedy)
