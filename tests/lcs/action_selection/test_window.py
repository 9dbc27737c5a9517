import numpy as np
import pytest
from support.classifiers import (
    CONTINUOUS_TASK,
    add_classifier,
    form_sets,
    get_action_set,
    make_learner,
    sample_actions,
)

import xcskit as xk
from xcskit.lcs.action_selection.window import ActionWindow
from xcskit.lcs.protocols import ANY_ACTION, NO_ACTION


def make_matched_learner(predictions, errors=(0, 0), experiences=(20, 20), **settings):
    """Return two matching classifiers, whose actions are 0.25 and 0.75."""
    policy = ActionWindow(**{"doubt": 0, "greed": 1, "trial_rate": 0} | settings)
    learner = make_learner(CONTINUOUS_TASK, action=xk.LinearAction(), policy=policy)
    learner.population.totals.max_payoff = 1.0
    for action, prediction, error, experience in zip(
        [0.25, 0.75], predictions, errors, experiences
    ):
        add_classifier(learner, "0##", action, prediction, error=error, experience=experience)
    form_sets(learner, "000", action=0.25)
    return learner


@pytest.mark.parametrize(
    ("classifiers", "expected"),
    [({}, 0.75), ({"errors": (0, 0.1)}, 0.25), ({"experiences": (20, 19)}, 0.25)],
)
def test_greedy_choice_prefers_experience_then_prediction_times_accuracy(classifiers, expected):
    learner = make_matched_learner([0.3, 0.9], **classifiers)
    assert sample_actions(learner, 1, explore=False) == [expected]


def test_prediction_is_penalized_by_error_and_by_excess_over_the_maximum_payoff():
    learner = make_matched_learner([1.1], errors=[0.2], doubt=2)
    assert learner.policy.evaluate(learner) == pytest.approx(1.1 - 2 * (0.1 + 0.3 * 0.2))


def test_evaluate_returns_a_negative_prediction_unshifted():
    learner = make_matched_learner([-0.9, -0.3])
    assert learner.policy.evaluate(learner) == pytest.approx(-0.3)


def test_evaluate_returns_zero_for_an_empty_match_set():
    learner = make_matched_learner([0.3, 0.9])
    form_sets(learner, "111")
    assert learner.policy.evaluate(learner) == 0


@pytest.mark.parametrize(
    ("predictions", "settings", "expected_rate"),
    [
        ([0.3, 0.9], {}, 0.25),
        ([0.3, 0.9], {"greed": 2}, 0.1),
        ([0.3, 0.9], {"exploration": 0.4}, 0.1),
        ([0.0, 0.0], {}, 0.5),
        ([0.0, 0.9], {"trial_rate": 0.3, "experiences": (0, 20)}, 0.3),
        ([0.3, 0.9], {"trial_rate": 1}, 0.25),
    ],
)
def test_exploration_selects_the_first_classifier_at_the_expected_rate(
    predictions, settings, expected_rate
):
    actions = sample_actions(make_matched_learner(predictions, **settings), 800, explore=True)
    assert np.mean(np.equal(actions, 0.25)) == pytest.approx(expected_rate, abs=0.045)


@pytest.mark.parametrize(("window", "expected"), [(0.49, [0]), (0.5, [0, 1])])
def test_action_set_has_the_actions_within_the_window(window, expected):
    assert get_action_set(make_matched_learner([0, 0], window=window).step) == expected


@pytest.mark.parametrize(("min_matches", "expected"), [(2, NO_ACTION), (3, ANY_ACTION)])
def test_covering_continues_until_min_matches(min_matches, expected):
    learner = make_matched_learner([0, 0], min_matches=min_matches)
    assert learner.policy.missing(learner) == expected
