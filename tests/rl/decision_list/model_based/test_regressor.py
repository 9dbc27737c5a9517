import numpy as np
import pytest

from xcskit.rl.decision_list.model_based.dynamics import BUCKET_COUNT
from xcskit.rl.decision_list.model_based.regressor import (
    RULE_CAPACITY,
    build_match_index,
    enumerate_monomials,
    fit_regressor,
    fit_trend,
    sample_rows_by_rarity,
)

INPUTS = np.linspace(0, 1, 101)[:, None]
CENTERED_INPUTS = 2 * INPUTS - 1


@pytest.mark.parametrize(
    ("input_count", "row_count", "expected_count"),
    [(2, 10, 3), (2, 60, 6), (2, 100, 10), (7, 10**6, 36), (100, 10**6, 101)],
)
def test_enumerate_monomials_limits_the_degree(input_count, row_count, expected_count):
    assert len(enumerate_monomials(input_count, row_count)) == expected_count


def test_enumerate_monomials_builds_each_product_once():
    primes = [2, 3]
    values = [1]
    for earlier_monomial, input_index in enumerate_monomials(2, 100)[1:]:
        values.append(values[earlier_monomial] * primes[input_index])
    assert values == [1, 2, 3, 4, 6, 9, 8, 12, 18, 27]


def test_fit_trend_recovers_a_cubic():
    targets = 1 - 2 * CENTERED_INPUTS + 3 * CENTERED_INPUTS**3
    coefficients, residuals = fit_trend(INPUTS, targets, enumerate_monomials(1, 100))
    assert coefficients[:, 0] == pytest.approx([1, -2, 0, 3], abs=0.01)
    assert abs(residuals).max() < 0.01


def test_fit_trend_leaves_outliers_in_the_residuals():
    targets = CENTERED_INPUTS.copy()
    targets[-3:] += 10
    coefficients, residuals = fit_trend(INPUTS, targets, enumerate_monomials(1, 10))
    assert coefficients[:, 0] == pytest.approx([0, 1], abs=0.02)
    assert residuals[-1, 0] == pytest.approx(10, abs=0.05)


def test_sample_rows_by_rarity_oversamples_a_sparse_cell():
    inputs = np.repeat([0.1, 0.9], [990, 10])[:, None]
    rows = sample_rows_by_rarity(inputs, np.random.default_rng(0))
    expected_fraction = 10**0.65 / (10**0.65 + 990**0.65)
    assert len(rows) == 4000
    assert (rows >= 990).mean() == pytest.approx(expected_fraction, abs=0.01)


def test_build_match_index_agrees_with_the_intervals():
    lower, upper = np.sort(np.random.default_rng(0).random((2, 70, 2)), axis=0)
    match_index = build_match_index(lower, upper)
    for input_index, bucket in np.ndindex(2, BUCKET_COUNT):
        midpoint = (bucket + 0.5) / BUCKET_COUNT
        is_match = (lower[:, input_index] <= midpoint) & (midpoint <= upper[:, input_index])
        bits = np.unpackbits(match_index[input_index, bucket].view(np.uint8), bitorder="little")
        assert np.flatnonzero(bits).tolist() == [*np.flatnonzero(is_match), RULE_CAPACITY - 1]


@pytest.fixture(scope="module")
def regressor():
    """Fits abs(x) with a linear trend, so that the rules must model the rest."""
    monomials = enumerate_monomials(1, 10)
    return fit_regressor(
        INPUTS, abs(CENTERED_INPUTS), monomials, 400, True, np.random.default_rng(0)
    )


def test_fit_regressor_sorts_rules_by_decreasing_fitness(regressor):
    assert regressor.rule_fitness[0] > 0.1
    assert (np.diff(regressor.rule_fitness) <= 0).all()


def test_fit_regressor_pads_the_outputs_with_zeros(regressor):
    assert regressor.rule_weights.shape == (RULE_CAPACITY, 2, 4)
    assert regressor.rule_weights[..., 0].any()
    assert not regressor.rule_weights[..., 1:].any()
