"""Concurrent Remap Roots, simulated against recorded, as ratios to the run with 16 TB and one worker on JDK 21."""

import csv
from pathlib import Path

import sim

HERE = Path(__file__).parent


def simulated_ms(jdk: str, flags: str) -> float:
    settings = {"jdk": jdk, "platform.cpus": 2, "platform.cost_scale": 1}
    scenario = sim.load_scenario(HERE.parent / "scenarios" / "zgc-remap-roots.yaml", settings=settings, flags=flags)
    return float(sim.run_scenario(scenario).figures["remap_roots_mean_ms"])


def main() -> None:
    with (HERE / "recordings" / "mechanisms.csv").open() as table:
        rows = [row for row in csv.DictReader(table) if row["program"] == "Collect"]
    times_ms = {}
    for row in rows:
        heap = next(flag[4:] for flag in row["flags"].split() if flag.startswith("-Xmx"))
        workers = row["flags"].partition("ZOldGCThreads=")[2][0]
        times_ms[row["jdk"], heap, workers] = (float(row["median"]), simulated_ms(row["jdk"], row["flags"]))
    real_base_ms, simulated_base_ms = times_ms["21", "16t", "1"]
    print("| JDK | Heap | Workers | Recorded | Simulated |\n| --- | --- | --- | --- | --- |")
    for settings, (real_ms, predicted_ms) in times_ms.items():
        print(f"| {' | '.join(settings)} | {real_ms / real_base_ms:.2g} | {predicted_ms / simulated_base_ms:.2g} |")


if __name__ == "__main__":
    main()
