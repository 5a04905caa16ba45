"""Data that ships with the simulator: platform costs with their sources, and built-in barriers."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Literal

import yaml


@dataclass(frozen=True)
class SourcedCost:
    value: Any
    source: Literal["measured", "published", "assumed"]
    basis: str


def _packaged(name: str) -> dict[str, Any]:
    loaded: dict[str, Any] = yaml.load(files(__package__).joinpath(name).read_bytes(), _FAST_LOADER)
    return loaded


_FAST_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@cache
def preset_costs(preset: str) -> dict[str, SourcedCost]:
    """A preset's costs by dotted key. One that it takes over from another platform is only assumed."""
    document = _packaged(f"platforms/{preset}.yaml")
    costs = {}
    if base := document.get("like"):
        costs = {key: SourcedCost(cost.value, "assumed", f"as on {base}") for key, cost in preset_costs(base).items()}
    for key, entry in document["costs"].items():
        source = next(source for source in ("measured", "published", "assumed") if source in entry)
        costs[key] = SourcedCost(entry["value"], source, entry[source])  # type: ignore[arg-type]
    return costs


@cache
def builtin_barriers() -> dict[str, dict[str, Any]]:
    return _packaged("barriers.yaml")
