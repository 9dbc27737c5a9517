import numpy as np
import pytest
from support.tabular import draw_codes, draw_noise, make_mask, match_condition

from xcskit.tabular._candidates.local_search import (
    MAX_PREDICATES,
    BinnedDataset,
    GainParams,
    _quantize_values,
    compute_gain,
    refine_condition,
)
from xcskit.tabular._conditions import MISSING_BIN, OTHER_BIN, to_sparse_condition

CODES = draw_codes(2, 200, 8)


def refine_masks(codes, residuals, masks=None, *, is_ordered=True, **options):
    column_count, row_count = np.shape(codes)
    dataset = BinnedDataset.from_codes(
        np.array(codes, np.uint8).T, np.full(column_count, 8), np.full(column_count, is_ordered)
    )
    masks = np.zeros(column_count, np.int64) if masks is None else np.array(masks)
    params = GainParams(1.0, 1e9, False, predicate_cost=0.1)._replace(**options)
    refine_condition(dataset, masks, np.array(residuals, float), np.ones(row_count), params)
    return masks.tolist()


def assert_refinement_matches(codes, is_positive, masks=None, **options):
    masks = refine_masks(codes, np.where(is_positive, 1, -1), masks, **options)
    assert np.array_equal(match_condition(to_sparse_condition(np.array(masks)), codes), is_positive)


@pytest.mark.parametrize("seed", range(10))
def test_no_one_sided_predicate_improves_the_result(seed):
    rng = np.random.default_rng(seed)
    codes = rng.integers(8, size=(400, 4), dtype=np.uint8)
    dataset = BinnedDataset.from_codes(codes, np.full(4, 8), np.arange(4) < 3)
    params = GainParams(ridge=1.0, total_hessian=400.0, allows_negative=True)
    residuals = rng.normal(size=400) + 2 * ((codes[:, 0] > 2) & (codes[:, 3] % 3 == 0))
    hessians = rng.random(400) + 0.1

    def compute_reference_gain(masks):
        match_mask = ~(masks >> codes & 1).any(axis=1)
        return compute_gain(params, residuals[match_mask].sum(), hessians[match_mask].sum())

    masks = np.array([0, 0b1100_0000, 0, 0])
    score = refine_condition(dataset, masks, residuals, hessians, params)
    assert score == pytest.approx(compute_reference_gain(masks))
    for column, cut in np.ndindex(3, 8):
        neighbor = np.where(np.arange(4) == column, (1 << cut) - 1, masks)
        assert compute_reference_gain(neighbor) <= score + 1e-5


def test_conjunction_with_an_interval_is_recovered():
    assert_refinement_matches(CODES, (CODES[0] > 1) & (CODES[0] < 7) & (CODES[1] > 2))


def test_set_of_categories_is_recovered():
    assert_refinement_matches(CODES, np.isin(CODES[1], [0, 3, 6]), is_ordered=False)


def test_predicate_for_missing_values_is_recovered():
    codes = np.where(CODES == 7, MISSING_BIN, CODES)
    assert_refinement_matches(codes, codes[0] == MISSING_BIN)


def test_irrelevant_predicate_is_removed():
    assert_refinement_matches(CODES, CODES[0] > 3, masks=[0, make_mask(0, 1)])


def test_cut_is_in_the_middle_of_empty_bins():
    masks = refine_masks([[0, 1, 6, 7]], [1, 1, -1, -1])
    assert masks == [make_mask(4, 5, 6, 7, MISSING_BIN)]


def test_absent_categories_join_the_larger_side():
    masks = refine_masks([[0, 1, 2]], [1, -1, -1], is_ordered=False)
    assert masks == [make_mask(*range(1, 8), OTHER_BIN, MISSING_BIN)]


@pytest.mark.parametrize(("predicate_cost", "expected"), [(0.1, 2), (1000.0, 1)])
def test_predicate_cost_limits_the_length(predicate_cost, expected):
    residuals = np.where((CODES > 2).all(axis=0), 1, -1)
    masks = refine_masks(CODES, residuals, [make_mask(0), 0], predicate_cost=predicate_cost)
    assert np.count_nonzero(masks) == expected


def test_predicate_count_is_limited():
    codes = np.hstack([np.eye(12, dtype=int), np.zeros((12, 30), int)])
    masks = refine_masks(codes, np.where(codes.any(axis=0), -1, 1))
    assert np.count_nonzero(masks) == MAX_PREDICATES


@pytest.mark.parametrize(("allows_negative", "expected"), [(True, 4.0), (False, 0.0)])
def test_gain_of_a_negative_residual_depends_on_allows_negative(allows_negative, expected):
    params = GainParams(ridge=0.5, total_hessian=6.0, allows_negative=allows_negative)
    assert compute_gain(params, residual=-4.0, hessian=3.0) == expected


def test_quantized_values_sum_exactly_in_any_order():
    quantized = np.zeros(100)
    _quantize_values(draw_noise(100), quantized)
    assert np.cumsum(quantized)[-1] == np.cumsum(quantized[::-1])[-1]


def test_tiny_positive_value_stays_positive():
    quantized = np.zeros(2)
    _quantize_values(np.array([1.0, 1e-30]), quantized)
    assert quantized[1] > 0
