import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from xcskit.exceptions import InputError
from xcskit.schema.datetime import (
    DateFormat,
    convert_timestamps,
    format_time,
    round_timestamp_in_gap,
)

TIMESTAMPS = pd.Series(pd.to_datetime(["1970-01-02 12:00", None]))


@pytest.mark.parametrize(
    ("fields", "message"),
    [({"format": "%Q"}, "format must be .* got '%Q'"), ({"zone": "Mars"}, "zone .* got 'Mars'")],
)
def test_date_format_rejects_an_invalid_field(fields, message):
    with pytest.raises(InputError, match=message):
        DateFormat(**fields)


@pytest.mark.parametrize(
    ("days", "zone", "expected"),
    [
        (1, "", "1970-01-02"),
        (1.5, "", "1970-01-02 12:00:00"),
        (0.25 / 86_400, "", "1970-01-01 00:00:00.250"),
        (1, "Asia/Tokyo", "1970-01-02 09:00:00+09:00"),
    ],
)
def test_format_date_omits_trailing_zeros(days, zone, expected):
    assert DateFormat(zone=zone).format_date(days) == expected


@pytest.mark.parametrize(("last_year", "expected"), [(1975, 1999), (2010, 2020), (2030, 2035)])
def test_restrict_two_digit_years_allows_ten_more_years(last_year, expected):
    last_day = (last_year - 1970 + 0.5) * 365.25
    assert DateFormat().restrict_two_digit_years(last_day).max_two_digit_year == expected


@pytest.mark.parametrize(
    ("seconds", "expected"), [(0, "00:00:00"), (610, "00:10:10"), (90_000.5, "25:00:00.5")]
)
def test_format_time_omits_a_zero_fraction(seconds, expected):
    assert format_time(seconds) == expected


@pytest.mark.parametrize(
    ("low", "high", "value_type", "expected"),
    [
        (10, 13, "date", 12),
        (10, 11, "date", 10.5),
        (3500, 3800, "time", 3600),
        (0, 1e-7, "time", 0),
    ],
)
def test_round_timestamp_in_gap_chooses_the_coarsest_central_value(low, high, value_type, expected):
    assert round_timestamp_in_gap(low, high, value_type) == expected


@given(st.floats(0, 20_000), st.floats(1e-6, 1000), st.sampled_from(["date", "time"]))
def test_round_timestamp_in_gap_stays_inside_the_gap(low, width, value_type):
    assert low <= round_timestamp_in_gap(low, low + width, value_type) < low + width


def test_convert_timestamps_counts_days_since_1970():
    _, days = convert_timestamps("x", TIMESTAMPS, None)
    assert_array_equal(days, [1.5, np.nan])


@pytest.mark.parametrize(
    ("zone", "expected"),
    [
        (None, ""),
        ("Asia/Tokyo", "Asia/Tokyo"),
        (datetime.timezone(datetime.timedelta(hours=2)), "UTC+02:00"),
    ],
)
def test_convert_timestamps_stores_the_zone_name(zone, expected):
    date_format, _ = convert_timestamps("x", TIMESTAMPS.dt.tz_localize(zone), None)
    assert date_format.zone == expected


@pytest.mark.parametrize(
    ("zone", "stored_zone", "message"),
    [(None, "UTC", "missing time zone"), ("UTC", "", "unexpected time zone")],
)
def test_convert_timestamps_rejects_a_zone_mismatch(zone, stored_zone, message):
    with pytest.raises(InputError, match=message):
        convert_timestamps("x", TIMESTAMPS.dt.tz_localize(zone), DateFormat(zone=stored_zone))


def test_convert_timestamps_rejects_a_date_beyond_microsecond_range():
    column = pd.Series(np.array([2**60], "datetime64[s]"))
    with pytest.raises(InputError, match="column 'x' has a date that is out of range"):
        convert_timestamps("x", column, None)
