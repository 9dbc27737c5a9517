import numpy as np
import pytest
from scipy.stats import ttest_ind
from support.tabular import draw_noise, make_data, make_table

from xcskit.tabular._sampling import Sample
from xcskit.tabular._term_statistics import add_statistics

X = np.arange(100.0)
TABLE = make_table(x=X)


def measure_terms(rules, targets, has_holdout=False, **data_arguments):
    """With `has_holdout`, every row is a holdout row."""
    data = make_data(TABLE, targets, rules=rules, **data_arguments)
    sample = Sample(np.arange(100), data.loss, np.full(100, 2), 2, data.subject_ids)
    return add_statistics(data.template, data, sample if has_holdout else None)


def test_classifier_gets_its_base_rate_support_and_accuracy():
    rule_set = measure_terms("if x > 59 then +2", X > 69)
    assert rule_set.base_rate == 0.3
    assert rule_set[0].support == 40
    assert rule_set[0].accuracy == 0.75


def test_regressor_gets_the_range_of_its_targets():
    assert measure_terms(None, X - 5).limits == ((-5, 94),)


def test_accuracy_of_a_regression_term_is_the_mean_absolute_error():
    assert measure_terms("if x > 59 then +7", 10.0 * (X > 59))[0].accuracy == 3


def test_influence_is_the_relative_standard_deviation_of_the_term():
    assert measure_terms("if x > 59 then +7", 10.0 * (X > 59))[0].influence == pytest.approx(0.7)


def test_terms_are_sorted_by_decreasing_influence():
    rule_set = measure_terms("if x > 98 then +3\nif x > 49 then +1", X)
    assert [rule.support for rule in rule_set] == [50, 1]


def test_holdout_effect_equals_welchs_contrast():
    targets = 3 * (X > 59) + draw_noise(100)
    difference = targets[60:].mean() - targets[:60].mean()
    standard_error = difference / ttest_ind(targets[60:], targets[:60], equal_var=False).statistic
    effect = measure_terms("if x > 59 then +3", targets, has_holdout=True)[0].holdout_effect
    assert effect == pytest.approx((difference, standard_error), abs=0.005)


def test_holdout_effect_is_adjusted_for_the_other_terms():
    targets = 5.0 * (X > 29) + 1.0 * (X > 59)
    rule_set = measure_terms("if x > 29 then +5\nif x > 59 then +1", targets, has_holdout=True)
    assert [rule.holdout_effect for rule in rule_set] == [(5, 0), (1, 0)]


def test_holdout_effect_of_a_shape_contrasts_its_high_and_low_values():
    effect, _ = measure_terms("shape of x: +0 at 0, +99 at 99", X, has_holdout=True)[
        0
    ].holdout_effect
    assert effect == 50


def test_standard_error_of_a_few_unanimous_rows_is_not_zero():
    rule_set = measure_terms("if x > 95 then +2", X > 95, has_holdout=True)
    assert rule_set[0].holdout_effect == (1, 0.25)


def test_two_holdout_rows_on_one_side_give_no_effect():
    assert measure_terms("if x > 97 then +2", X > 97, has_holdout=True)[0].holdout_effect is None


def test_base_rate_accuracy_and_influence_are_weighted():
    rule_set = measure_terms("if x > 79 then +2", X > 89, weights=np.where(X > 89, 7.0, 1.0))
    assert rule_set.base_rate == pytest.approx(70 / 160, abs=0.001)
    assert rule_set[0].accuracy == pytest.approx(70 / 80)
    assert rule_set[0].influence == pytest.approx(1)
