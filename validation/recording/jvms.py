"""Compiling the programs, and running real JVMs."""

import os
import shutil
import subprocess
import threading
import time
from pathlib import Path

from validation.files import PROGRAMS

RESULT = ["outcome", "wall_s", "cpu_s", "rss_mb", "output"]
LIMIT_S = 90


def add_jdk_arguments(parser):
    """`dict(args.jdk)` gives each version's java."""
    parser.add_argument("--jdk", action="append", required=True, metavar="VERSION=JAVA", type=version_and_java)
    parser.add_argument("--classpath", required=True, help="the compiled programs and their jars")


def version_and_java(text):
    version, java = text.split("=", 1)
    return version, java


def output_of(*command):
    return subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, text=True, check=True).stdout


def compile_program(java, name, classes, *options):
    """With the javac that lies beside this java."""
    javac = Path(shutil.which(java) or java).with_name("javac")
    output_of(javac, *options, "-sourcepath", PROGRAMS, "-d", classes, PROGRAMS / f"{name}.java")


def logging_flags(jdk, log):
    if jdk == "8":
        return [f"-Xloggc:{log}", "-XX:+PrintGCDetails", "-XX:+PrintGCTimeStamps"]
    return [f"-Xlog:gc*:file={log}::filecount=0"]


def run_planned(row, java, classpath, log):
    """Run one row of a plan, and return its RESULT columns."""
    flags = [*row["flags"].split(), "-XX:+ExitOnOutOfMemoryError", *logging_flags(row["jdk"], log)]
    pinned = ["taskset", "-c", f"0-{int(row['cpus']) - 1}"]
    return _timed([*pinned, java, "-cp", classpath, *flags, row["program"].capitalize(), *row["rate"].split()])


def _timed(command):
    began = time.monotonic()
    child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    timer = threading.Timer(LIMIT_S, child.kill)
    timer.start()
    output = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    timer.cancel()
    wall = time.monotonic() - began
    outcome = (
        "ok" if status == 0 else "oom" if "OutOfMemoryError" in output else "timeout" if wall >= LIMIT_S else "error"
    )
    printed = next((line for line in output.splitlines() if line.startswith('{"requests"')), "")
    return [outcome, round(wall, 3), round(usage.ru_utime + usage.ru_stime, 3), usage.ru_maxrss // 1024, printed]
