import pytest
from hypothesis import Phase, settings

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=40, database=None, phases=[Phase.generate, Phase.shrink]
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    """Runs write under results/ in the working directory, which must not be the checkout."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")
