"""The program's code: its methods, and the references that they load and store."""

from typing import Annotated

from pydantic import Field

from sim.scenario.section import Section
from sim.scenario.units import CountRate, Positive, Share, Size


class References(Section):
    """Reference accesses, which barriers make dearer. Rates are per second of fully compiled CPU time."""

    loads_per_s: CountRate = 100e6
    """Loads of a reference from the heap."""
    stores_per_s: CountRate = 20e6
    """Stores of a reference into the heap."""
    old_to_young: Share = 0.0001
    """Share of the stores that make an old object point to a young one, and so leave a card to scan."""
    per_object: Annotated[float, Field(ge=0, le=1000)] = 2
    """Reference fields in an object, which double in size without compressed oops."""
    nepotism: Share = 0.05
    """Dead young bytes that each newly dead old byte of their class keeps alive through one young collection."""


class Methods(Section):
    """The program's methods."""

    count: Annotated[int, Field(ge=1, le=200_000)] = 3000
    """Methods that run at all."""
    skew: Annotated[float, Field(ge=0, le=4)] = 1.25
    """The n-th hottest method's share of the time falls as n to this power."""
    mean_size_bytes: Annotated[Size, Positive] = 60
    """Mean bytecode size."""
