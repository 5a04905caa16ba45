"""One simulated run, and its folder."""

from collections.abc import Sequence
from pathlib import Path

from sim.events import Listener
from sim.experiment.event_log import EventLog
from sim.experiment.folders import open_text, reporting_os_errors, write_whole
from sim.gclog.writer import GcLogWriter
from sim.scenario.load import scenario_data, to_yaml
from sim.scenario.model import Scenario
from sim.simulation import simulate
from sim.summary import Summary


def run_into(
    folder: Path, scenario: Scenario, listeners: Sequence[Listener] = (), run_id: str | None = None
) -> Summary:
    """`summary.json` is written last, so a folder that has one is complete."""
    with reporting_os_errors(folder):
        (folder / "summary.json").unlink(missing_ok=True)
        write_whole(folder / "scenario.yaml", to_yaml(scenario_data(scenario)))
        with open_text(folder / "events.jsonl") as events, open_text(folder / "gc.log") as gc_log:
            summary = simulate(scenario, [EventLog(events, scenario.events, run_id), GcLogWriter(gc_log), *listeners])
        write_whole(folder / "summary.json", summary.as_json())
    return summary
