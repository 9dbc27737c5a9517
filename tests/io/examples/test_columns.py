import pandas as pd
import pytest
from support.input_files import make_text_table

from xcskit.exceptions import InputError, InputNote
from xcskit.io.examples.columns import (
    find_bit_columns,
    find_named_columns,
    is_identifier_column,
    match_input_names,
    sort_input_columns,
    sort_pla_bits,
)
from xcskit.io.pla import Pla


def test_find_named_columns_keeps_the_order_of_the_names():
    table, _ = make_text_table("a,b / 0,1")
    assert find_named_columns(table, ["B", "1"]) == [1, 0]


@pytest.mark.parametrize("names", [["a", "A"], ["b", "a", "1"]])
def test_find_named_columns_rejects_two_names_of_one_column(names):
    table, _ = make_text_table("a,b / 0,1")
    with pytest.raises(InputError, match="`input` names 'a' more than once"):
        find_named_columns(table, names)


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("row", ["1", "2"], True),
        ("row", ["2", "2"], False),
        ("key0", ["0", "1"], False),
        ("ID", ["0", "1"], True),
        ("x", ["1", "2"], False),
    ],
)
def test_is_identifier_column_exempts_bits(name, cells, expected):
    assert is_identifier_column(name, pd.Series(cells)) is expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("empty,bits / ,0110", [1]),
        ("id,a,b / 10,0,1 / 11,1,1", [1, 2]),
        ("a,b / 0,1 / 1,x / 0,0", [0, 1]),
        ("a,b,note / 0,1,", [0, 1]),
    ],
)
def test_find_bit_columns_keeps_every_possible_bit(text, expected):
    assert find_bit_columns(*make_text_table(text)) == expected


def test_find_bit_columns_warns_of_other_columns():
    with pytest.warns(InputNote, match="skipped 'who' as not part of the input"):
        assert find_bit_columns(*make_text_table("who,bits / me,0110")) == [1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bits,carry / 0110,1", "set `input` to one of 'bits', 'carry'"),
        ("a,b / oak,elm", "set `input` to one of 'a', 'b'"),
        ("a,b,c / 0,,1", "column 'b' is empty"),
        ("x0,x1,x2 / 0,1,", "column 'x2' is empty"),
    ],
)
def test_find_bit_columns_rejects_an_ambiguous_table(text, message):
    with pytest.raises(InputError, match=message):
        find_bit_columns(*make_text_table(text))


@pytest.mark.parametrize(
    ("labels", "names", "expected"),
    [
        (["Q", "r", "p"], ["p", "q", "r"], [2, 0, 1]),
        (["A", "a"], ["a", "A"], [1, 0]),
        (["a", "b"], ["p", "q"], None),
        (["x0", "x1", "x2"], ["x0", "x1"], None),
        (["p"], ["p", "q"], None),
        ([], [], None),
    ],
)
def test_match_input_names_returns_a_permutation_or_none(labels, names, expected):
    assert match_input_names("t.csv", labels, names) == expected


def test_match_input_names_rejects_a_partial_match():
    with pytest.raises(InputError, match="'carry' is missing or unexpected"):
        match_input_names("t.csv", ["p", "q", "carry"], ["p", "q"])


def test_sort_input_columns_returns_table_indices():
    table, _ = make_text_table("id,q,p / 7,0,1")
    assert sort_input_columns(table, [1, 2], ["p", "q"]) == [2, 1]


def test_sort_pla_bits_permutes_each_string():
    pla = Pla("f.pla", 3, "fr", ("r", "p", "q"), ("y",), ())
    assert sort_pla_bits(pla, ["100", "010"], ["p", "q", "r"]) == ["001", "100"]
