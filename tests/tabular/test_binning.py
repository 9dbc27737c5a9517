import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.tabular import NO_CONSTRAINTS, make_mask, make_sample, make_table

from xcskit.rules.terms import Rule
from xcskit.tabular._binning import BinMapper, bin_sample, compute_default_min_support
from xcskit.tabular._conditions import MISSING_BIN, OTHER_BIN, make_predicate
from xcskit.tabular._constraints import FeatureConstraints

NUMERIC_MAPPER = BinMapper(0, thresholds=(1.0, 2.0, 3.0))
NUMBERS = np.array([-np.inf, 1.0, 1.5, 2.0, 3.0, 3.5, np.nan])
CATEGORICAL_MAPPER = BinMapper(0, categories=("b", "a", "c"))
CATEGORIES = pd.Categorical(["a", "b", "c", "rare", None])


def bin_table(table, constraints=NO_CONSTRAINTS, min_support=1):
    return bin_sample(table, make_sample(np.zeros(len(table))), constraints, min_support)


def assert_predicate_matches_codes(mapper, values, included_codes):
    _, excluded = make_predicate(0, mapper.bin_count, included_codes)
    matches = Rule((mapper.to_predicate(excluded),)).matches({0: values}, len(values))
    assert matches.tolist() == [code in included_codes for code in mapper.compute_codes(values)]


def test_value_at_a_threshold_is_in_the_lower_bin():
    assert NUMERIC_MAPPER.compute_codes(NUMBERS).tolist() == [0, 0, 1, 1, 2, 3, MISSING_BIN]


def test_unlisted_and_missing_categories_get_special_bins():
    codes = CATEGORICAL_MAPPER.compute_codes(CATEGORIES)
    assert codes.tolist() == [1, 0, 2, OTHER_BIN, MISSING_BIN]


@settings(max_examples=25)
@given(st.integers(0, 4), st.integers(0, 4), st.sets(st.just(MISSING_BIN)))
def test_numeric_predicate_matches_its_bins(start, stop, special_codes):
    assert_predicate_matches_codes(NUMERIC_MAPPER, NUMBERS, {*range(start, stop), *special_codes})


@settings(max_examples=25)
@given(st.sets(st.sampled_from([0, 1, 2, OTHER_BIN, MISSING_BIN])))
def test_categorical_predicate_matches_its_bins(included_codes):
    assert_predicate_matches_codes(CATEGORICAL_MAPPER, CATEGORIES, included_codes)


def test_predicate_on_two_categories_names_the_matching_one():
    mapper = BinMapper(0, categories=("no", "yes"), has_no_rare_category=True)
    predicate = mapper.to_predicate(make_mask(0))
    assert predicate.categories == ("yes",)
    assert not predicate.is_negated


def test_constant_and_empty_features_give_no_columns():
    table = make_table(number=[1.0] * 4, town=["a"] * 4, empty=[np.nan] * 4)
    assert bin_table(table) is None


def test_forbidden_feature_gets_no_column():
    table = make_table(a=[1, 2, 3], b=[3, 1, 2])
    binned = bin_table(table, FeatureConstraints(forbidden_sets=[frozenset({0})]))
    assert [mapper.feature for mapper in binned.mappers] == [1]


def test_category_below_min_support_gets_no_bin():
    binned = bin_table(make_table(town=["a"] * 4 + ["b"] * 3 + ["c"] * 2), min_support=3)
    assert binned.mappers == (BinMapper(0, categories=("a", "b"), has_missing=False),)


def test_many_categories_are_split_into_columns():
    towns = pd.Categorical([f"town{index % 130}" for index in range(260)])
    assert bin_table(make_table(town=towns)).bin_counts.tolist() == [60, 60, 10]


def test_only_numbers_of_three_bins_may_have_knots():
    dates = pd.date_range("2024-01-01", periods=3)
    binned = bin_table(make_table(flag=[0, 1, 1], size=[1.5, 2.5, 3.5], day=dates))
    assert [binned.mappers[column].feature for column in binned.numeric_values] == [1]


def test_codes_do_not_depend_on_the_order_of_features():
    columns = {"a": [1, 2, 3], "b": [3, 1, 2], "c": [2, 2, 1]}
    reversed_columns = dict(reversed(columns.items()))
    expected = bin_table(make_table(**columns)).codes
    assert np.array_equal(bin_table(make_table(**reversed_columns)).codes, expected)


@pytest.mark.parametrize(("row_count", "expected"), [(2, 1), (12, 3), (999, 5), (40_000, 17)])
def test_default_min_support_grows_with_the_rows(row_count, expected):
    assert compute_default_min_support(row_count) == expected
