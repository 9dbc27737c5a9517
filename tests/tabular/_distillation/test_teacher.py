import numpy as np
import pytest
from support.tabular import (
    NO_CONSTRAINTS,
    draw_codes,
    draw_noise,
    make_binary_cells,
    make_binned,
    make_context,
    make_sample,
)

from xcskit.tabular._constraints import FeatureConstraints
from xcskit.tabular._distillation.stacking import stack_models
from xcskit.tabular._distillation.teacher import _try_stacking, fit_teacher, make_boosting_table
from xcskit.tabular._interactions import Interactions
from xcskit.tabular._screening import screen_columns

CODES = draw_codes(6, 400, 4)
BINNED = make_binned(CODES, np.zeros(400), bin_count=4, categorical=[5])
INTERACTIONS = Interactions(CODES % 3, [(0, 1)], [], 6, 6)


def fit_on_codes(codes, targets, evolved_conditions=(), folds=None, **options):
    binned = make_binned(codes, targets, bin_count=int(codes.max()) + 1, folds=folds)
    return fit_teacher(binned, screen_columns(binned), evolved_conditions, make_context(**options))


def test_interaction_gets_a_categorical_column_of_cells():
    table = make_boosting_table(BINNED, INTERACTIONS, NO_CONSTRAINTS)
    assert np.array_equal(table.codes[6], CODES[0] % 3 + 3 * (CODES[1] % 3))
    assert table.is_ordered.tolist() == [True] * 5 + [False, False]


@pytest.mark.parametrize(
    "constraints",
    [FeatureConstraints(directions={1: 1}), FeatureConstraints(forbidden_sets=[frozenset({0, 4})])],
)
def test_constrained_interaction_gets_no_column(constraints):
    assert len(make_boosting_table(BINNED, INTERACTIONS, constraints).codes) == 6


def test_bin_values_are_standardized_for_ordered_columns_only():
    bin_values = make_boosting_table(BINNED, INTERACTIONS, NO_CONSTRAINTS).bin_values
    assert bin_values[0, :4] == pytest.approx((np.arange(4) - CODES[0].mean()) / CODES[0].std())
    assert not bin_values[5].any()


def test_empty_fold_gives_no_teacher():
    assert fit_on_codes(CODES, 1.0 * CODES[0], folds=np.zeros(400, int)) is None


@pytest.mark.requires_jit
def test_noise_gives_no_teacher():
    assert fit_on_codes(CODES, draw_noise(400)) is None


@pytest.mark.requires_jit
def test_teacher_is_limited_to_the_significant_column():
    teacher = fit_on_codes(CODES, CODES[2] + draw_noise(400))
    assert teacher.columns.tolist() == [2]
    assert teacher.column_importances.argmax() == 2


@pytest.mark.requires_jit
def test_teacher_does_not_learn_a_forbidden_interaction():
    labels = (CODES[0] > 1) != (CODES[1] > 1)
    constraints = FeatureConstraints(forbidden_sets=[frozenset({0, 1})])
    assert fit_on_codes(CODES, labels).model.explained_deviance > 0.9
    assert fit_on_codes(CODES, labels, constraints=constraints) is None


@pytest.mark.requires_jit
def test_evolved_rules_join_the_teacher_for_parity():
    codes = draw_codes(12, 1200, 2)
    labels = codes[:5].sum(axis=0) % 2 == 1
    assert fit_on_codes(codes, labels, make_binary_cells(5)).has_evolved_rules


@pytest.mark.parametrize(("is_informative", "expected_folds"), [(True, [0, 1, 2]), (False, [0])])
def test_expensive_model_is_completed_only_if_it_gains_in_the_first_fold(
    is_informative, expected_folds
):
    signal, noise, unrelated = draw_noise((3, 400))
    model = stack_models(make_sample(signal + noise), [np.zeros((3, 1, 400))])
    computed_folds = []

    def compute_fold_scores(fold):
        computed_folds.append(fold)
        return (signal if is_informative else unrelated)[None]

    stacked = _try_stacking(model, compute_fold_scores)
    assert computed_folds == expected_folds
    assert (stacked is not None) == is_informative
