"""Where a question leaves what was validated, or needs what the log did not show."""

from itertools import takewhile

from sim.fit.fitting import Fit, baseline_of, evidence_of, logged_scenario
from sim.gclog.stops import LONG_STOP_MS, BeyondPauses
from sim.jdk.table import DEFAULT_JDK
from sim.leaks.wording import duration, rate
from sim.scenario.collectors import ONLY_READ, descriptor_of
from sim.scenario.resolved import ResolvedScenario
from sim.scenario.units import GB, MB, format_size
from sim.summary import Summary

# The extent of the runs that docs/accuracy.md scores.
_MOST_CPUS, _LARGEST_HEAP_BYTES, _MOST_GROWTH, _MOST_CHANGE = 12, 6 * GB, 4, 2
_NOTABLE_DELAY_S = 0.1
_NOTABLE_STOPS, _NOTABLE_PERCENT = 0.2, 1  # assumed: of the time stopped, and of all the time


def beyond_validation(fit: Fit, scenario: ResolvedScenario, margin: float = 1) -> list[str]:
    """What the question changes by more than `margin` times as much as any scored case does."""
    growth, load = scenario.heap.max_bytes / MB / (baseline_of(fit).heap_max_mb or 1), scenario.workload.load
    cpus = scenario.platform.cpus / (baseline_of(fit).cpus or 1)
    beyond = {
        f"a heap {growth:.3g} times the logged one (up to {_MOST_GROWTH})": growth > margin * _MOST_GROWTH,
        f"{load:g} times the load (0.5 to 2)": scenario.workload.mode == "service"
        and max(load, 1 / load) > margin * _MOST_CHANGE,
        f"{cpus:.3g} times the CPUs (recorded: half as many)": max(cpus, 1 / cpus) > margin * _MOST_CHANGE,
    }
    return [what for what, holds in beyond.items() if holds]


def caveats(fit: Fit, scenario: ResolvedScenario) -> list[str]:
    evidence, platform, workload = evidence_of(fit), scenario.platform, scenario.workload
    heap_bytes, is_service = scenario.heap.max_bytes, workload.mode == "service"
    is_switch = scenario.gc.collector not in evidence.collectors
    usual = descriptor_of(DEFAULT_JDK.server_collector)  # the recorded switches start from it, or from CMS
    unrecorded = {
        f"{platform.cpus} CPUs (recorded: up to {_MOST_CPUS})": platform.cpus > _MOST_CPUS,
        f"a heap of {format_size(heap_bytes)} (up to 6g)": heap_bytes > _LARGEST_HEAP_BYTES,
        "a CPU quota (none recorded)": platform.cpu_limit is not None,
        f"a switch from a collector other than {usual.title}": is_switch
        and evidence.collectors.isdisjoint({usual.name, *ONLY_READ}),
    }
    outside = [what for what, holds in unrecorded.items() if holds] + beyond_validation(fit, scenario)
    start_up = takewhile(lambda phase: phase.mode == "batch", workload.phases)
    uncounted_s = sum(phase.duration_s for phase in start_up) + workload.warm_up_s
    conditions = {
        "the run ends within its start-up and warm-up, so it has no latency; lengthen it or set workload.warm_up=0s": (
            is_service and scenario.duration_s <= uncounted_s
        ),
        f"outside what was validated against real JVMs: {'; '.join(outside)}": bool(outside),
        "the log cannot tell whether more traffic keeps more data alive; add a log taken at another load": (
            is_service and workload.load != 1 and not evidence.knows_clock
        ),
        "the log does not show how busy the CPUs were, which decides whether they suffice; give --process-cpu": (
            not evidence.knows_cpu
            and is_service
            and (workload.load > 1 or (platform.cpu_limit or platform.cpus) < (baseline_of(fit).cpus or 0))
        ),
        "without compressed oops a program allocates up to 1.7 times the bytes, and a log does not show how much": (
            not scenario.heap.compressed_oops and logged_scenario(fit).heap.compressed_oops
        ),
        "the log does not show native memory, so the process may pass its memory limit sooner; give --rss": (
            platform.memory_limit_bytes is not None and not evidence.knows_memory
        ),
    }
    further = _of_leak(fit, scenario) + _of_machine(scenario) + _of_stops(fit.logged)
    return [caveat for caveat, holds in conditions.items() if holds] + further


def _of_leak(fit: Fit, scenario: ResolvedScenario) -> list[str]:
    """A run as short as the log may end well, and the process still not last."""
    if not (leak := evidence_of(fit).leak):
        return []
    bytes_per_s = leak.bytes_per_s * (scenario.workload.load if scenario.workload.mode == "service" else 1)
    left_s = (scenario.heap.max_bytes - leak.held_bytes) / bytes_per_s
    when = f"within {duration(left_s)} of the log's end" if left_s > 0 else "before the log's end"
    return [f"the leak of {rate(bytes_per_s)} fills this heap {when}; a larger heap only puts that off"]


def _of_stops(logged: Summary) -> list[str]:
    """Those that are too small a part to lower the trust."""
    beyond = BeyondPauses.of(logged)
    return (
        [stops_left_out(beyond)]
        if beyond and beyond.longest_ms > LONG_STOP_MS and not has_notable_stops(logged)
        else []
    )


def has_notable_stops(logged: Summary) -> bool:
    """Outside its pauses: one that is longer than any of them, or many that add much to them."""
    if not (beyond := BeyondPauses.of(logged)):
        return False
    stopped_ms = beyond.total_ms + (logged.pause_total_ms or 0) + logged.stall_ms + logged.pacing_ms
    is_much = beyond.total_ms > max(_NOTABLE_STOPS * stopped_ms, LONG_STOP_MS) and beyond.percent > _NOTABLE_PERCENT
    return is_much or beyond.longest_ms > max(LONG_STOP_MS, logged.pause_max_ms or 0)


def stops_left_out(beyond: BeyondPauses) -> str:
    return (
        f"the logged application also stood still for {beyond.total_ms / 1e3:,.1f} s outside the collector's pauses "
        f"(the longest time for {beyond.longest_ms:,.0f} ms), and no prediction includes that"
    )


def _of_machine(scenario: ResolvedScenario) -> list[str]:
    if (longest_s := max((each.delay_s for each in scenario.platform.interference), default=0)) < _NOTABLE_DELAY_S:
        return []
    return [
        f"pauses waited for the machine for up to {longest_s:.2g} s, and no JVM setting cures that: look for swapping, "
        "throttling or a slow disk under the log. --set 'platform.interference=[]' leaves it out"
    ]
