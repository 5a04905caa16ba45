"""Speed of the IR compiler, against the project's target: a warm-up in which C2 compiles 5,000 methods."""

import sys

from benchmark_tools import Table, cost_of_run

WARM_UP = ("jit.model=ir", "workload.methods.count=5000", "duration=5min")


def main() -> None:
    table = Table()
    for expansion, jdk in (("early", 21), ("late", 25)):
        cost = cost_of_run("service.yaml", [*WARM_UP, f"jdk={jdk}"])
        table.add(f"5,000 methods with {expansion} G1 barriers", cost.wall_s, "s", at_most=10)
    sys.exit(not table.all_met)


if __name__ == "__main__":
    main()
