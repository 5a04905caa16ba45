"""What the logs settle, and what had to be assumed in its place."""

from collections.abc import Sequence
from dataclasses import dataclass

from sim.events import Pause, Traced
from sim.fit.observe import Subject


@dataclass(frozen=True)
class Evidence:
    sees_old: bool
    """Some collection took in the old generation, so the live set is known."""
    has_details: bool
    """The log shows each space, and so what survives."""
    knows_clock: bool
    """Runs at different loads showed whether data lives for a time or for an amount of work."""
    knows_cpu: bool
    knows_memory: bool
    collectors: frozenset[str | None]
    timed_costs: frozenset[str]
    """The costs, by their names in `Costs`, that were fitted to work in a log."""


def gather(subjects: Sequence[Subject], timed_costs: frozenset[str], knows_clock: bool) -> Evidence:
    return Evidence(
        sees_old=any(each.whole for subject in subjects for each in subject.logged.timeline.small),
        has_details=any(
            isinstance(event, Traced) or (isinstance(event, Pause) and event.eden is not None)
            for subject in subjects
            for event in subject.run.events
        ),
        knows_clock=knows_clock,
        knows_cpu=bool(subjects[0].hints.process_cpu or subjects[0].hints.request_cores),
        knows_memory=subjects[0].hints.rss is not None,
        collectors=frozenset(subject.settings.gc.collector for subject in subjects),
        timed_costs=timed_costs,
    )


def assumptions(main: Subject, evidence: Evidence) -> list[str]:
    hints = main.hints
    is_service = hints.mode == "service"
    usual_cores = "half" if is_service else "all"
    conditions = {
        "a service, whose allocation rate stays as logged (--mode)": is_service,
        f"{main.settings.platform.cpus} application thread(s) (--threads)": not hints.threads,
        f"at its peak the application keeps {usual_cores} of its cores busy (--process-cpu)": not evidence.knows_cpu,
        "latency is only the delay that the JVM adds (--request-rate, --service-time)": (
            is_service and not hints.request_cores
        ),
        "latency leaves out the warm-up: a quarter of the traffic, at most 2 min (workload.warm_up)": (
            is_service and main.run.from_launch
        ),
        "no native memory beyond the JVM's own (--rss)": not evidence.knows_memory,
        "defaults for flags that the log omits, such as the pause goal (--log-flags)": not (
            hints.flags or main.run.log.flags
        ),
        "what was promoted early never dies, and steady promotion does": not evidence.sees_old,
        "typical rates of reference loads and stores, which no log shows": True,
    }
    return [assumption for assumption, holds in conditions.items() if holds]


def open_questions(evidence: Evidence) -> list[str]:
    """What the logs cannot settle, and how to record one that does."""
    conditions = {
        "the log shows no collection of the old generation, so the live set is unknown and a smaller heap is a guess; "
        "add a log that spans one, such as after 'jcmd PID GC.run'": not evidence.sees_old,
        "the log does not show what survives each collection, so that is guessed from the pauses' length; "
        "log with -Xlog:gc* (on JDK 8, -XX:+PrintGCDetails)": not evidence.has_details,
    }
    return [question for question, holds in conditions.items() if holds]
