import numpy as np
import pytest
from support.tabular import bin_data, make_data, make_table

from xcskit.exceptions import InputNote
from xcskit.tabular._coefficients import fit_coefficients
from xcskit.tabular._diagnostics import warn_if_opposed, warn_if_underfitted, warn_if_unmatched
from xcskit.tabular._distillation.stacking import stack_models
from xcskit.tabular._sampling import draw_sample

X = np.arange(90.0)
TABLE = make_table(x=X)


def compare_with_perfect_teacher(targets, rules=None):
    data = make_data(TABLE, targets, rules=rules)
    sample = draw_sample(data, np.random.default_rng(0))
    scores = sample.loss.targets
    if data.is_classifier:
        scores = 20 * scores - 10
    teacher = stack_models(sample, [np.array([scores] * (sample.fold_count + 1))])
    warn_if_underfitted(fit_coefficients(data, {}), teacher, data)


def test_only_a_term_that_matches_no_row_is_reported():
    data = make_data(TABLE, X, rules="if x > 50 then +1\nif x > 500 then +1")
    with pytest.warns(InputNote) as warnings:
        warn_if_unmatched(data)
    messages = [str(warning.message) for warning in warnings]
    assert messages == ["No row matches x > 500, so its coefficient is 0."]


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        (X > 59, "accuracy is at most 0.67"),
        (np.digitize(X, [10, 45]), "accuracy is at most 0.50"),
        (X, "R2 is at most -?0.00"),
    ],
    ids=["binary", "multiclass", "regression"],
)
def test_gap_to_the_teacher_is_reported(targets, message):
    with pytest.warns(InputNote, match=f"With 0 terms, {message}, but boosting reaches 1.00"):
        compare_with_perfect_teacher(targets)


def test_terms_that_match_the_teacher_are_not_reported(recwarn):
    compare_with_perfect_teacher(X > 59, rules="if x > 59 then +1")
    assert not recwarn.list


@pytest.mark.parametrize(
    ("direction", "rules", "warning_count"), [(-1, None, 1), (1, None, 0), (-1, "x > 9", 0)]
)
def test_only_an_unused_feature_of_opposing_trend_is_reported(
    recwarn, direction, rules, warning_count
):
    data = make_data(TABLE, X, rules=rules)
    warn_if_opposed(data.template, bin_data(data), {0: direction})
    assert len(recwarn) == warning_count
