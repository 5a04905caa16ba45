"""The benchmarks are too slow to run here, but they must not fall behind the code that they import."""

import runpy

import pytest

from tests.support import ROOT

VALIDATION = ROOT / "validation"


@pytest.mark.parametrize(
    "script", sorted([*VALIDATION.glob("*benchmark*.py"), VALIDATION / "check_remedies.py"]), ids=lambda path: path.stem
)
def test_a_benchmark_imports(script, monkeypatch):
    monkeypatch.syspath_prepend(VALIDATION)
    assert runpy.run_path(str(script)).keys() & {"main", "cost_of"}
