import numpy as np
import pytest
from support.tabular import (
    draw_codes,
    make_binned,
    make_evaluator,
    make_mask,
    match_condition,
)

from xcskit.tabular._candidates.basis import BasisFunction, CandidateSet, Ramp
from xcskit.tabular._candidates.generate import (
    MAX_JOINT_OUTPUTS,
    add_refined_conditions,
    add_slopes,
    iter_interaction_cells,
    iter_single_predicates,
    make_ramps,
)
from xcskit.tabular._conditions import MISSING_BIN, make_predicate
from xcskit.tabular._constraints import FeatureConstraints
from xcskit.tabular._interactions import Interactions

CODES = draw_codes(3, 160, 8)
BINNED = make_binned(CODES, np.zeros(160), bin_count=8, categorical=[2])
THREE_VALUES = np.repeat([0.0, 1.0, 2.0], 10)
FIRST_IS_HIGH = ((0, make_mask(0, 1, 2, 3, MISSING_BIN)),)


@pytest.fixture
def candidates():
    candidates = CandidateSet(make_evaluator(BINNED))
    candidates.add_conditions([FIRST_IS_HIGH])
    return candidates


def test_ramps_start_at_the_first_knot():
    assert make_ramps(make_evaluator(BINNED), 0, THREE_VALUES) == [Ramp(0, 0, 1), Ramp(0, 0, 2)]


def test_monotonic_column_also_gets_ramps_to_the_last_knot():
    evaluator = make_evaluator(BINNED, FeatureConstraints(directions={0: 1}))
    assert make_ramps(evaluator, 0, THREE_VALUES) == [Ramp(0, 1, 2), Ramp(0, 0, 1), Ramp(0, 0, 2)]


@pytest.mark.parametrize(("has_ramps", "cuts"), [(False, range(1, 8)), (True, [1, 3, 5, 7])])
def test_ordered_column_gets_a_missing_test_and_cuts(has_ramps, cuts):
    targets = np.zeros((1, 160))
    predicates = iter_single_predicates(make_evaluator(BINNED), 0, targets, has_ramps=has_ramps)
    expected = [(0, make_mask(*range(cut))) for cut in cuts]
    assert list(predicates) == [make_predicate(0, 8, [MISSING_BIN]), *expected]


def test_categories_are_grouped_by_their_mean_target():
    targets = 1.0 * np.isin(CODES[2:], [1, 4, 6])
    predicates = iter_single_predicates(make_evaluator(BINNED), 2, targets, has_ramps=False)
    assert make_predicate(2, 8, [1, 4, 6]) in list(predicates)


def test_interaction_cells_partition_the_rows():
    interactions = Interactions(CODES // 3, [(0, 2)], [], 3, 3)
    masks = [match_condition(cell, CODES) for cell in iter_interaction_cells(interactions, BINNED)]
    assert len(masks) == 9
    assert np.all(np.sum(masks, axis=0) == 1)


@pytest.mark.parametrize("output_count", [1, MAX_JOINT_OUTPUTS + 1])
def test_refinement_adds_the_conjunction_in_the_residuals(candidates, output_count):
    is_inside = (CODES[0] > 3) & (CODES[1] > 3)
    residuals = np.tile(is_inside - is_inside.mean(), (output_count, 1))
    add_refined_conditions(candidates, residuals, np.ones_like(residuals), 0.1, ridge=0.05)
    assert np.array_equal(candidates.values[-1], is_inside)


def test_refinement_needs_a_starting_condition():
    candidates = CandidateSet(make_evaluator(BINNED))
    add_refined_conditions(candidates, np.ones((1, 160)), np.ones((1, 160)), 0.1, ridge=0.05)
    assert len(candidates) == 0


def test_slope_of_highest_gain_is_added_first(candidates):
    residuals = ((CODES[0] > 3) * (CODES[1] - 3.5))[None]
    ramps = [Ramp(0, 0, 7), Ramp(1, 0, 7)]
    add_slopes(candidates, [0], ramps, residuals, np.ones_like(residuals), ridge=0.05)
    assert candidates.basis_functions[1] == BasisFunction(FIRST_IS_HIGH, ramps[1])
