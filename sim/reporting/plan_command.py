"""The command that simulates a page's plan, ready to paste."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sim.errors import InputError
from sim.fit.hints import LogHints
from sim.fit.observe import study
from sim.fit.runs import logged_runs
from sim.gc.plugins import LOADED
from sim.gclog.text import STANDARD_INPUT
from sim.inputs.scenario_file import read_scenario
from sim.reporting.findings.finding import Finding, Remedy
from sim.reporting.findings.plan import Plan, plan_for
from sim.reporting.quantities import size
from sim.reporting.subject import Subject
from sim.scenario.collectors import ONLY_READ
from sim.scenario.draft import Draft
from sim.scenario.load import apply_changes, resolve_draft, scenario_data
from sim.scenario.units import MB
from sim.store.files import SCENARIO

_FIRST_STEP = "It is a first step, not a tuned answer."
_SAFE_IN_DOUBLE_QUOTES = re.compile(r"(\\?[\w ./:=+,'()-])+")
_NOT_DERIVED = ("max", "initial", "min", "collector")


def plan_with_command(subject: Subject, findings: Sequence[Finding]) -> Plan | None:
    if _is_good_enough(subject, findings) or not (plan := plan_for(findings, subject.heap_bytes)):
        return None
    note = _FIRST_STEP
    if not subject.summary.heap_max_mb and "-Xmx" in plan.change.flags:
        note += f" The log does not tell -Xmx, only that the heap reached {size((subject.heap_bytes or 0) / MB)}."
        note += " If your limit was above that, set -Xms to this size, and do not lower -Xmx."
    try:
        words = _run(subject, plan.change) if subject.scenario else _predict(subject, plan.change)
    except InputError as error:
        return replace(plan, note=f"{note} jvmsim cannot simulate it: {error}")
    if subject.prediction and subject.scenario:
        note += " This command gives no ranges; for those, make the same changes in your 'jvmsim predict'."
    if only_read := ONLY_READ.get(subject.summary.collector or ""):
        note += f" {only_read.title} is not simulated, so this command predicts a move to another collector too."
    plugins = [word for path in LOADED for word in ("--plugin", str(path))]
    return replace(plan, command=" ".join(map(_quoted, ["jvmsim", *words, *plugins])), note=note)


def _is_good_enough(subject: Subject, findings: Sequence[Finding]) -> bool:
    """Settings that were chosen to meet a goal, and do, may collect more than is usual."""
    goal = subject.prediction.goal if subject.prediction else None
    return bool(goal and goal.holds and not goal.at_risk) and all(each.level != "serious" for each in findings)


def _quoted(word: str) -> str:
    """Double quotes serve in Windows's shells too."""
    quoted = shlex.quote(word)
    return f'"{word}"' if quoted != word and _SAFE_IN_DOUBLE_QUOTES.fullmatch(word) else quoted


def _predict(subject: Subject, change: Remedy) -> list[str]:
    """Raises what `predict` would, before it began to fit."""
    if not subject.log or not all(
        path != STANDARD_INPUT and (path.is_file() or path.is_dir()) for path in subject.paths
    ):
        raise InputError("the log is not in a file")
    study(*logged_runs(subject.log, LogHints())[0], LogHints())
    return ["predict", *map(_argument, subject.paths), *_options(change)]


def _run(subject: Subject, change: Remedy) -> list[str]:
    if not subject.paths:
        raise InputError("the run has no folder")
    path = subject.paths[0] / SCENARIO
    unset = dict.fromkeys(_outdated(read_scenario(path), change), "null")
    return ["run", _argument(path), *_options(replace(change, settings={**change.settings, **unset}))]


def _argument(path: Path) -> str:
    return f"./{path}" if str(path).startswith("-") else str(path)


def _options(change: Remedy) -> Iterator[str]:
    if change.flags:
        yield from ("--flags", change.flags)
    for key, value in change.settings.items():
        yield from ("--set", f"{key}={value}")


def _outdated(stored: Draft, change: Remedy) -> list[str]:
    """A run's scenario.yaml spells out what HotSpot derived, such as the young generation's size from the heap's.

    These are the keys that it would derive differently after the change.
    """

    def resolved(change: Remedy, unset: Sequence[str] = ()) -> dict[str, Any]:
        changed, _ = apply_changes(stored, {**dict.fromkeys(unset), **change.settings}, change.flags)
        return _derivable(scenario_data(resolve_draft(changed).scenario))

    as_run = resolved(Remedy(""))
    try:
        afresh = resolved(Remedy(""), list(as_run))
    except InputError:  # such as a plug-in's option that has no default
        afresh = {}
    derived = [key for key, value in as_run.items() if afresh.get(key) == value]
    wanted = resolved(change, derived)
    try:
        pinned = resolved(change)
    except InputError:
        pinned = as_run
    return [key for key in derived if wanted.get(key) != pinned.get(key)]


def _derivable(data: dict[str, Any]) -> dict[str, Any]:
    keys = [(section, key) for section in ("heap", "gc") for key in data[section] if key not in _NOT_DERIVED]
    keys += [("platform", "active_cpus"), ("jit", "compiler_threads"), ("jit", "segmented")]
    return {f"{section}.{key}": data[section].get(key) for section, key in keys}
