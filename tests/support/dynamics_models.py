"""Dynamics models and simulators whose behavior is known exactly."""

import numpy as np
from gymnasium import spaces
from support.rl_environments import make_adapter, make_episode

from xcskit.rl.decision_list.config import DecisionListConfig
from xcskit.rl.decision_list.model_based import candidate_search, rollout_evaluator
from xcskit.rl.decision_list.model_based.dynamics import (
    BUCKET_COUNT,
    ENSEMBLE_SIZE,
    NOISE_ROWS,
    DynamicsModel,
)
from xcskit.rl.decision_list.policy import compute_actions
from xcskit.rl.decision_list.protocols import NO_POLICY_ID
from xcskit.rl.decision_list.replay_buffer import ReplayBuffer

RULE_COUNT = 8


def make_linear_model():
    """Return a model in which the state changes by action / 2, and the reward is the state.

    The state and the action are one number each, in [-1, 1]. No episode terminates. Only rule 0
    matches, and it predicts 0.
    """
    trend_weights = np.zeros((ENSEMBLE_SIZE, 3, 4), np.float32)
    trend_weights[:, 2, 0] = 0.5
    trend_weights[:, 1, 1] = 1
    return DynamicsModel(
        group_count=1,
        choice_inputs=np.zeros((0, 1)),
        input_low=np.array([-1.0, -1.0]),
        input_high=np.array([1.0, 1.0]),
        match_index=np.ones((ENSEMBLE_SIZE, 2, BUCKET_COUNT, 1), np.int64),
        rule_fitness=np.ones((ENSEMBLE_SIZE, RULE_COUNT), np.float32),
        rule_weights=np.zeros((ENSEMBLE_SIZE, RULE_COUNT, 3, 4), np.float32),
        trend_weights=trend_weights,
        monomials=np.array([[0, 0], [0, 0], [0, 1]], np.uint32),
        angle_pairs=np.zeros((0, 2), np.int64),
        termination_weights=np.array([[0.0, 0.0], [0.0, -1.0]]),
        terminal_reward_weights=np.zeros(2),
        additive_noise=np.zeros((NOISE_ROWS, 1)),
        relative_noise=np.zeros((NOISE_ROWS, 1)),
        state=np.zeros(1),
        inputs=np.zeros(3, np.float32),
        outputs=np.zeros(4, np.float32),
        bucket_indices=np.zeros(2, np.int64),
        monomial_values=np.ones(3, np.float32),
    )


def make_constant_policy(action):
    """Return a raw policy of one rule, for one input."""
    return np.array([[[0.0, 0.0], [0.0, action]]])


def compute_tracking_reward(state, action):
    """The reward of the tracking problem, in which the best action is half of the state."""
    return -((action - state / 2) ** 2)


def make_tracking_adapter():
    return make_adapter(spaces.Box(-1, 1, (1,), float), spaces.Box(-1, 1, (1,), float))


def make_tracking_config(**changes):
    defaults = {"seed": 0, "input_names": ("x0",), "discount": 0.9, "exploration": 0.25}
    return DecisionListConfig(**defaults | changes)


def make_tracking_episodes(episode_count, expert=None):
    """Return single-step episodes of the tracking problem, with random actions."""
    episodes = []
    for state, action in np.random.default_rng(0).uniform(-1, 1, (episode_count, 2)):
        reward = compute_tracking_reward(state, action)
        expert_actions = [expert(state)] if expert else None
        episodes.append(make_episode([state, state], [action], [reward], True, expert_actions))
    return episodes


def make_tracking_buffer(episode_count=50, expert=None):
    buffer = ReplayBuffer(make_tracking_adapter())
    for episode in make_tracking_episodes(episode_count, expert):
        buffer.add_episode(episode, NO_POLICY_ID)
    return buffer


def install_tracking_simulator(monkeypatch):
    """Replace model fitting and rollouts by the exact tracking problem, and shorten the search."""

    def simulate_policies(model, policies, initial_states, horizon, returns, distances):
        actions = compute_actions(policies, initial_states)[:, 0].clip(-1, 1)
        returns[:] = compute_tracking_reward(initial_states[:, 0], actions)
        distances += np.square(actions).sum(axis=1)
        return returns.size

    monkeypatch.setattr(rollout_evaluator, "fit_dynamics_model", lambda *_: make_linear_model())
    monkeypatch.setattr(rollout_evaluator, "simulate_policies", simulate_policies)
    monkeypatch.setattr(candidate_search, "_MAX_POOL_SIZE", 2)


def make_tracking_evaluator(buffer, **config_changes):
    config = make_tracking_config(**config_changes)
    rng = np.random.default_rng(0)
    return rollout_evaluator.RolloutEvaluator(buffer, make_tracking_adapter(), config, rng)
