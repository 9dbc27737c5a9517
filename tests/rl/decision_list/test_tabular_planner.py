import math

import numpy as np
import pytest
from gymnasium import spaces
from support.rl_environments import make_adapter, make_episode

from xcskit.exceptions import InputError
from xcskit.rl.decision_list import tabular_planner
from xcskit.rl.decision_list.config import DecisionListConfig
from xcskit.rl.decision_list.protocols import NO_POLICY_ID
from xcskit.rl.decision_list.tabular_planner import TabularPlanner
from xcskit.rules.terms import LinearFunction, Rule


def make_planner(*episodes, exploration=0.0):
    adapter = make_adapter(spaces.Discrete(10), spaces.Discrete(3, start=5))
    planner = TabularPlanner(adapter, DecisionListConfig(0, ("state",), 0.9, exploration))
    for episode in episodes:
        planner.record_episode(episode, NO_POLICY_ID)
    return planner


def make_bandit_planner(exploration=0.0):
    """Return a planner that has tried each action 20 times in state 7, where action 1 pays."""
    episodes = [make_episode([7, 7], [action], [action == 1]) for action in range(3)]
    return make_planner(*episodes * 20, exploration=exploration)


def select_actions(planner, observation, count, mask=None):
    plan = planner.plan_episode(np.random.default_rng(0), False, math.inf)
    return [plan.policy(np.array([float(observation)]), mask) for _ in range(count)]


def test_record_episode_accumulates_counts_and_reward_moments():
    arrays = make_planner(make_episode([7, 7, 7, 4], [0, 0, 2], [1, 3, 5])).dump_arrays()
    assert arrays["transitions"].tolist() == [[0, 0, 0], [0, 2, -1]]
    assert arrays["transition_sums"].tolist() == [[2, 4, 10], [1, 5, 25]]


@pytest.mark.parametrize(("is_terminated", "expected"), [(True, [[7]]), (False, [[7], [4]])])
def test_record_episode_keeps_the_last_state_only_after_truncation(is_terminated, expected):
    planner = make_planner(make_episode([7, 4], [0], [0], is_terminated))
    assert planner.dump_arrays()["states"].tolist() == expected


def test_record_episode_rejects_too_many_state_action_pairs(monkeypatch):
    monkeypatch.setattr(tabular_planner, "MAX_STATE_ACTION_PAIRS", 5)
    with pytest.raises(InputError, match=r"supports 5 state-action pairs.*2 states with 3 actions"):
        make_planner(make_episode([7, 4], [0], [0]))


def test_exploration_tries_each_action_once_in_a_new_state():
    assert sorted(select_actions(make_planner(), 2, count=3)) == [0, 1, 2]


def test_exploration_respects_the_mask():
    mask = np.array([True, False, True])
    assert set(select_actions(make_bandit_planner(), 7, 10, mask)) <= {0, 2}


def test_exploration_is_greedy_in_a_well_explored_state():
    assert select_actions(make_bandit_planner(), 7, count=10) == [1] * 10


def test_exploration_rate_sets_the_frequency_of_other_actions():
    actions = np.array(select_actions(make_bandit_planner(exploration=1), 7, count=500))
    assert (actions != 1).mean() == pytest.approx(0.4, abs=0.06)


def test_half_of_the_episodes_defer_to_an_expert():
    planner = make_planner()
    rng = np.random.default_rng(0)
    plans = [planner.plan_episode(rng, True, math.inf) for _ in range(300)]
    is_deferred = [plan.policy(np.zeros(1), None) is None for plan in plans]
    assert np.mean(is_deferred) == pytest.approx(0.5, abs=0.1)


def test_compute_rules_returns_the_best_action_in_environment_units():
    assert make_bandit_planner().compute_rules() == (Rule(action=(LinearFunction(6),)),)


def test_load_arrays_inverts_dump_arrays():
    planner = make_bandit_planner()
    planner.record_episode(make_episode([1, 2], [0], [0], False, expert_actions=[2]), NO_POLICY_ID)
    expected_actions = select_actions(planner, 7, count=3)
    restored = make_planner()
    restored.load_arrays(planner.dump_arrays())
    np.testing.assert_equal(restored.dump_arrays(), planner.dump_arrays())
    assert select_actions(restored, 7, count=3) == expected_actions


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("transitions", [[1, 0, 0]], "^states of transitions must be in"),
        ("transitions", [[0, 3, 0]], "actions of transitions must be in"),
        ("transitions", [[0, 0, -2]], "next states of transitions must be in"),
        ("transition_sums", [[0, 0, 0]], "transition counts must be in"),
        ("transition_sums", [[1, 0, 0]] * 2, "must have 1 rows, one per transition; got 2"),
        ("start_counts", [[1, 1]], "start states must be in"),
        ("start_counts", [[0, -1]], "start counts must be in"),
        ("expert_actions", [[1, 0]], "states of expert actions must be in"),
        ("expert_actions", [[0, 3]], "^expert actions must be in"),
    ],
)
def test_load_arrays_rejects_an_invalid_value(name, value, message):
    arrays = make_planner(make_episode([7, 7], [0], [0])).dump_arrays() | {name: np.array(value)}
    with pytest.raises(InputError, match=message):
        make_planner().load_arrays(arrays)
