"""Findings of the process as a whole: how it ended, its CPU, its code cache. Only a simulated run tells these."""

import math
from collections.abc import Iterator
from dataclasses import replace

from sim.events import CodeCacheFull, JvmExited
from sim.reporting.findings.finding import Finding, Remedy, counted, round_size
from sim.reporting.findings.pauses import less_paused
from sim.reporting.findings.sizes import larger_heap
from sim.reporting.quantities import size, span
from sim.reporting.subject import Subject
from sim.reporting.summary_text import fell_behind, flaw_rows, tolerable_lag_s
from sim.scenario.resolved import ResolvedScenario
from sim.scenario.units import GB, MB, format_duration
from sim.summary import Summary

COSTLY_THROTTLING = 0.005
_SATURATED = 0.85


def ending(subject: Subject, scenario: ResolvedScenario) -> Iterator[Finding]:
    yield from (replace(finding, figure="outcome") for finding in _endings(subject, scenario))


def _endings(subject: Subject, scenario: ResolvedScenario) -> Iterator[Finding]:
    summary = subject.summary
    after = f"After {span((summary.elapsed_s or 0) * 1e3)}"
    match summary.outcome:
        case "oom":
            yield _out_of_memory(subject, scenario, after)
        case "killed":
            yield _killed(summary, scenario, after)
        case "corrupt":
            evidence = f"{after} the verifier found: {summary.figures.get('corruption')}"
            remedy = Remedy("Look at the scenario's header layout and barriers. 'jvmsim layout' checks a layout.")
            yield Finding("serious", "The heap was corrupted", evidence, remedy)
        case "stuck":
            evidence = f"{after} it was given up: {summary.figures.get('stuck_because')}."
            yield Finding("serious", "The run was stuck", evidence)


def _out_of_memory(subject: Subject, scenario: ResolvedScenario, after: str) -> Finding:
    exited, limit_bytes = subject.of(JvmExited)[-1], scenario.heap.metaspace_max_bytes
    if limit_bytes and (exited.metaspace_bytes or 0) >= 0.99 * limit_bytes:
        evidence = f"{after} class metadata reached its limit of {size(limit_bytes / MB)}: an OutOfMemoryError."
        wanted = round_size(2 * max(limit_bytes, scenario.workload.classes.loaded_bytes))
        remedy = Remedy("If classes leak, this only delays the end.", f"-XX:MaxMetaspaceSize={wanted}")
        return Finding("serious", "Out of metaspace", evidence, remedy)
    evidence = f"{after} no collection could make room: an OutOfMemoryError. The program held "
    evidence += (
        f"{size((exited.heap_used_bytes or 0) / MB)}, and the heap's limit is {size(subject.summary.heap_max_mb)}."
    )
    return Finding(
        "serious", "Out of memory", evidence, larger_heap(subject, "If data leaks, this only delays the end.")
    )


def _killed(summary: Summary, scenario: ResolvedScenario, after: str) -> Finding:
    needed_ms, watchdog_s = (
        summary.figures.get("histogram_needed_ms"),
        scenario.histogram and scenario.histogram.watchdog_s,
    )
    if watchdog_s and isinstance(needed_ms, float) and needed_ms >= watchdog_s * 1e3:
        evidence = (
            f"A class histogram needed a pause of {span(needed_ms)}, and the watchdog allows {span(watchdog_s * 1e3)}."
        )
        settings = {"histogram.watchdog": format_duration(math.ceil(needed_ms * 1.5e-3))}
        return Finding(
            "serious", "Killed by the watchdog", evidence, Remedy("Or raise histogram.workers.", "", settings)
        )
    limit_bytes, heap_mb = scenario.platform.memory_limit_bytes or 0, summary.rss_heap_mb or 0
    outside_mb = (summary.rss_peak_mb or 0) - heap_mb
    evidence = f"{after} the process passed its container's limit of {size(limit_bytes / MB)}, with "
    evidence += f"{size(heap_mb)} of heap and {size(outside_mb)} outside it."
    wanted = round_size(1.1 * (summary.heap_max_mb or 0) * MB + 1.5 * outside_mb * MB)
    remedy = Remedy("That holds the whole heap and the rest. Or lower -Xmx.", "", {"platform.memory_limit": wanted})
    return Finding("serious", "Killed for its memory", evidence, remedy)


def unsound_design(subject: Subject, scenario: ResolvedScenario) -> Iterator[Finding]:
    if subject.summary.outcome != "corrupt" and (flaws := [words for _, words in flaw_rows(subject.summary)]):
        yield Finding("serious", "The design is unsound", "; ".join(flaws))


def throttling(subject: Subject, scenario: ResolvedScenario) -> Iterator[Finding]:
    summary, platform = subject.summary, scenario.platform
    share = (summary.throttled_s or 0) / (summary.elapsed_s or 1)
    if platform.cpu_limit and share > COSTLY_THROTTLING:
        evidence = f"The quota of {platform.cpu_limit:g} cores ran out, and every thread waited: for "
        evidence += f"{span((summary.throttled_s or 0) * 1e3)}, {share:.1%} of the time. The mean use was "
        evidence += f"{_cores(summary):.2f} cores."
        wanted = min(platform.cpus, math.ceil(2 * platform.cpu_limit))
        reason = "Pauses and compilers use many cores at once, so the quota must lie well above the mean."
        remedy, costly_s = (
            Remedy(reason, "", {"platform.cpu_limit": wanted}),
            COSTLY_THROTTLING * (summary.elapsed_s or 0),
        )
        yield Finding(
            "warning", "The CPU quota throttled the JVM", evidence, remedy, figure="throttled_s", above=costly_s
        )


def _cores(summary: Summary) -> float:
    cpu_s = sum(each or 0 for each in (summary.mutator_cpu_s, summary.gc_cpu_s, summary.compiler_cpu_s))
    return cpu_s / (summary.elapsed_s or 1)


def falling_behind(subject: Subject, scenario: ResolvedScenario) -> Iterator[Finding]:
    summary, platform, threads = subject.summary, scenario.platform, scenario.workload.threads
    if summary.outcome != "ok" or not fell_behind(summary):
        return
    elapsed_s, cores = summary.elapsed_s or 1, min(platform.cpus, platform.cpu_limit or platform.cpus)
    held = ((summary.pause_total_ms or 0) + summary.stall_ms + summary.pacing_ms) / 1e3 / elapsed_s
    evidence = f"At the end, its traffic had waited {span((summary.behind_s or 0) * 1e3)}. "
    if held > 0.2:
        evidence += f"The collector held it up for {held:.0%} of the time."
        remedy = less_paused(subject)
    elif (summary.mutator_cpu_s or 0) / elapsed_s > _SATURATED * threads * (1 - held) and threads < cores:
        evidence += f"Its {counted(threads, 'thread')} never rested, though there are {cores:g} cores."
        remedy = Remedy("More threads can use them.", "", {"workload.threads": 2 * threads})
    else:
        evidence += f"It used {_cores(summary):.2f} of its {cores:g} cores."
        wanted = math.ceil(2 * cores)
        settings: dict[str, object] = {"platform.cpus": wanted} if wanted > platform.cpus else {}
        settings |= {"platform.cpu_limit": wanted} if platform.cpu_limit else {}
        settings |= {"workload.threads": wanted} if threads < wanted else {}
        remedy = Remedy("The traffic needs more CPU.", "", settings)
    yield Finding(
        "serious", "The service fell behind", evidence, remedy, figure="behind_s", above=tolerable_lag_s(summary)
    )


def full_code_cache(subject: Subject, scenario: ResolvedScenario) -> Iterator[Finding]:
    if fulls := subject.of(CodeCacheFull):
        reserved_bytes = scenario.jit.code_cache_bytes or 0
        evidence = f"Its {size(reserved_bytes / MB)} filled {counted(len(fulls), 'time')}, first at "
        evidence += f"{span(fulls[0].time_s * 1e3)}. The compilers then stop, and new code stays in the interpreter."
        flag = f"-XX:ReservedCodeCacheSize={round_size(min(max(2 * reserved_bytes, 240 * MB), 2 * GB))}"
        yield Finding(
            "serious",
            "The code cache filled",
            evidence,
            Remedy("Only the part in use takes memory.", flag),
            figure="code_cache_fulls",
        )
