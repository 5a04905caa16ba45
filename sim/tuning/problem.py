"""A program and a goal: the JVM that each choice stands for, and the runs in which it has to meet the goal."""

import math
from collections.abc import Container, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from sim.errors import InputError, KeyPath, join_key, split_key
from sim.fit.evidence import Evidence
from sim.fit.fitting import Fit, evidence_of, fitted_draft
from sim.goals import measured
from sim.inputs.scenario_file import with_settings
from sim.jdk.table import JDKS
from sim.predicting.busiest import busiest_window
from sim.predicting.changes import changed_scenario
from sim.predicting.edge import with_most_live_data
from sim.predicting.questions import Kind
from sim.predicting.ranges import MODEL_ERRORS
from sim.predicting.variants import variants
from sim.scenario.collectors import descriptor_of
from sim.scenario.draft import Draft
from sim.scenario.ergonomics import active_cpus
from sim.scenario.flags import unmodelled_words
from sim.scenario.load import apply_changes
from sim.scenario.resolved import ResolvedScenario
from sim.scenario.units import MB, format_size
from sim.summary import Summary
from sim.tuning.demand import Demand, demand_of
from sim.tuning.goal import Goal
from sim.tuning.space import DIALS, HEAPS_BYTES, Choice, Space, with_collectors

WHOLE_RUN, BUSIEST_WINDOW, USUAL_LOAD = "the whole run", "the busiest window", "the usual load"
MOST_LIVE_DATA = "a run with the most live data that the log allows"

_BY_CPUS_KEYS = {
    *(f"gc.{kind}_threads" for kind in ("parallel", "concurrent", "young", "old", "dynamic")),
    *("platform.active_cpus", "platform.cpu_limit", "jit.compiler_threads"),
}
# They were chosen for another heap or other CPUs, so they go back to ergonomics unless the user sets them.
_SIZED_KEYS = (
    *(f"heap.{key}" for key in ("initial", "min", "soft_max", "region_size")),
    *(f"heap.{key}" for key in ("young_min", "young_max", "new_ratio")),
    *_BY_CPUS_KEYS,
    "platform.memory_limit",
)
_PROGRAM_KEYS = ("workload", "duration", "seed", "detail", "platform", "jit.warm")
_CONTAINER_KEYS = ("platform.cpu", "platform.active_cpus", "platform.memory")
_BY_RAM_KEYS = {
    f"heap.{key}" for key in ("max_ram_percent", "min_ram_percent", "initial_ram_percent", "max_ram", "aggressive")
}
_ROOM_ABOVE_OCCUPANCY = 1.2
_LEAST_OF_LIVE = 0.7  # the estimate is rough, and a layout may shrink objects
_LARGEST_OF_SOURCE, _LARGEST_OF_LIVE = 4, 16
_LIVE_SETS_PER_WINDOW, _SHORTEST_WINDOW_S = 30, 5.0  # so that a tight heap is collected some fifty times
_WINDOWS_IN_A_SHORT_RUN = 3


class Case(NamedTuple):
    name: str
    scenario: ResolvedScenario
    stretch: float = 1
    """The whole run is this many times as long."""
    is_variant: bool = False


@dataclass(frozen=True)
class Problem:
    goal: Goal
    space: Space
    fit: Fit | None
    source: ResolvedScenario
    """As logged or written, with the user's changes."""
    warnings: list[str]
    demand: Demand
    """At the headroom's load."""
    _original: Draft
    """As fitted or written."""
    _draft: Draft
    """With the user's changes, and without the sizes that the search chooses."""
    _given: Draft
    _todays: Draft
    """With only those of the user's changes that are not to the JVM or its container."""
    _pinned: frozenset[str]
    unmodelled_flags: tuple[str, ...] = ()
    """Those that the user gave, in their order."""

    @property
    def is_batch(self) -> bool:
        return self.source.workload.mode == "batch"

    @property
    def only_read(self) -> str | None:
        """The logged collector, if it is not simulated. `today` is then only its successor in the same heap."""
        return evidence_of(self.fit).only_read if self.fit else None

    @cached_property
    def today(self) -> Choice:
        scenario = changed_scenario(self._todays, {}, "", self.fit, self._original).scenario
        cpus = active_cpus(scenario.platform)
        return Choice(scenario.collector.name, scenario.jdk, cpus, scenario.heap.max_bytes, kind="today")

    @property
    def allows_today(self) -> bool:
        """Nothing that the user asked for rules today's settings out."""
        today, space = self.today, self.space
        is_in_space = (today.collector, today.jdk) in space.jvms and today.cpus in (space.cpus or [today.cpus])
        return is_in_space and self._given.data == self._todays.data and not self.unmodelled_flags

    def is_today(self, choice: Choice) -> bool:
        """At any load."""
        if choice.kind != "given":
            return choice.kind == "today"
        is_unchanged = self._given.data == self._todays.data and not self.unmodelled_flags
        return is_unchanged and not self._differing(choice) and not self.only_read

    @property
    def logged(self) -> Summary | None:
        """What today's settings really did, unless the user changed the program or its machine."""
        return self.fit.logged if self.fit and self._todays.data == self._original.data else None

    @property
    def logged_figures(self) -> dict[str, float]:
        """Those that the goal limits, if the logged JVM survived."""
        if not self.logged or self.logged.outcome not in (None, "ok"):
            return {}
        return {key: value for key, value in measured(self.logged).items() if key in self.goal.limits}

    def quota_cores(self, choice: Choice) -> float | None:
        if choice.kind != "searched":
            return self.scenario(choice).platform.cpu_limit
        return self.source.platform.cpu_limit if "platform.cpu_limit" in self._pinned else None

    def memory_limit_bytes(self, choice: Choice) -> int | None:
        """Of a container that is not the search's to size."""
        return None if choice.kind == "searched" else self.scenario(choice).platform.memory_limit_bytes

    @property
    def least_heap_bytes(self) -> float:
        """With the live set unknown, all that a collection left may be alive, and may grow with the load."""
        if self.fit is None or evidence_of(self.fit).knows_live_set:
            return 0
        growth = max(1, self.source.workload.load * self.goal.headroom)
        return (self.fit.logged.heap_after_gc_max_mb or 0) * MB * growth * _ROOM_ABOVE_OCCUPANCY

    @property
    def heaps_bytes(self) -> list[int]:
        source_bytes, live_bytes = self.source.heap.max_bytes, self.demand.live_bytes
        if "heap.max" in self._pinned:
            return [source_bytes]
        least_bytes = max(self.least_heap_bytes, _LEAST_OF_LIVE * live_bytes, HEAPS_BYTES[0])
        most_bytes = max(_LARGEST_OF_SOURCE * source_bytes, _LARGEST_OF_LIVE * live_bytes, 2 * least_bytes)
        return [size_bytes for size_bytes in HEAPS_BYTES if least_bytes <= size_bytes <= most_bytes] or [
            HEAPS_BYTES[-1]
        ]

    def dials(self, collector: str) -> list[str]:
        return [name for name in descriptor_of(collector).dials if self._pinned.isdisjoint(DIALS[name].keys)]

    def pinned_flags(self, paths: Container[KeyPath]) -> list[str]:
        """The user's own flags for these settings."""
        origins = (self._draft.where(split_key(key)) for key in sorted(self._pinned) if split_key(key) in paths)
        return [origin for origin in origins if origin.startswith("-X")]

    def draft(self, choice: Choice) -> Draft:
        load = {"workload.load": self.source.workload.load * self.goal.headroom * choice.load}
        if choice.kind == "today":
            return apply_changes(self._todays, load, "")[0]
        if choice.kind == "given":
            return apply_changes(self._given, self._differing(choice) | load, "")[0]
        heap = format_size(choice.heap_bytes)
        settings = _identity(choice) | {"heap.max": heap, "heap.initial": heap}
        settings["platform.memory"] = format_size(max(self.source.platform.memory_bytes, 2 * choice.heap_bytes))
        if _is_turning_generational(choice):
            settings["gc.generational"] = True
        settings = {key: value for key, value in settings.items() if key not in self._pinned}
        return apply_changes(self._draft, settings | load, " ".join(choice.dial_flags))[0]

    def _differing(self, choice: Choice) -> dict[str, object]:
        """What a given JVM changes of the source."""
        source = self.source
        own = _identity(Choice(source.collector.name, source.jdk, source.platform.cpus, source.heap.max_bytes))
        settings = {key: value for key, value in _identity(choice).items() if value != own[key]}
        if "platform.cpus" in settings:
            settings |= dict.fromkeys(_BY_CPUS_KEYS - self._pinned)
        if "gc.collector" in settings and _is_turning_generational(choice) and "gc.generational" not in self._pinned:
            settings["gc.generational"] = True
        return settings

    def scenario(self, choice: Choice) -> ResolvedScenario:
        """The whole run at the headroom's load. Raises `InputError` if there can be no such JVM."""
        return changed_scenario(self.draft(choice), {}, "", self.fit, self._original).scenario

    @property
    def window_s(self) -> float:
        demand = self.demand
        length_s = _LIVE_SETS_PER_WINDOW * demand.live_bytes / max(demand.bytes_per_s, 1)
        return float(math.ceil(max(length_s, _SHORTEST_WINDOW_S)))

    def cases(self, choice: Choice, is_varied: bool = True) -> list[Case]:
        """The first is the one to search on. A long service is mostly judged by its busiest window."""
        whole = Case(WHOLE_RUN, self.scenario(choice))
        duration_s = whole.scenario.duration_s
        is_long = duration_s > _WINDOWS_IN_A_SHORT_RUN * self.window_s
        length_s = self.window_s if is_long else min(self.window_s, 0.99 * duration_s)
        window = Case(BUSIEST_WINDOW, busiest_window(whole.scenario, length_s), duration_s / length_s)
        central, other = (window, whole) if is_long and not self.is_batch else (whole, window)
        varied = [*self._varied(central), *self._heaviest(whole, central)] if is_varied else []
        if self.is_batch:  # its window is only its start, which proves nothing
            return [window] * is_long + [whole, *varied]
        usual_load = self.source.workload.load * choice.load
        usual_workload = central.scenario.workload.model_copy(update={"load": usual_load})
        usual = Case(USUAL_LOAD, central.scenario.model_copy(update={"workload": usual_workload}))
        return [central, *varied, *[usual] * (self.goal.headroom != 1), other]

    def with_variants(self, choice: Choice) -> list[Case]:
        """The case that is varied, then its variants, `predict`'s first."""
        cases = self.cases(choice)
        first = next(index for index, case in enumerate(cases) if case.is_variant)
        return [cases[first - 1], *(case for case in cases if case.is_variant)]

    def _heaviest(self, whole: Case, central: Case) -> list[Case]:
        """The variants keep close to the fitted live data, and the least heap that holds has no room for more."""
        if not self.fit:
            return []
        scenario = with_most_live_data(whole.scenario, evidence_of(self.fit))
        if central is not whole:
            scenario = busiest_window(scenario, central.scenario.duration_s)
        return [Case(MOST_LIVE_DATA, scenario, central.stretch, is_variant=True)]

    def _varied(self, case: Case) -> list[Case]:
        # A scenario's workload is taken at its word, as a detailed log's is; its costs were timed on another machine.
        as_written = Evidence(
            sees_old=True,
            has_details=True,
            knows_clock=True,
            knows_cpu=True,
            knows_memory=True,
            collectors=frozenset({case.scenario.gc.collector}),
        )
        evidence = evidence_of(self.fit) if self.fit else as_written
        # Advice has to survive the model's own error too, as `predict`'s range allows for it.
        kind: Kind = "resize" if case.scenario.gc.collector in evidence.collectors else "switch"
        model_error = MODEL_ERRORS[kind]["time"] if self.fit else 0
        return [
            case._replace(name=f"variant {number} of {case.name}", scenario=scenario, is_variant=True)
            for number, scenario in enumerate(variants(case.scenario, evidence, model_error), 1)
        ]


def _identity(choice: Choice) -> dict[str, object]:
    return {"jdk": choice.jdk, "platform.cpus": choice.cpus, "gc.collector": choice.collector}


def _describes_the_program(key: str) -> bool:
    """Or its machine, and not the JVM or the container, which are what advice is about."""
    return key.startswith(_PROGRAM_KEYS) and not key.startswith(_CONTAINER_KEYS)


def _is_turning_generational(choice: Choice) -> bool:
    """This JDK offers both modes, and the newest has kept only the generational one."""
    modes = descriptor_of(choice.collector).generational_modes
    return len(modes(JDKS[choice.jdk])) > 1 and modes(JDKS[max(JDKS)]) == (True,)


def is_scenario_file(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def pose(source: Fit | Draft, goal: Goal, space: Space, settings: Mapping[str, object], flags: str) -> Problem:
    """Whatever `settings` and `flags` name is taken out of the search."""
    fit, original = (source, fitted_draft(source)) if isinstance(source, Fit) else (None, source)
    resolved = changed_scenario(original, settings, flags, fit)
    scenario, draft = resolved.scenario, apply_changes(with_settings(original, settings), {}, flags)[0]
    goal.check_against(scenario.workload.mode)
    pinned = {
        join_key(path)
        for path, origin in draft.origins.items()
        if origin != original.origins.get(path) and draft.get(path) is not None
    }
    given = draft.copy()
    todays = with_settings(original, {key: value for key, value in settings.items() if _describes_the_program(key)})
    if "platform.memory_limit" in pinned and not goal.maximise:
        advice = "tune chooses the memory; bound it with --max-memory"
        raise InputError(draft.describe(("platform", "memory_limit"), advice))
    by_ram = sorted({draft.where(split_key(key)) for key in pinned & _BY_RAM_KEYS if not goal.maximise})
    warnings = resolved.warnings + [f"{origin}: tune sizes the heap with -Xmx and -Xms instead" for origin in by_ram]
    pinned -= _BY_RAM_KEYS
    for key in sorted({*_SIZED_KEYS, *_BY_RAM_KEYS} - pinned):
        draft.set(split_key(key), None, draft.source)
    for option, key, allowed in (
        ("--collector", "gc.collector", space.collectors),
        ("--jdk", "jdk", space.jdks),
        ("--cpus", "platform.cpus", space.cpus),
    ):
        if allowed and key in pinned:
            raise InputError(f"{option}: {draft.where(split_key(key))} already sets {key}; give only one of them")
    space = replace(
        space,
        jdks=space.jdks or (scenario.jdk,),
        cpus=space.cpus or (scenario.platform.cpus,) * bool(pinned & {"platform.cpus", "platform.cpu_limit"}),
    )
    keeps_collector = "gc.collector" in pinned or (goal.maximise and not space.collectors)
    space, skipped = with_collectors(space, (scenario.gc.collector,) if keeps_collector else space.collectors)
    warnings += skipped
    if "platform.cpu_limit" not in pinned and scenario.platform.cpu_limit:
        platform = scenario.platform.model_copy(update={"cpus": active_cpus(scenario.platform)})
        scenario = scenario.model_copy(update={"platform": platform})
    demand = demand_of(scenario, goal.headroom)
    drafts = (original, draft, given, todays)
    problem = Problem(goal, space, fit, scenario, warnings, demand, *drafts, frozenset(pinned), unmodelled_words(flags))
    if not goal.maximise and problem.heaps_bytes[0] < problem.least_heap_bytes:
        least = f"{math.ceil(problem.least_heap_bytes / MB)}m"
        reason = f"the live set is unknown, so what collections left may all be alive; expected at least {least}"
        raise InputError(draft.describe(("heap", "max"), reason))
    return problem
