"""Estimates as people read them."""

from sim.scenario.units import GB, MB


def _two_digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def size(size_bytes: float) -> str:
    return f"{size_bytes / GB:.1f} GB" if size_bytes >= GB else f"{_two_digits(size_bytes / MB)} MB"


def rate(bytes_per_s: float) -> str:
    if bytes_per_s >= MB / 10:
        return f"{size(bytes_per_s)}/s"
    return f"{size(bytes_per_s * 3600)} an hour" if bytes_per_s * 3600 >= MB else f"{size(bytes_per_s * 86400)} a day"


def duration(seconds: float) -> str:
    for unit, unit_s in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * unit_s:
            return f"{_two_digits(seconds / unit_s)} {unit}"
    return f"{_two_digits(seconds)} s"
