"""Findings of why a heap is full: what the program keeps alive. They explain the collector's troubles."""

from collections.abc import Iterator

from sim.events import OutOfMemory, Pause, Stall
from sim.leaks.floors import is_asked_for
from sim.leaks.wording import duration
from sim.reporting.findings.finding import Finding, Level, Remedy, counted, round_size
from sim.reporting.findings.sizes import earlier_clearing, larger_heap
from sim.reporting.quantities import size, span_s
from sim.reporting.subject import Subject
from sim.scenario.collectors import traits_of
from sim.scenario.units import MB

_URGENT_S = 24 * 3600
_FORESEEABLE_LOGS = 50  # assumed: a trend says little of what lies so many times the log's length ahead
_HEAP_ERRORS = ("Java heap space", "GC overhead")
_CLASS_ERRORS = ("Metaspace", "Compressed class space")


def leak(subject: Subject) -> Iterator[Finding]:
    if not (found := subject.live_data.leak):
        return
    evidence = f"A leak, unless it is a cache that has yet to reach its bound. {subject.live_data.leak_description}"
    reason = "No flag mends a leak"
    if subject.heap_bytes:
        reason += (
            f": twice the heap only postpones the end, by about {duration(subject.heap_bytes / found.bytes_per_s)}"
        )
    remedy = Remedy(f"{reason}. Compare two class histograms (jmap -histo:live) to see what grows.")
    soon_s = min(_URGENT_S, _FORESEEABLE_LOGS * (subject.summary.elapsed_s or 0))
    is_urgent = subject.live_data.thrashing or (found.time_left_s is not None and found.time_left_s < soon_s)
    yield Finding("serious" if is_urgent else "warning", "Live data keeps growing", evidence, remedy, is_cause=True)


def soft_cache(subject: Subject) -> Iterator[Finding]:
    if cache := subject.live_data.soft_cache:
        level: Level = "serious" if _troubles_s(subject) else "note"
        evidence = f"{cache.description} Such a cache is no leak, and fills a larger heap too."
        yield Finding(level, "A soft cache seems to fill the heap", evidence, earlier_clearing(subject), is_cause=True)


def surge(subject: Subject) -> Iterator[Finding]:
    """Worth naming only where it is what made the trouble."""
    found, troubles_s = subject.live_data.surge, _troubles_s(subject)
    if not found or subject.breaks_s:
        return
    if sum(found.start_s < time_s <= found.end_s for time_s in troubles_s) > len(troubles_s) / 2:
        evidence = (
            f"Between {subject.moment(found.start_s)} and {subject.moment(found.end_s)}, what collections left rose to "
        )
        evidence += f"{size(found.peak_bytes / MB)}, and then fell to {size(found.usual_bytes / MB)}. "
        evidence += "That is no leak, but most of the collector's trouble came then."
        remedy = larger_heap(subject, "The heap must hold the peak, with room to collect in.")
        yield Finding("serious", "A surge of live data", evidence, remedy, is_cause=True)


def thrashing(subject: Subject) -> Iterator[Finding]:
    if found := subject.live_data.thrashing:
        since = "" if subject.breaks_s else f" from {subject.moment(found.start_s)}"
        evidence = f"For {span_s(found.end_s - found.start_s)}{since}, one collection followed another and held the "
        evidence += f"application up for {found.blocked_share:.0%} of the time. They left up to "
        evidence += f"{size(found.held_bytes / MB)}."
        reason = "A full heap hides how much more the program wanted, so this may not be enough."
        yield Finding("serious", "The heap thrashed", evidence, larger_heap(subject, reason))


def logged_errors(subject: Subject) -> Iterator[Finding]:
    errors = subject.of(OutOfMemory)
    of_heap = [error for error in errors if (error.reason or _HEAP_ERRORS[0]).startswith(_HEAP_ERRORS)]
    of_classes = [error for error in errors if (error.reason or "").startswith(_CLASS_ERRORS)]
    if of_heap:
        remedy = larger_heap(subject, "If data leaks, this only delays the end.")
        yield Finding("serious", "Out of memory", _logged(subject, of_heap), remedy)
    if of_classes:
        peak_bytes = max((pause.metaspace_bytes or 0 for pause in subject.of(Pause)), default=0)
        is_limited = peak_bytes and of_classes[0].reason == "Metaspace"
        flag = f"-XX:MaxMetaspaceSize={round_size(max(2 * peak_bytes, 256 * MB))}" if is_limited else ""
        remedy = Remedy("Class metadata needs a higher limit. If classes leak, that only delays the end.", flag)
        yield Finding("serious", "Out of metaspace", _logged(subject, of_classes), remedy)
    if others := [
        error for error in errors if not (error.reason or _HEAP_ERRORS[0]).startswith(_HEAP_ERRORS + _CLASS_ERRORS)
    ]:
        remedy = Remedy("It is not the heap that ran out, so look at what the error names.")
        yield Finding("serious", "An allocation failed", _logged(subject, others), remedy)


def _logged(subject: Subject, errors: list[OutOfMemory]) -> str:
    first = errors[0]
    reason, when = (
        f" ({first.reason})" if first.reason else "",
        f", first at {subject.moment(first.time_s)}" * subject.has_times,
    )
    return f"The log shows {counted(len(errors), 'OutOfMemoryError')}{reason}{when}."


def _troubles_s(subject: Subject) -> list[float]:
    """When the collector ran out of room."""
    is_routine = not subject.summary.collector or traits_of(subject.summary.collector).has_contiguous_spaces
    found = subject.live_data.thrashing

    def is_trouble(pause: Pause) -> bool:
        if pause.name == "Full" and not is_asked_for(pause):
            return not is_routine or (found is not None and found.start_s <= pause.time_s <= found.end_s)
        return pause.evacuation_failed or pause.name.startswith("Degenerated")

    return [each.time_s for each in (*filter(is_trouble, subject.of(Pause)), *subject.of(Stall))]
