"""`fit` and `predict`."""

from collections.abc import Mapping
from pathlib import Path

from rich.console import Console

from sim.cli.console import show, warn
from sim.errors import InputError, split_key
from sim.experiment.folders import claim_folder, write_whole
from sim.experiment.predict import changed_scenario, differences
from sim.experiment.run import run_into
from sim.fit.fitting import Fit, fit_scenario, fitted_draft
from sim.fit.hints import LogHints as LogHints
from sim.gclog.reader import read_log
from sim.report.terminal import listing, side_by_side
from sim.scenario.draft import parse_assignments


def _fit(paths: list[Path], hints: LogHints) -> Fit:
    with Console(stderr=True).status("Fitting a scenario to the log"):
        return fit_scenario(read_log(paths), hints)


def fit(paths: list[Path], hints: LogHints, output: Path, force: bool) -> None:
    if output.is_dir():
        raise InputError(f"{output}: is a folder; expected the name of a YAML file")
    if output.exists() and not force:
        raise InputError(f"{output}: already exists; choose another name, or pass --force to overwrite it")
    fitted = _fit(paths, hints)
    warn(fitted.warnings)
    write_whole(output, fitted.yaml)
    table = side_by_side({"Logged": fitted.logged, "Replayed": fitted.replayed})
    show(table, listing("Assumed", fitted.assumptions), f"The scenario is in {output}")


def predict(
    paths: list[Path],
    hints: LogHints,
    assignments: list[str],
    shortcuts: Mapping[str, tuple[str, object]],
    flags: str,
    out: Path | None,
    force: bool,
) -> None:
    """`shortcuts` has, for options such as --jdk, the key that each sets and its value if given."""
    settings = parse_assignments(assignments)
    fitted = _fit(paths, hints)
    draft = fitted_draft(fitted)
    for option, (key, value) in shortcuts.items():
        if value is not None:
            draft.set(split_key(key), value, option)
    resolved = changed_scenario(draft, settings, flags)
    warn(fitted.warnings + resolved.warnings)
    folder = claim_folder(out, resolved.scenario.name, force)
    changes = [
        f"{key}: {' -> '.join('unset' if value is None else str(value) for value in pair)}"
        for key, pair in differences(fitted, resolved.scenario).items()
    ]
    predicted = run_into(folder, resolved.scenario)
    show(
        listing("Changed from the log", changes or ["nothing"]),
        side_by_side({"Logged": fitted.logged, "Replayed": fitted.replayed, "Predicted": predicted}),
        "Replayed is the logged settings simulated; trust Predicted no further than that matches Logged.",
        listing("Assumed", fitted.assumptions),
        f"Results are in {folder}",
    )
