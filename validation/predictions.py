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
    parser.add_argument("--tier", action="append", choices=score.TIERS)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="only every Nth case")
    return parser.parse_args()


def for_each_case(args, look):
    """Yields (tier, target run, what `look` returned). It gets the target, and `sim.predict` set up for the case."""
    by_source = defaultdict(list)
    cases = [case for case in score.cases(score.load(args.data)) if case[0] in (args.tier or score.TIERS)]
    for case in cases[:: args.every]:
        by_source[case[1]["file"]].append(case)
    with ProcessPoolExecutor() as pool:
        for results in pool.map(partial(_from_one_source, args.data, look), by_source.values()):
            yield from results


def _from_one_source(data, look, cases):
    warnings.simplefilter("ignore", UserWarning)
    source = cases[0][1]
    fit = sim.fit_log(data / "logs" / source["file"], hints=_hints(source))
    return [
        (tier, target, look(target, partial(sim.predict, fit, **_question(source, target))))
        for tier, _, target in cases
    ]


def _hints(run):
    return sim.LogHints(
        mode="service" if run["rate"] else "batch",
        threads=int(run["threads"]),
        process_cpu=round(min(int(run["cpus"]), float(run["cpu_s"]) / float(run["wall_s"])), 2),
        request_rate=f"{run['rate']}/s" if run["rate"] else None,
        service_time=f"{run['real']['service_mean_ms']}ms" if run["rate"] else None,
    )


def _question(source, target):
    load = int(target["rate"] or 1) / int(source["rate"] or 1)
    return {
        "settings": {"jdk": target["jdk"], "platform.cpus": target["cpus"], "workload.load": load},
        "flags": target["flags"] + ("" if "PreTouch" in target["flags"] else " -XX:-AlwaysPreTouch"),
    }
