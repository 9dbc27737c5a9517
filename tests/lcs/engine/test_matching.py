import pytest
from support.classifiers import (
    CONTINUOUS_TASK,
    add_classifier,
    form_sets,
    get_action_set,
    get_match_set,
    get_numerosities,
    make_learner,
)

import xcskit as xk
from xcskit.lcs.engine.matching import cover_missing_actions, form_fallback_match_set


@pytest.fixture
def learner():
    learner = make_learner(condition=xk.Ternary(wildcard_rate=0), initial_fitness=0.3)
    for condition, action in [("1##", 0), ("0##", 0), ("#1#", 1), ("11#", 0)]:
        add_classifier(learner, condition, action)
    return learner


def test_match_set_has_the_matching_classifiers_and_their_actions(learner):
    form_sets(learner, "110")
    assert get_match_set(learner.step) == [0, 2, 3]
    assert learner.advocated_actions[:3, 0].tolist() == [0, 1, 0]


def test_action_set_has_the_advocates_of_the_action(learner):
    form_sets(learner, "110", action=0)
    assert get_action_set(learner.step) == [0, 3]


def test_fallback_match_set_has_the_entire_population(learner):
    form_fallback_match_set(learner)
    assert get_match_set(learner.step) == [0, 1, 2, 3]


def test_covering_adds_a_classifier_for_the_missing_action(learner):
    form_sets(learner, "001")
    cover_missing_actions(learner)
    assert get_match_set(learner.step) == [1, 4]
    assert learner.genome.describe(4) == "001 -> 1"
    assert learner.population.stats["fitness"][4] == 0.3
    assert learner.prediction.means[4, 0] == 0.01


def test_covering_adds_nothing_if_every_action_has_an_advocate(learner):
    form_sets(learner, "110")
    cover_missing_actions(learner)
    assert len(get_numerosities(learner)) == 4


def test_covering_stops_when_no_slot_is_free():
    policy = xk.ActionWindow(min_matches=1000)
    learner = make_learner(CONTINUOUS_TASK, action=xk.LinearAction(), policy=policy)
    form_sets(learner, "000")
    cover_missing_actions(learner)
    assert learner.step.sizes.match_set == len(learner.population.stats)
