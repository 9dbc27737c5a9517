import math

import numpy as np
import pytest
from gymnasium import spaces
from support.dynamics_models import make_constant_policy, make_tracking_adapter
from support.rl_environments import make_adapter

from xcskit.rl.decision_list.model_based.policy_search import PolicySearch
from xcskit.rl.decision_list.policy import PolicyScaler, compute_actions

STATES = np.linspace(-1, 1, 21)[:, None]


class ImitationObjective:
    """Scores policies by their squared error from `target_actions` on STATES."""

    def __init__(self, target_actions):
        self.target_actions = np.ravel(target_actions)
        self.call_count = 0

    def __call__(self, policies, seed, sample_factor):
        self.call_count += 1
        return -np.square(compute_actions(policies, STATES)[:, 0] - self.target_actions)


def make_search(target_actions, adapter=None, deadline=math.inf):
    scaler = PolicyScaler(adapter or make_tracking_adapter(), STATES)
    objective = ImitationObjective(target_actions)
    return PolicySearch(scaler, objective, np.random.default_rng(0), deadline)


def compute_error(search, policy):
    return -search.objective(policy[None], 0, 1).mean()


def test_tune_policy_converges_to_a_linear_target():
    policy = make_search(0.5 * STATES - 0.2).tune_policy(make_constant_policy(0), 0.3, 30)
    assert policy[0, 1] == pytest.approx([0.5, -0.2], abs=0.01)


def test_tune_policy_keeps_an_optimal_policy():
    policy = make_constant_policy(0.25)
    np.testing.assert_array_equal(make_search(0.25).tune_policy(policy, 0.5, 2), policy)


def test_tune_policy_runs_one_generation_after_the_deadline():
    search = make_search(STATES, deadline=-math.inf)
    search.tune_policy(make_constant_policy(0), 0.3, 30)
    assert search.objective.call_count == 2  # the generation, and the final selection


def test_tune_policy_returns_a_policy_without_free_parameters_unchanged():
    search = make_search(0, make_adapter(spaces.Box(-1, 1, (1,)), spaces.Discrete(2)))
    policy = make_constant_policy(1)
    assert search.tune_policy(policy, 0.3, 30) is policy


def test_run_restart_finds_a_threshold_for_discrete_actions():
    search = make_search(STATES > 0.35, make_adapter(spaces.Box(-1, 1, (1,)), spaces.Discrete(2)))
    assert compute_error(search, search.run_restart()) == 0


def test_add_rule_fits_a_step_that_one_rule_cannot():
    search = make_search(np.where(STATES > 0.55, 0.9, 0))
    policy = search.add_rule(make_constant_policy(0))
    assert len(policy) == 2
    assert compute_error(search, policy) < 0.03  # the best single rule has 0.066


def test_add_rule_does_not_exceed_the_rule_limit():
    search = make_search(STATES, deadline=-math.inf)
    assert len(search.add_rule(np.ones((3, 2, 2)))) == search.max_rules == 3


def test_simplify_policy_removes_unneeded_rules_weights_and_digits():
    policy = np.array([[[1, -5], [0, 0.9]], [[0, 0], [0.0001, 0.50012]]])
    simplified = make_search(0.5).simplify_policy(policy, tolerance=1e-6)
    np.testing.assert_array_equal(simplified, make_constant_policy(0.5))


@pytest.mark.parametrize(("tolerance", "expected"), [(1e-6, 0.123), (0, 0.123456789)])
def test_simplify_policy_keeps_the_digits_that_the_tolerance_requires(tolerance, expected):
    policy = make_constant_policy(0.123456789)
    assert make_search(0.123456789).simplify_policy(policy, tolerance)[0, 1, 1] == expected


def test_simplify_policy_keeps_needed_rules():
    policy = np.array([[[1, -0.05], [0, 1]], [[0, 0], [0, -1]]])
    simplified = make_search(np.where(STATES > 0.05, 1, -1)).simplify_policy(policy, 1e-6)
    np.testing.assert_array_equal(simplified, policy)
