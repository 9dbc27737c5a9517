import dataclasses

import numpy as np
import pytest
from scipy.special import expit
from support.tabular import NO_CONSTRAINTS, draw_codes, draw_noise, make_binned, make_evaluator

from xcskit.tabular._candidates.basis import CandidateSet, Ramp
from xcskit.tabular._conditions import make_predicate
from xcskit.tabular._constraints import FeatureConstraints
from xcskit.tabular._distillation.forward_selection import TermSelector
from xcskit.tabular._distillation.orthogonal_least_squares import SelectedFunction, SelectionParams

CODES = draw_codes(3, 120, 4)
IS_HIGH = CODES > 1
PARAMS = SelectionParams(0.5, soft_max_terms=9, max_terms=9, min_extra_gain=0.0, ridge=0.01)


def make_selector(targets, constraints=NO_CONSTRAINTS, slope_ramps=(), **params):
    """Return a selector whose candidate i is `IS_HIGH[i]`."""
    binned = make_binned(CODES, targets, bin_count=4)
    candidates = CandidateSet(make_evaluator(binned, constraints))
    candidates.add_conditions((make_predicate(column, 4, [2, 3]),) for column in range(3))
    params = dataclasses.replace(PARAMS, **params)
    return TermSelector(candidates, binned.sample.loss, params, slope_ramps)


def select_terms(targets, **options):
    selector = make_selector(targets, **options)
    selector.select_terms()
    return selector


def select_all_candidates(selector):
    selector.selected = [SelectedFunction(candidate, 0) for candidate in range(3)]
    selector._fit_coefficients()


def test_additive_target_is_fitted_with_its_terms():
    targets = 3.0 * IS_HIGH[0] - 2 * IS_HIGH[2]
    selector = select_terms(targets)
    assert sorted(selector.selected) == [(0, 0), (2, 0)]
    assert selector.compute_scores()[0] == pytest.approx(targets, abs=0.01)


def test_conjunction_that_is_not_a_candidate_is_found():
    targets = 3.0 * (IS_HIGH[0] & IS_HIGH[1])
    selector = select_terms(targets)
    assert len(selector.selected) == 1
    assert selector.compute_scores()[0] == pytest.approx(targets, abs=0.01)


def test_slope_within_a_rule_is_found():
    targets = 3.0 * IS_HIGH[0] * CODES[1]
    selector = select_terms(targets, slope_ramps=[Ramp(1, 0, 3)])
    assert len(selector.group_by_term()) == 1
    assert selector.compute_scores()[0] == pytest.approx(targets, abs=0.05)


def test_classes_are_separated():
    probabilities = expit(select_terms(IS_HIGH[1]).compute_scores()[0])
    assert probabilities == pytest.approx(1.0 * IS_HIGH[1], abs=0.01)


def test_high_penalty_selects_nothing():
    assert select_terms(1.0 * IS_HIGH[0], complexity_penalty=100.0).selected == []


def test_max_terms_keeps_the_strongest_term():
    selector = select_terms([1.0, 9.0, 2.0] @ IS_HIGH, soft_max_terms=1, max_terms=1)
    assert selector.selected == [(1, 0)]


def test_removal_update_equals_a_refit():
    selector = make_selector([1.0, 2.0, 3.0] @ IS_HIGH + draw_noise(120))
    select_all_candidates(selector)
    selector._remove_functions([1])
    updated_scores = selector.compute_scores()
    selector._fit_coefficients()
    assert updated_scores == pytest.approx(selector.compute_scores(), abs=1e-5)


def test_backward_pass_removes_a_function_of_the_wrong_sign():
    selector = make_selector([3.0, -3.0, 3.0] @ IS_HIGH, FeatureConstraints(directions={1: 1}))
    select_all_candidates(selector)
    selector._run_backward_pass()
    assert selector.selected == [(0, 0), (2, 0)]


@pytest.mark.requires_jit
def test_each_of_many_outputs_gets_a_term():
    selector = select_terms(3.0 * np.tile(IS_HIGH, (5, 1)), soft_max_terms=15, max_terms=15)
    assert sorted(output for _, output in selector.selected) == list(range(15))
