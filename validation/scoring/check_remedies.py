"""How often the settings that `report` suggests work, on random scenarios in trouble and on recorded JVMs.

A remedy works if its finding goes, or if the finding's figure falls by 40%, and no other serious one appears.
"""

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import sim
from sim.events import Event
from sim.reporting.findings.diagnosis import diagnose
from sim.reporting.findings.finding import Finding, Remedy
from sim.reporting.findings.plan import plan_for
from sim.reporting.subject import open_log, run_subject
from sim.scenario.command_line import parse_options
from sim.scenario.units import MB
from validation.files import FIELD, RECORDINGS, rows_of
from validation.markdown import print_headings, print_row

COLLECTORS = ("g1", "g1", "parallel", "serial", "zgc", "shenandoah")
TROUBLES = ("tight", "tight", "surge", "soft", "churn", "humongous", "big", "quota")
FIGURES = {  # the others go by the time paused
    "Full collections": "full_pauses",
    "Evacuation failed": "evacuation_failures",
    "Allocation stalled": "stall_ms",
    "Cycles degenerated": "degenerated_pauses",
    "Allocation was paced": "pacing_ms",
    "The collector seldom rests": "gc_active_ms",
    "Long pauses": "pause_max_ms",
    "Long full collections": "pause_max_ms",
    "The service fell behind": "behind_s",
    "The CPU quota throttled the JVM": "throttled_s",
    "Humongous objects cause collections": "collections",
}


def troubled_scenario(chance: random.Random) -> dict[str, Any]:
    trouble, uniform = chance.choice(TROUBLES), chance.uniform
    heap_mb = 8192 if trouble == "big" else chance.choice([256, 512, 1024, 2048])
    live_mb = heap_mb * (uniform(0.55, 0.85) if trouble == "tight" else uniform(0.1, 0.35))
    passing_mb = heap_mb * (uniform(0.15, 0.4) if trouble in ("churn", "big") else uniform(0.02, 0.12))
    rate_mb_per_s, life_s = uniform(80, 400), uniform(0.3, 4) * (4 if trouble == "big" else 1)
    share = min(0.4, passing_mb / life_s / rate_mb_per_s)
    kept: list[dict[str, Any]] = [{"share": share, chance.choice(["mean", "age"]): f"{life_s:.2f}s"}]
    if trouble == "humongous":
        kept.append({"share": 0.3, "mean": "20ms", "size": chance.choice(["600k..2m", "2m..6m"])})
    workload: dict[str, Any] = {
        "threads": 8,
        "busy_cores": 0.5,
        "allocation_rate": f"{rate_mb_per_s:.0f}m/s",
        "live_set": f"{live_mb:.0f}m",
        "lifetimes": [{"share": 1 - sum(each["share"] for each in kept), "mean": "5ms"}, *kept],
    }
    if trouble == "surge":
        peak_mb = heap_mb * uniform(0.75, 1.1) - live_mb - passing_mb
        points = {"12s": 0, "17s": peak_mb, "24s": peak_mb, "24.1s": 0}
        workload["retained"] = [{"at": at, "size": f"{size_mb:.0f}m"} for at, size_mb in points.items()]
    if trouble == "soft":
        workload["soft"] = {"fill_rate": f"{heap_mb * uniform(0.05, 0.125):.1f}m/s"}
    quota = {"cpu_limit": chance.choice([0.6, 1, 1.5])} if trouble == "quota" else {}
    return {
        "duration": "120s" if trouble == "big" else "40s",
        "jdk": chance.choice([17, 21, 25]),
        "platform": {"cpus": chance.choice([2, 4, 8]), **quota},
        "jit": {"warm": True},
        "heap": {"max": f"{heap_mb}m", "initial": f"{chance.choice([heap_mb, heap_mb, heap_mb // 4])}m"},
        "gc": {"collector": chance.choice(COLLECTORS)},
        "workload": workload,
    }


class Examined(NamedTuple):
    summary: sim.Summary
    findings: dict[str, Finding]

    @property
    def remedies(self) -> dict[str, Remedy]:
        return {title: each.remedy for title, each in self.findings.items() if each.remedy and each.remedy.written}


def by_title(findings: list[Finding]) -> dict[str, Finding]:
    return {finding.title: finding for finding in findings}


def examine(source: dict[str, Any], remedy: Remedy) -> Examined:
    scenario, events = sim.load_scenario(source, settings=remedy.settings, flags=remedy.flags), list[Event]()
    summary = sim.run_scenario(scenario, on_event=events.append)
    return Examined(summary, by_title(diagnose(run_subject(scenario, summary, events))))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scenarios", type=int, default=150)
    parser.add_argument("--seed", type=int, default=0)


def result_of(title: str, before: Examined, after: Examined) -> str:
    was, now = (getattr(each.summary, FIGURES.get(title, "pause_total_ms")) or 0 for each in (before, after))
    new = [each for name, each in after.findings.items() if name not in before.findings and not each.is_cause]
    if after.summary.outcome != "ok" or (before.summary.outcome == "ok" and any(f.level == "serious" for f in new)):
        return "failed"
    return "gone" if title not in after.findings else "lessened" if now <= 0.6 * was else "failed"


def recorded_results() -> Iterator[str]:
    """Of each finding whose remedy is a heap at which the same program was also recorded."""
    for folder in (RECORDINGS, FIELD):
        runs = [run for run in rows_of(folder / "runs.csv") if run["variant"] in ("base", "tight")]
        examined = {}
        for run in runs:
            subject = open_log([folder / "logs" / run["file"]])
            key = run["program"], run["jdk"], run["collector"], int(run["heap_mb"]) * MB
            examined[key] = Examined(replace(subject.summary, outcome=run["outcome"]), by_title(diagnose(subject)))
        for (*alike, _), before in examined.items():
            for title, remedy in before.remedies.items():
                flags = {option.name: option.number for option in parse_options(remedy.flags)}
                after = examined.get((*alike, flags.get("MaxHeapSize")))
                if after and flags.keys() <= {"MaxHeapSize", "InitialHeapSize"}:
                    yield result_of(title, before, after)


def main(args: argparse.Namespace) -> None:
    chance, alone, in_plans = random.Random(args.seed), defaultdict[str, Counter[str]](Counter), Counter[str]()
    for _ in range(args.scenarios):
        source = troubled_scenario(chance)
        before = examine(source, Remedy(""))
        if not (plan := plan_for(list(before.findings.values()), round(before.summary.heap_max_mb * MB))):
            continue
        changes = {each.written: each for each in (*before.remedies.values(), plan.change)}
        tried = {written: examine(source, each) for written, each in changes.items()}
        for title, remedy in before.remedies.items():
            alone[title][result_of(title, before, tried[remedy.written])] += 1
            in_plans[result_of(title, before, tried[plan.change.written])] += 1
    totals = {
        "All, each with its own remedy": sum(alone.values(), Counter[str]()),
        "All, with the page's plan": in_plans,
        "All, on recorded JVMs": Counter(recorded_results()),
    }
    print_headings("Finding", "Gone", "Lessened", "Failed")
    for title, counts in [*sorted(alone.items()), *totals.items()]:
        print_row(title, counts["gone"], counts["lessened"], counts["failed"])
