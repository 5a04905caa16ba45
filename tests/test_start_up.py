"""What a command leaves unloaded, and what must survive that."""

import subprocess
import sys

from sim import Scenario
from sim.scenario.section import settings_of


def modules_after(code):
    listing = f"{code}\nimport sys; print(*sys.modules)"
    return set(
        subprocess.run([sys.executable, "-c", listing], capture_output=True, text=True, check=True).stdout.split()
    )


def test_the_help_needs_no_numpy_and_no_scenario_model():
    assert not {"numpy", "sim.scenario.model"} & modules_after("import sim.cli.main")


def test_a_g1_run_loads_no_other_collector_compiler_or_heap():
    loaded = modules_after("import sim; sim.run_scenario(sim.load_scenario({'duration': '1s'}))")
    assert "sim.gc.g1.collector" in loaded
    assert not {"sim.gc.zgc.single", "sim.jit.ir.compiler", "sim.heap.objects.heap", "scipy"} & loaded


def test_docstrings_reach_the_json_schema_and_the_reference():
    schema = Scenario.model_json_schema()
    assert schema["properties"]["seed"]["description"] == "The same seed gives the same bytes."
    assert all("description" in cost or "$ref" in cost for cost in schema["$defs"]["Costs"]["properties"].values())
    fields = {path: field for path, field, _ in settings_of(Scenario, described=True)}
    assert fields["platform", "cpu_period"].description == "The quota's period."
