import datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from support.input_files import make_column

from xcskit.exceptions import InputError
from xcskit.schema.datetime import DAY_FORMATS, MONTH_FORMATS, DateFormat
from xcskit.schema.datetime_parsing import (
    infer_temporal_type,
    is_date_or_time,
    parse_dates,
    parse_times,
)

EPOCH = datetime.datetime(1970, 1, 1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("2024-12-31T10:00Z", True), ("Dec 31, 2024", True), ("2:30 pm", True), ("2024", False)],
)
def test_is_date_or_time_checks_the_syntax(text, expected):
    assert is_date_or_time(text) is expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2024-01-01", "2024-01-02", "TBD", "?", "-"], "date"),
        (["8:00", "9:30"], "time"),
        (["12-34-56", "78-90-12"], None),
        (["11.2024", "12.1975"], None),
        (["4711-03", "5120-11"], None),
        (["oak", "elm", "8:00"], None),
    ],
)
def test_infer_temporal_type_follows_the_majority(cells, expected):
    assert infer_temporal_type(make_column(cells)) == expected


def test_parse_times_reads_12_and_24_hour_clocks():
    seconds = parse_times(make_column(["12:01 AM", "12:00 p.m.", "1:00pm", "00:00:01.5", "?"]))
    assert_array_equal(seconds, [60, 43_200, 46_800, 1.5, np.nan])


@pytest.mark.parametrize(
    ("cells", "message"),
    [(["8:00", "noon"], "invalid time .* 'noon'"), (["45:30", "1:02:10"], "ambiguous .* '45:30'")],
)
def test_parse_times_names_an_invalid_or_ambiguous_cell(cells, message):
    with pytest.raises(InputError, match=message):
        parse_times(make_column(cells))


@pytest.mark.parametrize("format_string", DAY_FORMATS)
def test_parse_dates_infers_each_format(format_string):
    date = datetime.datetime(1999, 12, 31)
    _, days = parse_dates(make_column([date.strftime(format_string), None]), None)
    assert_array_equal(days, [(date - EPOCH).days, np.nan])


@settings(max_examples=25)
@given(st.datetimes(datetime.datetime(1900, 1, 1), datetime.datetime(2100, 1, 1)))
def test_parse_dates_agrees_with_datetime_arithmetic(timestamp):
    _, days = parse_dates(make_column([timestamp.isoformat()]), None)
    assert days.tolist() == [(timestamp - EPOCH) / datetime.timedelta(days=1)]


@pytest.mark.parametrize(
    ("cells", "zone"),
    [
        (["1970-01-02 06:00+06:00"], "UTC+06:00"),
        (["1970-01-01 20:30 -0330"], "UTC-03:30"),
        (["1970-01-02 01:00+01", "1970-01-02 00:00 GMT"], "UTC"),
    ],
)
def test_parse_dates_converts_to_utc_and_stores_the_zone(cells, zone):
    date_format, days = parse_dates(make_column(cells), None)
    assert set(days) == {1}
    assert date_format.zone == zone


@pytest.mark.parametrize(
    ("cell", "expected"), [("02/01/1970", 1), ("1970-01-03", 2), ("1970-02", 31), ("?", np.nan)]
)
def test_parse_dates_accepts_the_stored_format_and_iso_8601(cell, expected):
    _, days = parse_dates(make_column([cell]), DateFormat("%d/%m/%Y"))
    assert_array_equal(days, [expected])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["2024-01-01", "TBD"], "invalid date .* row 2: 'TBD'"),
        (["2024-01-01", "2023-02-30"], "invalid date .* row 2: '2023-02-30'"),
        (["25/12/2024", "26/12/2024", "12/27/2024"], "invalid date .* row 3"),
        (["01/01/2024", "01/02/2024"], "row 2: '01/02/2024'; .* the day or the month"),
        ([f"23/05/{day:02}" for day in range(1, 32)], "start with the day or the year"),
        (["25/12/75", "14/03/52"], "'14/03/52'; the year could be in either century"),
        (["2024-01-01 10:00Z", "2024-01-01 11:00"], "missing time zone .* row 2"),
        (["2024-01-01 11:00", "2024-01-01 10:00Z"], "unexpected time zone .* row 2"),
    ],
)
def test_parse_dates_names_an_invalid_or_ambiguous_cell(cells, message):
    with pytest.raises(InputError, match=message):
        parse_dates(make_column(cells), None)


@pytest.mark.parametrize("format_string", MONTH_FORMATS)
def test_parse_dates_reads_a_month_as_its_first_day(format_string):
    column = make_column(
        [datetime.date(1970, month, 1).strftime(format_string) for month in (2, 3)]
    )
    assert infer_temporal_type(column) == "date"
    date_format, days = parse_dates(column, None)
    assert (date_format.format, days.tolist()) == (format_string, [31, 59])


def test_month_can_be_a_column_name():
    assert not is_date_or_time("Jan 2024")


@pytest.mark.parametrize(
    "cell", ["Fri 02 Jan 1970", "Friday, January 2, 1970", "Fri, 02 Jan 1970 01:00:00 +0100"]
)
def test_parse_dates_skips_a_weekday(cell):
    date_format, days = parse_dates(make_column([cell]), None)
    assert (date_format.has_weekday, days.tolist()) == (True, [1])


@pytest.mark.parametrize(
    "cell",
    ["1970/01/02 02:00:00 AM GMT+2", "1970-01-02 05:30 UTC+5:30", "1970-01-01 13:00 GMT-1100"],
)
def test_parse_dates_applies_an_offset_from_gmt(cell):
    _, days = parse_dates(make_column([cell]), None)
    assert days.tolist() == [1]
