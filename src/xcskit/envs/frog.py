"""The frog problems: single-step benchmarks with one continuous action.

A frog senses a fly at a random distance in [0, 1), and jumps once. The reward is at most 1, and
falls with the difference between the length of the jump and the distance.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from xcskit._jit import component
from xcskit._jit.random import uniform
from xcskit._utils.typing import Array, FloatArray, RngState
from xcskit.lcs.protocols import TERMINATED, CompiledEnvironment


@component(CompiledEnvironment)
class CompiledFrog(NamedTuple):
    """A frog problem, whose observation and reward both decay with a distance d.

    The decay is 1 - d in the first problem, which the fuzzy DGP paper uses, and exp(-d) in the
    second.
    """

    is_exponential: bool
    fly_distance: FloatArray  # shape (1,)
    rng: RngState

    @classmethod
    def from_variant(cls, is_exponential: bool) -> Self:
        """Return the second problem if `is_exponential`, and otherwise the first."""
        return cls(is_exponential, np.zeros(1), np.zeros(1, np.uint64))

    def reset(self, seed: int) -> None:
        self.rng[0] = seed
        self.fly_distance[0] = uniform(self.rng)

    def observe(self, observation: Array) -> int:
        observation[0] = self.compute_decay(self.fly_distance[0])
        return 1

    def step(self, action: FloatArray, reward: FloatArray) -> int:
        jump_error = abs(action[0] - self.fly_distance[0])
        reward[0] = self.compute_decay(jump_error)
        return TERMINATED

    def compute_decay(self, distance: float) -> float:
        """Return the observation or the reward at `distance`."""
        return math.exp(-distance) if self.is_exponential else 1.0 - distance
