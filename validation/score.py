#!/usr/bin/env python3
"""Score `jvmsim predict` against recorded runs of real JVMs.

Each case gives the simulator one real log and another run's settings, then measures the gc.log
that it writes exactly as the real one is measured. docs/accuracy.md explains the figures.
"""

import argparse
import csv
import gzip
import json
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Added to both sides of a ratio, so that 1 against 2 collections is not an error of 100%.
SLACK = {
    "collections": 2,
    "full_pauses": 2,
    "gc_active_ms": 20,
    "paused_ms": 20,
    "pause_p95_ms": 1,
    "elapsed_s": 0,
    "latency_p99_ms": 2,
}
TIERS = ["replay", "resize", "switch", "change"]
SUMMARY_KEYS = {"paused_ms": "pause_total_ms"}
LINE = re.compile(r"(?:\[\d{4}-[^]]*\])?\[(\d+\.\d+)s\]\[\w+ *\]\[([\w,]+) *\] ?(?:GC\((\d+)\) )?(.*)")
PAUSE = re.compile(r"(?:[yYO]: )?Pause .* (\d+\.\d+)ms$")
AFTER = re.compile(r"\d+M(?:\(\d+%\))?->(\d+)M")


def measure(text):
    """The scored figures of one unified log with the default decorators, with or without the date."""
    spans, pauses, afters, fulls = {}, [], [], 0
    began = now = 0.0
    for found in filter(None, map(LINE.match, text.splitlines())):
        now, tags, number, message = float(found[1]), *found.groups()[1:]
        if tags == "gc,init" and not spans:
            began = now
        if number is None:
            continue
        spans.setdefault(number, [now, now])[1] = now
        if pause := PAUSE.match(message):
            pauses.append(float(pause[1]))
            fulls += message.startswith("Pause Full")
        if tags == "gc" and (after := AFTER.search(message)):
            afters.append(int(after[1]))
    active = covered = 0.0
    for first, last in sorted(spans.values()):
        active += max(0.0, last - max(first, covered))
        covered = max(covered, last)
    return {
        "collections": len(spans),
        "full_pauses": fulls,
        "gc_active_ms": active * 1e3,
        "paused_ms": sum(pauses),
        "pause_p95_ms": sorted(pauses)[int(0.95 * len(pauses))] if pauses else 0.0,
        "elapsed_s": now - began,
        "live_mb": min(afters[len(afters) // 2 :], default=0),
    }


def applies(figure, run):
    """Leave out figures that any guess would get right: tiny pauses, absent full collections, a paced run's length."""
    if figure == "full_pauses":
        return run["real"][figure] > 2
    if figure in ("paused_ms", "pause_p95_ms"):
        return run["collector"] not in ("Z", "Shenandoah")
    return {"elapsed_s": not run["rate"], "latency_p99_ms": bool(run["rate"])}.get(figure, True)


def load(folder):
    with (folder / "runs.csv").open() as table:
        runs = [run for run in csv.DictReader(table) if run["outcome"] in ("ok", "oom")]
    for run in runs:
        run["text"] = gzip.decompress((folder / "logs" / run["file"]).read_bytes()).decode()
        run["real"] = measure(run["text"]) | json.loads(run["output"] or "{}") | {"outcome": run["outcome"]}
    return {(r["program"], r["jdk"], r["collector"], r["heap_mb"], r["variant"]): r for r in runs}


def cases(runs):
    """Yield (tier, source run, target run). A program's first row has the heap of its sources."""
    home = {}
    for (program, jdk, collector, heap, variant), target in runs.items():
        logged = home.setdefault(program, heap)
        own = (program, jdk, collector, logged, "base")
        if variant == "base":
            wanted = [("replay" if heap == logged else "resize", own)]
            if collector != "G1" and jdk == "21":
                wanted.append(("switch", (program, jdk, "G1", logged, "base")))
            if jdk == "25" and heap == logged:
                wanted.append(("change", (program, "17", collector, logged, "base")))
        elif variant == "repeat":
            wanted = []
        elif variant == "tight":
            wanted = [("resize", own)]
        elif own in runs:
            wanted = [("change", own)]
        else:
            wanted = [("change" if collector == "G1" else "switch", (program, "21", "G1", logged, "base"))]
        for tier, key in wanted:
            if key in runs and runs[key]["outcome"] == "ok":
                yield tier, runs[key], target


def predict(args, source, target):
    """The simulator's figures for the target run, from the source run alone."""
    with tempfile.TemporaryDirectory() as scratch:
        command, log, out = shlex.split(args.command), Path(scratch, "gc.log"), Path(scratch, "out")
        log.write_text(source["text"])
        flags = target["flags"] + ("" if "PreTouch" in target["flags"] else " -XX:-AlwaysPreTouch")
        call = [
            "predict",
            log,
            "--out",
            out,
            "--jdk",
            target["jdk"],
            f"--flags={flags}",
            "--cpus",
            target["cpus"],
            "--mode",
            "service" if source["rate"] else "batch",
            *["--no-ranges"] * (not args.ranges),
        ]
        if source["threads"] and not args.no_hints:
            cores = min(int(source["cpus"]), float(source["cpu_s"]) / float(source["wall_s"]))
            call += ["--threads", source["threads"], "--process-cpu", f"{cores:.2f}"]
        if source["rate"] != target["rate"]:
            call += ["--load", str(int(target["rate"]) / int(source["rate"]))]
        if args.latency and source["rate"]:
            call += [
                "--request-rate",
                f"{source['rate']}/s",
                "--service-time",
                f"{source['real']['service_mean_ms']}ms",
            ]
        try:
            subprocess.run([*command, *call], capture_output=True, text=True, timeout=300, check=True)
            stated = json.loads((out / "prediction.json").read_text())
            if source is target:  # a replay must come from the fitted scenario alone
                log.unlink()
                fitted, out = out / "scenario.yaml", Path(scratch, "again")
                subprocess.run(
                    [*command, "run", fitted, "--out", out], capture_output=True, text=True, timeout=300, check=True
                )
            summary = json.loads((out / "summary.json").read_text())
            return measure((out / "gc.log").read_text()) | {
                "outcome": summary["outcome"],
                "latency_p99_ms": summary.get("latency_p99_ms"),
                "ranges": stated["ranges"],
                "trust": stated.get("trust", "good"),
            }
        except (OSError, KeyError, ValueError, subprocess.SubprocessError) as fault:
            return {"outcome": "failed", "why": str(getattr(fault, "stderr", None) or fault).strip()[-200:]}


def rule_of_thumb(source, target):
    """What a tuner does by hand: GC work scales with load / (heap - live), and pauses stay."""
    real = source["real"]
    before, after = (max(heap - real["live_mb"], heap / 4) for heap in (int(source["heap_mb"]), int(target["heap_mb"])))
    scale = before / after * int(target["rate"] or 1) / int(source["rate"] or 1)
    return (
        real
        | {figure: real[figure] * scale for figure in ("collections", "gc_active_ms", "paused_ms")}
        | {"elapsed_s": real["elapsed_s"] + real["paused_ms"] * (scale - 1) / 1e3}
    )


def error(guess, real, figure):
    """Symmetric: half and double are both 100%. A wrong outcome or a missing figure is unbounded."""
    if guess["outcome"] != "ok" or guess.get(figure) is None:
        return float("inf")
    low, high = sorted(side[figure] + SLACK[figure] for side in (guess, real))
    return 100 * (high / low - 1) if low > 0 else float("inf")


def show(label, pairs, figures):
    """Print and return each figure's median and 90th percentile error over (guess, target run) pairs."""
    table = {}
    for figure in figures:
        errors = sorted(
            error(guess, run["real"], figure) for guess, run in pairs if run["outcome"] == "ok" and applies(figure, run)
        )
        if errors:
            table[figure] = [statistics.median(errors), errors[round(0.9 * (len(errors) - 1))]]
    cells = ("{:.0f} / {:.0f}".format(*table[figure]) if figure in table else "-" for figure in figures)
    if pairs:
        print(f"{label:<26}{len(pairs):>5}" + "".join(f"{cell:>16}" for cell in cells))
    return table


def coverage(pairs, figures):
    """How often the 80% range holds the real figure, in %, and its median top over bottom. No range is a miss."""
    held, widths = [], []
    for guess, run in pairs:
        for figure in (figure for figure in figures if run["outcome"] == "ok" and applies(figure, run)):
            bounds = (guess.get("ranges") or {}).get(SUMMARY_KEYS.get(figure, figure))
            held.append(bool(bounds) and bounds[0] <= run["real"][figure] <= bounds[1])
            if bounds:
                widths.append((bounds[1] + SLACK[figure]) / (bounds[0] + SLACK[figure]))
    return [100 * statistics.mean(held or [0]), statistics.median(widths or [float("inf")])]


def trust(pairs):
    """In %: the answers called good, and those of them with the wrong outcome or GC-active time off by over 2x."""
    good = [(guess, run) for guess, run in pairs if guess.get("trust") == "good"]
    wrong = [
        guess["outcome"] != run["outcome"]
        or (run["outcome"] == "ok" and error(guess, run["real"], "gc_active_ms") > 100)
        for guess, run in good
    ]
    return [100 * len(good) / max(len(pairs), 1), 100 * statistics.mean(wrong or [0])]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, default=Path(__file__).parent / "recordings", help="folder with runs.csv and logs/"
    )
    parser.add_argument("--command", default="jvmsim", help="how to call the simulator; '' scores the baselines alone")
    parser.add_argument("--tier", action="append", choices=TIERS)
    parser.add_argument("--collector", action="append", help="only these target collectors, as runs.csv spells them")
    parser.add_argument("--program", action="append", help="only these programs")
    parser.add_argument("--by", choices=["collector", "program"], help="also break each tier down")
    parser.add_argument("--latency", action="store_true", help="also score request latency")
    parser.add_argument("--no-hints", action="store_true", help="withhold the thread count and the CPU used")
    parser.add_argument("--ranges", action="store_true", help="also score the 80%% ranges")
    parser.add_argument("--cases", action="store_true", help="print every case, real -> simulated")
    parser.add_argument("--json", type=Path, help="also write the simulator's rows here")
    args = parser.parse_args()

    figures = [figure for figure in SLACK if args.latency or figure != "latency_p99_ms"]
    runs = load(args.data)
    chosen = [
        (tier, source, target)
        for tier, source, target in cases(runs)
        if tier in (args.tier or TIERS)
        and all(target[key] in (getattr(args, key) or [target[key]]) for key in ("collector", "program"))
    ]
    with ThreadPoolExecutor(2) as pool:
        guesses = pool.map(lambda case: predict(args, *case[1:]), chosen if args.command else [])
        scored = [(*case, guess) for case, guess in zip(chosen, guesses, strict=False)]

    for tier, source, target, guess in scored:
        if args.cases or guess["outcome"] != target["outcome"]:
            pairs = "  ".join(
                f"{f} {target['real'][f]:.1f} -> {guess[f]:.1f}"
                for f in figures
                if f in target["real"] and guess.get(f) is not None
            )
            print(
                f"{tier} {source['file']} => {target['file']}: {target['outcome']} -> {guess['outcome']}",
                f" {pairs}{guess.get('why', '')}",
                file=sys.stderr,
            )
    print(f"{'error %, median / p90':<26}{'cases':>5}" + "".join(f"{figure:>16}" for figure in figures))
    show(
        "real against real",
        [(run["real"], runs[(*key[:4], "base")]) for key, run in runs.items() if key[4] == "repeat"],
        figures,
    )
    result = {}
    for tier in args.tier or TIERS:
        if tier != "replay":
            show(f"{tier}: no change", [(s["real"], t) for name, s, t in chosen if name == tier], figures)
            show(f"{tier}: rule of thumb", [(rule_of_thumb(s, t), t) for name, s, t in chosen if name == tier], figures)
        pairs = [(guess, target) for name, _, target, guess in scored if name == tier]
        result[tier] = show(f"{tier}: simulator", pairs, figures)
        for part in sorted({target[args.by] for _, target in pairs}) if args.by else []:
            result[f"{tier} {part}"] = show(f"  {part}", [pair for pair in pairs if pair[1][args.by] == part], figures)
    if scored:
        verdicts = {
            kind: [guess["outcome"] == kind for *_, target, guess in scored if target["outcome"] == kind]
            for kind in ("ok", "oom")
        }
        predictions = [(guess, target) for tier, _, target, guess in scored if tier != "replay"]
        result["trust"] = trust(predictions)
        print(
            "trust, replays apart: {:.0f}% called good, and {:.0f}% of those are badly wrong".format(*result["trust"])
        )
        if args.ranges:
            result["ranges"] = coverage(predictions, figures)
            print("ranges, replays apart: {:.0f}% held, median width x{:.1f}".format(*result["ranges"]))
        result["outcomes"] = {kind: [sum(right), len(right)] for kind, right in verdicts.items()}
        print(
            "outcomes right: "
            + ", ".join(f"{kind} {right} of {total}" for kind, (right, total) in result["outcomes"].items())
        )
    if args.json:
        args.json.write_text(json.dumps(result, indent=1))


if __name__ == "__main__":
    main()
