import pytest
from hypothesis import given
from hypothesis import strategies as st

from sim.scenario import units
from sim.scenario.units import GB, MB


@pytest.mark.parametrize("written", ["4g", "4G", "4 GiB", "4096m", "4GB", "4Gi", " 4\u00a0gb ", "4194304k", "4.0g"])
def test_sizes_as_people_write_them(written):
    assert units.parse_size(written) == 4 * GB


@pytest.mark.parametrize(
    ("written", "seconds"),
    [("200ms", 0.2), ("1.5 s", 1.5), ("10min", 600), ("2 hours", 7200), ("5µs", 5e-6), ("5us", 5e-6), ("0", 0)],
)
def test_times_as_people_write_them(written, seconds):
    assert units.parse_duration(written) == seconds


def test_rates():
    assert units.parse_byte_rate("500m/s") == units.parse_byte_rate("500 MB / sec") == 500 * MB
    assert units.parse_byte_rate("60g/min") == GB
    assert units.parse_count_rate("2k/s") == units.parse_count_rate("2/ms") == 2000


@pytest.mark.parametrize(
    ("parse", "written", "cause"),
    [
        (units.parse_size, "4096", "no unit"),
        (units.parse_size, 4096, "no unit"),
        (units.parse_size, "4 gigs", "unknown unit"),
        (units.parse_size, "-4g", "negative"),
        (units.parse_size, "1,5g", "decimal point"),
        (units.parse_duration, "200", "no unit"),
        (units.parse_duration, "4g", "unknown unit"),
        (units.parse_duration, "1e999s", "expected a time"),
        (units.parse_byte_rate, "500m", "expected a rate"),
        (units.parse_byte_rate, "500/s", "no unit"),
        (units.parse_count_rate, "2000", "no unit"),
        (units.parse_size_range, "3m..64k", "rising range"),
    ],
)
def test_what_would_be_a_guess_is_refused(parse, written, cause):
    with pytest.raises(ValueError, match=cause):
        parse(written)


@given(st.integers(0, 1 << 45), st.floats(1e-10, 1e8), st.floats(1e-3, 1e10))
def test_written_quantities_read_back_exactly(size_bytes, seconds, per_s):
    assert units.parse_size(units.format_size(size_bytes)) == size_bytes
    assert units.parse_duration(units.format_duration(seconds)) == seconds
    assert units.parse_count_rate(units.format_count_rate(per_s)) == per_s
