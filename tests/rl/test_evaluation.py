import gymnasium as gym
import numpy as np
import pytest
import scipy
from hypothesis import given, settings
from hypothesis import strategies as st
from support.rl_environments import RecordingWrapper, make_adapter, make_parity_bandit

from xcskit.rl.budget import Budget
from xcskit.rl.environment import EnvironmentBinding
from xcskit.rl.evaluation import (
    Score,
    compute_mean_and_error,
    evaluate_policy,
    evaluate_random_policy,
)


class StubLearner:
    def __init__(self):
        self.seeds = []

    def run_greedy_episodes(self, episode_count, rng, budget):
        self.seeds.append(rng.integers(2**31))
        return np.array([1.0, 3.0]), np.array([10, 20])

    def count_rules(self):
        return 4


def evaluate_random_actions(env, max_episodes):
    adapter = make_adapter(env.observation_space, env.action_space)
    return evaluate_random_policy(EnvironmentBinding.from_env(env), adapter, max_episodes)


def test_evaluate_policy_summarizes_the_episodes():
    score = evaluate_policy(StubLearner(), 2, 0, Budget(), training_episodes=9)
    assert score == Score(episodes=9, reward=2, steps=15, rules=4, error=1, random=None)


def test_evaluate_policy_derives_its_episodes_from_the_random_state():
    learner = StubLearner()
    for random_state in (0, 0, 1):
        evaluate_policy(learner, 2, random_state, Budget(), 0)
    assert learner.seeds[0] == learner.seeds[1]
    assert learner.seeds[0] != learner.seeds[2]


def test_evaluate_random_policy_estimates_the_chance_return():
    mean_return, standard_error = evaluate_random_actions(make_parity_bandit(), 200)
    assert mean_return == pytest.approx(0.5, abs=0.1)
    assert standard_error == pytest.approx(0.5 / 200**0.5, rel=0.05)


def test_evaluate_random_policy_runs_at_most_200_episodes():
    env = RecordingWrapper(make_parity_bandit())
    evaluate_random_actions(env, 1000)
    assert len(env.seeds) == 200


def test_evaluate_random_policy_starts_no_episode_after_its_step_limit(monkeypatch):
    monkeypatch.setattr("xcskit.rl.evaluation._MAX_BASELINE_STEPS", 25)
    env = RecordingWrapper(gym.make("MountainCar-v0", max_episode_steps=10))
    evaluate_random_actions(env, 100)
    assert env.step_count == 30


@pytest.mark.slow
@settings(max_examples=30)
@given(st.lists(st.integers(-1000, 1000), min_size=2, max_size=20))
def test_compute_mean_and_error_agrees_with_scipy(returns):
    expected = (np.mean(returns), scipy.stats.sem(returns))
    assert compute_mean_and_error(np.array(returns, float)) == pytest.approx(expected)


def test_compute_mean_and_error_is_exact_for_one_value():
    assert compute_mean_and_error(np.array([3.0])) == (3, 0)


def test_compute_mean_and_error_does_not_overflow():
    assert compute_mean_and_error(np.array([1e308, 1e308])) == (1e308, 0)
