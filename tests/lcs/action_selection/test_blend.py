import numpy as np
import pytest
from support.classifiers import (
    BINARY_TASK,
    CONTINUOUS_TASK,
    add_classifier,
    form_sets,
    get_action_set,
    make_learner,
    sample_actions,
)

import xcskit as xk
from xcskit.exceptions import InputError
from xcskit.lcs.action_selection.blend import Blend, compute_mean_prediction
from xcskit.lcs.protocols import ANY_ACTION, NO_ACTION


def make_matched_learner(noise=0.1):
    learner = make_learner(CONTINUOUS_TASK, action=xk.LinearAction(), policy=Blend(noise=noise))
    add_classifier(learner, "0##", 0.2, prediction=1.0, fitness=0.1)
    add_classifier(learner, "0##", 0.6, prediction=0.0, fitness=0.3)
    form_sets(learner, "000")
    return learner


def test_greedy_action_and_prediction_are_fitness_weighted_means():
    learner = make_matched_learner()
    assert sample_actions(learner, 1, explore=False) == pytest.approx([0.5])
    assert learner.policy.evaluate(learner) == pytest.approx(0.25)


def test_action_set_is_the_match_set():
    assert get_action_set(make_matched_learner().step) == [0, 1]


def test_exploration_adds_gaussian_noise():
    actions = sample_actions(make_matched_learner(), 500, explore=True)
    assert np.mean(actions) == pytest.approx(0.5, abs=0.02)
    assert np.std(actions) == pytest.approx(0.1, abs=0.01)


def test_noisy_action_is_clipped():
    actions = sample_actions(make_matched_learner(noise=1), 50, explore=True)
    assert min(actions) == 0
    assert max(actions) == 1


@pytest.mark.parametrize(("bits", "expected"), [("000", NO_ACTION), ("111", ANY_ACTION)])
def test_covering_is_requested_only_for_an_empty_match_set(bits, expected):
    learner = make_matched_learner()
    form_sets(learner, bits)
    assert learner.policy.missing(learner) == expected


def test_mean_prediction_of_an_empty_match_set_is_zero():
    learner = make_matched_learner()
    form_sets(learner, "111")
    assert compute_mean_prediction(learner, 0) == 0


def test_build_rejects_discrete_actions():
    with pytest.raises(InputError, match="cannot average discrete actions"):
        Blend().build(BINARY_TASK, 1)
