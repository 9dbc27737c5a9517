import numpy as np
import pytest

from xcskit.envs.grid_world import CompiledGridWorld
from xcskit.lcs.protocols import RUNNING, TERMINATED


def apply_move(position, action):
    """Return the next position, the reward and the status."""
    env = CompiledGridWorld.from_origin()
    env.position[:] = position
    observation = np.zeros(2)
    reward = np.zeros(1)
    status = env.step(np.array([action], float), reward)
    env.observe(observation)
    return observation.tolist(), reward[0], status


@pytest.mark.parametrize(
    ("action", "expected"), [(0, [0.55, 0.5]), (1, [0.5, 0.55]), (2, [0.45, 0.5]), (3, [0.5, 0.45])]
)
def test_actions_move_right_up_left_and_down(action, expected):
    position, _, _ = apply_move([0.5, 0.5], action)
    assert position == pytest.approx(expected)


@pytest.mark.parametrize(("action", "expected"), [(0, [1, 0.01]), (3, [0.99, 0])])
def test_move_stops_at_the_boundary(action, expected):
    position, _, _ = apply_move([0.99, 0.01], action)
    assert position == expected


@pytest.mark.parametrize(
    ("start", "expected_reward", "expected_status"),
    [([0.9, 0.96], 1000, TERMINATED), ([0.9, 0.94], 0, RUNNING)],
)
def test_only_entering_the_goal_is_rewarded(start, expected_reward, expected_status):
    _, reward, status = apply_move(start, 0)
    assert reward == expected_reward
    assert status == expected_status


def test_reset_never_starts_in_the_goal():
    env = CompiledGridWorld.from_origin()
    for seed in range(2000):  # the goal is 0.5% of the square
        env.reset(seed)
        assert env.position.sum() <= 1.9
