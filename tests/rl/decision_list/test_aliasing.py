import numpy as np
import pytest
from support.rl_environments import make_episode

from xcskit.rl.decision_list.aliasing import AliasingDetector


def record_trajectories(trajectories, is_terminated=False):
    detector = AliasingDetector()
    for states in trajectories:
        zeros = [0] * (len(states) - 1)
        detector.record_episode(make_episode(states, zeros, zeros, is_terminated))
    return detector


def test_outcome_that_depends_on_the_previous_observation_is_aliased():
    assert record_trajectories([[1, 0, 3], [2, 0, 4]] * 10).is_aliased()


def test_deterministic_cycle_is_not_aliased():
    assert not record_trajectories([[0, 1, 2] * 20]).is_aliased()


@pytest.mark.parametrize("state_count", [3, 30])
def test_random_markov_chain_is_not_aliased(state_count):
    rng = np.random.default_rng(0)
    probabilities = rng.dirichlet(np.full(state_count, 0.3), state_count)
    states = [0]
    for _ in range(2000):
        states.append(rng.choice(state_count, p=probabilities[states[-1]]))
    assert not record_trajectories([states]).is_aliased()


@pytest.mark.parametrize("is_terminated", [False, True])
def test_truncated_episode_is_recorded(is_terminated):
    assert record_trajectories([[0, 1]], is_terminated).has_truncated_episode != is_terminated
