import numpy as np
import pandas as pd
from numpy.testing import assert_array_equal
from support.input_files import make_column

from xcskit.schema.factorize import LINE_INDEX_NAME, FactorizedColumn


def test_from_column_codes_nulls_as_minus_one():
    assert make_column(["b", None, "a", "b"]).codes.tolist() == [0, -1, 1, 0]


def test_from_column_normalizes_only_strings():
    assert make_column([" a  b ", 2.5]).values == ["a b", 2.5]


def test_from_column_converts_unhashable_cells_to_strings():
    assert make_column([[1], [2], [1]]).values == ["[1]", "[2]"]


def test_count_values_excludes_nulls():
    assert make_column(["b", None, "a", "b"]).count_values().tolist() == [2, 1]


def test_expand_to_rows_gives_nan_for_nulls():
    values = make_column(["b", None, "a", "b"]).expand_to_rows([10, 20])
    assert_array_equal(values, [10, np.nan, 20, 10])


def test_parse_error_names_the_first_row_with_the_value():
    error = make_column(["a", "a", "b", "b"]).make_parse_error(1, "invalid number", "correct it")
    assert str(error) == "invalid number in column 'x', data row 3: 'b'; correct it"


def test_parse_error_uses_the_line_numbers_of_a_file():
    cells = pd.Series(["a", "b"], pd.Index([4, 9], name=LINE_INDEX_NAME))
    error = FactorizedColumn.from_column("x", cells).make_parse_error(1, "problem", "hint")
    assert "line 9: 'b'" in str(error)
