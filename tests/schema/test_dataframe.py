import datetime
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from xcskit.exceptions import InputError
from xcskit.schema.dataframe import (
    ColumnResolver,
    convert_to_series,
    get_column_names,
    get_columns,
    is_frame,
    make_column_names,
)


def convert_polars_column(values, dtype):
    (column,) = get_columns(pl.DataFrame({"x": pl.Series(values, dtype=dtype)}))
    return column


@pytest.mark.parametrize(
    ("table", "expected"),
    [(pd.DataFrame(), True), (pl.DataFrame(), True), (np.zeros((1, 1)), False), ([[0]], False)],
)
def test_is_frame_accepts_pandas_and_polars(table, expected):
    assert is_frame(table) is expected


@pytest.mark.parametrize(
    "table",
    [
        np.array([[1, 2], [3, 4]]),
        pd.DataFrame([[1, 2], [3, 4]], columns=["x", "x"]),
        pl.DataFrame({"x": [1, 3], "y": [2, 4]}),
    ],
)
def test_get_columns_returns_each_column_in_order(table):
    assert [column.tolist() for column in get_columns(table)] == [[1, 3], [2, 4]]


@pytest.mark.parametrize("dtype", [pl.Categorical, pl.Enum(["2", "1"])])
def test_get_columns_keeps_polars_categories(dtype):
    pd.testing.assert_extension_array_equal(
        convert_polars_column(["1", "2"], dtype), pd.Categorical(["1", "2"])
    )


@pytest.mark.parametrize(
    ("values", "dtype"), [([2**60 + 1, None], pl.Int64), ([2**100 + 1], pl.Int128)]
)
def test_get_columns_keeps_large_polars_integers_exact(values, dtype):
    assert convert_polars_column(values, dtype).tolist() == values


def test_get_columns_keeps_a_polars_time_zone():
    midnight = datetime.datetime(2024, 1, 1, tzinfo=datetime.UTC)
    column = convert_polars_column([midnight], pl.Datetime("us", "Asia/Tokyo"))
    assert str(column[0]) == "2024-01-01 09:00:00+09:00"


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (
            pa.array(["b", None, "a"]).dictionary_encode(),
            pd.Series(["b", None, "a"], dtype="category"),
        ),
        (pa.array([2**60 + 1, None]), pd.Series([2**60 + 1, None], dtype=object)),
        (
            pa.array([0], pa.timestamp("us", "Asia/Tokyo")),
            pd.Series([0], dtype="M8[us, Asia/Tokyo]"),
        ),
    ],
)
def test_get_columns_keeps_arrow_types(array, expected):
    (column,) = get_columns(pa.table({"x": array}))
    pd.testing.assert_series_equal(convert_to_series(column), expected)


def test_get_columns_does_not_pad_polars_strings():
    assert convert_polars_column(["a", "b" * 1000], pl.String).dtype == object


@pytest.mark.slow
def test_pandas_frames_and_arrays_do_not_import_narwhals():
    script = """
import sys, numpy, pandas
from xcskit.schema.dataframe import get_columns
get_columns(pandas.DataFrame([[0]])), get_columns(numpy.zeros((1, 1)))
print("narwhals" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([2019, "x"], ["2019", "x"]),
        (pd.MultiIndex.from_tuples([("a", "low"), ("b", "")]), ["a low", "b"]),
    ],
)
def test_get_column_names_converts_labels_to_strings(labels, expected):
    assert get_column_names(pd.DataFrame(columns=labels)) == expected


def test_make_column_names_counts_from_one():
    assert make_column_names(2) == ["column1", "column2"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (np.array([1, 2], object), "int64"),
        (pd.arrays.ArrowExtensionArray(pa.array(["1"]).dictionary_encode()), "category"),
        (pd.period_range("2024-01", periods=1, freq="M"), "datetime64"),
    ],
)
def test_convert_to_series_chooses_the_most_specific_dtype(cells, expected):
    assert convert_to_series(cells).dtype.name.startswith(expected)


def test_resolver_prefers_an_exact_match():
    assert ColumnResolver(["a", "A"], "the table")("A") == 1


def test_resolver_rejects_an_ambiguous_name():
    with pytest.raises(InputError, match="the table has 2 columns named 'aB'"):
        ColumnResolver(["ab", "AB"], "the table")("aB")


def test_resolver_suggests_a_close_name():
    with pytest.raises(InputError, match="the table has no column 'agee'; did you mean 'Age'"):
        ColumnResolver(["Age"], "the table")("agee")
