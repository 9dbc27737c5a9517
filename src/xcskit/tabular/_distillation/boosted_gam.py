"""A generalized additive model, boosted in smooth steps like GAMBoost (Tutz and Binder, 2006)."""

import threading
from typing import NamedTuple

import numpy as np

from xcskit._jit import entry_point, kernel
from xcskit._utils.typing import FloatArray, IntArray
from xcskit.tabular._conditions import CODE_COUNT
from xcskit.tabular._distillation.boosting import (
    MAX_CELL_VISITS,
    BoostingProblem,
    BoostingState,
    BoostingTable,
    run_boosting,
)

_MIN_ROUNDS = 12
_MAX_ROUNDS = 90
_MAX_ROUNDS_WITHOUT_IMPROVEMENT = 5
# One geometric schedule first raises the learning rate, and from 1 on lowers the smoothness.
_SCHEDULE_RANGE = (0.02, 200)
_MAX_LEARNING_RATE = 0.8
_INITIAL_SMOOTHNESS = 0.3
_CLASSIFICATION_RIDGE = 1.0
_REGRESSION_RIDGE = 4.0
_HALF_SHRINKAGE_GAIN = 0.5  # a column of this gain takes half a step
# The fractions of a Newton step that are taken for an unordered bin, a slope and the intercept.
_BIN_STEP_FRACTION = 0.4
_SLOPE_STEP_FRACTION = 0.25
_INTERCEPT_STEP_FRACTION = 0.3


class BoostedGam(NamedTuple):
    """The result of `fit_boosted_gam`."""

    scores: FloatArray  # (model_count, output_count, row_count)
    column_gains: FloatArray  # the total gain of each column, in the folds' models


class _GamStepParams(NamedTuple):
    learning_rate: float
    smoothness: float
    ridge: float
    noise_variance: float


class _GamWorkspace(NamedTuple):
    """Arrays with an entry for each bin of the current column."""

    residual_sums: FloatArray
    hessian_sums: FloatArray
    steps: FloatArray
    buffer: FloatArray


def fit_boosted_gam(
    problem: BoostingProblem, rng: np.random.Generator, cancellation: threading.Event | None = None
) -> BoostedGam:
    """Boost a shape function for each column. `cancellation` is passed to `run_boosting`."""
    table = problem.table
    model_count, output_count, row_count = problem.shape
    cells_per_round = 2 * model_count * row_count * output_count * problem.model_columns.shape[1]
    round_count = int(np.clip(MAX_CELL_VISITS / cells_per_round, _MIN_ROUNDS, _MAX_ROUNDS))
    schedule = np.geomspace(*_SCHEDULE_RANGE, round_count).tolist()
    ridge = _CLASSIFICATION_RIDGE if problem.sample.loss.is_classifier else _REGRESSION_RIDGE

    column_count = len(table.codes)
    shape_count = column_count if table.directions.any() else 0
    monotonic_shapes = np.zeros((model_count, output_count, shape_count, CODE_COUNT))
    column_gains = np.zeros(column_count)
    workspace = _GamWorkspace(*np.zeros((4, CODE_COUNT)))

    def add_step(round_index: int, state: BoostingState, noise_variance: float) -> None:
        params = _GamStepParams(
            learning_rate=min(schedule[round_index], _MAX_LEARNING_RATE),
            smoothness=_INITIAL_SMOOTHNESS / max(schedule[round_index], 1),
            ridge=ridge,
            noise_variance=noise_variance,
        )
        columns = rng.permuted(problem.model_columns, axis=1)
        _update_shapes(table, columns, state, params, workspace, monotonic_shapes, column_gains)

    scores = run_boosting(
        problem.sample, add_step, round_count, _MAX_ROUNDS_WITHOUT_IMPROVEMENT, cancellation
    )
    return BoostedGam(scores, column_gains)


@entry_point
def _update_shapes(
    table: BoostingTable,
    model_columns: IntArray,
    state: BoostingState,
    params: _GamStepParams,
    workspace: _GamWorkspace,
    monotonic_shapes: FloatArray,
    column_gains: FloatArray,
) -> None:
    """Take a step in each column in turn. `monotonic_shapes` sums a constrained column's steps."""
    residual_sums, hessian_sums, steps, _ = workspace
    for model in range(len(model_columns)):
        is_fold_model = model < len(model_columns) - 1
        for output in range(state.residuals.shape[1]):
            residuals = state.residuals[model, output]
            hessians = state.hessians[model, output]
            scores = state.scores[model, output]
            for column in model_columns[model]:
                codes = table.codes[column]
                for code in range(CODE_COUNT):
                    residual_sums[code] = 0.0
                    hessian_sums[code] = 0.0
                for row in range(len(codes)):
                    residual_sums[codes[row]] += residuals[row]
                    hessian_sums[codes[row]] += hessians[row]
                gain = _compute_steps(table, column, params, workspace) / params.noise_variance
                # A column of low gain takes a shorter step, as under the non-negative garrote.
                step_size = params.learning_rate * gain / (gain + _HALF_SHRINKAGE_GAIN)
                if is_fold_model:
                    column_gains[column] += step_size * gain
                for code in range(CODE_COUNT):
                    steps[code] *= step_size
                if table.directions[column]:
                    shape = monotonic_shapes[model, output, column]
                    _make_steps_monotonic(table, column, shape, workspace)
                for row in range(len(codes)):
                    scores[row] += steps[codes[row]]
                    residuals[row] -= hessians[row] * steps[codes[row]]


@kernel
def _compute_steps(
    table: BoostingTable, column: int, params: _GamStepParams, workspace: _GamWorkspace
) -> float:
    """Write a damped Newton step for each bin to the workspace, and return the gain."""
    residual_sums, hessian_sums, steps, _ = workspace
    ridge = params.ridge
    total_residual = 0.0
    total_hessian = 1e-9
    for code in range(CODE_COUNT):
        total_residual += residual_sums[code]
        total_hessian += hessian_sums[code]
    for code in range(CODE_COUNT):
        residual_sums[code] -= hessian_sums[code] * total_residual / total_hessian
        damped_hessian = hessian_sums[code] + ridge + 8 * ridge * params.smoothness
        steps[code] = _BIN_STEP_FRACTION * residual_sums[code] / damped_hessian
    bin_count = table.bin_counts[column]
    if table.is_ordered[column] and bin_count > 2:
        _solve_smooth_steps(bin_count, params.smoothness, total_hessian, workspace)
        _add_slope_steps(table.bin_values[column], bin_count, ridge, total_hessian, workspace)
    gain = 0.0
    for code in range(CODE_COUNT):
        gain += steps[code] * residual_sums[code]
        steps[code] += _INTERCEPT_STEP_FRACTION * total_residual / total_hessian
    return max(gain, 0.0)


@kernel
def _solve_smooth_steps(
    bin_count: int, smoothness: float, total_hessian: float, workspace: _GamWorkspace
) -> None:
    """Solve for Newton steps with a penalty on adjacent differences, by the Thomas algorithm."""
    residual_sums, hessian_sums, steps, factors = workspace
    penalty = smoothness * bin_count * total_hessian
    for code in range(bin_count):
        neighbor_count = int(code > 0) + int(code < bin_count - 1)
        pivot = hessian_sums[code] + 1e-6 * total_hessian + penalty * neighbor_count
        right_side = residual_sums[code]
        if code:
            pivot -= penalty * factors[code - 1]
            right_side += penalty * steps[code - 1]
        factors[code] = penalty / pivot
        steps[code] = right_side / pivot
    for code in range(bin_count - 2, -1, -1):
        steps[code] += factors[code] * steps[code + 1]


@kernel
def _add_slope_steps(
    bin_values: FloatArray,
    bin_count: int,
    ridge: float,
    total_hessian: float,
    workspace: _GamWorkspace,
) -> None:
    """Add a step on the linear trend, which the penalty on differences would shrink too much."""
    residual_sums, hessian_sums, steps, _ = workspace
    weighted_sum = 0.0
    for code in range(CODE_COUNT):
        weighted_sum += hessian_sums[code] * bin_values[code]
    mean_value = weighted_sum / total_hessian
    covariance = 0.0
    variance = 1e-9
    for code in range(bin_count):
        covariance += residual_sums[code] * (bin_values[code] - mean_value)
        variance += hessian_sums[code] * (bin_values[code] - mean_value) ** 2
    slope = _SLOPE_STEP_FRACTION * covariance / (variance + ridge)
    for code in range(bin_count):
        steps[code] += slope * (bin_values[code] - mean_value)


@kernel
def _make_steps_monotonic(
    table: BoostingTable, column: int, shape: FloatArray, workspace: _GamWorkspace
) -> None:
    """Replace `shape` by the isotonic regression of `shape + steps`, and `steps` by the change."""
    _, hessian_sums, steps, isotonic = workspace
    bin_count = table.bin_counts[column]
    sign = table.directions[column]
    # The max-min formula: the maximum over starts, of the minimum over ends, of the weighted mean.
    for code in range(bin_count):
        isotonic[code] = -np.inf
        for start in range(code + 1):
            weighted_sum = 0.0
            total_weight = 0.0
            min_mean = np.inf
            for end in range(start, bin_count):
                weight = hessian_sums[end] + 1e-9
                weighted_sum += weight * sign * (shape[end] + steps[end])
                total_weight += weight
                if end >= code:
                    min_mean = min(min_mean, weighted_sum / total_weight)
            isotonic[code] = max(isotonic[code], min_mean)
    for code in range(bin_count):
        steps[code] = sign * isotonic[code] - shape[code]
        shape[code] = sign * isotonic[code]
