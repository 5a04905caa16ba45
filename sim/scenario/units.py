"""Sizes, times and rates: read as people write them, and written so that they read back exactly."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer

KB, MB, GB, TB = 1 << 10, 1 << 20, 1 << 30, 1 << 40

_NUMBER = r"([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d{1,2})?)"
_QUANTITY = re.compile(_NUMBER + r"\s*([^\W\d]*)")
_RATE = re.compile(_NUMBER + r"\s*([^\W\d]*)\s*/\s*([^\W\d]+)")

# As in the JVM's own flags, every size unit is a power of 1024.
_BYTES_PER = {"b": 1, "byte": 1, "bytes": 1} | {
    letter + ending: size
    for letter, size in zip("kmgt", (KB, MB, GB, TB), strict=True)
    for ending in ("", "b", "i", "ib")
}
_SECONDS_PER = {
    name: Decimal(seconds)
    for names, seconds in {
        "ns": "1e-9",
        "us μs": "1e-6",  # casefold() turns the micro sign into this mu
        "ms": "1e-3",
        "s sec secs second seconds": "1",
        "m min mins minute minutes": "60",
        "h hr hour hours": "3600",
        "d day days": "86400",
    }.items()
    for name in names.split()
}


def _split(pattern: re.Pattern[str], written: object, expected: str) -> tuple[Decimal, tuple[str, ...]]:
    text = str(written).strip().casefold()
    if found := pattern.fullmatch(text):
        if Decimal(found[1]) < 0:
            raise ValueError(f"expected {expected}, not a negative one")
        return Decimal(found[1]), found.groups()[1:]
    if bare := re.fullmatch(_NUMBER, text):
        return Decimal(bare[1]), ("", "")
    hint = "; write numbers with a decimal point and no separators" if re.search(r"\d,\d", text) else ""
    raise ValueError(f"expected {expected}, got '{written}'{hint}")


def _refuse_unit(written: object, unit: str, expected: str) -> ValueError:
    problem = f"'{written}' has the unknown unit '{unit}'" if unit else f"'{written}' has no unit"
    return ValueError(f"{problem}; expected {expected}")


def parse_size(written: object) -> int:
    expected = "a size such as 512m or 4g"
    number, (unit, *_) = _split(_QUANTITY, written, expected)
    if unit not in _BYTES_PER and (unit or number):
        raise _refuse_unit(written, unit, expected)
    return round(number * _BYTES_PER.get(unit, 1))


def parse_duration(written: object) -> float:
    expected = "a time such as 200ms, 1.5s or 10min"
    number, (unit, *_) = _split(_QUANTITY, written, expected)
    if unit not in _SECONDS_PER and (unit or number):
        raise _refuse_unit(written, unit, expected)
    return float(number * _SECONDS_PER.get(unit, 1))


def _parse_rate(written: object, amounts: dict[str, int], expected: str) -> float:
    number, (amount, period) = _split(_RATE, written, expected)
    if not number and not period:
        return 0.0
    if period not in _SECONDS_PER:
        raise _refuse_unit(written, period, expected)
    if amount not in amounts:
        raise _refuse_unit(written, amount, expected)
    return float(number * amounts[amount] / _SECONDS_PER[period])


def parse_byte_rate(written: object) -> float:
    """Bytes per second. Whole ones, so that the rate is written back exactly."""
    return float(round(_parse_rate(written, _BYTES_PER, "a rate such as 500m/s")))


def parse_count_rate(written: object) -> float:
    return _parse_rate(written, {"": 1, "k": 1000, "req": 1}, "a rate such as 2000/s")


def _plain(number: Decimal) -> str:
    return format(number.normalize(), "f")


def format_size(size_bytes: float) -> str:
    size = round(size_bytes)
    for letter, unit in (("t", TB), ("g", GB), ("m", MB), ("k", KB)):
        if size and size % unit == 0:
            return f"{size // unit}{letter}"
    return f"{size}b"


def format_duration(seconds: float) -> str:
    exact = Decimal(repr(float(seconds)))
    for unit in ("h", "min"):
        if exact and exact % _SECONDS_PER[unit] == 0:
            return _plain(exact / _SECONDS_PER[unit]) + unit
    unit = next((unit for unit in ("s", "ms", "us") if exact >= _SECONDS_PER[unit] or not exact), "ns")
    return _plain(exact / _SECONDS_PER[unit]) + unit


def format_byte_rate(bytes_per_s: float) -> str:
    return format_size(bytes_per_s) + "/s"


def format_count_rate(per_s: float) -> str:
    unit = "us" if per_s >= 1e6 else "s"
    return f"{_plain(Decimal(repr(float(per_s))) * _SECONDS_PER[unit])}/{unit}"


@dataclass(frozen=True)
class SizeRange:
    """Sizes spread evenly on a log scale; one size if both ends are equal."""

    low_bytes: int
    high_bytes: int


def parse_size_range(written: object) -> SizeRange:
    low, _, high = str(written).partition("..")
    sizes = SizeRange(parse_size(low), parse_size(high or low))
    if not 16 <= sizes.low_bytes <= sizes.high_bytes <= 16 * GB:
        raise ValueError(f"expected a size from 16b to 16g, or a rising range such as 64k..3m, got '{written}'")
    return sizes


def format_size_range(sizes: SizeRange) -> str:
    return "..".join(dict.fromkeys(map(format_size, (sizes.low_bytes, sizes.high_bytes))))


@dataclass(frozen=True)
class Unit:
    """Names a setting's kind of quantity on the reference page."""

    name: str


def _percent(written: object) -> object:
    return written.removesuffix("%").strip() if isinstance(written, str) else written


def _share(written: object) -> object:
    if isinstance(written, str) and (found := re.fullmatch(_NUMBER + r"\s*%", written)):
        return float(Decimal(found[1]) / 100)
    return written


Size = Annotated[int, BeforeValidator(parse_size), PlainSerializer(format_size), Unit("size")]
Duration = Annotated[float, BeforeValidator(parse_duration), PlainSerializer(format_duration), Unit("time")]
ByteRate = Annotated[float, BeforeValidator(parse_byte_rate), PlainSerializer(format_byte_rate), Unit("size/time")]
CountRate = Annotated[float, BeforeValidator(parse_count_rate), PlainSerializer(format_count_rate), Unit("count/time")]
Sizes = Annotated[
    SizeRange, BeforeValidator(parse_size_range), PlainSerializer(format_size_range), Unit("size or range")
]
Share = Annotated[float, Field(ge=0, le=1), BeforeValidator(_share), Unit("share")]
Percent = Annotated[float, Field(ge=0, le=100), BeforeValidator(_percent), Unit("percent")]


def _above_zero(quantity: float) -> float:
    if quantity <= 0:
        raise ValueError("expected more than zero")
    return quantity


Positive = AfterValidator(_above_zero)
PositiveSize = Annotated[Size, Positive]
Span = Annotated[Duration, Positive]
Threads = Annotated[int, Field(ge=1, le=4096)]
Ratio = Annotated[int, Field(ge=1, le=2**32)]
RatioOrZero = Annotated[int, Field(ge=0, le=2**32)]
Tier = Annotated[int, Field(ge=0, le=4)]
Factor = Annotated[float, Field(ge=0.001, le=1000)]
