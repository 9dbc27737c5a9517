import pytest

from xcskit.exceptions import InputError
from xcskit.io.csv import tokenizer
from xcskit.io.csv.tokenizer import (
    WHITESPACE,
    UnclosedQuoteError,
    split_cells,
    try_parse_regular_rows,
)


@pytest.mark.parametrize(
    ("text", "separator", "expected"),
    [
        ("a , b,\nc\n", ",", [["a", "b", ""], ["c", None, None]]),
        ("a\n \nNA\n", ",", [["a"], [None], ["NA"]]),
        ('a \t "b c"\n', WHITESPACE, [["a", "b c", None]]),
    ],
)
def test_split_cells_distinguishes_empty_cells_from_absent_ones(text, separator, expected):
    assert split_cells(text, separator).to_numpy().tolist() == expected


def test_split_cells_reads_a_row_that_is_wider_than_each_of_its_lines():
    (row,) = split_cells('a,"b\nc",d,"e\nf",g\n', ",").dropna(axis=1).to_numpy().tolist()
    assert row == ["a", "b\nc", "d", "e\nf", "g"]


def test_split_cells_indexes_each_row_by_its_first_line():
    assert split_cells('a\n"b\n\nc"\nd\n', ",", first_line=10).index.tolist() == [10, 11, 14]


def test_split_cells_rejects_an_unclosed_quote():
    with pytest.raises(UnclosedQuoteError, match="at or after line 7 is never closed"):
        split_cells('a,"b\n', ",", first_line=7)


def test_split_cells_limits_the_padding(monkeypatch):
    monkeypatch.setattr(tokenizer, "_MAX_BLOCK_CELLS", 10)
    with pytest.raises(InputError, match="far more cells than the others"):
        split_cells("a\nb\n,,,,\n", ",")


def test_regular_rows_are_parsed_as_numbers_only_in_numeric_columns():
    frame = try_parse_regular_rows("1,5;007\n2;NA\n", ";", 2, 5, [0], ",")
    assert frame.to_dict() == {0: {5: 1.5, 6: 2.0}, 1: {5: "007", 6: "NA"}}


def test_fractions_stay_strings_if_the_decimal_separator_is_unknown():
    assert try_parse_regular_rows("2.500\n", ";", 1, 1, [0], "?")[0].tolist() == ["2.500"]


@pytest.mark.parametrize(
    "text",
    ["1,2\n3\n", "1,2,3\n4,5\n", "1,2\n3,4,5,6,7\n", '1,"2\n3"\n', f"{2**53 + 1},1\n0.5,1\n"],
    ids=["short row", "long first row", "long row", "line break", "inexact integer"],
)
def test_irregular_rows_are_left_to_split_cells(text):
    assert try_parse_regular_rows(text, ",", 2, 1, [0, 1], ".") is None
