"""The report of one run or log."""

from collections.abc import Iterator

from sim.events import Pause
from sim.gclog.stops import BeyondPauses
from sim.reporting.charts.canvas import Clock
from sim.reporting.charts.cpu import compiler_blocks, cpu_blocks
from sim.reporting.charts.memory import memory_blocks
from sim.reporting.charts.pauses import pause_blocks, stall_blocks
from sim.reporting.findings.diagnosis import diagnose, in_place_of_faults
from sim.reporting.page import Block, Card, Page, Table
from sim.reporting.plan_command import plan_with_command
from sim.reporting.prediction_blocks import figure_blocks, prediction_cards
from sim.reporting.subject import Subject
from sim.reporting.summary_text import describe_jvm, describe_outcome, flaw_rows, log_rows, run_rows
from sim.scenario.collectors import traits_of

_ONE_RUN = "From here on the page shows the one simulated run behind the prediction. None of it was measured."
_ONLY_PAUSES = (
    "It has no safepoint lines, so other stops and the waits for a safepoint would not show. "
    "Add -Xlog:gc*,safepoint, or on JDK 8 -XX:+PrintGCApplicationStoppedTime."
)
_ONLY_RECORDED_PAUSES = "Only the collector's pauses are read, not other safepoints or the time taken to reach one."


def run_page(subject: Subject) -> Page:
    findings, prediction = diagnose(subject), subject.prediction
    sections: dict[str, list[Block]] = {}
    if prediction:
        sections["Logged and predicted"] = list(figure_blocks(prediction))
    if not subject.is_withheld:
        sections["The simulated run" if prediction else "Figures"] = list(_figures(subject))
        sections |= _charts(subject)
    return Page(
        subject.name,
        ", ".join(filter(None, (f"{subject.kind}: {describe_jvm(subject.summary)}", subject.period))),
        findings or [in_place_of_faults(subject)],
        _unchecked(subject),
        sections,
        subject.warnings,
        opening=list(prediction_cards(prediction, subject.scenario) if prediction else simulated_log_cards(subject)),
        plan=plan_with_command(subject, findings),
    )


def simulated_log_cards(subject: Subject, prefix: str = "") -> Iterator[Card]:
    if subject.is_simulated and not subject.scenario:
        lines = ["No real JVM ran. If it is a prediction's, the report of that folder has its trust and ranges."]
        yield Card(f"{prefix}jvmsim wrote this log", lines, "warning", wide=True)


def _figures(subject: Subject) -> Iterator[Block]:
    summary, rows = subject.summary, list(log_rows(subject.summary))
    if subject.scenario:
        has_requests = subject.scenario.workload.requests is not None
        rows = [("Outcome", describe_outcome(summary)), *flaw_rows(summary), *rows, *run_rows(summary, has_requests)]
    if subject.prediction:
        yield _ONE_RUN
    half = (len(rows) + 1) // 2
    yield from (Table("", (), part, left_columns=2, wide=False) for part in (rows[:half], rows[half:]))


def _charts(subject: Subject) -> dict[str, list[Block]]:
    clock = Clock.of(subject)
    memory: list[Block] = list(memory_blocks(subject, clock))
    if subject.breaks_s:
        memory.append("Dotted lines mark where the log goes on after a restart of the JVM, or a missing file.")
    return {
        "Memory": memory,
        "Pauses": list(pause_blocks(subject, clock)),
        "Stalls": list(stall_blocks(subject, clock)),
        "CPU": list(cpu_blocks(subject, clock)),
        "Compilation": list(compiler_blocks(subject, clock)),
    }


def _unchecked(subject: Subject) -> str:
    if subject.scenario:
        return ""
    untold = "a full code cache, the CPU quota, or how the process ended"
    if subject.summary.outcome:
        untold = "a full code cache, or the CPU quota"
    if not traits_of(subject.summary.collector).is_concurrent and not any(pause.old for pause in subject.of(Pause)):
        untold = f"promotion, {untold}"
    if BeyondPauses.of(subject.summary):
        return f"This log cannot show {untold}."
    is_recording = any(each.stands_in for each in subject.recordings)
    return f"This log cannot show {untold}. {_ONLY_RECORDED_PAUSES if is_recording else _ONLY_PAUSES}"
