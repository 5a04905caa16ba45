"""`prediction.json`, read back: what a predicted run's figures are worth."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter

from sim.goals import GoalCheck, measured
from sim.predicting.predict import PREDICTION_FORMAT, ends_of_ranges
from sim.running.stored import reporting_damage, summary_from
from sim.summary import Summary

_UNJUDGED = "an earlier version of jvmsim made this prediction, and did not judge it"


@dataclass(frozen=True)
class StoredPrediction:
    logged: Summary
    replayed: Summary | None
    """None for the log of a collector that is not simulated."""
    predicted: Summary
    replay_error_percent: float | None
    changes: dict[str, tuple[Any, Any]]
    assumptions: list[str]
    warnings: list[str]
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    outcomes: dict[str, int] = field(default_factory=dict)
    trust: Literal["good", "rough", "none"] = "rough"
    trust_reasons: list[str] = field(default_factory=lambda: [_UNJUDGED])
    trust_step: str | None = None
    limits: dict[str, float] = field(default_factory=dict)
    missed_in_log: list[str] = field(default_factory=list)

    @property
    def ends(self) -> tuple[Summary, Summary] | None:
        return ends_of_ranges(self.predicted, self.ranges)

    @property
    def goal(self) -> GoalCheck | None:
        highs = measured(ends[1]) if (ends := self.ends) else {}
        logged = measured(self.logged) if self.missed_in_log else {}
        return GoalCheck(self.limits, self.predicted, highs, logged, self.outcomes) if self.limits else None


def read_prediction(path: Path, predicted: Summary) -> StoredPrediction | None:
    if not path.is_file():
        return None
    with reporting_damage(path):
        values = json.loads(path.read_bytes())
        if values["format"] > PREDICTION_FORMAT:
            raise ValueError(f"its format is {values['format']}; this version reads {PREDICTION_FORMAT}")
        values |= {name: summary_from(values[name]) for name in ("logged", "replayed") if values[name]}
        goal = {name: each for name, each in (values.get("goal") or {}).items() if name in ("limits", "missed_in_log")}
        return TypeAdapter(StoredPrediction).validate_python(values | goal | {"predicted": predicted})
