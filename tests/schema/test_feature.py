import unicodedata
import warnings

import numpy as np
import pandas as pd
import pytest

from xcskit.exceptions import InputError, InputNote
from xcskit.schema.feature import MAX_CATEGORIES, Feature
from xcskit.schema.numeric import NumberFormat


def infer_feature(cells):
    feature, _ = Feature.from_column("x", cells)
    return feature


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([1, 2], "number"),
        (["1", "$2"], "number"),
        (pd.to_timedelta(["1h"]), "number"),
        (pd.to_datetime(["2024-01-01"]), "date"),
        (["2024-01-01"], "date"),
        (["8:00"], "time"),
        ([True, False], "text"),
        (pd.Categorical([1, 2]), "text"),
        (["1", "red"], "text"),
        ([np.nan], "empty"),
        (["", "NA"], "empty"),
    ],
)
def test_from_column_infers_the_value_type(cells, expected):
    assert infer_feature(cells).value_type == expected


def test_from_column_sorts_repeated_categories_by_count_and_then_name():
    feature = infer_feature(["oak"] * 5 + ["fir", "elm"] * 2 + ["ash"])
    assert feature.categories == ("oak", "elm", "fir")
    assert feature.frequent_category_count == 1
    assert feature.frequent_category_fraction == 0.5


def test_from_column_limits_the_number_of_categories():
    names = [f"name {index}" for index in range(MAX_CATEGORIES + 1)]
    assert len(infer_feature(names * 2).categories) == MAX_CATEGORIES


def test_from_column_merges_rare_variants():
    assert infer_feature(["oak", "elm"] * 20 + ["OAK", "elm."]).categories == ("elm", "oak")


def test_from_column_merges_composed_and_decomposed_accents():
    forms = [unicodedata.normalize(form, "crème") for form in ("NFC", "NFD")]
    assert infer_feature(forms * 5).categories == (forms[0],)


def test_from_column_stores_a_decimal_comma_for_a_numeric_dtype():
    feature, _ = Feature.from_column("x", [1.5], decimal_separator=",")
    assert feature.convert_column(["1,234"]).tolist() == [1.234]


def test_from_column_limits_two_digit_years_to_the_training_range():
    assert infer_feature(["2005-06-01"]).date_format.max_two_digit_year == 2015


@pytest.mark.parametrize(
    ("training_cells", "cells", "expected"),
    [
        ([1.5], np.array([2]), [2]),
        ([1.5], pd.Series([2], dtype="Int64"), [2]),
        (["0.2", "0.9"], ["50%"], [0.5]),
        (["2024-01-01"], pd.to_datetime(["1970-01-03"]), [2]),
        (["25/12/2024"], ["02/01/1970"], [1]),
        (["8:00"], ["0:01"], [60]),
        (["red"] * 2, ["RED"], ["red"]),
    ],
)
def test_convert_column_applies_the_training_type(training_cells, cells, expected):
    assert infer_feature(training_cells).convert_column(cells).tolist() == expected


@pytest.mark.parametrize(
    ("training_cells", "cell"), [(["20%", "90%"], 50), (["20", "90"], "50%"), (["20", "90"], True)]
)
def test_convert_column_rejects_a_value_on_another_scale(training_cells, cell):
    with pytest.raises(InputError, match="column 'x', data row 1"):
        infer_feature(training_cells).convert_column([cell])


def test_refine_and_convert_returns_the_format_that_was_used():
    feature, _ = Feature("x", "date").refine_and_convert(["25/12/2024"])
    assert feature.date_format.format == "%d/%m/%Y"


def test_convert_column_warns_of_a_new_category_if_all_were_frequent():
    with pytest.warns(InputNote, match="has new values: 'ash'"):
        infer_feature(["oak"] * 5).convert_column(["oak", "ash"])


def test_convert_column_warns_if_all_categories_are_new():
    with pytest.warns(InputNote, match="none of the values seen in training: 'ash'"):
        infer_feature(["oak"] * 5 + ["elm"]).convert_column(["ash"] * 10)


def test_convert_column_accepts_a_new_category_silently_if_some_were_rare():
    with warnings.catch_warnings(action="error"):
        values = infer_feature(["oak"] * 5 + ["elm"]).convert_column(["oak", "ash"])
    assert values.tolist() == ["oak", "ash"]


def test_drop_unused_categories_keeps_frequent_and_tested_ones_with_their_variants():
    feature = Feature("x", "text", ("oak", "AA", "Aa", "Smith"), frequent_category_count=1)
    assert feature.drop_unused_categories(["AA"]).categories == ("oak", "AA", "Aa")


def test_drop_unused_categories_clears_an_unused_column():
    feature = Feature("x", "text", ("oak",), 1, 1.0)
    assert feature.drop_unused_categories(None) == Feature("x", "text")


@pytest.mark.parametrize(("file_separator", "expected"), [(".", "."), ("?", ","), ("", ",")])
def test_apply_decimal_separator_overrides_only_with_a_definite_one(file_separator, expected):
    feature = Feature("x", "number", number_format=NumberFormat(","))
    number_format = feature.apply_decimal_separator(file_separator).number_format
    assert number_format.decimal_separator == expected


def test_add_distinct_variants_adds_only_names_that_would_be_confused():
    feature = Feature("x", "text", ("BB",)).add_distinct_variants(["BB", "Bb", "oak"] * 5)
    assert feature.categories == ("BB", "Bb")


@pytest.mark.parametrize(
    ("value_type", "value", "expected"),
    [
        ("number", 3, "3"),
        ("number", 0.1, "0.1"),
        ("date", 1, "1970-01-02"),
        ("time", 1, "00:00:01"),
    ],
)
def test_format_value_depends_on_the_value_type(value_type, value, expected):
    assert Feature("x", value_type).format_value(value) == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["4.1", "4.10", "4.2"] * 5,
        ["714", "714.0", "714.00", "E11"] * 5,
        pd.Categorical(["NA", "None", "DE", "de", "7", "7.0"] * 5),
    ],
)
def test_distinct_codes_stay_distinct_in_training_and_prediction(cells):
    feature, values = Feature.from_column("x", cells)
    assert values.tolist() == list(cells)
    assert feature.drop_unused_categories([]).convert_column(list(cells)).tolist() == list(cells)


def test_rare_declared_category_does_not_become_missing():
    feature = infer_feature(pd.Categorical(["DE"] * 9 + ["NA", ""])).drop_unused_categories(["DE"])
    assert feature.convert_column(["NA", ""]).isna().tolist() == [False, True]


def test_categorical_is_suggested_only_in_training():
    cells = [*map(str, range(50)), "about 7"]
    with pytest.raises(InputError, match="declare the column as `categorical`"):
        infer_feature(cells)
    with pytest.raises(InputError, match=r"correct the cell, or leave it empty$"):
        infer_feature(cells[:-1]).convert_column(cells)


@pytest.mark.parametrize("cell", ["3", "oak", "2024-01-01", "8:00"])
def test_convert_column_rejects_an_empty_column_if_training_had_no_gaps(cell):
    with pytest.raises(InputError, match="column 'x' is empty"):
        infer_feature([cell] * 2).convert_column([""] * 5)


@pytest.mark.parametrize("cells", [[np.nan], [1, *[np.nan] * 9]])
def test_convert_column_warns_of_gaps_if_training_had_none(cells):
    with pytest.warns(InputNote, match="'x' has missing values"):
        infer_feature([1, 2]).convert_column(cells)


def test_convert_column_warns_only_of_an_empty_column_if_training_had_gaps():
    feature = infer_feature([1, np.nan])
    with warnings.catch_warnings(action="error"):
        feature.convert_column([1, np.nan])
    with pytest.warns(InputNote, match="'x' is empty"):
        feature.convert_column([np.nan] * 5)
