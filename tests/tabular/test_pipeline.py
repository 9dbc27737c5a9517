import itertools

import numpy as np
import pytest
from support.tabular import draw_codes, draw_noise, make_context, make_data, make_table

from xcskit.exceptions import InputNote
from xcskit.tabular import _pipeline
from xcskit.tabular._pipeline import fit_fixed_terms, fit_rule_set

A, B = draw_codes(2, 300, 20)
TABLE = make_table(a=A, b=B)
NOISY_STEP = 2 * (A > 9) + draw_noise(300, 0.5)
NOISY_DATA = make_data(TABLE, NOISY_STEP)


def list_stages(data):
    stages = []
    fit_rule_set(data, make_context(report_progress=lambda stage, _: stages.append(stage)))
    return [stage for stage, _ in itertools.groupby(stages)]


def make_interrupting_context(interrupted_stage, call_number):
    calls = itertools.count(1)

    def report_progress(stage, fraction):
        if stage == interrupted_stage and next(calls) == call_number:
            raise KeyboardInterrupt

    return make_context(report_progress=report_progress)


def test_constant_table_gives_only_an_intercept():
    result = fit_rule_set(make_data(make_table(a=np.ones(4)), [1.0, 2.0, 3.0, 6.0]), make_context())
    assert result.rule_set.rules == ()
    assert result.rule_set.base == (3,)


def test_fixed_terms_get_coefficients_and_statistics():
    data = make_data(TABLE, 2.0 * (A > 9), rules="if a > 9 then +1")
    (rule,) = fit_fixed_terms(data, make_context()).rule_set
    assert rule.coefficient == 2
    assert rule.support == np.count_nonzero(A > 9)


def test_exact_cover_ends_the_pipeline_before_boosting():
    assert list_stages(make_data(TABLE, A > 9)) == ["screening", "compacting"]


@pytest.mark.requires_jit
def test_noisy_target_goes_through_every_stage():
    expected = ["screening", "boosting", "compacting", "fitting coefficients"]
    assert list_stages(NOISY_DATA) == expected


@pytest.mark.requires_jit
def test_noisy_step_is_the_most_influential_term():
    rule_set = fit_rule_set(NOISY_DATA, make_context()).rule_set
    assert rule_set.condition(rule_set[0]) in ("a > 9", "a <= 9")


@pytest.mark.requires_jit
def test_noise_gives_no_terms():
    assert fit_rule_set(make_data(TABLE, draw_noise(300)), make_context()).rule_set.rules == ()


@pytest.mark.requires_jit
def test_outlier_that_masks_the_signal_is_winsorized():
    data = make_data(TABLE, np.append(1e9, NOISY_STEP[1:]))
    with pytest.warns(InputNote, match=r"such as 1e\+09, in 1 row"):
        rule_set = fit_rule_set(data, make_context()).rule_set
    assert 0 in rule_set.used_features()


@pytest.mark.requires_jit
@pytest.mark.parametrize(
    ("stage", "call_number"), [("boosting", 1), ("compacting", 1), ("compacting", 2)]
)
def test_interrupt_is_returned_with_a_few_terms(stage, call_number):
    result = fit_rule_set(NOISY_DATA, make_interrupting_context(stage, call_number))
    assert isinstance(result.interrupt, KeyboardInterrupt)
    assert 1 <= len(result.rule_set) <= 8


@pytest.mark.requires_jit
def test_interrupt_does_not_fit_a_teacher(monkeypatch):
    monkeypatch.setattr(_pipeline, "fit_teacher", None)
    result = fit_rule_set(make_data(TABLE, A > 9), make_interrupting_context("compacting", 1))
    assert result.rule_set.used_features() == [0]


@pytest.mark.requires_jit
def test_interrupt_of_the_winsorized_fit_is_returned():
    data = make_data(TABLE, np.append(1e9, NOISY_STEP[1:]))
    result = fit_rule_set(data, make_interrupting_context("compacting", 1))
    assert isinstance(result.interrupt, KeyboardInterrupt)


def test_predictive_column_of_too_many_categories_is_reported():
    codes = np.arange(1600) // 4
    data = make_data(make_table(code=[f"c{code}" for code in codes]), codes % 2)
    with pytest.warns(InputNote, match="'code' predicts the target, but its 400 categories"):
        fit_rule_set(data, make_context())


def test_unrelated_column_of_many_categories_is_not_reported(recwarn):
    table = make_table(code=[f"c{row // 4}" for row in range(1600)])
    fit_rule_set(make_data(table, draw_noise(1600)), make_context())
    assert not recwarn.list
