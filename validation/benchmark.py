"""Speed and memory of whole `jvmsim run` processes, against the project's targets. Needs a Unix."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SCENARIOS = Path(__file__).parent.parent / "scenarios"
REPEATS = 3
COLLECTORS = [
    "-XX:+UseSerialGC",
    "-XX:+UseParallelGC",
    "-XX:+UseZGC",
    "-XX:+UseZGC -XX:+ZGenerational",
    "-XX:+UseShenandoahGC",
]


def measure(scenario: str, *options: str) -> tuple[float, float]:
    """The least wall seconds and peak megabytes of a few runs; noise only ever adds."""
    runs = []
    for _ in range(REPEATS):
        with tempfile.TemporaryDirectory() as out:
            began_s = time.perf_counter()
            command = [sys.executable, "-m", "sim", "run", str(SCENARIOS / scenario), "--out", out, *options]
            _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
            if status:
                sys.exit(f"failed: {' '.join(command)}")
            runs.append(
                (time.perf_counter() - began_s, usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10)))
            )
    return min(wall_s for wall_s, _ in runs), min(peak_mb for _, peak_mb in runs)


def report(what: str, value: float, *, at_least: float | None = None, at_most: float | None = None) -> bool:
    met = value >= at_least if at_least else value <= (at_most or 0)
    target = f"at least {at_least:g}" if at_least else f"at most {at_most:g}"
    print(f"{what:<52}{value:>9.4g}   {target:<16}{'met' if met else 'MISSED'}")
    return met


def main() -> None:
    hour_s, hour_mb = measure("service.yaml")
    ten_hours_s, ten_hours_mb = measure("service.yaml", "--set", "duration=10h")
    met = [
        report("service.yaml, times faster than real time", 3600 / hour_s, at_least=1000),
        report("service.yaml, peak MB", hour_mb, at_most=300),
        report("ten hours over one, time", ten_hours_s / hour_s, at_most=11),
        report("ten hours over one, memory", ten_hours_mb / hour_mb, at_most=1.5),
    ]
    for flags in COLLECTORS:
        wall_s, _ = measure("service.yaml", "--set", "gc.pause_goal=null", "--flags", flags)
        met.append(report(f"{flags}, times real time", 3600 / wall_s, at_least=300))
    wall_s, peak_mb = measure("zgc-remap-roots.yaml")
    met += [report("a 16 TB heap, seconds", wall_s, at_most=5), report("a 16 TB heap, peak MB", peak_mb, at_most=500)]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
