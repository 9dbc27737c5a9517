"""A supervised data set as a single-step environment."""

from typing import NamedTuple, Self

import numpy as np

from xcskit._jit import component
from xcskit._jit.arrays import copy_into
from xcskit._jit.random import below
from xcskit._utils.typing import Array, FloatArray, IntArray, RngState
from xcskit.lcs.protocols import TERMINATED, CompiledEnvironment


@component(CompiledEnvironment)
class DatasetEnvironment(NamedTuple):
    """Each episode observes one row and is rewarded with that row's targets.

    Every epoch visits each row once, in the order of an incremental Fisher-Yates shuffle.
    """

    inputs: FloatArray
    targets: FloatArray
    row_order: IntArray
    cursor: IntArray  # shape (1,); the index in `row_order` of the current row
    rng: RngState

    @classmethod
    def from_arrays(cls, inputs: Array, targets: Array) -> Self:
        """Create an environment that is positioned before its first epoch.

        Args:
            inputs: Shape (row_count, input_count).
            targets: Shape (row_count,) or (row_count, output_count), already on the payoff scale.
        """
        row_count = len(inputs)
        # Numba would compile the loop again for a non-contiguous or read-only array.
        return cls(
            inputs=np.require(inputs, np.float32, ["C", "W"]),
            targets=np.require(targets.reshape(row_count, -1), np.float64, ["C", "W"]),
            row_order=np.arange(row_count),
            cursor=np.full(1, -1),
            rng=np.zeros(1, np.uint64),
        )

    def reset(self, seed: int) -> None:
        row_order = self.row_order
        self.rng[0] = seed
        index = (self.cursor[0] + 1) % len(row_order)
        self.cursor[0] = index
        swap_index = index + below(self.rng, len(row_order) - index)
        row_order[index], row_order[swap_index] = row_order[swap_index], row_order[index]

    def observe(self, x: FloatArray) -> int:
        copy_into(x, self.inputs[self.row_order[self.cursor[0]]])
        return self.inputs.shape[1]

    def step(self, action: Array, reward: FloatArray) -> int:
        copy_into(reward, self.targets[self.row_order[self.cursor[0]]])
        return TERMINATED

    def rescale(self, reward: FloatArray) -> None:
        """Do nothing: the targets are already on the payoff scale."""
