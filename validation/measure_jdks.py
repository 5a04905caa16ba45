#!/usr/bin/env python3
"""How long the programs' own code takes on each JDK, relative to 21. Keep the machine otherwise idle.

measure_jdks.py --jdk 17=JAVA --jdk 21=JAVA --jdk 25=JAVA --classpath CP
"""

import argparse
import subprocess
import time
from statistics import geometric_mean, median

import score

PROGRAMS = ("Bank", "Blobs", "Cache", "Index", "Pages", "Rollup")
FLAGS = ("-XX:+UseParallelGC", "-Xms1g", "-Xmx1g", "-Xlog:gc")
ROUNDS = 2


def running_s(java, classpath, program):
    began = time.monotonic()
    log = subprocess.run([java, *FLAGS, "-cp", classpath, program], capture_output=True, text=True, check=True).stdout
    return time.monotonic() - began - score.measure(log)["paused_ms"] / 1e3


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--jdk", action="append", required=True, metavar="VERSION=JAVA")
    parser.add_argument("--classpath", required=True)
    args = parser.parse_args()
    javas = dict(pair.split("=", 1) for pair in args.jdk)
    ratios = {jdk: [] for jdk in javas}
    for program in PROGRAMS:
        rounds = [{jdk: running_s(java, args.classpath, program) for jdk, java in javas.items()} for _ in range(ROUNDS)]
        for jdk in javas:
            ratios[jdk].append(geometric_mean(each[jdk] / each["21"] for each in rounds))
        print(program, *(f"{jdk}: {ratios[jdk][-1]:.2f}" for jdk in javas), flush=True)
    print("Median", *(f"{jdk}: {median(ratios[jdk]):.2f}" for jdk in javas))
