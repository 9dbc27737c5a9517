import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.tabular import draw_noise, make_table

from xcskit.tabular._conditions import MAX_VALUE_BINS
from xcskit.tabular._thresholds import compute_knots, compute_thresholds, round_in_gap

FINITE_FLOATS = st.floats(-1e300, 1e300)


def compute_column_thresholds(values, targets=None, is_search_row=None):
    table = make_table(x=values)
    if targets is None:
        targets = np.zeros(len(table))
    if is_search_row is None:
        is_search_row = np.ones(len(table), bool)
    columns = {0: table.columns[0]}
    return compute_thresholds(table.features, columns, targets[:, None], is_search_row).get(0)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, 2, 3, 20], (1, 2, 10)),
        ([0.12, 0.31, 0.12], (0.2,)),
        ([0, 1, 0], (0.5,)),
        ([4.0, np.nan], ()),
        ([4.0, 4.0], None),
    ],
    ids=["integers", "reals", "binary", "only missingness varies", "constant"],
)
def test_each_of_a_few_values_gets_a_bin(values, expected):
    assert compute_column_thresholds(values) == expected


def test_dates_are_cut_between_days():
    dates = pd.to_datetime(["1970-01-02", "1970-01-03"])
    assert compute_column_thresholds(dates) == (1.5,)


def test_bin_count_is_limited():
    thresholds = compute_column_thresholds(np.arange(3000), np.sin(np.arange(3000) / 40))
    assert len(thresholds) + 1 <= MAX_VALUE_BINS
    assert np.all(np.diff(thresholds) > 0)


def test_step_in_the_target_gets_a_threshold():
    values = np.arange(1000)
    assert 567 in compute_column_thresholds(values, 1.0 * (values > 567))


def test_holdout_targets_do_not_affect_thresholds():
    values = np.arange(1000)
    is_search_row = values % 8 > 0
    targets = draw_noise(1000)
    expected = compute_column_thresholds(values, targets, is_search_row)
    targets[~is_search_row] = 100
    assert compute_column_thresholds(values, targets, is_search_row) == expected


@settings(max_examples=25)
@given(st.lists(FINITE_FLOATS, min_size=2, max_size=2, unique=True).map(sorted))
def test_round_in_gap_separates_the_two_values(gap):
    assert gap[0] <= round_in_gap(*gap) < gap[1]


def test_round_in_gap_is_finite_beside_infinity():
    assert round_in_gap(0, np.inf) == 8e307


def test_knots_are_round_and_span_the_values():
    knots = compute_knots(np.linspace(0.01234, 9.9871, 1000), min_support=5)
    assert knots == [-0.02, 0.5, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9.5, 10]


def test_a_few_outliers_do_not_move_the_last_knot():
    values = np.append(np.linspace(0, 10, 1000), [1e6, np.inf, np.nan])
    assert compute_knots(values, min_support=5)[-1] == 10


def test_too_few_values_give_one_knot():
    assert compute_knots(np.arange(9.0), min_support=5) == [0]


@settings(max_examples=25)
@given(st.lists(st.floats(-1e6, 1e6, width=32), min_size=2, max_size=20))
def test_knots_increase_strictly(values):
    assert np.all(np.diff(compute_knots(np.array(values), min_support=1)) > 0)
