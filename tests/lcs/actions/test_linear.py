import numpy as np
import pytest
from support.classifiers import CONTINUOUS_TASK, add_classifier, form_sets, make_learner

import xcskit as xk
from xcskit._jit.random import make_rng_state
from xcskit.exceptions import InputError
from xcskit.lcs.actions.linear import LinearAction
from xcskit.lcs.config import Task
from xcskit.lcs.protocols import ANY_ACTION


@pytest.fixture
def actions():
    """Slot 0 computes (0.25 + 0.5 * x0, 2 - 4 * x0)."""
    actions = LinearAction().build(Task(1, action_dim=2), 2)
    actions.weights[0] = [0.5, 0.25, 0, -2]
    return actions


def compute_action(actions, slot, x):
    action = np.zeros(len(actions.advocated_action))
    assert actions.compute(slot, np.asarray(x), action)
    return action.tolist()


@pytest.mark.parametrize(
    ("x", "expected"), [(0, [0.25, 1]), (0.375, [0.4375, 0.5]), (1, [0.75, 0])]
)
def test_action_is_affine_and_clipped(actions, x, expected):
    assert compute_action(actions, 0, [x]) == expected


def test_describe_is_in_terms_of_the_uncentered_inputs(actions):
    assert actions.describe(0) == "0.25 + 0.5*x0, 2 - 4*x0"


def test_cover_creates_a_constant_action(actions):
    actions.cover(0, np.zeros(1), ANY_ACTION, make_rng_state(0))
    assert compute_action(actions, 0, [0]) == compute_action(actions, 0, [1])


def test_copy_makes_slots_equal(actions):
    assert not actions.equals(0, 1)
    actions.copy(1, 0)
    assert actions.equals(0, 1)


@pytest.mark.parametrize(("payoff", "expected"), [(0.6, 0.3), (0.5, 0.2)])
def test_action_moves_towards_a_mutant_only_if_it_beats_the_prediction(payoff, expected):
    action = LinearAction(learning_rate=0.25)
    learner = make_learner(CONTINUOUS_TASK, action=action, policy=xk.Blend())
    add_classifier(learner, "###", 0.2, prediction=0.5)
    form_sets(learner, "101", action=0.6)
    learner.step.payoff[0] = payoff
    learner.genome.observe(learner.step, learner.prediction)
    assert compute_action(learner.genome.action, 0, [1, 0, 1]) == pytest.approx([expected])


def test_check_rejects_a_weight_that_is_not_finite(actions):
    actions.weights[1, 0] = np.nan
    with pytest.raises(InputError, match=r"action weight must be in .* got nan"):
        actions.check(np.arange(2))
