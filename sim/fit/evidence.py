"""What the logs settle, and what had to be assumed in its place."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from sim.fit.live_data import peak_live_bytes
from sim.fit.measured import Measured
from sim.fit.misfit import replay_error
from sim.fit.monitored import monitored_rate_per_s
from sim.fit.observe import Subject
from sim.fit.search import Estimate
from sim.fit.timeline import Timeline
from sim.inputs.jfr.cycles import LEFT_GARBAGE
from sim.leaks import Leak, SoftCache
from sim.scenario.resolved import ResolvedScenario

POOR_REPLAY_ERROR = 0.25
PIN_THE_LIVE_SET = "add a log that spans a collection of the old generation, such as after 'jcmd PID GC.run'"
LOG_DETAILS = "log with -Xlog:gc* (on JDK 8, -XX:+PrintGCDetails)"
_FEWEST_LEVEL_PINS, _LEVEL = 3, 1.15


@dataclass(frozen=True, kw_only=True)
class Evidence:
    sees_old: bool
    """Some collection took in the old generation, so the live set is known."""
    unpinned_bytes: float = 0
    """How much more than the scenario's live data the heap held at the end, if no collection had looked for long."""
    unmarked_large_share: float = 0
    """Of what collections left, the humongous objects, if no marking or full collection ever looked at any."""
    lingers_under_jfr: bool = False
    """Young pauses left many humongous objects, which JFR's own sampling brings about."""
    shows_level_floor: bool = False
    """Several pins in the log's later part find about as much alive."""
    worst_companion_error: float = 0
    misses_other_ending: bool = False
    """Another of the logged runs ran out of memory, and its replay does not."""
    has_details: bool
    """The log shows each space, and so what survives."""
    knows_clock: bool
    """Runs at different loads showed whether data lives for a time or for an amount of work."""
    knows_cpu: bool
    knows_memory: bool
    collectors: frozenset[str | None]
    only_read: str | None = None
    """The logged collector, if it is not simulated. There is then no replay."""
    length_s: float = math.inf
    knows_threads: bool = False
    knows_classes: bool = False
    shows_scaling: bool = False
    """Its pauses had enough workers, and their CPU times, to tell how far the work can be shared."""
    has_gap: bool = False
    guessed_flags: bool = False
    fitted: frozenset[str] = frozenset()
    """The estimator's parameters that the logs bore on."""
    members: Sequence[Mapping[str, float]] = ()
    """Other factors on those parameters that explain the log."""
    gaps: Mapping[str, float] = field(default_factory=dict)
    """How far the replay is off in each figure."""
    ended_as_logged: bool = True
    leak: Leak | None = None
    soft_cache: SoftCache | None = None

    @property
    def knows_live_set(self) -> bool:
        return self.sees_old and not self.unpinned_bytes

    @property
    def replay_error(self) -> float:
        """A replay that ends otherwise than the log is at least 100% off."""
        return replay_error(self.gaps) + (not self.ended_as_logged) if self.gaps else 0


def gather(
    subjects: Sequence[Subject],
    found: Estimate,
    fitted: ResolvedScenario,
    gaps: Mapping[str, float],
    knows_clock: bool,
    worst_companion_error: float,
) -> Evidence:
    main = subjects[0]
    timeline = main.logged.timeline
    measured, is_concurrent = Measured.of(main.run), main.settings.collector.traits.is_concurrent
    sees_old = bool(measured.live_bytes) or any(subject.logged.timeline.pins for subject in subjects)
    pinned_until_bytes = max((each.at_bytes for each in timeline.pins), default=timeline.at_bytes * sees_old)
    pinned_until_bytes = timeline.at_bytes if measured.live_bytes else pinned_until_bytes
    left_bytes = sum(each[-1].live_bytes for each in (timeline.bounds, timeline.large) if each)
    return Evidence(
        sees_old=sees_old,
        unpinned_bytes=max(0.0, left_bytes - peak_live_bytes(fitted)) * (pinned_until_bytes < timeline.at_bytes / 2)
        + LEFT_GARBAGE * peak_live_bytes(fitted) * measured.estimates_live_set(is_concurrent),
        unmarked_large_share=_unmarked_large_share(timeline),
        lingers_under_jfr=measured.keeps_large_objects(timeline),
        shows_level_floor=_is_level(
            [each.live_bytes for each in timeline.pins if each.at_bytes > timeline.at_bytes / 4]
        ),
        worst_companion_error=worst_companion_error,
        has_details=any(subject.has_details for subject in subjects),
        knows_clock=knows_clock,
        knows_cpu=bool(main.hints.process_cpu or main.hints.request_cores),
        knows_threads=main.hints.threads is not None,
        knows_classes=measured.census is not None,
        knows_memory=main.hints.rss is not None,
        collectors=frozenset(subject.collector for subject in subjects),
        only_read=main.only_read,
        length_s=fitted.duration_s,
        shows_scaling=timeline.parallelism is not None,
        has_gap=timeline.has_gap,
        guessed_flags=found.subject.assumptions != main.assumptions,
        fitted=found.fitted,
        members=found.members,
        gaps=gaps,
        ended_as_logged=found.ended_as_logged,
        leak=found.guess.leak,
        soft_cache=found.guess.soft_cache,
    )


def _unmarked_large_share(timeline: Timeline) -> float:
    """A young pause keeps a humongous object that any old one refers to, dead or not."""
    first_bytes = next((each.at_bytes for each in timeline.large if each.live_bytes), math.inf)
    was_compacted = any(each.at_bytes >= first_bytes and not each.garbage_bytes for each in timeline.pins)
    if was_compacted or any(timeline.large_marked_bytes) or not timeline.large:
        return 0
    large_bytes, small_bytes = (fmean(each.live_bytes for each in seen) for seen in (timeline.large, timeline.bounds))
    return large_bytes / max(large_bytes + small_bytes, 1)


def _is_level(live_bytes: Sequence[float]) -> bool:
    half = len(live_bytes) // 2
    return len(live_bytes) >= _FEWEST_LEVEL_PINS and min(live_bytes[-half:]) <= _LEVEL * min(live_bytes[:half])


def assumptions(main: Subject, evidence: Evidence) -> list[str]:
    hints = main.hints
    is_service = hints.mode == "service"
    has_traffic = bool(monitored_rate_per_s(hints, main.run))
    usual_cores = "half" if is_service else "all"
    conditions = {
        "a service, whose allocation rate stays as logged (--mode)": is_service,
        f"{main.settings.platform.cpus} application thread(s) (--threads)": not hints.threads,
        f"at its peak the application keeps {usual_cores} of its cores busy (--process-cpu)": not evidence.knows_cpu,
        "latency is only the delay that the JVM adds (--request-rate, --service-time)": (
            is_service and not (hints.request_cores or has_traffic)
        ),
        "requests share the application's CPU time evenly, and wait for nothing else (--service-time)": (
            has_traffic and not hints.request_cores
        ),
        "latency leaves out the warm-up: a quarter of the traffic, at most 2 min (workload.warm_up)": (
            is_service and main.run.from_launch
        ),
        "no native memory beyond the JVM's own (--rss)": not evidence.knows_memory,
        "defaults for flags that the log omits, such as the pause goal (--log-flags)": not (
            hints.flags or main.run.log.flags or main.only_read
        ),
        "what was promoted early never dies, and steady promotion does": not evidence.sees_old,
        "the data that fills the heap and then gives way is softly held (workload.soft)": evidence.soft_cache,
        "the leak goes on, and grows with the load": evidence.leak,
        "typical rates of reference loads and stores, which no log shows": True,
    }
    measured = Measured.of(main.run).assumptions(main.settings.collector.traits.is_concurrent)
    return [*(assumption for assumption, holds in conditions.items() if holds), *measured]


def open_questions(evidence: Evidence) -> list[str]:
    """What the logs cannot settle, and how to record one that does."""
    conditions = {
        "the log shows no collection of the old generation, so the live set is unknown and a smaller heap is a guess; "
        f"{PIN_THE_LIVE_SET}": not evidence.sees_old,
        "the log does not show what survives each collection, so that is guessed from the pauses' length; "
        f"{LOG_DETAILS}": not evidence.has_details,
    }
    return [question for question, holds in conditions.items() if holds]
