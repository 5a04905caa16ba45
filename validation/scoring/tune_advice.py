"""Run the advice of `jvmsim tune` on a real JVM, and tabulate whether the goal held.

    tune-advice advise DIR                               simulates; the machine may be busy
    tune-advice run DIR --java JAVA --classpath CP       about 3 min; keep the machine otherwise idle
    tune-advice table DIR                                prints Markdown

JAVA is JDK 21's, and CP holds the jars that the programs need. Each step takes --only PROGRAM.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import sim
from sim.goals import MEASURES
from sim.reporting.goal_screen import figure
from sim.reporting.tune_screen import describe_goal
from sim.tuning.goal import Goal
from validation.files import FIELD, RECORDINGS, recorded_run
from validation.markdown import print_headings, print_row
from validation.recording.jvms import RESULT, compile_program, run_planned
from validation.scoring.cases import as_options, hints_of

# The logged runs of service and cache miss theirs; that of bank meets it in 384 MB.
STEADY_GOALS = {
    "service": ["--p99", "20ms", "--headroom", "1.5"],
    "cache": ["--max-paused", "30%"],
    "bank": ["--max-elapsed", "8s", "--max-pause", "100ms"],
}
GOAL_OF_THE_GUIDE = ["--max-pause", "100ms", "--max-paused", "10%", "--headroom", "1.5", "--collector", "g1"]
GOALS = STEADY_GOALS | dict.fromkeys(("surge", "shop", "soft"), GOAL_OF_THE_GUIDE)


def logged(program):
    """Its row of runs.csv, with the path of its log."""
    folder, heap = (RECORDINGS, "384m") if program in STEADY_GOALS else (FIELD, "512m")
    file = f"{program}-jdk21-g1-{heap}-base.log.gz"
    return recorded_run(file, folder) | {"log": folder / "logs" / file}


def findings(folder):
    return json.loads((folder / "tuning.json").read_text())


def advise(program, folder, _):
    """`tune` is told what the scorer tells `predict`."""
    row = logged(program)
    for kind in ("real", "control"):
        (folder / f"{kind}.json").unlink(missing_ok=True)  # it ran beside other advice
    options = [*as_options(hints_of(row)), *GOALS[program], "--cpus", "1,2", "--out", folder, "--force"]
    subprocess.run([sys.executable, "-m", "sim", "tune", row["log"], *options], check=True)


def run_advice(program, folder, args):
    found = findings(folder)
    if not (advice := found["advice"]):
        return
    classes, row = folder / "classes", logged(program)
    compile_program(args.java, program.capitalize(), classes, "-cp", args.classpath)
    rate = " ".join(str(int(rate) * found["goal"]["headroom"]) for rate in row["rate"].split())
    # The logged settings run too, to show whether this machine is as fast as the one that wrote the log.
    for kind, flags, cpus in (("real", advice["flags"], advice["cpus"]), ("control", row["flags"], int(row["cpus"]))):
        planned = row | {"flags": flags, "cpus": cpus, "rate": rate}
        result = run_planned(planned, args.java, f"{classes}{os.pathsep}{args.classpath}", folder / f"{kind}.log")
        (folder / f"{kind}.json").write_text(json.dumps(dict(zip(RESULT, result, strict=True))))
        print(f"{program}, {kind}: {result[0]} after {result[1]} s", flush=True)


def real_figures(folder, kind):
    if not (folder / f"{kind}.json").exists():
        return {}
    real, log = json.loads((folder / f"{kind}.json").read_text()), folder / f"{kind}.log"
    if real["outcome"] != "ok":
        return {}
    summary = sim.inspect_log(log)
    stopped_ms = (summary.pause_total_ms or 0) + summary.stall_ms + summary.pacing_ms
    lines = log.read_text().splitlines()
    stalls_ms = [float(line.split()[-1][:-2]) for line in lines if "Allocation Stall (" in line and line.endswith("ms")]
    return json.loads(real["output"] or "{}") | {
        "stopped_max_ms": max([summary.pause_max_ms or 0, *stalls_ms]),
        "stopped_percent": stopped_ms / 10 / summary.elapsed_s,
        "elapsed_s": summary.elapsed_s,
    }


def in_words(goal, figures):
    return ", ".join(figure(key, figures[key]) for key in goal.limits) if figures else "-"


def tabulate(program, folder, _):
    found = findings(folder)
    goal, advice = Goal(**found["goal"]), found["advice"]
    cells = [program, describe_goal(goal).partition(" with ")[2]]
    if not advice:
        print_row(*cells, f"none: {found['verdict']}", *"-----")
        return
    if not (folder / "real.json").exists():
        print_row(*cells, f"`{advice['flags']}`", "-", "not run", *"---")
        return
    real = json.loads((folder / "real.json").read_text())
    figures = real_figures(folder, "real")
    missed = [MEASURES[key].label for key, most in goal.limits.items() if figures.get(key, 0) > most]
    missed += ["memory"] * (real["rss_mb"] > advice["memory_mb"]) + [real["outcome"]] * (not figures)
    cells += [
        f"`{advice['flags']}`",
        ", ".join(
            f"{figure(key, advice['expected'][key])} / {figure(key, advice['pessimistic'][key])}" for key in goal.limits
        ),
        in_words(goal, figures),
        f"{real['rss_mb']} of {advice['memory_mb']} MB",
        f"no: {', '.join(missed)}" if missed else "yes",
        in_words(goal, real_figures(folder, "control")),
    ]
    print_row(*cells)


STEPS = {"advise": advise, "run": run_advice, "table": tabulate}


def add_arguments(parser):
    parser.add_argument("step", choices=STEPS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=GOALS, action="append")
    parser.add_argument("--java", type=Path)
    parser.add_argument("--classpath")


def main(args):
    if args.step == "run" and not (args.java and args.classpath):
        sys.exit("run needs --java and --classpath")
    if args.step == "table":
        print_headings(
            "Program", "Goal", "Advice", "Expected / pessimistic", "Real", "Real RSS", "Held", "Logged flags"
        )
    for each in args.only or GOALS:
        STEPS[args.step](each, args.folder / each, args)
