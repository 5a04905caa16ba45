"""One simulated run, and its folder."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from sim.events import Event, Listener
from sim.experiment.event_log import EventLog
from sim.experiment.folders import open_text, reporting_os_errors, write_whole
from sim.gclog.writer import GcLogWriter
from sim.report.summary import Summary, Tally
from sim.runtime.jvm import Jvm
from sim.scenario.load import scenario_data, to_yaml
from sim.scenario.model import Scenario
from sim.scenario.units import MB


def simulate(scenario: Scenario, listeners: Sequence[Listener] = ()) -> Summary:
    tally = Tally()
    everyone = [tally, *listeners]

    def emit(event: Event) -> None:
        for listener in everyone:
            listener(event)

    totals = Jvm(scenario, emit).run()
    p50, p99, p999 = (None if seconds is None else seconds * 1e3 for seconds in (totals.latency_p50_s, totals.latency_p99_s, totals.latency_p999_s))
    return replace(
        tally.summary(),
        outcome=totals.outcome,
        safepoint_reach_total_ms=tally.reach_total_s * 1e3,
        safepoint_reach_max_ms=tally.reach_max_s * 1e3,
        latency_p50_ms=p50,
        latency_p99_ms=p99,
        latency_p999_ms=p999,
        behind_s=totals.behind_s if scenario.workload.mode == "service" else None,
        mutator_cpu_s=totals.mutator_cpu_s,
        barrier_cpu_s=totals.barrier_cpu_s,
        gc_cpu_s=totals.gc_cpu_s,
        compiler_cpu_s=totals.compiler_cpu_s,
        throttled_s=totals.throttled_s,
        compilations=totals.compilations,
        code_cache_peak_mb=totals.code_cache_peak_bytes / MB,
        code_cache_fulls=tally.code_cache_fulls,
    ).rounded()


def summary_json(summary: Summary) -> str:
    return json.dumps(asdict(summary), indent=2) + "\n"


def run_into(folder: Path, scenario: Scenario, listeners: Sequence[Listener] = (), run_id: str | None = None) -> Summary:
    """`summary.json` is written last, so a folder that has one is complete."""
    with reporting_os_errors(folder):
        (folder / "summary.json").unlink(missing_ok=True)
        write_whole(folder / "scenario.yaml", to_yaml(scenario_data(scenario)))
        with open_text(folder / "events.jsonl") as events, open_text(folder / "gc.log") as gc_log:
            summary = simulate(scenario, [EventLog(events, scenario.events, run_id), GcLogWriter(gc_log), *listeners])
        write_whole(folder / "summary.json", summary_json(summary))
    return summary
