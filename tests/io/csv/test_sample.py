import pytest
from support.input_files import make_rows

from xcskit.io.csv.sample import (
    Row,
    compute_modal_width,
    find_data_columns,
    is_data_cell,
    split_rows,
)


def test_split_rows_omits_blank_lines():
    assert split_rows("a,b\n\nc\n", ",") == [Row(1, ["a", "b"]), Row(3, ["c"])]


def test_split_rows_closes_a_quote_at_the_end_of_the_sample():
    assert split_rows('a,b\nc,"d\n', ",")[-1] == Row(2, ["c", "d"])


@pytest.mark.parametrize("cell", ["1,5", "$3", "0xFF", "Yes", "2024-01-01", "8:00"])
def test_is_data_cell_accepts_typed_values(cell):
    assert is_data_cell(cell)


@pytest.mark.parametrize("cell", ["", "age", "x1", "2nd", "face"])
def test_is_data_cell_rejects_possible_names(cell):
    assert not is_data_cell(cell)


@pytest.mark.parametrize(
    ("text", "expected"), [("a / b / c,d", (1, 2)), ("a / c,d", (2, 1)), ("", (0, 0))]
)
def test_compute_modal_width_breaks_a_tie_by_width(text, expected):
    assert compute_modal_width(make_rows(text)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,oak,? / 2,elm,? / short", [0]),
        ("Title / name / 1 / 2", [0]),
        ("1 / 2 / word", []),
        ("1 / 2 / 3 / word", [0]),
    ],
)
def test_find_data_columns_tolerates_few_words(text, expected):
    assert find_data_columns(make_rows(text)) == expected
