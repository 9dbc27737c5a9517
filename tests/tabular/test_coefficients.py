import dataclasses

import numpy as np
import pytest
from scipy.special import logit
from support.tabular import draw_codes, make_data, make_table

from xcskit.exceptions import InputError
from xcskit.tabular import _coefficients, _linear_model
from xcskit.tabular._coefficients import fit_coefficients, fit_distilled_coefficients
from xcskit.tabular._distillation.stacking import stack_models
from xcskit.tabular._sampling import Sample

X = np.linspace(0, 10, 201)
TOWN_CODES = draw_codes(1, 201, 3)[0]
TABLE = make_table(x=X, town=np.array(["a", "b", "c"])[TOWN_CODES])
STEP = "if x > 4 then +1"
SHAPE = "shape of x: +0 at 0, +0 at 5, +1 at 10"


def fit_terms(rules, targets, directions=None, table=TABLE):
    return fit_coefficients(make_data(table, targets, rules=rules), directions or {})


def distill_terms(rules, targets, teacher_targets):
    """Fit the terms to a teacher that predicts its training labels, `teacher_targets`."""
    data = make_data(TABLE, targets, rules=rules)
    scores = ((teacher_targets - data.target_means) / data.target_scales)[None]
    rows = np.arange(len(X))
    sample = Sample(rows, dataclasses.replace(data.loss, targets=scores), rows % 2, fold_count=2)
    teacher = stack_models(sample, [np.array([scores] * 3)])
    return fit_distilled_coefficients(data.template.rules, teacher, data, sample, {})


def test_coefficients_are_in_the_units_of_the_target():
    rule_set = fit_terms(STEP, 100 + 50.0 * (X > 4))
    assert rule_set.base == (100,)
    assert rule_set[0].coefficient == 50


def test_intercept_of_two_classes_is_the_log_odds_of_the_second():
    assert fit_terms(None, X > 8).base == (0, round(logit(40 / 201), 2))


def test_intercepts_of_three_classes_are_centered():
    log_counts = np.log(np.bincount(TOWN_CODES))
    expected = log_counts - log_counts.mean()
    assert fit_terms(None, TOWN_CODES).base == pytest.approx(expected, abs=0.005)


def test_shape_is_zero_at_the_median():
    rule_set = fit_terms(SHAPE, 3 * abs(X - 5) + X)
    assert rule_set[0].shapes[0].coefficients == pytest.approx((10, 0, 20), abs=0.01)
    assert rule_set.base == pytest.approx((5,), abs=0.01)


def test_each_group_of_categories_gets_a_coefficient():
    rule_set = fit_terms("shape of town: +1 for {b}, +1 for {c}", 10.0 * TOWN_CODES)
    assert rule_set[0].shapes[0].coefficients == pytest.approx((10, 20), abs=0.01)


@pytest.mark.parametrize(("missing_count", "expected"), [(4, 0), (5, 100)])
def test_missing_values_get_a_coefficient_only_if_there_are_five(missing_count, expected):
    is_missing = np.arange(len(X)) < missing_count
    table = make_table(x=np.where(is_missing, np.nan, X))
    rule_set = fit_terms(SHAPE, 100.0 * is_missing, table=table)
    assert rule_set[0].shapes[0].missing_coefficient == pytest.approx(expected, abs=0.1)


def test_term_of_the_wrong_sign_is_kept_with_coefficient_zero():
    assert fit_terms(STEP, 1.0 * (X > 4), directions={0: -1})[0].coefficient == 0


def test_constrained_shape_is_flat_where_the_target_decreases():
    low, middle, high = fit_terms(SHAPE, abs(X - 5), directions={0: 1})[0].shapes[0].coefficients
    assert low == middle
    assert high > middle


def test_interval_on_a_constrained_feature_is_rejected():
    with pytest.raises(InputError, match="2 < x <= 4 cannot satisfy `monotonic_cst`"):
        fit_terms("if 2 < x <= 4 then +1", X, directions={0: 1})


def test_uncached_design_gives_the_same_coefficients(monkeypatch):
    expected = fit_terms(SHAPE, X**2)
    monkeypatch.setattr(_linear_model, "_MAX_CACHED_ROWS", 10)
    assert fit_terms(SHAPE, X**2) == expected


def test_distilled_coefficients_reproduce_the_teacher():
    rule_set = distill_terms(STEP, targets=10.0 * (X > 4), teacher_targets=6.0 * (X > 4))
    assert rule_set[0].coefficient == pytest.approx(6, abs=0.01)


def test_distilled_coefficients_are_refitted_to_all_rows_of_a_large_table(monkeypatch):
    monkeypatch.setattr(_coefficients, "MAX_SAMPLE_ROWS", 200)
    rule_set = distill_terms(STEP, targets=10.0 * (X > 4), teacher_targets=6.0 * (X > 4))
    assert rule_set[0].coefficient == pytest.approx(10, abs=0.01)


def test_distilled_term_of_coefficient_zero_is_dropped():
    targets = 10.0 * (X > 4)
    rule_set = distill_terms(f"{STEP}\nif town = a then +1", targets, targets)
    assert [rule_set.condition(rule) for rule in rule_set] == ["x > 4"]
