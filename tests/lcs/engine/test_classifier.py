import numpy as np
import pytest
from support.classifiers import BINARY_TASK, add_classifier, make_learner, parse_bits

import xcskit as xk
from xcskit._jit.random import make_rng_state
from xcskit.lcs.engine.classifier import ConditionActionGenome, NoRuleFilter
from xcskit.lcs.protocols import ANY_ACTION, PASSING_SCORE

X = parse_bits("101")


class ScriptedFilter:
    """Returns the specified scores in turn, and records the conditions that it scored."""

    def __init__(self, scores):
        self.scores = scores
        self.conditions = []

    def get_max_cover_attempts(self):
        return len(self.scores)

    def score_rule(self, condition, action, slot):
        self.conditions.append(condition.describe(slot))
        return self.scores[len(self.conditions) - 1]


def make_genome(rule_filter, action=None):
    return ConditionActionGenome(
        xk.Ternary(wildcard_rate=0.5).build(BINARY_TASK, 2),
        (action or xk.Discrete()).build(BINARY_TASK, 2),
        rule_filter,
    )


def test_cover_stops_at_the_first_rule_that_passes_the_filter():
    genome = make_genome(ScriptedFilter([0, PASSING_SCORE, 0]))
    assert genome.cover(0, X, ANY_ACTION, np.zeros(1, int), make_rng_state(0))
    assert len(genome.screen.conditions) == 2


def test_cover_keeps_the_best_scoring_rule_if_none_passes():
    genome = make_genome(ScriptedFilter([1, 5, 2, 0]))
    assert genome.cover(0, X, ANY_ACTION, np.zeros(1, int), make_rng_state(0))
    assert genome.screen.conditions[1] != genome.screen.conditions[-1]
    assert genome.condition.describe(0) == genome.screen.conditions[1]


@pytest.mark.parametrize("requested_action", [0, 1])
def test_cover_resamples_a_computed_action_until_it_is_the_requested_one(requested_action):
    genome = make_genome(NoRuleFilter(), xk.FragmentAction())
    rng = make_rng_state(0)
    action = np.zeros(1, int)
    for _ in range(10):
        assert genome.cover(0, X, requested_action, action, rng)
        assert action[0] == requested_action


def test_cover_fails_if_no_rule_has_the_requested_action():
    genome = make_genome(NoRuleFilter(), xk.FragmentAction())
    assert not genome.cover(0, X, 2, np.zeros(1, int), make_rng_state(0))


@pytest.mark.parametrize(("score", "expected"), [(PASSING_SCORE, True), (3, False)])
def test_offspring_is_viable_only_if_it_passes_the_filter(score, expected):
    assert make_genome(ScriptedFilter([score])).is_viable(0) == expected


@pytest.mark.parametrize(
    ("condition", "action", "is_equal", "is_subsumed"),
    [
        ("1##", 0, True, True),
        ("11#", 0, False, True),
        ("1##", 1, False, False),
        ("###", 0, False, False),
    ],
)
def test_comparison_requires_both_condition_and_action(condition, action, is_equal, is_subsumed):
    learner = make_learner()
    general = add_classifier(learner, "1##", 0)
    other = add_classifier(learner, condition, action)
    assert learner.genome.equals(general, other) == is_equal
    assert learner.genome.subsumes(general, other) == is_subsumed


def test_copy_duplicates_condition_and_action():
    learner = make_learner()
    learner.genome.copy(1, add_classifier(learner, "1#0", 1))
    assert learner.genome.describe(1) == "1#0 -> 1"
