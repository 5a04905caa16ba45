"""Barriers, as data."""

from typing import Annotated, Literal

from pydantic import Field

from sim.scenario.section import Section
from sim.scenario.units import Share, Tier


class Barrier(Section):
    """Code that runs at each reference load or store. Under a built-in's name, it changes only what it names."""

    enabled: bool = True
    """Off, the barrier costs nothing."""
    access: Literal["load", "store"]
    """Which accesses run it."""
    instructions: Annotated[float, Field(ge=0, le=1e6)]
    """Length of the path that always runs."""
    slow_instructions: Annotated[float, Field(ge=0, le=1e9)] = 0
    """Further length of the slow path."""
    slow_share: Share = 0
    """Share of the accesses that take the slow path while it is open."""
    slow_during: Literal["always", "marking", "relocation", "cycle"] = "always"
    """When the slow path is open. `cycle` is both marking and relocation."""
    tiers: tuple[Tier, ...] = (0, 1, 2, 3, 4)
    """The tiers whose code carries the barrier."""
