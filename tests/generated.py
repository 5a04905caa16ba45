"""Scenarios drawn from a seed, many of them in trouble, and the bounds that every run must keep."""

import random

from sim.events import CycleEnded, JvmExited, Pause, Traced
from sim.scenario.units import MB

COLLECTORS = ["serial", "parallel", "g1", "zgc", "shenandoah"]


def generated(seed):
    """The settings of one scenario. Seeds take turns among the collectors."""
    draw = random.Random(seed)
    heap_mb, jdk, collector = draw.choice([33, 128, 1024]), draw.choice([17, 21, 25]), COLLECTORS[seed % 5]

    def of_heap(*shares):
        return f"{heap_mb * draw.choice(shares)}m"

    def sometimes(value):
        return value if draw.random() < 0.25 else None

    def at():
        return f"{draw.uniform(0, 3):.2f}s"

    def lifetime(share):
        time = draw.choice(["1ms", "20ms", "1s", "5s"])
        return draw.choice([{"mean": time}, {"age": time}, {"batch": time}, {"leak": True}]) | {
            "share": share,
            "clock": draw.choice(["work", "wall"]),
            "size": draw.choice(["32b", "32b", "1k", "64k..3m", "5m"]),
            "reference_arrays": draw.random() < 0.3,
        }

    shares = draw.choices([0.001, 0.01, 0.05, 0.3], k=draw.randrange(4))
    mode = draw.choice(["service", "service", "batch"])
    causes = ["system_gc", "metadata", "periodic", "heap_dump", "heap_inspection", "gc_locker"]
    return {
        "duration": "3s",
        "seed": seed,
        "jdk": jdk,
        "gc": {"collector": collector, "generational": sometimes(True) if (collector, jdk) == ("zgc", 21) else None},
        "jit": {"warm": True},
        "platform": {
            "cpus": draw.choice([1, 4]),
            "cpu_limit": sometimes(1),
            "interference": sometimes([{"at": at(), "delay": "300ms", "every": "1s"}]),
        },
        "heap": {
            "max": f"{heap_mb}m",
            "initial": of_heap(0.25, 0.5, 1),
            "pretouch": draw.random() < 0.5,
            "compressed_oops": collector != "zgc" and draw.random() < 0.7,
        },
        "workload": {
            "mode": mode,
            "threads": draw.choice([1, 4]),
            "busy_cores": 0.5,
            "live_set": of_heap(0, 0, 0.3, 0.3, 0.7, 0.85, 0.98),
            "allocation_rate": of_heap(0.2, 1, 3) + "/s",
            "lifetimes": [{"share": 1 - sum(shares), "mean": "1ms"}, *map(lifetime, shares)],
            "references": {"nepotism": draw.choice([0, 0.2])},
            "demand": sometimes([{"at": "1s", "load": 0}, {"at": "2s", "load": 3}]) if mode == "service" else None,
            "retained": sometimes([{"at": f"{at_s}s", "size": of_heap(0, 0.1, 0.5)} for at_s in (0, 1, 1.01, 2)]),
            "soft": sometimes({"fill_rate": of_heap(0.1, 0.5) + "/s", "size": sometimes(of_heap(0.5, 4))}),
            "forced_collections": [
                {"at": at(), "cause": cause, "every": sometimes("700ms")}
                for cause in draw.sample(causes, draw.choice([0, 0, 1, 3]))
            ],
        },
    }


def broken_bounds(events, summary, max_bytes):
    """What cannot be, in a run or in what was read from its log."""
    for event in events:
        if isinstance(event, Pause | Traced | CycleEnded):
            before, after = event.heap_before_bytes or 0, event.heap_after_bytes or 0
            capacity = getattr(event, "heap_capacity_bytes", None) or max_bytes
            if not (0 <= before <= max_bytes and 0 <= after <= capacity <= max_bytes):
                yield f"heap {before}->{after}({capacity}) of {max_bytes} at {event.time_s}"
        if isinstance(event, JvmExited) and (event.heap_used_bytes or 0) > (event.heap_capacity_bytes or max_bytes):
            yield f"heap {event.heap_used_bytes}({event.heap_capacity_bytes}) at exit"
        for name in ("eden", "survivor", "old") if isinstance(event, Pause) else ():
            space = getattr(event, name)
            if space and space.capacity_bytes is not None and not 0 <= space.after_bytes <= space.capacity_bytes:
                yield f"{name} {space} in {event.name} at {event.time_s}"
    if (summary.heap_peak_mb or 0) > max_bytes / MB:
        yield f"a peak of {summary.heap_peak_mb} MB"
    if (summary.paused_percent or 0) > 100 or (summary.gc_active_ms or 0) > 1e3 * summary.elapsed_s + 1:
        yield f"{summary.paused_percent}% paused, {summary.gc_active_ms} ms active in {summary.elapsed_s} s"
    if (summary.allocation_mb_per_s or 0) < 0:
        yield f"allocation of {summary.allocation_mb_per_s} MB/s"
