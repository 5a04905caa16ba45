"""Findings of a heap that is too small for the work, or is used badly. Runs and logs show them alike."""

from collections.abc import Iterator

from sim.events import MODE_FAILURE, UPGRADED, JvmStarted, Pause, Stall, Traced
from sim.reporting.findings.finding import Finding, Remedy, counted, round_size
from sim.reporting.findings.pauses import (
    ASKED_FOR,
    EXPLICIT,
    LONG_PAUSE_MS,
    is_starved,
    lengths,
    level_of,
    moment_of,
    percent_of_time,
)
from sim.reporting.findings.sizes import larger_heap
from sim.reporting.quantities import size, span
from sim.reporting.subject import Subject
from sim.scenario.collectors import traits_of
from sim.scenario.units import MB, format_size

_METADATA, _HUMONGOUS = "Metadata", "G1 Humongous Allocation"
_COSTLY_FULL_PERCENT, _COSTLY_PACING_PERCENT = 2, 1
_NEARLY_FULL = 0.85
_LARGEST_REGION_BYTES = 32 * MB


def evacuation_failures(subject: Subject) -> Iterator[Finding]:
    if failed := [pause for pause in subject.of(Pause) if pause.evacuation_failed]:
        evidence = (
            f"{counted(len(failed), 'pause')} ran out of room to copy live objects into. {lengths(subject, failed)}"
        )
        yield Finding(
            "serious",
            "Evacuation failed",
            evidence,
            larger_heap(subject, "Copying needs free heap."),
            figure="evacuation_failures",
        )


def full_collections(subject: Subject) -> Iterator[Finding]:
    fulls = [pause for pause in subject.of(Pause) if pause.name == "Full"]
    # Serial and Parallel have no other way to clean the old generation.
    is_routine = not subject.summary.collector or traits_of(subject.summary.collector).has_contiguous_spaces
    if forced := [p for p in fulls if not (p.cause or "").startswith((_METADATA, *ASKED_FOR))]:
        own_ms = [1e3 * (pause.cpu_s or 0 if is_starved(pause) else pause.duration_s) for pause in forced]
        percent = percent_of_time(subject, sum(own_ms))
        evidence = f"The heap filled, and {counted(len(forced), 'full collection')} stopped the application"
        if failures := sum(pause.cause == MODE_FAILURE for pause in forced):
            evidence += f", {failures:,} of them in a concurrent mode failure"
        evidence += f". {lengths(subject, forced)}"
        is_long = max(own_ms) > LONG_PAUSE_MS
        # The share of a single one depends on where the log was cut.
        if not is_routine or (percent > _COSTLY_FULL_PERCENT and (len(forced) > 1 or is_long)):
            reason = (
                "The old generation then fills less often." if is_routine else "Concurrent cycles then end in time."
            )
            yield Finding(
                level_of(forced) if is_routine else "serious",
                "Full collections",
                evidence,
                larger_heap(subject, reason),
                figure="full_pauses",
            )
        elif is_long:
            remedy = Remedy("G1 cleans the old generation in short steps.", "-XX:+UseG1GC")
            yield Finding(
                level_of(forced), "Long full collections", evidence, remedy, figure="pause_max_ms", above=LONG_PAUSE_MS
            )
    if called := [pause for pause in fulls if (pause.cause or "").startswith(EXPLICIT)]:
        evidence = f"Its calls caused {counted(len(called), 'full collection')}. {lengths(subject, called)}"
        remedy = (
            Remedy("The calls are then ignored, even those that free direct buffers.", "-XX:+DisableExplicitGC")
            if is_routine
            else Remedy("The calls then start a concurrent cycle.", "-XX:+ExplicitGCInvokesConcurrent")
        )
        yield Finding(level_of(called), "The program calls System.gc()", evidence, remedy)


def metaspace_collections(subject: Subject) -> Iterator[Finding]:
    pauses = subject.of(Pause)
    if caused := [pause for pause in pauses if (pause.cause or "").startswith(_METADATA) and pause.name == "Full"]:
        peak_bytes = max(pause.metaspace_bytes or 0 for pause in pauses)
        evidence = (
            f"Class metadata grew, and caused {counted(len(caused), 'full collection')}. {lengths(subject, caused)}"
        )
        flag = f"-XX:MetaspaceSize={round_size(max(2 * peak_bytes, 256 * MB))}"
        yield Finding(
            level_of(caused),
            "Loading classes caused collections",
            evidence,
            Remedy("The first such collection then comes later.", flag),
        )


def stalls(subject: Subject) -> Iterator[Finding]:
    summary, remedy = (
        subject.summary,
        larger_heap(subject, "The application lives on the free heap while a cycle runs."),
    )
    if stalled := subject.of(Stall):
        longest = max(stalled, key=lambda stall: stall.duration_s)
        evidence = f"The heap filled before ZGC could free any. {counted(len(stalled), 'wait')} for memory held the "
        evidence += f"application up for {span(summary.stall_ms)}; the longest took {span(longest.duration_s * 1e3)}"
        evidence += f"{moment_of(subject, longest)}."
        yield Finding("serious", "Allocation stalled", evidence, remedy, figure="stall_ms")
    pauses = subject.of(Pause)
    if degenerated := [pause for pause in pauses if pause.name.startswith("Degenerated") or pause.cause == UPGRADED]:
        evidence = (
            f"The heap filled during {counted(len(degenerated), 'cycle')}, which Shenandoah finished in a pause. "
        )
        yield Finding(
            "serious",
            "Cycles degenerated",
            evidence + lengths(subject, degenerated),
            remedy,
            figure="degenerated_pauses",
        )
    if (percent := percent_of_time(subject, summary.pacing_ms)) > _COSTLY_PACING_PERCENT:
        evidence = f"To keep up, Shenandoah held each allocating thread back for {span(summary.pacing_ms)}, "
        evidence += f"{percent:.2g}% of the time. No pause shows this."
        costly_ms = summary.pacing_ms * _COSTLY_PACING_PERCENT / percent
        yield Finding("warning", "Allocation was paced", evidence, remedy, figure="pacing_ms", above=costly_ms)


def nearly_full(subject: Subject) -> Iterator[Finding]:
    """The last collection that could have freed the old generation did not."""
    left = [(pause.time_s, pause.heap_after_bytes or 0) for pause in subject.of(Pause) if pause.name == "Full"]
    left += [(each.time_s, each.live_bytes) for each in subject.of(Traced) if each.generation != "young"]
    if not (left and subject.summary.heap_max_mb) or subject.summary.outcome == "oom" or subject.live_data.thrashing:
        return
    if (share := max(left)[1] / MB / subject.summary.heap_max_mb) > _NEARLY_FULL and not subject.live_data.soft_cache:
        evidence = f"The last collection of the old generation left {size(max(left)[1] / MB)}, {share:.0%} of the heap."
        yield Finding("warning", "The heap is nearly full", evidence, larger_heap(subject, "Collecting needs room."))


def humongous_objects(subject: Subject) -> Iterator[Finding]:
    pauses = [pause for pause in subject.of(Pause) if pause.name.startswith("Young")]
    caused = [pause for pause in pauses if pause.cause == _HUMONGOUS]
    if len(caused) >= max(5, len(pauses) / 10):
        region_bytes = next((started.region_bytes for started in subject.of(JvmStarted)), None)
        half = f"half a region ({size(region_bytes / 2 / MB)})" if region_bytes else "half a region"
        evidence = f"Objects over {half} go straight to the old generation. "
        evidence += f"They caused {len(caused):,} of the {len(pauses):,} young pauses."
        wanted_bytes = min(16 * (region_bytes or MB), _LARGEST_REGION_BYTES)
        while wanted_bytes > (subject.heap_bytes or 0) / 32 and wanted_bytes > MB:  # G1 needs regions to work with
            wanted_bytes //= 2
        remedy = (
            Remedy("Fewer objects are then humongous.", f"-XX:G1HeapRegionSize={format_size(wanted_bytes)}")
            if wanted_bytes > (region_bytes or MB)
            else larger_heap(subject, "More of them then fit between collections.")
        )
        yield Finding("warning", "Humongous objects cause collections", evidence, remedy)


def pinned_regions(subject: Subject) -> Iterator[Finding]:
    if pinned := [pause for pause in subject.of(Pause) if pause.pinned and not pause.evacuation_failed]:
        evidence = f"In {counted(len(pinned), 'pause')}, G1 left regions in place because native code held objects in "
        evidence += "them. The log calls that an evacuation failure, but room was not short"
        if subject.heap_bytes and (peak_bytes := max(pause.heap_before_bytes or 0 for pause in pinned)):
            evidence += f": the heap was at most {peak_bytes / subject.heap_bytes:.0%} full"
        remedy = Remedy("No heap size changes this. Look for long JNI critical sections, as in compression libraries.")
        yield Finding("note", "Pinned objects stayed in place", f"{evidence}.", remedy, is_cause=True)
