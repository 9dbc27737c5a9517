import dataclasses

import numpy as np
import pytest
from support.tabular import bin_data, draw_codes, make_context, make_data, make_table

from xcskit.tabular._binning import BinMapper
from xcskit.tabular._conditions import make_predicate
from xcskit.tabular._exact_cover import CoverRule
from xcskit.tabular._exact_rules import convert_cover, fit_exact_rules
from xcskit.tabular._screening import screen_columns

A, B = draw_codes(2, 240, 4)
TABLE = make_table(a=A, b=B)
MAPPERS = [BinMapper(feature, thresholds=(0.5, 1.5, 2.5)) for feature in range(2)]
A_IS_ZERO = (make_predicate(0, 4, [0]),)
B_IS_HIGH = (make_predicate(1, 4, [2, 3]),)


def predict_classes(rule_set, data):
    return rule_set.scores(data.columns, data.row_count).argmax(axis=1)


def fit_with_holdout(data, is_holdout_row):
    binned = bin_data(data)
    sample = binned.sample
    folds = np.where(
        is_holdout_row[sample.rows], sample.fold_count, sample.rows % sample.fold_count
    )
    binned = dataclasses.replace(binned, sample=dataclasses.replace(sample, folds=folds))
    return fit_exact_rules(data, binned, screen_columns(binned), (), make_context())


def test_converted_rules_keep_the_precedence_of_the_cover():
    data = make_data(TABLE, np.select([A == 0, B > 1], [2, 0], 1))
    rule_set = convert_cover([CoverRule(A_IS_ZERO, 2), CoverRule(B_IS_HIGH, 0)], MAPPERS, data)
    assert np.array_equal(predict_classes(rule_set, data), data.targets)


def test_rule_for_the_first_of_two_classes_has_a_negative_coefficient():
    data = make_data(TABLE, A > 0)
    rule_set = convert_cover([CoverRule(A_IS_ZERO, 0)], MAPPERS, data)
    laplace_log_odds = np.log(np.count_nonzero(A == 0) + 1)
    assert rule_set[0].output == 1
    assert rule_set.base[1] + rule_set[0].coefficient == pytest.approx(-laplace_log_odds, abs=0.01)


def test_exact_rules_have_holdout_effects():
    rule_set = fit_with_holdout(make_data(TABLE, A == 0), np.arange(240) < 60)
    assert rule_set.is_exact
    assert rule_set[0].holdout_effect[0] > 0.9


def test_cover_that_holdout_rows_refute_is_searched_again_without_effects():
    is_exception = (A == 3) & (B == 3)
    data = make_data(TABLE, (A == 0) | is_exception)
    rule_set = fit_with_holdout(data, is_exception)
    assert np.array_equal(predict_classes(rule_set, data), data.targets)
    assert [rule.holdout_effect for rule in rule_set] == [None, None]


def test_one_contradicting_holdout_row_gives_no_rules():
    is_flipped = np.arange(240) == 0
    assert fit_with_holdout(make_data(TABLE, (A == 0) ^ is_flipped), is_flipped) is None
