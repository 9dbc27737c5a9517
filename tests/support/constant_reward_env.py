"""A minimal environment that is copied by calling its constructor, as simulators are."""

import gymnasium as gym
from gymnasium.utils import EzPickle


class ConstantRewardEnv(gym.Env, EzPickle):
    """Every episode has one step, whose reward is the attribute `reward`."""

    observation_space = gym.spaces.Discrete(2)
    action_space = gym.spaces.Discrete(2)

    def __init__(self):
        EzPickle.__init__(self)
        self.reward = 1.0

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, self.reward, True, False, {}
