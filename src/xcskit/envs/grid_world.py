"""The continuous grid world: moves of a fixed length in the unit square, toward the corner (1, 1).

The observation is the position (x, y). The actions 0 to 3 move right, up, left and down. An episode
starts at a random position outside the goal, and ends with `PAYOFF` on entering it.
"""

from typing import NamedTuple, Self

import numpy as np

from xcskit._jit import component
from xcskit._jit.arrays import copy_into
from xcskit._jit.random import uniform
from xcskit._utils.typing import Array, FloatArray, RngState
from xcskit.envs.constants import PAYOFF
from xcskit.lcs.protocols import RUNNING, TERMINATED, CompiledEnvironment

AXIS_COUNT = 2
MOVE_COUNT = 2 * AXIS_COUNT
_MOVE_LENGTH = 0.05
_GOAL_THRESHOLD = 1.9  # on x + y


@component(CompiledEnvironment)
class CompiledGridWorld(NamedTuple):
    position: FloatArray  # shape (AXIS_COUNT,)
    rng: RngState

    @classmethod
    def from_origin(cls) -> Self:
        """Return a grid world whose position is (0, 0) until it is reset."""
        return cls(np.zeros(AXIS_COUNT), np.zeros(1, np.uint64))

    def reset(self, seed: int) -> None:
        self.rng[0] = seed
        while True:
            self.position[0] = uniform(self.rng)
            self.position[1] = uniform(self.rng)
            if not self.is_at_goal():
                return

    def observe(self, observation: Array) -> int:
        copy_into(observation, self.position)
        return AXIS_COUNT

    def step(self, action: FloatArray, reward: FloatArray) -> int:
        axis = int(action[0]) % AXIS_COUNT
        displacement = _MOVE_LENGTH if action[0] < AXIS_COUNT else -_MOVE_LENGTH
        self.position[axis] = min(max(self.position[axis] + displacement, 0.0), 1.0)
        is_at_goal = self.is_at_goal()
        reward[0] = PAYOFF if is_at_goal else 0.0
        return TERMINATED if is_at_goal else RUNNING

    def is_at_goal(self) -> bool:
        return bool(self.position[0] + self.position[1] > _GOAL_THRESHOLD)
