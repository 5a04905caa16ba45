"""The documentation's examples run."""

import re
from pathlib import Path

import pytest

import sim
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("text", blocks(ROOT / "docs" / "scenarios.md", "yaml"), ids=lambda text: text.splitlines()[0])
def test_example_scenarios_run(text):
    Path("example.yaml").write_text(text)
    assert sim.run_scenario(sim.load_scenario("example.yaml")).outcome == "ok"


def test_the_python_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(blocks(ROOT / "docs" / "python.md", "python")[0], {})
    assert capsys.readouterr().out.splitlines()[1].startswith("15 ")


def test_ci_calls_the_readmes_test_command():
    assert blocks(ROOT / "README.md", "sh")[1].strip() in (ROOT / ".ci" / "run").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_example_collector_works(capsys):
    exec(blocks(ROOT / "docs" / "collectors.md", "python")[0], {})
    assert capsys.readouterr().out == "oom after 10.2 s, 0 collections\n"
    sim.run_scenario(sim.load_scenario({"duration": "1s"}, flags="-XX:+UseEpsilonGC"), out="out")
    assert sim.inspect_log("out/gc.log").collector == "epsilon"
