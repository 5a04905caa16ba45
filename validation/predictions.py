"""The scorer's cases through the Python API, which fits each source log only once."""

import argparse
import warnings
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import score

import sim


def parse_arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--data", type=Path, default=Path(__file__).parent / "recordings", help="folder with runs.csv and logs/"
    )
    parser.add_argument("--no-hints", action="store_true", help="withhold the thread count and the CPU used")
    parser.add_argument("--tier", action="append", choices=score.TIERS)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="only every Nth case")
    return parser.parse_args()


def for_each_case(args, look):
    """Yields (tier, target run, what `look` returned). It gets the target, the source's fit and the question."""
    by_source = defaultdict(list)
    cases = [case for case in score.cases(score.load(args.data)) if case[0] in (args.tier or score.TIERS)]
    for case in cases[:: args.every]:
        by_source[case[1]["file"]].append(case)
    longest_first = sorted(by_source.values(), key=len, reverse=True)
    with ProcessPoolExecutor() as pool:
        for results in pool.map(partial(_from_one_source, args, look), longest_first):
            yield from results


def _from_one_source(args, look, cases):
    warnings.simplefilter("ignore", UserWarning)
    source = cases[0][1]
    fit = sim.fit_log(args.data / "logs" / source["file"], hints=hints_of(source, args.no_hints))
    return [(tier, target, look(target, fit, question_of(source, target))) for tier, _, target in cases]


def hints_of(run, no_hints=False):
    """What score.py --latency tells of a run."""
    known = {"mode": "service" if run["rate"] else "batch"}
    if run["threads"] and not no_hints:
        cores = min(int(run["cpus"]), float(run["cpu_s"]) / float(run["wall_s"]))
        known |= {"threads": int(run["threads"]), "process_cpu": round(cores, 2)}
    if run["rate"]:
        known |= {"request_rate": f"{run['rate']}/s", "service_time": f"{run['real']['service_mean_ms']}ms"}
    return sim.LogHints(**known)


def question_of(source, target):
    """As arguments of `sim.predict`."""
    load = int(target["rate"] or 1) / int(source["rate"] or 1)
    return {
        "settings": {"jdk": target["jdk"], "platform.cpus": target["cpus"], "workload.load": load},
        "flags": target["flags"] + ("" if "PreTouch" in target["flags"] else " -XX:-AlwaysPreTouch"),
    }
