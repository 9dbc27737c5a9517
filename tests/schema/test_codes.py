import pytest
from support.input_files import make_column

from xcskit.schema.codes import could_be_codes, find_colliding_codes


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["4.1", "4.10", "4.2"] * 5, ["4.1", "4.10"]),
        (["7", "007"] * 5, ["7", "007"]),
        (["4.1", "4.2", "4.3", "4.10", "4.20", "4.30"] * 5, ["4.1", "4.10"]),
    ],
)
def test_frequent_literals_of_one_number_are_codes(cells, expected):
    assert find_colliding_codes(make_column(cells)) == expected


@pytest.mark.parametrize(
    "cells",
    [
        pytest.param(["3", "3.0", "4.00", "4"] * 5, id="integers and floats"),
        pytest.param(["4.5"] * 20 + ["4.50"], id="typo"),
        pytest.param(["4.5", "4.50"] * 2 + list(map(str, range(20))), id="few repeats"),
        pytest.param(["1.5", "2.5", "3.5"] * 5 + ["1.50", "2.50", "3.50"] * 5, id="two files"),
    ],
)
def test_other_equal_literals_are_numbers(cells):
    assert find_colliding_codes(make_column(cells)) == []


@pytest.mark.parametrize(
    ("cells", "row_count", "expected"),
    [
        (["4.1", "5.10"], 2, True),
        (["4.1", "4.2"], 20, True),
        (["007"], 1, True),
        (["4.10", "4.25"], 2, False),
        (["0", "1"], 20, False),
    ],
)
def test_could_be_codes_requires_padding_or_repeated_fractions(cells, row_count, expected):
    assert could_be_codes(cells, row_count) is expected
