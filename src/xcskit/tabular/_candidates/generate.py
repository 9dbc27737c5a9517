"""Generating candidate basis functions: initially, and again as the residuals change."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from xcskit._utils.typing import FloatArray
from xcskit.tabular._binning import BinnedSample
from xcskit.tabular._candidates.basis import BasisFunction, CandidateSet, ConditionEvaluator, Ramp
from xcskit.tabular._candidates.local_search import GainParams
from xcskit.tabular._conditions import (
    CODE_COUNT,
    MISSING_BIN,
    BinPredicate,
    Condition,
    make_predicate,
)
from xcskit.tabular._interactions import Interactions
from xcskit.tabular._thresholds import compute_knots

# With more outputs than this, each is served separately, so that none is left without terms.
MAX_JOINT_OUTPUTS = 12
_MAX_CUTS = 16  # of one column
_MAX_CUTS_WITH_RAMPS = 4
_MAX_SINGLE_CATEGORIES = 12
_MAX_SORTING_OUTPUTS = 4  # by whose means the categories are sorted
_CATEGORY_PRIOR_ROWS = 5  # shrinks the mean of a small category
_BASE_REFINED_COUNT = 4  # conditions in each round, plus one for each output
_START_STRIDE = 3  # conditions of adjacent rank are often similar
# A predicate must bring this fraction of the highest gain.
_JOINT_GAIN_FRACTION = 1 / 16
_SEPARATE_GAIN_FRACTION = 1 / 64
_MAX_NEW_SLOPES = 12  # in each round
_MAX_SLOPE_CONDITIONS = 120
_MAX_SLOPE_PREDICATES = 2


def make_ramps(evaluator: ConditionEvaluator, column: int, values: FloatArray) -> list[Ramp]:
    """Return the ramps from the first knot of `column` to each other. The last spans all of them.

    `values` are the column's values before imputation.
    """
    first_knot, *knots = compute_knots(values, evaluator.min_support)
    ramps = [Ramp(column, first_knot, knot) for knot in knots]
    if not evaluator.directions[column]:
        return ramps
    # A monotonic shape has coefficients of one sign, so it needs these to become steeper.
    return [Ramp(column, knot, knots[-1]) for knot in knots[:-1]] + ramps


def iter_single_predicates(
    evaluator: ConditionEvaluator, column: int, targets: FloatArray, *, has_ramps: bool
) -> Iterator[BinPredicate]:
    """Yield a test for missing values, and then a few cuts or sets of categories of `column`.

    Args:
        evaluator: The rows and the columns.
        column: An index in `evaluator.columns`.
        targets: Shape (output_count, row_count). Categories are grouped by their mean target.
        has_ramps: Whether the column also has ramps, and so needs fewer cuts.
    """
    bin_count = evaluator.mappers[column].bin_count
    yield make_predicate(column, bin_count, [MISSING_BIN])
    if evaluator.mappers[column].is_ordered:
        max_cuts = _MAX_CUTS_WITH_RAMPS if has_ramps else _MAX_CUTS
        for cut in range(1, bin_count, math.ceil(bin_count / max_cuts)):
            yield column, (1 << cut) - 1
        return
    codes = evaluator.codes[column]
    counts = np.bincount(codes, minlength=CODE_COUNT)[:bin_count]
    for code in np.argsort(-counts, kind="stable")[:_MAX_SINGLE_CATEGORIES].tolist():
        yield make_predicate(column, bin_count, [code])
    for output_targets in targets[:_MAX_SORTING_OUTPUTS]:
        sums = np.bincount(codes, output_targets - output_targets.mean(), CODE_COUNT)[:bin_count]
        means = sums / (counts + _CATEGORY_PRIOR_ROWS)
        sorted_codes = np.argsort(means, kind="stable").tolist()
        for cut in range(2, bin_count - 1, math.ceil(bin_count / _MAX_CUTS)):
            is_below_mean = means[sorted_codes[cut]] < 0
            included_codes = sorted_codes[:cut] if is_below_mean else sorted_codes[cut:]
            yield make_predicate(column, bin_count, included_codes)


def iter_interaction_cells(interactions: Interactions, binned: BinnedSample) -> Iterator[Condition]:
    """Yield a condition for each combination of the levels of each group of interacting columns."""

    def iter_level_predicates(column: int) -> Iterator[BinPredicate]:
        levels = interactions.levels[column]
        for level in np.unique(levels):
            included_codes = np.unique(binned.codes[column][levels == level]).tolist()
            yield make_predicate(column, binned.mappers[column].bin_count, included_codes)

    for group in interactions.groups:
        yield from itertools.product(*map(iter_level_predicates, group))


def add_refined_conditions(
    candidates: CandidateSet,
    residuals: FloatArray,
    hessians: FloatArray,
    complexity_penalty: float,
    ridge: float,
) -> None:
    """Refine the most promising conditions of `candidates`, and add the results to it.

    Args:
        candidates: The set to extend.
        residuals: Shape (output_count, row_count).
        hessians: Shape (output_count, row_count).
        complexity_penalty: The minimum cost of a predicate, in nats.
        ridge: The penalty on a coefficient.
    """
    indices = candidates.list_indicators()
    if not indices:
        return
    values = candidates.values[: indices[-1] + 1]
    residual_sums = (residuals.astype(np.float32) @ values.T)[:, indices]
    hessian_sums = (hessians.astype(np.float32) @ values.T)[:, indices]
    total_hessians = hessians.sum(axis=1, keepdims=True) + 1e-9
    effective_hessians = hessian_sums * (1 - hessian_sums / total_hessians).clip(0.05)
    gains = residual_sums**2 / (effective_hessians + ridge)
    for start, output, min_gain in _iter_starts(gains):
        params = GainParams(
            ridge,
            total_hessian=float(total_hessians[output, 0]),
            allows_negative=True,
            predicate_cost=float(complexity_penalty + min_gain),
        )
        condition = candidates.basis_functions[indices[start]].condition
        refined = candidates.evaluator.refine_condition(
            condition, residuals[output], hessians[output], params
        )
        candidates.add_conditions([refined])


def _iter_starts(gains: FloatArray) -> Iterator[tuple[int, int, float]]:
    """Yield the condition, the output and the minimum gain per predicate of each local search.

    `gains` has shape (output_count, condition_count).
    """
    output_count = len(gains)
    if output_count > MAX_JOINT_OUTPUTS:
        for output, output_gains in enumerate(gains):
            yield output_gains.argmax(), output, output_gains.max() * _SEPARATE_GAIN_FRACTION
        return
    starts = np.argsort(-gains.max(axis=0), kind="stable")[::_START_STRIDE]
    for start in starts[: _BASE_REFINED_COUNT + output_count]:
        yield start, int(gains[:, start].argmax()), float(gains.max()) * _JOINT_GAIN_FRACTION


def add_slopes(
    candidates: CandidateSet,
    indicators: Iterable[int],
    ramps: Sequence[Ramp],
    residuals: FloatArray,
    hessians: FloatArray,
    ridge: float,
) -> None:
    """Add the best products of a short condition and a ramp, for the output of highest error.

    Args:
        candidates: The set to extend.
        indicators: The indices of the candidates whose conditions are tried, in order of priority.
        ramps: One for each column that may have a slope, spanning that column.
        residuals: Shape (output_count, row_count).
        hessians: Shape (output_count, row_count).
        ridge: The penalty on a coefficient.
    """
    conditions = {index: candidates.basis_functions[index].condition for index in indicators}
    indices = [index for index in conditions if len(conditions[index]) <= _MAX_SLOPE_PREDICATES]
    indices = indices[:_MAX_SLOPE_CONDITIONS]
    if not (ramps and indices):
        return
    numeric_values = candidates.evaluator.numeric_values
    ramp_values = np.array(
        [numeric_values[column].clip(low, high) / (high - low) for column, low, high in ramps]
    )
    output = np.square(residuals).sum(axis=1).argmax()
    gains = _compute_slope_gains(
        candidates.values[indices],
        (ramp_values - ramp_values.mean(axis=1, keepdims=True)).astype(np.float32),
        residuals[output].astype(np.float32),
        hessians[output].astype(np.float32),
        ridge,
    )
    # Some of the best are invalid or already present, so more are tried than are added.
    best_cells = np.argsort(-gains, axis=None, kind="stable")[: 3 * _MAX_NEW_SLOPES]
    slopes = (
        BasisFunction(conditions[indices[condition_index]], ramps[ramp_index])
        for condition_index, ramp_index in zip(*np.unravel_index(best_cells, gains.shape))
    )
    candidates.add_functions(slopes, _MAX_NEW_SLOPES)


def _compute_slope_gains(
    indicators: FloatArray,
    ramp_values: FloatArray,
    residuals: FloatArray,
    hessians: FloatArray,
    ridge: float,
) -> FloatArray:
    """Regress the residuals on each ramp within each condition; shape (conditions, ramps)."""
    weight_sums = (indicators @ hessians + 1e-6)[:, None]
    means = indicators @ (ramp_values * hessians).T / weight_sums
    variances = indicators @ (ramp_values * ramp_values * hessians).T - weight_sums * means**2
    residual_sums = (indicators @ residuals)[:, None]
    covariances = indicators @ (ramp_values * residuals).T - means * residual_sums
    return covariances**2 / (variances.clip(0) + ridge)
