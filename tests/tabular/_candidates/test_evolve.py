import numpy as np
import pytest
from support.tabular import draw_codes, draw_noise, make_binned, make_context, match_condition

from xcskit.tabular._candidates.evolve import (
    Evolution,
    _compute_column_weights,
    _is_improving,
    evolve_conditions,
)
from xcskit.tabular._screening import screen_columns

CODES = draw_codes(4, 400, 2)
PARITY = CODES[0] != CODES[1]


def evolve_on_labels(labels, folds=None, **params):
    binned = make_binned(CODES, labels, bin_count=2, folds=folds)
    return evolve_conditions(binned, screen_columns(binned), make_context(**params))


def test_zero_trials_give_no_conditions():
    assert evolve_on_labels(PARITY, max_trials=0) == Evolution((), 0)


def test_fold_with_no_training_rows_gives_no_conditions():
    assert evolve_on_labels(PARITY, np.zeros(400, int), max_trials=100) == Evolution((), 0)


def test_max_trials_is_run_exactly_and_reported():
    calls = []
    evolution = evolve_on_labels(
        PARITY, max_trials=30, report_progress=lambda *arguments: calls.append(arguments)
    )
    assert evolution.trial_count == 30
    assert calls == [("evolving", 1)]


@pytest.mark.requires_jit
def test_fittest_conditions_match_one_class():
    for condition in evolve_on_labels(PARITY, max_trials=5000).conditions[:4]:
        assert len(set(PARITY[match_condition(condition, CODES)])) == 1


@pytest.mark.requires_jit
def test_default_trials_are_thirty_per_training_row_rounded_up_to_a_round():
    assert evolve_on_labels(draw_noise(400) > 0, max_trials=None).trial_count == 10_000


@pytest.mark.requires_jit
@pytest.mark.parametrize(("early_stopping", "expected"), [(True, 25_000), (False, 40_000)])
def test_early_stopping_ends_after_four_accurate_rounds(early_stopping, expected):
    evolution = evolve_on_labels(CODES[0] == 1, max_trials=40_000, early_stopping=early_stopping)
    assert evolution.trial_count == expected


def test_every_column_keeps_half_of_a_uniform_weight():
    weights = _compute_column_weights(np.array([-3.0, 1e6]))
    assert weights == pytest.approx([0.25, 0.25 + 0.5 * 30 / 31], abs=1e-3)


@pytest.mark.parametrize(
    ("errors", "expected"),
    [([1, 0.1], False), ([1, 1, 1, 1, 0.6], True), ([9, 1, 1, 1, 1, 0.8], False)],
)
def test_error_is_improving_if_it_fell_by_30_percent_in_four_rounds(errors, expected):
    assert _is_improving(errors) == expected
