"""What is asked of a log. A prediction's error depends mostly on the kind of question."""

import re
from collections.abc import Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple

from sim.fit.evidence import Evidence
from sim.goals import Limits
from sim.scenario.resolved import ResolvedScenario

Kind = Literal["replay", "resize", "change", "switch"]

# Flags that change what a JVM reports or does on failure, and not how it runs.
_HARMLESS = re.compile(
    r"-XX:[+-]?(Print|HeapDump|\w*OnOutOfMemory|On\w*Error|ErrorFile|\w*Log|Unlock|\w*Flight|\w*Perf|Omit|Ignore)"
)


class Question(NamedTuple):
    logged: ResolvedScenario
    asked: ResolvedScenario
    unmodelled_flags: Sequence[str] = ()
    limited: Limits = MappingProxyType({})
    """The goal, if there is one."""

    def kind(self, evidence: Evidence) -> Kind:
        if self.asked.gc.collector not in evidence.collectors:
            return "switch"
        if self.changes_layout or _all_but_heap(self.logged) != _all_but_heap(self.asked):
            return "change"
        return "replay" if self.logged.heap == self.asked.heap else "resize"

    @property
    def changes_layout(self) -> bool:
        return _layout(self.logged) != _layout(self.asked)

    @property
    def ignored_flags(self) -> list[str]:
        return [flag for flag in self.unmodelled_flags if flag.startswith("-XX:") and not _HARMLESS.match(flag)]


def _layout(scenario: ResolvedScenario) -> tuple[object, ...]:
    return scenario.heap.compact_headers, scenario.heap.compressed_oops, scenario.heap.object_alignment_bytes


def _all_but_heap(scenario: ResolvedScenario) -> tuple[object, ...]:
    gc = scenario.gc.model_copy(update={"stranded_bytes": None})  # its default follows the heap's size
    return scenario.jdk, scenario.platform, scenario.workload, scenario.jit, gc
