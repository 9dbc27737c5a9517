"""Refining a condition by greedy local search, one predicate at a time, in compiled code.

A condition's *gain* is the reduction in loss from one Newton step on its coefficient. The search
maximizes its *score*, which is the gain less the cost of its predicates. Both are in nats.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from xcskit._jit import (
    component,
    count_ones,
    count_trailing_zeros,
    entry_point,
    get_bit_length,
    kernel,
    shared_kernel,
)
from xcskit._jit.arrays import fill
from xcskit._jit.bitset import make_range_mask
from xcskit._utils.typing import BoolArray, FloatArray, IntArray
from xcskit.tabular._conditions import (
    CODE_COUNT,
    MISSING_BIN,
    count_bounds,
    make_full_mask,
    make_value_mask,
)

MAX_PREDICATES = 10
_MAX_STEPS = 20
_MIN_IMPROVEMENT = 1e-6
_MAX_CHARGED_CHOICES = 30
_MIN_HESSIAN_FRACTION = 0.1
_ALL_BINS = -1  # a mask
_RESIDUAL = 0  # the last axis of a histogram
_HESSIAN = 1

type ScoredMask = tuple[float, int]  # the score of a predicate, and its excluded bins


class GainParams(NamedTuple):
    """The parameters of the score.

    Attributes:
        ridge: The penalty on the coefficient.
        total_hessian: The sum of the hessians of all the rows.
        allows_negative: Whether a negative coefficient counts as a gain.
        predicate_cost: The cost of each predicate.
        choice_weight: Multiplies the description length of a predicate's bounds or categories.
    """

    ridge: float
    total_hessian: float
    allows_negative: bool
    predicate_cost: float = 0.0
    choice_weight: float = 0.0


@component()
class BinnedDataset(NamedTuple):
    """Bin codes in both memory layouts, and the workspace of `refine_condition`."""

    codes_by_row: IntArray
    codes_by_column: IntArray
    bin_counts: IntArray
    is_ordered: BoolArray
    choice_lengths: FloatArray  # for each column, the description length of a bound or category
    failure_counts: IntArray  # for each row, the number of predicates that it fails
    listed_rows: IntArray
    residuals: FloatArray
    hessians: FloatArray
    histograms: FloatArray  # of each column, over the rows that pass all the other columns
    index_buffer: IntArray

    @classmethod
    def from_codes(cls, codes: IntArray, bin_counts: IntArray, is_ordered: BoolArray) -> Self:
        """Copy `codes`, a uint8 array of shape (row_count, column_count)."""
        row_count, column_count = codes.shape
        return cls(
            codes_by_row=codes.copy("C"),
            codes_by_column=codes.T.copy("C"),
            bin_counts=bin_counts,
            is_ordered=is_ordered,
            choice_lengths=np.log(np.clip(bin_counts - 1, 1, _MAX_CHARGED_CHOICES)),
            failure_counts=np.zeros(row_count, np.uint8),
            listed_rows=np.zeros(row_count, np.uint32),
            residuals=np.zeros(row_count),
            hessians=np.zeros(row_count),
            histograms=np.zeros((column_count, CODE_COUNT, 2)),
            index_buffer=np.zeros(CODE_COUNT, np.int64),
        )


@entry_point
def refine_condition(
    dataset: BinnedDataset,
    masks: IntArray,
    residuals: FloatArray,
    hessians: FloatArray,
    params: GainParams,
) -> float:
    """Apply the best change of one predicate for as long as the score rises.

    Args:
        dataset: The rows. Its workspace is overwritten.
        masks: The dense condition, shape (column_count,), which is changed in place. The search
            adds a predicate to an empty condition, and never removes the last one.
        residuals: Shape (row_count,).
        hessians: Shape (row_count,).
        params: The parameters of the score.

    Returns:
        The score of the final condition.
    """
    _quantize_values(residuals, dataset.residuals)
    _quantize_values(hessians, dataset.hessians)
    for column in range(len(masks)):
        for code in range(CODE_COUNT):
            dataset.histograms[column, code, _RESIDUAL] = 0.0
            dataset.histograms[column, code, _HESSIAN] = 0.0
    _count_failures(dataset, masks)
    predicate_count = _update_histograms(dataset, masks, _list_rows(dataset, 0, _ALL_BINS), 1.0)
    score = 0.0
    for step in range(_MAX_STEPS):
        total_cost = 0.0
        for column in range(len(masks)):
            total_cost += _compute_cost(dataset, column, masks[column], params)
        score = _compute_current_gain(dataset.histograms[0], masks[0], params) - total_cost

        best_score = score + _MIN_IMPROVEMENT if predicate_count else -math.inf
        best_column = -1
        best_mask = 0
        for column in range(len(masks)):
            if not masks[column] and predicate_count >= MAX_PREDICATES:
                continue
            if dataset.is_ordered[column]:
                new_score, new_mask = _find_best_range(dataset, column, masks[column], params)
            else:
                new_score, new_mask = _find_best_categories(dataset, column, params)
            new_score -= total_cost - _compute_cost(dataset, column, masks[column], params)
            if new_score > best_score and (new_mask or predicate_count > 1):
                best_score = new_score
                best_column = column
                best_mask = new_mask
        if best_column < 0 or step == _MAX_STEPS - 1:
            break

        # Only the rows in the bins that change have to be removed and added again.
        moved_count = _list_rows(dataset, best_column, masks[best_column] ^ best_mask)
        _update_histograms(dataset, masks, moved_count, -1.0)
        masks[best_column] = best_mask
        _count_failures(dataset, masks)
        predicate_count = _update_histograms(dataset, masks, moved_count, 1.0)
    return score


@kernel
def compute_gain(params: GainParams, residual: float, hessian: float) -> float:
    """Return the gain of a condition from the sums of its rows' residuals and hessians."""
    # The intercept moves in the opposite direction, which reduces the effective hessian.
    effective_hessian = max(
        hessian * (1.0 - hessian / params.total_hessian), _MIN_HESSIAN_FRACTION * hessian
    )
    denominator = effective_hessian + params.ridge
    is_allowed = params.allows_negative or residual > 0
    return 0.5 * residual * residual / denominator if is_allowed else 0.0


@kernel
def _compute_current_gain(histogram: FloatArray, mask: int, params: GainParams) -> float:
    """Return the gain of the condition, from the histogram and the mask of any one column."""
    residual = 0.0
    hessian = 0.0
    for code in range(CODE_COUNT):
        if not mask >> code & 1:
            residual += histogram[code, _RESIDUAL]
            hessian += histogram[code, _HESSIAN]
    return compute_gain(params, residual, hessian)


@kernel
def _compute_cost(dataset: BinnedDataset, column: int, mask: int, params: GainParams) -> float:
    """Return the cost of the predicate that excludes `mask`, or 0 if that is empty."""
    if mask == 0:
        return 0.0
    bin_count = dataset.bin_counts[column]
    if dataset.is_ordered[column]:
        choice_count = count_bounds(mask, bin_count)
    else:
        included_count = count_ones(make_value_mask(bin_count) & ~mask)
        choice_count = min(included_count, bin_count - included_count)
    choice_cost = params.choice_weight * max(choice_count, 1) * dataset.choice_lengths[column]
    return params.predicate_cost + choice_cost


@kernel
def _quantize_values(values: FloatArray, quantized: FloatArray) -> None:
    """Round to multiples of one unit, so that sums are exact and an emptied bin is exactly 0."""
    # Adding and then subtracting `offset` discards the bits below `unit`, its float64 spacing.
    offset = 0.0
    for value in values:
        offset += 4 * abs(value)
    unit = (offset + offset * 2.0**-52) - offset
    for row in range(len(values)):
        rounded = (values[row] + offset) - offset
        quantized[row] = rounded if rounded or values[row] <= 0 else unit  # stays positive


@kernel
def _count_failures(dataset: BinnedDataset, masks: IntArray) -> None:
    failure_counts = dataset.failure_counts
    fill(failure_counts, 0)
    for column in range(len(masks)):
        mask = masks[column]
        codes = dataset.codes_by_column[column]
        if mask:
            for row in range(len(failure_counts)):
                failure_counts[row] += (mask >> codes[row]) & 1


@kernel
def _list_rows(dataset: BinnedDataset, column: int, mask: int) -> int:
    """Fill `listed_rows`, without branching, with the rows in the bins of `mask`; count them."""
    codes = dataset.codes_by_column[column]
    count = np.uint64(0)
    for row in range(len(codes)):
        dataset.listed_rows[count] = row
        count += np.uint64(mask >> int(codes[row]) & 1)
    return int(count)


@shared_kernel
def _update_histograms(dataset: BinnedDataset, masks: IntArray, row_count: int, sign: float) -> int:
    """Add `sign` times each listed row to each column for which it passes all other predicates.

    Return the number of predicates.
    """
    histograms = dataset.histograms.flat  # flat, so that the strides are constants
    tested_columns = dataset.index_buffer
    predicate_count = 0
    for column in range(len(masks)):
        if masks[column] and predicate_count < len(tested_columns):
            tested_columns[predicate_count] = column
            predicate_count += 1
    for row in dataset.listed_rows[:row_count]:
        codes = dataset.codes_by_row[row]
        residual = sign * dataset.residuals[row]
        hessian = sign * dataset.hessians[row]
        # With no failure it adds to every column, and with one only to the column that it fails.
        start = 0
        stop = len(codes) * (dataset.failure_counts[row] == 0)
        if dataset.failure_counts[row] == 1:
            for column in tested_columns[:predicate_count]:
                start += column * (masks[column] >> codes[column] & 1)
            stop = start + 1
        for column in range(start, stop):
            cell = 2 * (column * CODE_COUNT + int(codes[np.uint64(column)]))
            new_residual = histograms[cell + _RESIDUAL] + residual
            new_hessian = histograms[cell + _HESSIAN] + hessian
            histograms[cell + _RESIDUAL] = new_residual
            histograms[cell + _HESSIAN] = new_hessian
    return predicate_count


@kernel
def _find_best_range(
    dataset: BinnedDataset, column: int, mask: int, params: GainParams
) -> ScoredMask:
    """Try matching only missing values, each one-sided range, and moving one end of the range."""
    histogram = dataset.histograms[column]
    last_code = dataset.bin_counts[column] - 1
    all_values = make_range_mask(0, last_code)
    gain = compute_gain(params, histogram[MISSING_BIN, _RESIDUAL], histogram[MISSING_BIN, _HESSIAN])
    best = (gain - _compute_cost(dataset, column, all_values, params), all_values)
    best = _scan_ranges(dataset, column, 0, 1, params, best)
    best = _scan_ranges(dataset, column, last_code, -1, params, best)
    included = all_values & ~mask
    if included:
        low = count_trailing_zeros(included)
        high = get_bit_length(included) - 1
        if low > 0:
            best = _scan_ranges(dataset, column, low, 1, params, best)
        if high < last_code:
            best = _scan_ranges(dataset, column, high, -1, params, best)
    return best


@shared_kernel
def _scan_ranges(
    dataset: BinnedDataset,
    column: int,
    start: int,
    direction: int,
    params: GainParams,
    best: ScoredMask,
) -> ScoredMask:
    """Improve on `best` with each range that begins at `start`, with or without missing values."""
    best_score, best_mask = best
    histogram = dataset.histograms[column]
    last_code = dataset.bin_counts[column] - 1
    all_bins = make_range_mask(0, last_code) | 1 << MISSING_BIN
    for includes_missing in range(2):
        # If no row is missing, the only reason to include that bin is to remove the predicate.
        is_removal_only = includes_missing and histogram[MISSING_BIN, _HESSIAN] == 0
        if is_removal_only and (start, direction) != (0, 1):
            break
        residual = includes_missing * histogram[MISSING_BIN, _RESIDUAL]
        hessian = includes_missing * histogram[MISSING_BIN, _HESSIAN]
        end = start
        last_occupied = start
        while 0 <= end <= last_code:
            residual += histogram[end, _RESIDUAL]
            hessian += histogram[end, _HESSIAN]
            gain = compute_gain(params, residual, hessian)
            if gain >= best_score:
                if histogram[end, _HESSIAN] > 0:
                    last_occupied = end
                # A run of empty bins is cut in its middle.
                middle = (last_occupied + end + (direction < 0)) // 2
                cut = end if end in (0, last_code) else middle
                included = make_range_mask(min(start, cut), max(start, cut))
                mask = all_bins & ~(included | includes_missing << MISSING_BIN)
                score = gain - _compute_cost(dataset, column, mask, params)
                if score >= best_score and not (is_removal_only and mask):
                    best_score = score
                    best_mask = mask
            end += direction
    return best_score, best_mask


@kernel
def _find_best_categories(dataset: BinnedDataset, column: int, params: GainParams) -> ScoredMask:
    """Try each prefix and each suffix of the categories, in order of their mean residual."""
    histogram = dataset.histograms[column]
    sorted_codes = dataset.index_buffer
    occupied = _sort_occupied_bins(histogram, params.ridge, sorted_codes)
    occupied_count = count_ones(occupied)
    all_bins = make_full_mask(dataset.bin_counts[column])
    best_score = -math.inf
    best_mask = 0
    for is_prefix in range(2):
        residual = 0.0
        hessian = 0.0
        included = 0
        for index in range(occupied_count):
            code = sorted_codes[index if is_prefix else occupied_count - 1 - index]
            residual += histogram[code, _RESIDUAL]
            hessian += histogram[code, _HESSIAN]
            included |= 1 << code
            # Empty bins join the larger side, so that the predicate lists the smaller one.
            is_smaller_side = 2 * (index + 1) <= occupied_count
            mask = (all_bins if is_smaller_side else occupied) & ~included
            if mask and not occupied >> MISSING_BIN & 1:
                mask |= 1 << MISSING_BIN
            gain = compute_gain(params, residual, hessian)
            score = gain - _compute_cost(dataset, column, mask, params)
            if score > best_score:
                best_score = score
                best_mask = mask
    return best_score, best_mask


@kernel
def _sort_occupied_bins(histogram: FloatArray, ridge: float, sorted_codes: IntArray) -> int:
    """Insertion-sort the non-empty bins by decreasing mean residual, and return their mask."""
    occupied = 0
    for code in range(CODE_COUNT):
        if histogram[code, _HESSIAN] > 0:
            mean = _compute_mean_residual(histogram, code, ridge)
            index = count_ones(occupied)
            while (
                index and _compute_mean_residual(histogram, sorted_codes[index - 1], ridge) < mean
            ):
                sorted_codes[index] = sorted_codes[index - 1]
                index -= 1
            sorted_codes[index] = code
            occupied |= 1 << code
    return occupied


@kernel
def _compute_mean_residual(histogram: FloatArray, code: int, ridge: float) -> float:
    return histogram[code, _RESIDUAL] / (histogram[code, _HESSIAN] + ridge)
