"""What a series measures, in which unit, and whether it is a counter. Its title tells, or else its file's name."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from sim.errors import InputError
from sim.heap.interface import Floats
from sim.inputs.series.samples import Clock, Samples
from sim.inputs.series.steps import Steps
from sim.scenario.units import GB, KB, MB, parse_duration

Quantity = Literal["traffic", "CPU", "memory"]
_NAMES: dict[Quantity, str] = {
    "CPU": r"\b(?:cpus?|(?:milli)?cores)\b",
    "memory": r"\b(?:mem|memory|rss|resident|working set)\b",
    "traffic": r"\b(?:traffic|requests?|reqs?|rps|qps|rpm|throughput)\b",
}
_UNITS: dict[Quantity, str] = {"CPU": r"|%|cores?", "memory": r"|%|B", "traffic": r"|%|rp[sm]|[a-z]*/\w+"}
_POD = re.compile(r"[a-z\d-]+-(?:[b-df-hj-np-tv-xz2-9]{5}|\d+)")  # its name says nothing of what was measured
_LOOKALIKE_LABEL = re.compile(r"mode=idle|area=(?:non)?heap|(?:le|quantile|resource)=.*")  # they outlast the name
_LOOKALIKES = re.compile(
    r"\b(?:limits?|quota|spec|resource|throttl\w+|system|node|host|count cpu|cpu count|heap|jvm memory|"
    r"virtual|cache|swap|"
    r"container memory usage|free|available|latency|p\d\d+|errors?|bucket|(?<=seconds )(?:sum|max)|"
    r"(?:cpu|memory) requests?|in flight|active|(?:duration|size)(?! (?:\w+ )?count))\b"
)
_SHARE_OF_ALL_CPUS = re.compile(r"process cpu usage|jvm cpu recent utilization")  # Micrometer's, and OpenTelemetry's
_WITHIN_CAMEL_CASE = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_PERCENTAGE = re.compile(r"\b(?:percent\w*|pct|utili[sz]ation)\b")
_PERIOD = re.compile(r"\b(?:rp|per )(\d*) ?([smhd])(?:ec|econd|in|inute|our|r|ay)?s?\b")
_RATE = re.compile(rf"\b(?:i?rate\w*|increase|qps|(?:milli)?cores)\b|{_PERIOD.pattern}")
_PERIODS_S = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_SIZES = {"k": KB, "m": MB, "g": GB}
_LEAST_RESIDENT_BYTES, _MOST_CORES = 8 * MB, 4096
_FEWEST_RISES, _MOST_RESTARTS = 5, 0.1


@dataclass(frozen=True)
class Series:
    """In requests per second, cores or bytes."""

    quantity: Quantity
    samples: Samples
    steps: Steps
    is_share_of_cpus: bool = False
    is_working_set: bool = False

    @property
    def clock(self) -> Clock:
        return self.samples.clock


def quantity_of(samples: Samples, file_name: str) -> Quantity | None:
    """None also for what only sounds like one, such as a memory limit or the duration of requests."""
    possible = [quantity for quantity, units in _UNITS.items() if re.fullmatch(units, samples.unit)]
    title, of_file = _words("" if _POD.fullmatch(samples.title) else samples.title), _words(file_name)
    # Kubernetes's dashboards draw a pod's `requests` of CPU or memory beside its use of them.
    is_resource = title in ("request", "requests") and (
        "traffic" not in possible or _named(of_file) in (["CPU"], ["memory"])
    )
    if is_resource or any(_LOOKALIKE_LABEL.fullmatch(f"{key}={value}") for key, value in samples.labels.items()):
        return None
    for words in (title, _words(samples.unit), of_file):
        if _LOOKALIKES.search(words):
            return None
        if named := _named(words):
            return next((quantity for quantity in named if quantity in possible), None)
    return None


def _named(words: str) -> list[Quantity]:
    return [quantity for quantity, pattern in _NAMES.items() if re.search(pattern, words)]


def interpreted(samples: Samples, quantity: Quantity, name: str, file_name: str) -> Series | None:
    """None if it has fewer than two values."""
    points = np.array(samples.points).reshape(-1, 2)
    points = points[np.isfinite(points).all(axis=1)]
    times_s, firsts = np.unique(points[:, 0], return_index=True)
    if len(times_s) < 2:
        return None
    where = f"{name}: {samples.legend}" if samples.legend else name
    if len(np.unique(points, axis=0)) > len(times_s):
        raise InputError(f"{where}: has two values for one time; export one series, with Unix times or their zone")
    values, words = points[firsts, 1], f"{_words(samples.title)} ; {_words(file_name)}"
    if values.min() < 0:
        raise InputError(f"{where}: expected values of 0 or more, got {values.min():g}")
    is_share_of_cpus = bool(_SHARE_OF_ALL_CPUS.search(words))
    if "%" in samples.unit + samples.title or (_PERCENTAGE.search(words) and not is_share_of_cpus):
        raise InputError(f"{where}: a percentage does not say of what; export cores, bytes or requests per second")
    is_counter = quantity != "memory" and _is_counter(values, samples, words, where)
    steps = (Steps.of_counter if is_counter else Steps.of_gauge)(times_s, values)
    steps = steps.times(_unit(samples, quantity, words))
    if not steps.covered_s:
        return None
    if quantity == "memory" and steps.peak < _LEAST_RESIDENT_BYTES:
        raise InputError(f"{where}: {steps.peak:g} bytes is too little for a JVM; name the unit, as in 'memory MB'")
    if quantity == "CPU" and steps.peak > _MOST_CORES:
        raise InputError(f"{where}: {steps.peak:g} is too much for cores; export cores, or a counter of CPU seconds")
    return Series(quantity, samples, steps, is_share_of_cpus, "working set" in words)


def _words(title: str) -> str:
    return " ".join(re.findall(r"[a-z\d]+", _WITHIN_CAMEL_CASE.sub(" ", title).replace("/", " per ").lower()))


def _is_counter(values: Floats, samples: Samples, words: str, where: str) -> bool:
    """A dashboard's legend often keeps a counter's name over its rate, so the values must agree with the name."""
    has_counters_name = samples.title.endswith(("_total", "_count"))
    if has_counters_name and samples.is_as_scraped:
        return True
    if samples.unit or _RATE.search(_words(samples.title) if has_counters_name else words):
        return False
    changes, are_whole = np.diff(values), (values == values.round()).all()
    is_fall, rises, falls = changes < 0, (changes > 0).sum(), (changes < 0).sum()
    falls_rarely = falls <= max(1, _MOST_RESTARTS * (rises + falls))
    restarts_only = falls_rarely and all(values[1:][is_fall] < -changes[is_fall])
    if not re.search(r"\b(?:total|count|counter)\b", words):
        if restarts_only and rises >= _FEWEST_RISES:
            advice = "put 'total' in the file's name if it is a counter, or else 'rate'"
            raise InputError(f"{where}: keeps rising; {advice}")
        return False
    if restarts_only and (rises > falls or (has_counters_name and are_whole)):
        return True
    if falls_rarely and rises >= _FEWEST_RISES:
        raise InputError(f"{where}: mostly rises, but falls as no one counter does; export its rate(), named 'rate'")
    if are_whole and not has_counters_name and re.search(r"\bcount\b", words):
        raise InputError(f"{where}: is a count for each period; name that in its header, as in 'requests per 5 min'")
    return False


def _unit(samples: Samples, quantity: Quantity, words: str) -> float:
    if quantity == "memory":
        size = None if samples.unit else re.search(r"\b([kmg])i?b\b", words)
        return _SIZES[size[1]] if size else 1
    if window := re.search(r"increase\(.*\[(\d+)([smh])\]", samples.title):
        return 1 / parse_duration(window[1] + window[2].replace("m", "min"))
    if quantity == "CPU":
        return 1e-3 if "millicores" in words else 1
    period = _PERIOD.search(f"{_words(samples.unit)} ; {words}")
    return 1 / (max(int(period[1] or 1), 1) * _PERIODS_S[period[2]]) if period else 1
