"""The lines that open a file written with -Xloggc: the version, the memory and the flags."""

from typing import Any

from sim.gclog.lines import compiled
from sim.gclog.reading import Stretch
from sim.scenario.units import KB, MB

_VERSION = compiled(r"JRE .*?\(1\.(\d)\.0")
_MEMORY = compiled(r"Memory: \d+k page, physical (\d+)k")
_COMMAND_LINE = compiled(r"CommandLine flags: (.*)")
_FLAG = compiled(r"(?<!\S)-XX:(?:[+-]\w+|\w+=\d+(?:\.\d+)?)(?!\S)")  # any other value is a path or a command
_COLLECTORS = {
    "UseConcMarkSweepGC": "cms",
    "UseParNewGC": "cms",
    "UseG1GC": "g1",
    "UseShenandoahGC": "shenandoah",
    "UseParallelGC": "parallel",
}
_NUMBERS = {
    "InitialHeapSize": "heap_initial_bytes",
    "MaxHeapSize": "heap_max_bytes",
    "G1HeapRegionSize": "region_bytes",
    "ParallelGCThreads": "parallel_workers",
    "ConcGCThreads": "concurrent_workers",
    "ActiveProcessorCount": "active_cpus",
}
_REGIONS = 2048


def read_header(text: str) -> Stretch | None:
    if "JRE (" not in text and "CommandLine flags: " not in text:
        return None
    stretch = Stretch()
    if version := _VERSION.search(text):
        stretch.facts["jdk"] = int(version[1])
    if memory := _MEMORY.search(text):
        stretch.facts["memory_bytes"] = int(memory[1]) * KB
    if command_lines := _COMMAND_LINE.findall(text):
        # Later JDKs have one flag for both of Parallel's generations.
        flags = dict.fromkeys(_FLAG.findall(command_lines[-1].replace("+UseParallelOldGC", "+UseParallelGC")))
        stretch.flags = " ".join(flag for flag in flags if "UseParallelOldGC" not in flag)
        stretch.facts |= _facts_of(list(flags))
    return stretch if "jdk" in stretch.facts or stretch.flags else None


def _facts_of(flags: list[str]) -> dict[str, Any]:
    values = dict(flag.removeprefix("-XX:").split("=") for flag in flags if "=" in flag)
    facts: dict[str, Any] = {
        fact: int(values[name]) for name, fact in _NUMBERS.items() if values.get(name, "").isdigit()
    }
    facts |= {
        "collector": next((name for flag, name in _COLLECTORS.items() if f"-XX:+{flag}" in flags), "serial"),
        "pretouch": "-XX:+AlwaysPreTouch" in flags,
        "compressed_oops": "-XX:+UseCompressedOops" in flags,
    }
    if facts["collector"] == "g1" and facts.get("heap_max_bytes"):
        # JDK 8 sizes regions by the mean of the heap's two limits, and rounds down. Later JDKs do neither.
        mean_bytes = (facts.get("heap_initial_bytes", 0) + facts["heap_max_bytes"]) // 2
        wanted_bytes = max(facts.get("region_bytes") or mean_bytes // _REGIONS, MB)
        facts["region_bytes"] = min(1 << wanted_bytes.bit_length() - 1, 32 * MB)
    return facts
