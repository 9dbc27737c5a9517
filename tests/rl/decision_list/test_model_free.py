import numpy as np
import pytest
from support.dynamics_models import (
    make_constant_policy,
    make_tracking_adapter,
    make_tracking_buffer,
)
from support.rl_environments import make_episode

from xcskit.rl.decision_list.model_free import MEAN_POLICY_ID, OFFSPRING_POLICY_ID, ModelFreeTuner

INITIAL_POLICY = make_constant_policy(-0.5)
INITIAL_POLICY_ID = 3
FIRST_EPISODE = 10


def make_tuner(buffer):
    adapter = make_tracking_adapter()
    return ModelFreeTuner(buffer, adapter, INITIAL_POLICY, INITIAL_POLICY_ID, FIRST_EPISODE, seed=0)


def run_tuning(episode_count, best_action=0.5):
    """Return a tuner and its buffer, after rewarding actions near `best_action` in state 0."""
    buffer = make_tracking_buffer(FIRST_EPISODE)
    tuner = make_tuner(buffer)
    for _ in range(episode_count):
        policy, policy_id = tuner.select_policy()
        action = policy[0, 1, -1]
        episode = make_episode([0, 0], [action], [-abs(action - best_action)])
        buffer.add_episode(episode, policy_id, store_transitions=False)
    return tuner, buffer


def test_each_cycle_evaluates_the_baseline_and_the_mean_once():
    _, buffer = run_tuning(10)
    offspring = [OFFSPRING_POLICY_ID] * 4
    expected_ids = [*offspring, INITIAL_POLICY_ID, *offspring, MEAN_POLICY_ID]
    assert buffer.policy_ids[FIRST_EPISODE:].tolist() == expected_ids


def test_baseline_is_evaluated_only_in_the_first_200_episodes():
    _, buffer = run_tuning(250)
    assert len(buffer.get_policy_returns(INITIAL_POLICY_ID)) == 20


def test_get_best_policy_converges_to_the_optimum():
    tuner, _ = run_tuning(400)
    assert tuner.get_best_policy()[0, 1, -1] == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    ("episode_count", "best_action"), [(99, 0.5), (150, -0.5)], ids=["too_early", "no_improvement"]
)
def test_get_best_policy_falls_back_to_the_initial_policy(episode_count, best_action):
    tuner, _ = run_tuning(episode_count, best_action)
    assert tuner.get_best_policy() is INITIAL_POLICY


def test_new_tuner_recovers_its_state_from_the_buffer():
    tuner, buffer = run_tuning(77)
    np.testing.assert_equal(make_tuner(buffer).select_policy(), tuner.select_policy())
