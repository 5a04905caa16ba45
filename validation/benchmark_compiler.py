"""Speed of the IR compiler, against the project's target: a warm-up in which C2 compiles 5,000 methods."""

import sys

from benchmark import measure, report

WARM_UP = ("jit.model=ir", "workload.methods.count=5000", "duration=5min")


def main() -> None:
    options = [word for setting in WARM_UP for word in ("--set", setting)]
    early_s, _ = measure("service.yaml", *options)
    late_s, _ = measure("service.yaml", *options, "--set", "jdk=25")
    met = [
        report("5,000 methods with early G1 barriers, seconds", early_s, at_most=10),
        report("5,000 methods with late G1 barriers, seconds", late_s, at_most=10),
    ]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
