import itertools

import numpy as np
import pytest
from support.tabular import (
    draw_codes,
    draw_noise,
    make_boosting_problem,
    make_mask,
    match_condition,
)

from xcskit.tabular._conditions import CODE_COUNT, MISSING_BIN
from xcskit.tabular._distillation import boosted_trees
from xcskit.tabular._distillation.boosted_trees import (
    _drop_forbidden_columns,
    _find_best_split,
    fit_boosted_trees,
)

BIN_COUNT = 4
CODES = draw_codes(3, 200, BIN_COUNT)
IS_INSIDE = (CODES[0] > 1) & (CODES[1] > 1)


@pytest.fixture(autouse=True)
def few_rounds(monkeypatch):
    """Boost for six rounds at a learning rate of 0.5, which is quick even without compilation."""
    monkeypatch.setattr(boosted_trees, "_MIN_ROUNDS", 6)
    monkeypatch.setattr(boosted_trees, "_MAX_ROUNDS", 6)
    monkeypatch.setattr(boosted_trees, "_MIN_TOTAL_LEARNING_RATE", 3)


def fit_trees(targets, codes=CODES, is_forbidden=None, **options):
    problem = make_boosting_problem(codes, targets, bin_count=BIN_COUNT, **options)
    return fit_boosted_trees(problem, np.random.default_rng(0), is_forbidden)


def find_split(codes, residuals, **options):
    table = make_boosting_problem([codes], residuals, bin_count=BIN_COUNT, **options).table
    counts = np.bincount(codes, minlength=CODE_COUNT)
    histogram = np.column_stack([np.bincount(codes, residuals, CODE_COUNT), counts, counts])
    return _find_best_split(table, 0, histogram)


def compute_reference_gain(residuals, is_right):
    left, right, unsplit = (
        side.sum() ** 2 / (len(side) + 2)
        for side in (residuals[~is_right], residuals[is_right], residuals)
    )
    return left + right - unsplit


def test_interaction_is_recovered():
    scores = fit_trees(1.0 * IS_INSIDE).scores
    assert scores[-1, 0] == pytest.approx(1.0 * IS_INSIDE, abs=0.05)


def test_paths_include_the_interaction():
    paths = fit_trees(1.0 * IS_INSIDE).paths
    assert any(np.array_equal(match_condition(path, CODES), IS_INSIDE) for path in paths)


def test_irrelevant_column_has_almost_no_gain():
    gains = fit_trees(1.0 * IS_INSIDE).column_gains
    assert gains[2] < 0.05 * gains[:2].min()


def test_no_path_uses_forbidden_columns_together():
    paths = fit_trees(1.0 * IS_INSIDE, is_forbidden=lambda columns: {0, 1} <= set(columns)).paths
    tested_columns = [dict(path).keys() & {0, 1} for path in paths]
    assert max(map(len, tested_columns)) == 1


def test_direction_holds_for_every_output():
    targets = np.array([CODES[0], -CODES[0]], float)
    scores = fit_trees(targets, CODES[:1], direction=1).scores[-1]
    assert np.diff(scores[:, np.argsort(CODES[0])]).min() >= 0


@pytest.mark.parametrize("is_ordered", [True, False])
def test_best_split_equals_brute_force(is_ordered):
    codes = np.where(draw_noise(200) > 1, MISSING_BIN, CODES[0])
    residuals = np.array([1.0, 2.0, -1.0, 0.0])[CODES[0]] + 3 * (codes == MISSING_BIN)
    gains = {}
    for code, special_codes in itertools.product(range(BIN_COUNT), ([], [MISSING_BIN])):
        right_codes = [*range(0 if is_ordered else code, code + 1), *special_codes]
        gains[make_mask(*right_codes)] = compute_reference_gain(
            residuals, np.isin(codes, right_codes)
        )
    gain, right_mask = find_split(codes, residuals, is_ordered=is_ordered)
    assert right_mask == max(gains, key=gains.get)
    assert gain == pytest.approx(gains[right_mask])


@pytest.mark.parametrize(("leaf_size", "expected_mask"), [(4, 0), (5, make_mask(0))])
def test_leaf_needs_five_rows(leaf_size, expected_mask):
    codes = np.repeat([0, 1], [leaf_size, 20])
    _, right_mask = find_split(codes, 1.0 - codes)
    assert right_mask == expected_mask


def test_earlier_column_is_kept_from_a_forbidden_pair():
    assert _drop_forbidden_columns([2, 0, 1], lambda columns: {1, 2} <= set(columns)) == [2, 0]
