"""A trial in the forms that people paste, and what to bear in mind about it."""

import shlex

from sim.fit.fitting import evidence_of
from sim.jdk.table import JDKS
from sim.predicting.caveats import caveats
from sim.predicting.changes import changed_scenario, keys_without_flag
from sim.scenario.collectors import REGISTERED, descriptor_of
from sim.scenario.command_line import UNLOCKS, Option, parse_option, refusal, takes_fractions, unlock_for
from sim.scenario.draft import Draft
from sim.scenario.flags import modelled_flags
from sim.scenario.load import scenario_data
from sim.scenario.resolved import ResolvedScenario
from sim.scenario.units import MB, format_size, parse_duration, parse_size
from sim.tuning.lengthening import has_collected_old
from sim.tuning.problem import Problem
from sim.tuning.ranking import reserved_cores
from sim.tuning.trials import FULL_AFTER_FAILURE, FULL_COLLECTION, Trial

_ALWAYS_STATED = ("MaxHeapSize", "InitialHeapSize", "ActiveProcessorCount")
_DISTRIBUTORS = {"claim_tree": "0", "striped": "1"}
_NODE_LIMITS_WITH_USUAL_FUDGE = range(5_000, 100_001)  # HotSpot wants that flag at 2% to 40% of the limit


def advised_scenario(problem: Problem, trial: Trial) -> ResolvedScenario:
    scenario = problem.scenario(trial.choice)
    platform = scenario.platform.model_copy(update={"memory_limit_bytes": trial.memory_bytes})
    return scenario.model_copy(update={"platform": platform})


def java_flags(problem: Problem, trial: Trial) -> list[str]:
    """All that a JVM needs to be the simulated one. The collector and the CPUs are named, since a container's limits
    would otherwise choose them. The user's flags that are not modelled come last."""
    options, _ = _options(problem, trial)
    needed = [unlock_for(option.name, JDKS[trial.choice.jdk]) for option in options]
    unlocks, words = sorted(set(filter(None, needed))), [option.word for option in options]
    opening = 0 if needed[0] else 1 + len(_ALWAYS_STATED)  # the collector itself may be experimental
    return [shlex.quote(word) for word in (*words[:opening], *unlocks, *words[opening:])]


def _options(problem: Problem, trial: Trial) -> tuple[list[Option], list[str]]:
    """Those that `java` starts with once they are unlocked, and why each of the others is left out."""
    jdk, name = JDKS[trial.choice.jdk], trial.choice.collector
    words = _simulated(problem, trial)
    if trial.choice.kind != "today":
        words += [*problem.pinned_flags(keys_without_flag(jdk)), *problem.unmodelled_flags]
    own_flag = descriptor_of(name).flag if name in REGISTERED else None  # the line is for a JVM that has it
    judged = [
        (option, None if option.name == own_flag else refusal(option, jdk, UNLOCKS.values()))
        for option in map(parse_option, words)
    ]
    left_out = [f"{option.word} ({reason})" for option, reason in judged if reason]
    return [option for option, reason in judged if not reason], left_out


def _simulated(problem: Problem, trial: Trial) -> list[str]:
    draft, scenario = problem.draft(trial.choice), problem.scenario(trial.choice)
    further = {name: path for name, (path, _) in modelled_flags().items() if name not in _ALWAYS_STATED}
    bare = draft.copy()
    for path in further.values():
        if bare.get(path) is not None:
            bare.set(path, None, draft.source)
    advised, ergonomic = (
        Draft("", scenario_data(each)) for each in (scenario, changed_scenario(bare, {}, "").scenario)
    )
    stated = {
        name: _flag(name, advised.get(path))
        for name, path in further.items()
        if draft.get(path) is not None and advised.get(path) not in (None, ergonomic.get(path))
    }
    heap = scenario.heap
    if heap.young_min_bytes and heap.young_min_bytes == heap.young_max_bytes:
        stated["NewSize"] = f"-Xmn{_size(heap.young_min_bytes)}"
        stated.pop("MaxNewSize", None)
    if "SurvivorRatio" in stated:  # HotSpot refuses one that leaves a survivor space less than its alignment
        units = heap.max_bytes // (heap.region_size_bytes or scenario.collector.traits.space_alignment_bytes)
        stated["SurvivorRatio"] = _flag("SurvivorRatio", min(scenario.gc.survivor_ratio or 1, units))
    if "MaxNodeLimit" in stated and scenario.jit.ir.node_limit not in _NODE_LIMITS_WITH_USUAL_FUDGE:
        stated["NodeLimitFudgeFactor"] = f"-XX:NodeLimitFudgeFactor={scenario.jit.ir.node_limit // 10}"
    return [
        f"-XX:+{descriptor_of(trial.choice.collector).flag}",
        f"-Xms{format_size(heap.initial_bytes)}",
        f"-Xmx{format_size(heap.max_bytes)}",
        f"-XX:ActiveProcessorCount={scenario.platform.active_cpus}",
        *stated.values(),
    ]


def _flag(name: str, value: object) -> str:
    if isinstance(value, bool):
        return f"-XX:{'+' if value else '-'}{name}"
    match modelled_flags()[name][1].unit:
        case "b":
            value = _size(parse_size(value))
        case "k":
            return f"-Xss{_size(parse_size(value))}"
        case "ms":
            value = max(1, round(parse_duration(value) * 1e3))
        case "s":
            value = parse_duration(value)
    if isinstance(value, float):
        value = f"{value:.6f}".rstrip("0").rstrip(".") if takes_fractions(name) else round(value)
    return f"-XX:{name}={_DISTRIBUTORS.get(str(value), value)}"


def _size(size_bytes: int) -> str:
    return format_size(size_bytes).removesuffix("b")


def kubernetes_resources(problem: Problem, trial: Trial) -> str:
    """A CPU limit only if one was simulated: on a larger node, it throttles threads that would have run."""
    memory, cpu = f"memory: {trial.memory_bytes // MB}Mi", f'cpu: "{reserved_cores(problem, trial):g}"'
    limits = [cpu, memory] if problem.quota_cores(trial.choice) else [memory]
    return "\n".join(
        ["resources:", "  requests:", f"    {cpu}", f"    {memory}", "  limits:", *(f"    {line}" for line in limits)]
    )


def reservations(problem: Problem, trial: Trial) -> list[str]:
    scenario = advised_scenario(problem, trial)
    runs = [run for run in trial.runs if run.case not in (FULL_COLLECTION, FULL_AFTER_FAILURE)]
    ran = [run.summary for run in runs if run.summary and run.summary.outcome == "ok"]
    is_service = bool(ran) and not problem.is_batch
    puts_off_old = not any(map(has_collected_old, ran)) and any(run.puts_off_old for run in runs)
    is_forced = any(run.case == FULL_COLLECTION for run in trial.runs)
    unseen = "its full collection counts only toward the longest pause" if is_forced else "that may break the goal"
    options, left_out = _options(problem, trial)
    kept = [option.word for option in options if option.word in problem.unmodelled_flags]
    conditions = {
        "forced collections, such as that of 'jcmd GC.run', count toward the goal; "
        "--set 'workload.forced_collections=[]' leaves them out": scenario.workload.forced_collections,
        "no collection happens even in the longest run, so it says nothing of pauses": (
            is_service and not any(summary.collections for summary in ran)
        ),
        f"the old generation fills only after the longest run; {unseen}": is_service and puts_off_old,
        "the flag line holds guesses at today's flags; give the real ones with --log-flags": (
            problem.fit and evidence_of(problem.fit).guessed_flags and trial.choice.kind != "searched"
        ),
        f"kept in the flags as given, but not simulated: {shlex.join(kept)}": kept,
        f"left out of the flags, since java would not start: {', '.join(left_out)}": left_out,
        "the live set is unknown, so no heap was tried below 1.2 times what collections left, times the load": (
            problem.least_heap_bytes and len(problem.heaps_bytes) > 1 and not problem.goal.maximise
        ),
    }
    own = [reservation for reservation, holds in conditions.items() if holds]
    return own + (caveats(problem.fit, scenario) if problem.fit else [])
