"""Choosing the bin thresholds and the knots of numeric features, rounded so that they read well."""

from collections.abc import Iterator, Mapping

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from xcskit._utils.typing import BoolArray, FloatArray
from xcskit.schema.datetime import MICROSECONDS_PER_UNIT, round_timestamp_in_gap
from xcskit.schema.feature import Feature
from xcskit.tabular._conditions import MAX_VALUE_BINS

_QUANTILE_BIN_COUNT = 36
_THRESHOLD_QUANTILES = np.concatenate(
    [[0.004, 0.996], np.arange(1, _QUANTILE_BIN_COUNT) / _QUANTILE_BIN_COUNT]
)
_MAX_TREE_THRESHOLDS = MAX_VALUE_BINS - 1 - len(_THRESHOLD_QUANTILES)
_MAX_TREE_CELLS = 100_000
_MIN_TREE_ROWS = 2000
_MAX_TREE_OUTPUTS = 8
_KNOT_QUANTILES = np.array([0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99])
_MAX_FINITE = 1.7e308
_MAX_SIGNIFICANT_DIGITS = 17
_MIN_WIDE_INTEGER_GAP = 5  # a gap this wide always has an integer within the rounding tolerance


def compute_thresholds(
    features: tuple[Feature, ...],
    columns: Mapping[int, FloatArray],
    targets: FloatArray,
    is_search_row: BoolArray,
) -> dict[int, tuple[float, ...]]:
    """Choose increasing thresholds that cut each numeric column into at most `MAX_VALUE_BINS` bins.

    A column of few distinct values gets one bin for each. Any other is cut at quantiles, and at
    the splits of a small regression tree, since quantiles alone would blur a step in the target.

    Args:
        features: All the features of the table.
        columns: The values of the numeric, date and time features, by feature index.
        targets: Shape (row_count, output_count).
        is_search_row: Shape (row_count,). Only the targets of these rows are used.

    Returns:
        The thresholds by feature index. A constant column with no missing value is omitted.
    """
    distinct = {index: np.unique(values[~np.isnan(values)]) for index, values in columns.items()}
    continuous_columns = {
        index: values[is_search_row]
        for index, values in columns.items()
        if len(distinct[index]) > MAX_VALUE_BINS
    }
    tree_targets = targets[is_search_row, :_MAX_TREE_OUTPUTS]
    tree_ranks = _find_tree_split_ranks(continuous_columns, distinct, tree_targets)
    thresholds = {}
    for index, values in columns.items():
        has_missing = np.isnan(values).any()
        if len(distinct[index]) + has_missing > 1:
            gaps = _select_gaps(values, distinct[index], tree_ranks.get(index, []))
            thresholds[index] = _round_thresholds(features[index], distinct[index], gaps)
    return thresholds


def _find_tree_split_ranks(
    columns: Mapping[int, FloatArray], distinct: Mapping[int, FloatArray], targets: FloatArray
) -> dict[int, list[int]]:
    """Return the ranks, among each column's `distinct` values, after which one tree splits it."""
    if not columns:
        return {}
    rows = slice(max(_MAX_TREE_CELLS // len(columns), _MIN_TREE_ROWS))
    ranks = np.column_stack(
        [np.searchsorted(distinct[index], values[rows]) for index, values in columns.items()]
    )
    model = DecisionTreeRegressor(max_leaf_nodes=32, max_depth=6, random_state=0)
    tree = model.fit(ranks, targets[rows]).tree_
    return {
        index: tree.threshold[tree.feature == tree_feature].astype(int).tolist()
        for tree_feature, index in enumerate(columns)
    }


def _select_gaps(
    values: FloatArray, distinct: FloatArray, tree_ranks: list[int]
) -> list[tuple[float, float]]:
    """Return the pairs of adjacent `distinct` values that a threshold will separate."""
    ranks = set(range(len(distinct) - 1))
    if len(distinct) > MAX_VALUE_BINS:
        quantiles = np.nanquantile(values, _THRESHOLD_QUANTILES, method="lower")
        quantile_ranks = np.searchsorted(distinct, quantiles).tolist()
        ranks &= {*quantile_ranks, *tree_ranks[:_MAX_TREE_THRESHOLDS]}
    return [(float(distinct[rank]), float(distinct[rank + 1])) for rank in sorted(ranks)]


def _round_thresholds(
    feature: Feature, distinct: FloatArray, gaps: list[tuple[float, float]]
) -> tuple[float, ...]:
    if feature.value_type in MICROSECONDS_PER_UNIT:
        return tuple(round_timestamp_in_gap(*gap, feature.value_type) for gap in gaps)
    is_integer = not feature.number_format.is_binary and bool((distinct == distinct.round()).all())
    return tuple(round_in_gap(*gap, is_integer=is_integer) for gap in gaps)


def round_in_gap(low: float, high: float, *, is_integer: bool = False) -> float:
    """Return the shortest decimal in [low, high) within a fifth of the width from the middle.

    With `is_integer`, the threshold in a narrow gap is an integer.

    >>> round_in_gap(1.23, 1.91), round_in_gap(3, 4), round_in_gap(3, 4, is_integer=True)
    (1.6, 3.5, 3.0)
    """
    low = max(low, -_MAX_FINITE)
    high = min(high, _MAX_FINITE)
    if is_integer and high - low < _MIN_WIDE_INTEGER_GAP:
        return float((low + high - 1) // 2)
    middle = low / 2 + high / 2  # dividing first avoids overflow
    tolerance = high / 5 - low / 5
    for threshold in _iter_roundings(middle):
        if abs(threshold - middle) <= tolerance and low <= threshold < high:
            return threshold
    return low


def compute_knots(values: FloatArray, min_support: int) -> list[float]:
    """Return increasing round numbers near the quantiles of `values`, for a shape function.

    The first and last knots are the extremes of `values`, except that fewer than `min_support`
    outliers do not move them. With too few finite values, the result is [0.0].
    """
    finite = np.sort(values[np.isfinite(values)])
    if len(finite) < 2 * min_support:
        return [0.0]
    knots = np.unique(finite[_compute_knot_ranks(finite, min_support)])
    half_gaps = np.diff(knots / 2, prepend=-np.inf, append=np.inf)
    tolerances = np.minimum(half_gaps[:-1], half_gaps[1:]) / 4
    if len(knots) > 1:
        # Each end is rounded outwards, by shifting it as far as its tolerance.
        for end, direction in ((0, -1), (-1, 1)):
            is_round = float(f"{knots[end]:.3g}") == knots[end]
            could_overflow = abs(knots[end]) > 1e300
            tolerances[end] = 0.0 if is_round or could_overflow else tolerances[end] / 2
            knots[end] += direction * tolerances[end]
    return list(map(_round_within, knots.tolist(), tolerances.tolist(), strict=True))


def _compute_knot_ranks(sorted_values: FloatArray, min_support: int) -> list[int]:
    """Return the indices in `sorted_values` of the knots of `compute_knots`, before rounding."""
    last_rank = len(sorted_values) - 1
    supported_ends = np.array([min_support - 1, len(sorted_values) - min_support])
    quantile_ranks = np.rint(_KNOT_QUANTILES * last_rank).astype(int).clip(*supported_ends)
    # The values are halved so that their differences cannot overflow.
    halved_ends = sorted_values[supported_ends] / 2
    halved_extremes = sorted_values[[0, -1]] / 2
    max_distance = (halved_ends[1] - halved_ends[0]) / 4
    is_extreme_near = abs(halved_extremes - halved_ends) < max_distance
    quantile_ranks[[0, -1]] = np.where(is_extreme_near, [0, last_rank], supported_ends)
    return quantile_ranks.tolist()


def _round_within(value: float, tolerance: float) -> float:
    """Return the shortest decimal within `tolerance` of `value`, allowing for rounding error."""
    return next(
        rounded for rounded in _iter_roundings(value) if abs(rounded - value) <= 1.001 * tolerance
    )


def _iter_roundings(value: float) -> Iterator[float]:
    """Yield `value` rounded to 1, 2, ... significant digits. The last is exact."""
    for digit_count in range(1, _MAX_SIGNIFICANT_DIGITS + 1):
        yield float(f"{value:.{digit_count}g}")
