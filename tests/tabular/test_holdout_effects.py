import numpy as np
import pytest
from msgspec.structs import replace
from scipy.special import logit
from support.tabular import draw_noise, make_data, make_table

from xcskit.tabular._holdout_effects import EffectEstimator
from xcskit.tabular._sampling import Sample, draw_sample

ROWS = np.arange(400)
IS_INSIDE = ROWS >= 200
TABLE = make_table(x=ROWS, dose=ROWS % 10)
STEP = "if x > 199 then +1"


def estimate_effect(data, is_holdout=True):
    folds = np.where(is_holdout, 2, ROWS % 2)
    sample = Sample(ROWS, data.loss, folds, 2, data.subject_ids)
    return EffectEstimator(data.template, data, sample).estimate_effect(data.template[0])


def test_effect_is_weighted():
    is_heavy = ROWS % 2 == 0
    data = make_data(TABLE, 8.0 * (IS_INSIDE & is_heavy), rules=STEP, weights=1.0 + 2 * is_heavy)
    assert estimate_effect(data)[0] == 6


def test_class_weights_do_not_change_the_effect():
    labels = np.where(IS_INSIDE, 5, 1) > ROWS % 10
    data = make_data(TABLE, labels, rules=STEP, class_weights=np.array([1.0, 9.0]))
    assert estimate_effect(data)[0] == 0.4


def test_oversampling_of_a_rare_class_does_not_change_the_effect():
    rows = np.arange(200_000)
    labels = rows % 1000 < np.where(rows >= 100_000, 12, 4)
    data = make_data(make_table(x=rows), labels, rules="if x > 99999 then +1")
    rule_set = replace(data.template, base=(0, float(logit(0.004))))
    estimator = EffectEstimator(rule_set, data, draw_sample(data, np.random.default_rng(0)))
    effect, error = estimator.estimate_effect(rule_set[0])
    assert effect == pytest.approx(0.008, abs=0.002)
    assert error < 0.002


def test_effect_of_a_rule_with_a_shape_has_the_sign_of_the_rule():
    rules = "if x > 199 then -5; shape of dose: +0 at 0, -2 at 9"
    data = make_data(TABLE, IS_INSIDE * (-5 - 2 * (ROWS % 10) / 9), rules=rules)
    assert estimate_effect(data)[0] == -6


def test_error_allows_for_rare_outcomes_that_the_holdout_rows_lack():
    counts = 1.0 * ((ROWS >= 320) & (ROWS % 5 == 1))
    data = make_data(TABLE, counts, rules="if x > 319 then +0.2")
    effect, error = estimate_effect(data, is_holdout=ROWS % 10 == 0)
    assert effect == 0
    assert error == pytest.approx(0.4 / np.sqrt(8), rel=0.02)


def test_error_is_that_of_the_subjects_and_not_of_their_rows():
    subject_values = draw_noise(40)
    data = make_data(TABLE, subject_values[ROWS // 10], rules=STEP, subject_ids=ROWS // 10)
    variance = subject_values.reshape(2, 20).var(axis=1, ddof=1).sum() / 20
    assert estimate_effect(data)[1] == pytest.approx(np.sqrt(variance), abs=0.001)
