import dataclasses

import numpy as np
import pytest
from support.tabular import NO_CONSTRAINTS, draw_codes, draw_noise, make_binned, make_evaluator

from xcskit.tabular._candidates.basis import CandidateSet
from xcskit.tabular._conditions import make_predicate
from xcskit.tabular._constraints import FeatureConstraints
from xcskit.tabular._distillation.orthogonal_least_squares import (
    CandidateProjection,
    GreedyPicker,
    SelectionParams,
)

CODES = draw_codes(3, 200, 8)
IS_HIGH = CODES > 3
HIGH_CONDITIONS = [(make_predicate(column, 8, range(4, 8)),) for column in range(3)]
PARAMS = SelectionParams(0.1, soft_max_terms=9, max_terms=9, min_extra_gain=0.0, ridge=1e-6)


def project_on_intercepts(values, residuals, hessians):
    output_count = len(residuals)
    design = np.ones((output_count, 200))
    outputs = np.arange(output_count)
    return CandidateProjection(values, design, outputs, residuals, hessians, ridge=1e-6)


def compute_squared_error(design, targets, weights):
    root_weights = np.sqrt(weights)
    return np.linalg.lstsq((design * root_weights).T, targets * root_weights)[1][0]


def select_functions(
    targets, conditions=HIGH_CONDITIONS, constraints=NO_CONSTRAINTS, categorical=(), **params
):
    targets = np.atleast_2d(targets).astype(float)
    binned = make_binned(CODES, targets, bin_count=8, categorical=categorical)
    candidates = CandidateSet(make_evaluator(binned, constraints))
    candidates.add_conditions(conditions)
    projection = project_on_intercepts(candidates.values, targets, np.ones_like(targets))
    picker = GreedyPicker(candidates, projection, [], set(), dataclasses.replace(PARAMS, **params))
    return list(picker.iter_best_functions())


@pytest.mark.parametrize("added", [[], [1], [1, 2]])
def test_gain_equals_the_reduction_from_refitting(added):
    values = np.cumsum(IS_HIGH, axis=0).astype(np.float32)  # correlated candidates
    targets = IS_HIGH[0] + draw_noise(200)
    weights = 1.0 + CODES[2]
    projection = project_on_intercepts(values, (targets * weights)[None], weights[None])
    for candidate in added:
        projection.add_function(candidate, 0)
    design = np.vstack([np.ones(200), values[added]])
    error_before = compute_squared_error(design, targets, weights)
    error_after = compute_squared_error(np.vstack([design, values[0]]), targets, weights)
    expected = (error_before - error_after) / 2
    assert projection.compute_gains()[0, 0] == pytest.approx(expected, rel=0.01)


def test_functions_are_picked_by_decreasing_gain_until_none_gains():
    assert select_functions(IS_HIGH[0] + 3 * IS_HIGH[2]) == [(2, 0), (0, 0)]


def test_each_output_gets_its_function():
    assert select_functions([IS_HIGH[1], 2 * IS_HIGH[0]]) == [(0, 1), (1, 0)]


@pytest.mark.parametrize(
    "params", [{"max_terms": 1}, {"min_extra_gain": 100.0}], ids=["hard", "soft"]
)
def test_term_limit_stops_the_picks(params):
    assert select_functions(IS_HIGH[0] + 3 * IS_HIGH[2], soft_max_terms=1, **params) == [(2, 0)]


def test_function_of_the_wrong_sign_is_not_picked():
    constraints = FeatureConstraints(directions={0: -1})
    selections = select_functions(IS_HIGH[0], constraints=constraints, complexity_penalty=1.0)
    assert selections == []


def test_condition_with_an_unsupported_bound_is_not_picked():
    redundant_condition = (make_predicate(0, 8, range(4, 8)), make_predicate(0, 8, range(1, 8)))
    assert select_functions(IS_HIGH[0], [redundant_condition]) == []


def test_term_has_at_most_four_functions():
    categories = [(make_predicate(0, 8, [code]),) for code in range(8)]
    assert len(select_functions(CODES[0] ** 2, categories, categorical=[0])) == 4
