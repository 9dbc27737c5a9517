from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from support.input_files import make_column

from xcskit.exceptions import InputError
from xcskit.schema.numeric import (
    NumberFormat,
    convert_to_floats,
    has_integer_collisions,
    has_numeric_dtype,
    infer_number_format,
    parse_numbers,
    try_parse_numbers,
)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["12", "-0.5e3", ""], [12, -500, np.nan]),
        (["1", "", "n/a", "?", "#DIV/0!", "unknown"], [1, *[np.nan] * 5]),
        (["1", "-"], [1, np.nan]),
        (["1,5", "2", "1.234,5"], [1.5, 2, 1234.5]),
        (
            ["1,234.5", "2,000", "$3", "(4)", "5-", "\N{MINUS SIGN}6", "7 000", "1,23,456"],
            [1234.5, 2000, 3, -4, -5, -6, 7000, 123_456],
        ),
        (["$1,200.50", "$(75.25)", "$ (3.00)"], [1200.5, -75.25, -3]),
        (["10,-", "1.200,--", "2,50-"], [10, 1200, -2.5]),
        (["R$ 1.200,50", "-R$ 75,25"], [1200.5, -75.25]),
        ([f"CHF -{index},5" for index in range(9)], -np.arange(9) - 0.5),
        (["12.50 CR", "12.50 DR", "3 Dr", "0"], [12.5, -12.5, -3, 0]),
        (["50%", "0.5", "12.5 %"], [0.5, 0.5, 0.125]),
        (["1e999%", "5%"], [np.inf, 0.05]),
        ([f"{index}.5 kg" for index in range(9)], np.arange(9) + 0.5),
        (["1 days 12:00:00", "0 days 06:00:00"], [1.5, 0.25]),
        ([3, "4", 0.5, Decimal("1.5"), pd.Timedelta(hours=6)], [3, 4, 0.5, 1.5, 0.25]),
    ],
)
def test_try_parse_numbers_reads_each_notation(cells, expected):
    _, values = try_parse_numbers(make_column(cells))
    assert_array_equal(values, expected)


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "red"],
        ["2", "4", "more"],
        ["?", "-"],
        ["5'11", "6'1"],
        ["2023_1", "2023_2"],
        ["1 2", "3 4"],
        ["1st", "2nd"],
        ["1.2.3"],
        [f"{prefix}xx" for prefix in range(100, 120)],
        [f"SKU {number}" for number in range(20)],
        ["950", *(f"{index}.5K" for index in range(20))],
        [*map(str, range(10)), *["other"] * 10],
    ],
)
def test_try_parse_numbers_returns_none_for_text(cells):
    assert try_parse_numbers(make_column(cells)) is None


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1,234", "5"], "comma could separate thousands or decimals, so set `decimal`"),
        (["1,200", "2,500", "3,5"], "thousands or decimals"),
        (["1,234", "2,567", "3,5"], "thousands or decimals"),
        (["2.500", "409"], "dot could separate thousands or decimals"),
        (["50%", "20%", "35"], "row 3: '35'; .* add a % sign"),
        ([*(f"${amount}" for amount in range(5, 13)), "€5"], "row 9: '€5'"),
        ([*map(str, range(50)), "about 7"], "invalid number .* row 51: 'about 7'"),
        ([*(f"{mass} kg" for mass in range(50)), "7 g"], "inconsistent unit .* row 51: '7 g'"),
        ([*(f"{mass} kg" for mass in range(50)), "7"], "missing unit .* row 51: '7'"),
        (["5 CR", "6 DR", "7"], "missing unit .* row 3: '7'"),
        (["R$ 5", "R$ 6", *(f"US$ {amount}" for amount in range(10))], "inconsistent unit"),
        (["1 days", "999999999999 days"], "row 2: '999999999999 days'"),
    ],
)
def test_try_parse_numbers_names_an_invalid_or_ambiguous_cell(cells, message):
    with pytest.raises(InputError, match=message):
        try_parse_numbers(make_column(cells))


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [(["1,200", "2,500", "3,5"], ",", [1.2, 2.5, 3.5]), (["1,234", "5"], ".", [1234, 5])],
)
def test_try_parse_numbers_uses_the_file_decimal_separator(cells, separator, expected):
    _, values = try_parse_numbers(make_column(cells), separator)
    assert values.tolist() == expected


@pytest.mark.parametrize(
    ("cells", "expected"), [(["1,5"], ","), (["1,234.5"], "."), (["$1.5"], "")]
)
def test_decimal_separator_is_stored_only_if_the_column_has_commas(cells, expected):
    number_format, _ = try_parse_numbers(make_column(cells))
    assert number_format.decimal_separator == expected


@pytest.mark.parametrize(
    ("cells", "number_format", "expected"),
    [
        (["1,234"], NumberFormat(","), [1.234]),
        (["1,234", "2.5"], NumberFormat(","), [1234, 2.5]),
        (["$3"], NumberFormat(), [3]),
        (["50%"], NumberFormat(percent_scale=1.0), [50]),
        (["yes", False], NumberFormat(is_binary=True), [1, 0]),
    ],
)
def test_parse_numbers_applies_the_stored_format(cells, number_format, expected):
    _, values = parse_numbers(make_column(cells), number_format)
    assert values.tolist() == expected


@pytest.mark.parametrize(
    ("values", "unit", "expected"),
    [
        ([0, 1, np.nan], "", NumberFormat(is_binary=True)),
        ([0.5, 1], "", NumberFormat()),
        ([20, np.inf], "kg", NumberFormat(unit="kg", percent_scale=None)),
        ([0.2, -2.5], "%", NumberFormat(unit="%", max_bare_value=3)),
    ],
)
def test_infer_number_format_depends_on_the_range(values, unit, expected):
    assert infer_number_format(np.array(values), unit) == expected


def test_convert_to_floats_counts_durations_in_days():
    durations = pd.Series(pd.to_timedelta(["36h", None]))
    assert_array_equal(convert_to_floats(durations), [1.5, np.nan])


def test_has_numeric_dtype_rejects_complex_numbers():
    with pytest.raises(InputError, match="Complex data not supported: column 'z'"):
        has_numeric_dtype(pd.Series([1j], name="z"))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [([2**53, 2**53 + 1], True), ([2**53, 2**54], False), (["1e18", "10e17"], False)],
)
def test_has_integer_collisions_detects_only_distinct_integers(cells, expected):
    assert has_integer_collisions(pd.Series(cells), np.array(cells, float)) is expected
