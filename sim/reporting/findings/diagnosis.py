"""Every check of a run or a log."""

from sim.reporting.findings import cycles, heap, live_data, long_pauses, pauses, process, stops
from sim.reporting.findings.doubt import as_guesses
from sim.reporting.findings.finding import Finding, counted
from sim.reporting.findings.promotion import premature_promotion
from sim.reporting.quantities import percent, size, span, span_s
from sim.reporting.subject import MORE_DETAIL, Subject
from sim.scenario.units import MB

_ENOUGH_COLLECTIONS = 5
_OF_RUNS = (
    process.ending,
    process.unsound_design,
    process.falling_behind,
    process.full_code_cache,
    process.throttling,
)
_OF_BOTH = (
    live_data.leak,
    live_data.soft_cache,
    live_data.surge,
    live_data.logged_errors,
    live_data.thrashing,
    heap.full_collections,
    heap.evacuation_failures,
    heap.stalls,
    heap.nearly_full,
    cycles.busy_cycles,
    heap.pinned_regions,
    pauses.costly_pauses,
    pauses.starved_pauses,
    long_pauses.of_tools,
    long_pauses.of_other_kinds,
    long_pauses.over_the_goal,
    stops.slow_safepoints,
    stops.logged_stops,
    stops.simulated_stops,
    premature_promotion,
    heap.humongous_objects,
    heap.metaspace_collections,
)


def diagnose(subject: Subject) -> list[Finding]:
    """The gravest first."""
    findings = [each for check in _OF_RUNS for each in check(subject, subject.scenario)] if subject.scenario else []
    findings += [each for check in _OF_BOTH for each in check(subject)]
    if subject.prediction:
        findings = as_guesses(findings, subject.prediction)
    return sorted(findings, key=lambda finding: finding.rank)


def in_place_of_faults(subject: Subject) -> Finding:
    """No fault is good news only where one could have shown."""
    summary = subject.summary
    within = f" in {span_s(summary.elapsed_s)}" if summary.elapsed_s else ""
    if subject.is_withheld:
        return Finding("note", "Nothing can be said", "The prediction cannot be trusted.")
    if not summary.collections:
        advice = "Run it for longer." if subject.scenario else "Log for longer, under load, and add any rotated files."
        return Finding("note", "No collections to judge", f"There was none{within}. {advice}")
    if summary.pauses is None:
        evidence = f"Its {counted(summary.collections, 'cycle')} show no fault, but a long pause would not show."
        return Finding("note", "This log does not tell the pauses", f"{evidence} {MORE_DETAIL}")
    evidence = f"In {counted(summary.collections, 'collection')}, the longest pause took {span(summary.pause_max_ms)}"
    if summary.collections < _ENOUGH_COLLECTIONS:
        return Finding("note", "Too few collections to judge", f"{evidence}.")
    evidence += (
        "." if summary.paused_percent is None else f", and all took {percent(summary.paused_percent)} of the time."
    )
    if (summary.paused_percent or 0) > pauses.COSTLY_PERCENT:
        return Finding("note", "Too few collections to judge", evidence)
    if not subject.has_times:
        return Finding("note", "This log has no times", f"{evidence} Their share of the time would not show.")
    if subject.prediction:
        return Finding("note", "No fault is predicted", f"As simulated: {evidence}")
    if not subject.scenario and not summary.heap_peak_mb:
        return Finding(
            "note", "This log does not tell the heap", f"{evidence} A full one would not show. {MORE_DETAIL}"
        )
    if not subject.scenario and (rise := subject.live_data.rise):
        evidence += f" But the least that collections leave rose from {size(rise.from_bytes / MB)} to "
        evidence += f"{size(rise.to_bytes / MB)}. That may be old garbage, a cache or a leak; a longer log would tell."
        return Finding("note", "A leak is not ruled out", evidence)
    return Finding("good", "Nothing stands out", evidence)
