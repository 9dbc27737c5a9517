import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.tabular import make_binned, make_evaluator, make_mask, match_condition

from xcskit.tabular._candidates.basis import BasisFunction, CandidateSet, Ramp
from xcskit.tabular._conditions import CODE_COUNT, MISSING_BIN, make_predicate
from xcskit.tabular._constraints import FeatureConstraints

# Columns 0 and 1 are ordered, and column 2 is categorical.
CODES = [
    [0, 0, 1, 1, 2, 2, 3, 3],
    [0, 1, 2, 3, 0, 1, MISSING_BIN, MISSING_BIN],
    [0, 1, 2, 3, 0, 1, 2, 3],
]
BINNED = make_binned(CODES, np.zeros(8), bin_count=4, categorical=[2], min_support=2)
LOWER_BOUND = (0, make_mask(0, MISSING_BIN))
UPPER_BOUND = (0, make_mask(3, MISSING_BIN))
INTERVAL = (0, make_mask(0, 3, MISSING_BIN))
IS_MISSING = (1, make_mask(0, 1, 2, 3))
CATEGORY_SET = make_predicate(2, 4, [0, 1])
PREDICATES = st.tuples(st.integers(0, 2), st.integers(0, 2**CODE_COUNT - 1))


@pytest.fixture
def candidates():
    return CandidateSet(make_evaluator(BINNED))


@settings(max_examples=25)
@given(st.lists(PREDICATES, max_size=3).map(tuple))
def test_match_mask_equals_testing_each_row(condition):
    match_mask = make_evaluator(BINNED).compute_match_mask(condition)
    assert np.array_equal(match_mask, match_condition(condition, CODES))


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        (((0, make_mask(0)),), (LOWER_BOUND,)),
        (((0, 0), IS_MISSING), (IS_MISSING,)),
        (((2, make_mask(0)),), ((2, make_mask(0)),)),
    ],
    ids=["bound", "empty predicate", "category"],
)
def test_normalized_bounds_exclude_missing_values(condition, expected):
    assert make_evaluator(BINNED).normalize_condition(condition) == expected


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ((INTERVAL,), True),
        ((LOWER_BOUND, CATEGORY_SET), True),
        ((UPPER_BOUND, CATEGORY_SET), False),
        (((1, make_mask(3, MISSING_BIN)),), False),
    ],
    ids=["both ends", "given another", "redundant", "missing rows do not count"],
)
def test_each_bound_must_exclude_min_support_rows(condition, expected):
    assert make_evaluator(BINNED).has_supported_bounds(condition) == expected


@pytest.mark.parametrize(
    ("basis_function", "expected"),
    [
        (BasisFunction((LOWER_BOUND,)), 1),
        (BasisFunction((UPPER_BOUND, CATEGORY_SET)), -1),
        (BasisFunction((CATEGORY_SET,)), 0),
        (BasisFunction((INTERVAL,)), None),
        (BasisFunction(ramp=Ramp(0, 0, 3)), 1),
        (BasisFunction((CATEGORY_SET,), Ramp(0, 0, 3)), None),
        (BasisFunction((LOWER_BOUND,), Ramp(1, 0, 3)), None),
        (BasisFunction((CATEGORY_SET,), Ramp(1, 0, 3)), 0),
    ],
)
def test_required_sign_keeps_the_score_increasing(basis_function, expected):
    evaluator = make_evaluator(BINNED, FeatureConstraints(directions={0: 1}))
    assert evaluator.compute_required_sign(basis_function) == expected


def test_forbidden_features_include_that_of_the_ramp():
    evaluator = make_evaluator(BINNED, FeatureConstraints(forbidden_sets=[frozenset({0, 1})]))
    assert evaluator.compute_required_sign(BasisFunction((LOWER_BOUND,), Ramp(1, 0, 3))) is None


def test_condition_over_max_predicates_is_not_added():
    candidates = CandidateSet(make_evaluator(BINNED, max_predicates=1))
    candidates.add_conditions([(LOWER_BOUND, CATEGORY_SET)])
    assert len(candidates) == 0


def test_duplicate_constant_and_unsupported_conditions_are_skipped(candidates):
    one_row = (make_predicate(1, 4, [3]),)
    candidates.add_conditions([(LOWER_BOUND,), ((0, make_mask(0)),), (), one_row])
    assert candidates.basis_functions == [BasisFunction((LOWER_BOUND,))]


def test_max_count_counts_only_added_conditions(candidates):
    candidates.add_conditions([(), (LOWER_BOUND,), (UPPER_BOUND,), (INTERVAL,)], max_count=2)
    assert candidates.term_keys == [(LOWER_BOUND,), (UPPER_BOUND,)]


def test_ramp_is_clipped_and_imputes_the_median(candidates):
    candidates.add_functions([BasisFunction(ramp=Ramp(1, 0, 2))])
    assert candidates.values.tolist() == [[0, 0.5, 1, 1, 0, 0.5, 0.5, 0.5]]


@pytest.mark.parametrize(
    ("basis_function", "term_key", "complexity"),
    [
        (BasisFunction(ramp=Ramp(1, 0, 3)), 1, 2),
        (BasisFunction((IS_MISSING,)), 1, 2),
        (BasisFunction((CATEGORY_SET,)), 2, 2),
        (BasisFunction((LOWER_BOUND, CATEGORY_SET)), (LOWER_BOUND, CATEGORY_SET), 3),
        (BasisFunction((LOWER_BOUND,), Ramp(1, 0, 3)), (LOWER_BOUND,), 4),
    ],
)
def test_function_is_assigned_to_a_shape_or_a_rule(
    candidates, basis_function, term_key, complexity
):
    candidates.add_functions([basis_function])
    assert candidates.term_keys == [term_key]
    assert candidates.compute_complexity(0) == complexity
