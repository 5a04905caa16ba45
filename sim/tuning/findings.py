"""A tuning's folder."""

import json
from dataclasses import asdict
from pathlib import Path

from sim.scenario.load import scenario_data, to_yaml
from sim.scenario.units import MB
from sim.store import staged_files
from sim.store.files import ADVISED, FINDINGS
from sim.tuning.advice import advised_scenario, java_flags, kubernetes_resources
from sim.tuning.capacity import Capacity
from sim.tuning.problem import Problem
from sim.tuning.ranking import cost, gives_way, shortfall
from sim.tuning.search import Tuning
from sim.tuning.today import meets_goal, saving
from sim.tuning.trials import Trial

FINDINGS_FORMAT = 1


def keep(tuning: Tuning, folder: Path) -> None:
    """An earlier tuning's advice goes, even if this one has none."""
    texts = {}
    if tuning.best and tuning.verdict == "advised":
        texts[ADVISED] = to_yaml(scenario_data(advised_scenario(tuning.problem, tuning.best)))
    texts[FINDINGS] = json.dumps(findings(tuning), indent=2) + "\n"
    with staged_files(folder, list(texts), outdated=[FINDINGS, ADVISED]) as files:
        for name, text in texts.items():
            files[name].write(text)


def findings(tuning: Tuning) -> dict[str, object]:
    """What `tuning.json` holds."""
    problem, best, today, fit = tuning.problem, tuning.best, tuning.today, tuning.problem.fit
    described = best and _described(problem, best)
    return {
        "format": FINDINGS_FORMAT,
        "verdict": tuning.verdict,
        **tuning.trust.as_keys(),
        "goal": asdict(problem.goal),
        "advice": described if tuning.verdict == "advised" else None,
        "closest": described if tuning.verdict == "unmet" else None,
        "today": today and _described(problem, today) | {"meets_goal": meets_goal(problem, today)},
        "saving": _saving(problem, today, best) if today and best and tuning.verdict == "advised" else None,
        "loads": [_load(problem, each) for each in tuning.capacities],
        "front": [_described(problem, trial) for trial in tuning.front],
        "confirmed": [_in_brief(problem, trial) for trial in tuning.confirmed],
        "scouted": [_in_brief(problem, trial) for trial in tuning.scouted],
        "simulations": tuning.simulations,
        "replay_error_percent": fit and fit.replay_error and round(100 * fit.replay_error, 2),
        "assumptions": fit.assumptions if fit else [],
        "warnings": (fit.warnings if fit else []) + problem.warnings + tuning.reservations,
    }


def _saving(problem: Problem, today: Trial, advice: Trial) -> dict[str, object]:
    saved = saving(problem, today, advice)
    return {"memory_mb": saved.memory_bytes // MB, "cpus": saved.cores, "cost": saved.cost}


def _load(problem: Problem, capacity: Capacity) -> dict[str, object]:
    choice, failed = capacity.choice, capacity.failed
    return {
        "collector": choice.collector,
        "jdk": choice.jdk,
        "cpus": choice.cpus,
        "load": capacity.load,
        "range": capacity.range and list(capacity.range),
        "gives_way": failed and gives_way(problem, failed),
    }


def _in_brief(problem: Problem, trial: Trial) -> dict[str, object]:
    choice = trial.choice
    return {
        "collector": choice.collector,
        "jdk": choice.jdk,
        "cpus": choice.cpus,
        "heap_mb": choice.heap_bytes // MB,
        "memory_mb": trial.memory_bytes // MB,
        "is_today": choice.kind == "today",
        "ending": trial.worst.ending,
        "hardest_case": trial.worst.case,
        "share_of_limit": round(shortfall(problem, trial), 4) if trial.worst.figures else None,
    }


def _described(problem: Problem, trial: Trial) -> dict[str, object]:
    return _in_brief(problem, trial) | {
        "flags": " ".join(java_flags(problem, trial)),
        "resources": kubernetes_resources(problem, trial),
        "cost": cost(problem, trial),
        "expected": {key: round(value, 6) for key, value in trial.expected.figures.items()},
        "pessimistic": {key: round(value, 6) for key, value in trial.pessimistic.items()},
        "summary": trial.expected.summary and trial.expected.summary.as_dict(),
    }
