import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.classifiers import (
    CONTINUOUS_TASK,
    add_classifier,
    form_sets,
    make_learner,
    sample_actions,
)

from xcskit.exceptions import InputError
from xcskit.lcs.action_selection.by_value import ByValue
from xcskit.lcs.protocols import ANY_ACTION, NO_ACTION


def make_matched_learner(classifiers, **settings):
    """Each classifier is (action, prediction, experience), and all of them match."""
    learner = make_learner(policy=ByValue(**settings))
    for action, prediction, experience in classifiers:
        add_classifier(learner, "###", action, prediction, experience=experience)
    form_sets(learner, "000")
    return learner


@settings(max_examples=40)
@given(st.lists(st.sampled_from([-1, 0, 1, 64, 128, 1_000_003]), min_size=1, max_size=20))
def test_evaluate_groups_by_action_despite_hash_collisions(actions):
    predictions = np.random.default_rng(0).random(len(actions))
    learner = make_matched_learner(zip(actions, predictions, [0] * len(actions)))
    means = [predictions[np.equal(actions, action)].mean() for action in set(actions)]
    for _ in range(2):  # the second call finds stale entries in the hash table
        assert learner.policy.evaluate(learner) == pytest.approx(max(means))
        assert learner.policy.entry_count[0] == len(means)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({}, NO_ACTION), ({"min_values": 3}, ANY_ACTION), ({"skip_refuted": True}, ANY_ACTION)],
)
def test_covering_continues_until_there_are_enough_distinct_actions(settings, expected):
    learner = make_matched_learner([(5, 1.0, 1), (5, 1.0, 1), (7, 0.0, 1)], **settings)
    assert learner.policy.missing(learner) == expected


def test_greedy_action_has_the_highest_prediction():
    learner = make_matched_learner([(5, 0.2, 1), (7, 0.9, 1)])
    assert set(sample_actions(learner, 20, explore=False)) == {7}


def test_exploration_is_epsilon_greedy():
    learner = make_matched_learner([(5, 0.2, 1), (7, 0.9, 1)], exploration=0.5)
    assert sample_actions(learner, 600, explore=True).count(5) / 600 == pytest.approx(
        0.25, abs=0.05
    )


@pytest.mark.parametrize(
    ("classifiers", "expected"),
    [([(5, 0.0, 1), (6, 0.0, 0), (7, 1.0, 1)], {6, 7}), ([(5, 0.0, 1), (6, 0.5, 1)], {5, 6})],
)
def test_exploration_skips_refuted_classifiers_unless_all_are(classifiers, expected):
    learner = make_matched_learner(classifiers, skip_refuted=True)
    assert set(sample_actions(learner, 30, explore=True)) == expected


def test_build_rejects_continuous_actions():
    with pytest.raises(InputError, match="ByValue requires discrete actions"):
        ByValue().build(CONTINUOUS_TASK, 1)
