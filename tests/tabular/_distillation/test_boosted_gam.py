import numpy as np
import pytest
from scipy.optimize import isotonic_regression
from support.tabular import draw_codes, draw_noise, make_boosting_problem

from xcskit.tabular._conditions import CODE_COUNT
from xcskit.tabular._distillation.boosted_gam import (
    _add_slope_steps,
    _GamWorkspace,
    _make_steps_monotonic,
    _solve_smooth_steps,
    fit_boosted_gam,
)

BIN_COUNT = 5
CODES = draw_codes(2, 60, BIN_COUNT)
RESIDUAL_SUMS = np.array([3.0, -1.0, 2.0, -4.0, 0.5])
HESSIAN_SUMS = np.array([1.0, 4.0, 2.0, 3.0, 5.0])


@pytest.fixture
def workspace():
    workspace = _GamWorkspace(*np.zeros((4, CODE_COUNT)))
    workspace.residual_sums[:BIN_COUNT] = RESIDUAL_SUMS
    workspace.hessian_sums[:BIN_COUNT] = HESSIAN_SUMS
    return workspace


def fit_gam(codes, targets, **options):
    problem = make_boosting_problem(codes, targets, bin_count=BIN_COUNT, **options)
    return fit_boosted_gam(problem, np.random.default_rng(0))


@pytest.mark.parametrize("is_ordered", [True, False])
def test_additive_function_is_recovered(is_ordered):
    targets = (CODES[0] - 2.0) ** 2 + CODES[1]
    scores = fit_gam(CODES, targets, is_ordered=is_ordered).scores
    assert np.mean((scores[-1, 0] - targets) ** 2) < 0.05 * targets.var()


def test_relevant_column_has_most_of_the_gain():
    gains = fit_gam(CODES, CODES[1] + draw_noise(60, 0.5)).column_gains
    assert gains[1] > 10 * gains[0]


def test_constrained_shape_does_not_decrease():
    targets = np.array([1.0, 0.0, 3.0, 2.0, 4.0])[CODES[0]]
    scores = fit_gam(CODES[:1], targets, direction=1).scores[-1, 0]
    increments = np.diff(scores[np.argsort(CODES[0])])
    assert increments.min() > -1e-6
    assert increments.sum() > 2


def test_smooth_steps_solve_the_penalized_system(workspace):
    total_hessian = HESSIAN_SUMS.sum()
    differences = np.diff(np.eye(BIN_COUNT), axis=0)
    penalty = 0.1 * BIN_COUNT * total_hessian * differences.T @ differences
    expected = np.linalg.solve(np.diag(HESSIAN_SUMS) + penalty, RESIDUAL_SUMS)
    _solve_smooth_steps(BIN_COUNT, 0.1, total_hessian, workspace)
    assert workspace.steps[:BIN_COUNT] == pytest.approx(expected, abs=1e-5)


def test_slope_step_is_a_quarter_of_the_least_squares_slope(workspace):
    bin_values = np.arange(float(CODE_COUNT))
    means = RESIDUAL_SUMS / HESSIAN_SUMS
    slope, _ = np.polyfit(bin_values[:BIN_COUNT], means, 1, w=np.sqrt(HESSIAN_SUMS))
    _add_slope_steps(bin_values, BIN_COUNT, 0.0, HESSIAN_SUMS.sum(), workspace)
    assert np.diff(workspace.steps[:BIN_COUNT]) == pytest.approx([slope / 4] * 4)


@pytest.mark.parametrize("direction", [1, -1])
def test_monotonic_shape_equals_isotonic_regression(workspace, direction):
    table = make_boosting_problem(
        CODES, np.zeros(60), bin_count=BIN_COUNT, direction=direction
    ).table
    workspace.steps[:BIN_COUNT] = RESIDUAL_SUMS
    shape = np.zeros(CODE_COUNT)
    _make_steps_monotonic(table, 0, shape, workspace)
    expected = isotonic_regression(RESIDUAL_SUMS, weights=HESSIAN_SUMS, increasing=direction > 0).x
    assert shape[:BIN_COUNT] == pytest.approx(expected, abs=1e-8)
