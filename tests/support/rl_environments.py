"""Small Gymnasium environments, and recording wrappers, for the tests of agents."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from xcskit.rl.environment import EnvironmentBinding
from xcskit.rl.rollout import EnvironmentAdapter, Episode
from xcskit.rl.spaces import SpaceSpec


class BanditEnv(gym.Env):
    """A single-step problem whose reward is `compute_reward(observation, action)`.

    `sample_observation` takes the environment's generator. By default, the space is sampled.
    """

    def __init__(
        self,
        observation_space,
        action_space,
        compute_reward=lambda observation, action: 0.0,
        sample_observation=None,
    ):
        self.observation_space = observation_space
        self.action_space = action_space
        self.compute_reward = compute_reward
        self.sample_observation = sample_observation

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        if self.sample_observation:
            self.observation = self.sample_observation(self.np_random)
        else:
            self.observation_space.seed(seed)
            self.observation = self.observation_space.sample()
        return self.observation, {}

    def step(self, action):
        assert self.action_space.contains(action)
        reward = float(self.compute_reward(self.observation, action))
        return self.observation, reward, True, False, {}


class CorridorEnv(gym.Env):
    """Actions -1, 0 and 1 move along a line. Each step costs 1, and the last cell is terminal."""

    def __init__(self, length=4):
        self.observation_space = spaces.Discrete(length)
        self.action_space = spaces.Discrete(3, start=-1)
        self.goal = length - 1

    def reset(self, *, seed=None, options=None):
        self.position = seed % self.goal
        return self.position, {}

    def step(self, action):
        self.position = max(self.position + action, 0)
        return self.position, -1.0, self.position == self.goal, False, {}


class RecordingWrapper(gym.Wrapper):
    """Records the seed of each reset and the action of each step."""

    def __init__(self, env):
        super().__init__(env)
        self.seeds = []
        self.actions = []

    @property
    def step_count(self):
        return len(self.actions)

    def reset(self, *, seed=None, options=None):
        self.seeds.append(seed)
        return super().reset(seed=seed)

    def step(self, action):
        self.actions.append(action)
        return super().step(action)


def make_corridor(length=4, time_limit=10):
    return gym.wrappers.TimeLimit(CorridorEnv(length), time_limit)


def make_parity_bandit():
    """Return a problem that rewards action `observation % 2`, for observations 0 to 3."""
    return BanditEnv(
        spaces.Discrete(4),
        spaces.Discrete(2),
        lambda observation, action: action == observation % 2,
        lambda rng: int(rng.integers(4)),
    )


def make_binding(observation_space, action_space):
    return EnvironmentBinding.from_env(BanditEnv(observation_space, action_space))


def make_adapter(observation_space, action_space):
    return EnvironmentAdapter(
        SpaceSpec.from_gymnasium(observation_space, "observation"),
        SpaceSpec.from_gymnasium(action_space, "action"),
    )


def make_episode(observations, actions, rewards, is_terminated=True, expert_actions=None):
    """Return an `Episode` from lists that have a number or a row per step."""

    def to_rows(values):
        return np.array(values, float).reshape(len(values), -1)

    return Episode(
        to_rows(observations),
        to_rows(actions),
        np.array(rewards, float),
        is_terminated,
        None if expert_actions is None else to_rows(expert_actions),
    )
