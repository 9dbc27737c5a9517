import numpy as np
import pytest

from xcskit._jit.random import make_rng_state
from xcskit.dsl.ast import Constant
from xcskit.lcs.actions.discrete import Discrete
from xcskit.lcs.config import Task
from xcskit.lcs.protocols import ANY_ACTION

X = np.zeros(1, np.float32)


@pytest.mark.parametrize(("requested_action", "expected"), [(2, {2}), (ANY_ACTION, {0, 1, 2})])
def test_cover_creates_the_requested_action(requested_action, expected):
    actions = Discrete().build(Task(1, action_count=3), 30)
    rng = make_rng_state(0)
    for slot in range(30):
        actions.cover(slot, X, requested_action, rng)
    assert set(actions.actions) == expected


def test_mutation_selects_a_different_action_at_the_mutation_rate():
    actions = Discrete(mutation_rate=0.6).build(Task(1, action_count=3), 2000)
    actions.actions[:] = 1
    rng = make_rng_state(0)
    for slot in range(2000):
        actions.mutate(slot, X, rng)
    assert np.bincount(actions.actions) / 2000 == pytest.approx([0.3, 0.4, 0.3], abs=0.03)


@pytest.mark.parametrize(("action_count", "value"), [(2, True), (3, 1)])
def test_tree_is_boolean_only_for_two_actions(action_count, value):
    actions = Discrete().build(Task(1, action_count=action_count), 1)
    actions.actions[0] = 1
    assert actions.get_tree(0) == Constant.from_value(value)
