"""The program's strings, as far as deduplication cares."""

from typing import Annotated

from pydantic import Field

from sim.scenario.section import Section
from sim.scenario.units import Share, Size

STRING_OBJECT_BYTES = 24


class Strings(Section):
    """Strings among the long-lived data. The default shares are those that JEP 192 found in large applications."""

    share: Share = 0.25
    """Share of the long-lived bytes that are strings."""
    duplicates: Share = 0.5
    """Share of the strings that equal another one."""
    size_bytes: Annotated[Size, Field(ge=STRING_OBJECT_BYTES + 16)] = 88
    """Mean size of a string with its array."""
