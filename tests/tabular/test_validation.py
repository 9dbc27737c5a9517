import numpy as np
import pandas as pd
import pytest

from xcskit.exceptions import InputError
from xcskit.tabular import XCSFRegressor
from xcskit.tabular._validation import (
    check_sample_weight,
    read_matching_columns,
    read_training_columns,
)

ROWS = [[1, 2], [3, 4]]


def match_columns(training_labels, X):
    """Return the first value of each column of `X` that is matched to a training column."""
    training_frame = pd.DataFrame(ROWS, columns=training_labels)
    model = XCSFRegressor(rules="").fit(training_frame, [0.0, 1.0])
    return [next(iter(column)) for column in read_matching_columns(model, X, model.rules_)]


def test_array_columns_are_named_by_position():
    assert list(read_training_columns(XCSFRegressor(), ROWS)) == ["x0", "x1"]


def test_list_with_strings_keeps_its_numbers():
    columns = read_training_columns(XCSFRegressor(), [[1.5, "a"], [2.5, "b"]])
    assert columns["x0"].tolist() == [1.5, 2.5]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame({"a": []}), "got 0 rows and 1 columns"),
        (pd.DataFrame(ROWS, columns=["a", "a"]), "'a'"),
        ([1, 2, 3], "Expected 2D array"),
    ],
)
def test_invalid_table_raises_input_error(X, message):
    with pytest.raises(InputError, match=message):
        read_training_columns(XCSFRegressor(), X)


def test_extra_columns_are_ignored():
    assert match_columns(["a", "b"], pd.DataFrame({"a": [5], "extra": [6], "b": [7]})) == [5, 7]


def test_integer_labels_may_be_reordered():
    assert match_columns([10, 20], pd.DataFrame({20: [5], 10: [6]})) == [6, 5]


def test_string_labels_must_keep_their_order():
    with pytest.raises(InputError, match="same order"):
        match_columns(["a", "b"], pd.DataFrame({"b": [5], "a": [6]}))


def test_missing_integer_label_is_named():
    with pytest.raises(InputError, match="no column '20'"):
        match_columns([10, 20], pd.DataFrame({10: [5], 30: [6]}))


def test_headerless_frame_matches_generated_names():
    assert match_columns(["column1", "column3"], pd.DataFrame([[5, 6, 7]])) == [5, 7]


def test_default_sample_weight_is_one():
    assert check_sample_weight(None, 2).tolist() == [1, 1]


@pytest.mark.parametrize(
    ("sample_weight", "message"),
    [
        ([1, 1, 1], r"shape \(2,\); got \(3,\)"),
        ([1, -2], "non-negative; got -2"),
        ([0, 0], "got all zeros"),
        ([1, np.nan], "contains NaN"),
    ],
)
def test_invalid_sample_weight_raises_input_error(sample_weight, message):
    with pytest.raises(InputError, match=message):
        check_sample_weight(sample_weight, 2)
