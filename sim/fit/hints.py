"""What an operator knows of a logged process, and its log does not tell."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from sim.errors import InputError
from sim.scenario.units import parse_count_rate, parse_duration, parse_size

_FIRST_JDK, _LAST_JDK = 6, 99
_GIVE_BOTH = "--request-rate and --service-time describe the traffic together; give both"
_IF_UNNAMED = "; if it does not name them, give --log-flags -XX:ActiveProcessorCount=N"
Moment = float | datetime
"""Seconds since the JVM started, or a date."""


@dataclass(frozen=True, kw_only=True)
class LogHints:
    mode: str = "service"
    """`service` keeps the logged allocation rate; `batch` keeps the logged amount of work."""
    threads: int | None = None
    """Application threads. Default: one per CPU."""
    process_cpu: float | None = None
    """Cores that the process used on average, GC and compiler threads included."""
    request_rate: str | None = None
    """The logged traffic, such as `2000/s`."""
    service_time: str | None = None
    """Mean time to serve a request, such as `0.2ms`."""
    flags: str = ""
    """Flags that the logged JVM had and its log does not show, such as `-XX:MaxGCPauseMillis=50`."""
    rss: str | None = None
    """The most memory that the process held, such as `4.5g`."""
    start: str | None = None
    """Use the log from this uptime, such as `10min`, or from this date, such as `2026-03-01T14:00`."""
    end: str | None = None
    """Use it up to this uptime or date."""
    jdk: int | None = None
    """The logged JVM's major version, where the log does not name it."""

    def __post_init__(self) -> None:
        if self.mode not in ("service", "batch"):
            raise InputError(f"--mode: expected 'service' or 'batch', got '{self.mode}'")
        for option, value in (("--threads", self.threads), ("--process-cpu", self.process_cpu)):
            if value is not None and not 0 < value <= 100_000:
                raise InputError(f"{option}: expected more than 0 and at most 100000, got {value}")
        if self.jdk is not None and not _FIRST_JDK <= self.jdk <= _LAST_JDK:
            raise InputError(f"--log-jdk: expected a major version such as 8 or 17, got {self.jdk}")
        if self.request_rate is not None and self.service_time is None:
            raise InputError(_GIVE_BOTH)
        if self.request_cores and self.mode == "batch":
            raise InputError("--request-rate: a batch has no traffic; use --mode service")
        _ = self.rss_bytes  # raises if it cannot be read
        if _is_backwards(self.since, self.until):
            raise InputError(f"--from {self.start} is not before --to {self.end}")

    def check_against(self, cpus: int) -> None:
        if self.service_time is not None and self.request_rate is None:
            raise InputError(f"{_GIVE_BOTH}, or a series of the traffic beside the log")
        if (self.process_cpu or 0) > cpus:
            raise InputError(
                f"--process-cpu: {self.process_cpu:g} cores is more than the log's {cpus} CPUs{_IF_UNNAMED}"
            )
        if (self.request_cores or 0) > (usable := min(cpus, self.threads or cpus)):
            raise InputError(f"--request-rate: that traffic needs {self.request_cores:g} cores; the JVM had {usable}")

    @property
    def request_cores(self) -> float | None:
        """The cores that the described requests keep busy."""
        if self.request_rate is None or self.service_time_s is None:
            return None
        return _positive("--request-rate", parse_count_rate, self.request_rate) * self.service_time_s

    @property
    def service_time_s(self) -> float | None:
        return None if self.service_time is None else _positive("--service-time", parse_duration, self.service_time)

    @property
    def rss_bytes(self) -> float | None:
        return None if self.rss is None else _positive("--rss", parse_size, self.rss)

    @property
    def since(self) -> Moment | None:
        return _moment("--from", self.start)

    @property
    def until(self) -> Moment | None:
        return _moment("--to", self.end)


def _is_backwards(since: Moment | None, until: Moment | None) -> bool:
    """False too where only the log could tell: an uptime against a date, or a date with a zone against one without."""
    if isinstance(since, datetime) and isinstance(until, datetime):
        return (since.tzinfo is None) == (until.tzinfo is None) and since >= until
    return isinstance(since, float | int) and isinstance(until, float | int) and since >= until


def _moment(option: str, written: str | None) -> Moment | None:
    if written is None:
        return None
    try:
        return (
            datetime.fromisoformat(written) if written[:4].isdecimal() and "-" in written else parse_duration(written)
        )
    except ValueError as error:
        expected = "an uptime such as 10min, or a date such as 2026-03-01T14:00"
        raise InputError(f"{option}: expected {expected}, got '{written}'") from error


def _positive(option: str, parse: Callable[[str], float], written: str) -> float:
    try:
        value = parse(written)
    except ValueError as error:
        raise InputError(f"{option}: {error}") from error
    if not value:
        raise InputError(f"{option}: expected more than zero")
    return value
