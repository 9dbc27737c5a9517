import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.tabular import make_mask

from xcskit.tabular._conditions import (
    CODE_COUNT,
    MAX_VALUE_BINS,
    MISSING_BIN,
    OTHER_BIN,
    count_bounds,
    make_full_mask,
    make_predicate,
    restrict_conditions,
    to_dense_condition,
    to_sparse_condition,
)


def test_widest_full_mask_fits_in_int64():
    assert make_full_mask(MAX_VALUE_BINS) == 2**CODE_COUNT - 1 <= np.iinfo(np.int64).max


@pytest.mark.parametrize(("excluded", "expected"), [(0b0000, 0), (0b0011, 1), (0b1001, 2)])
def test_count_bounds_counts_excluded_ends(excluded, expected):
    assert count_bounds(excluded, bin_count=4) == expected


def test_make_predicate_excludes_other_bins_and_special_bins():
    assert make_predicate(7, 3, [1]) == (7, make_mask(0, 2, OTHER_BIN, MISSING_BIN))


@settings(max_examples=25)
@given(st.lists(st.integers(0, 2**CODE_COUNT - 1), max_size=5))
def test_dense_condition_survives_conversion_to_sparse(masks):
    condition = to_sparse_condition(np.array(masks, np.int64))
    assert to_dense_condition(condition, len(masks)).tolist() == masks


def test_to_sparse_condition_renumbers_columns():
    assert to_sparse_condition(np.array([0, 6, 1]), np.array([3, 5, 9])) == ((5, 6), (9, 1))


def test_restrict_conditions_drops_conditions_on_other_columns():
    conditions = [((5, 1), (9, 2)), ((5, 1), (6, 2))]
    assert list(restrict_conditions(conditions, [3, 5, 9])) == [((1, 1), (2, 2))]
