"""Continuous actions that are linear functions of the input, as in XCSFCA."""

from typing import NamedTuple

import numpy as np

from xcskit._jit import component, kernel
from xcskit._jit.arrays import copy_into, fill, same
from xcskit._jit.random import uniform
from xcskit._utils.text import format_linear_formula
from xcskit._utils.typing import Array, FloatArray, IntArray, RngState
from xcskit._utils.validation import require_within
from xcskit.exceptions import InputError
from xcskit.lcs.component_config import Part
from xcskit.lcs.config import Rate, Task
from xcskit.lcs.protocols import Action, Prediction
from xcskit.lcs.step import Step

_MAX_WEIGHT = 1e100


class LinearAction(Part, frozen=True):
    """A linear function of the input, tuned by a (1+1) evolution strategy at no extra trials.

    The mutant is the exploring action, which includes the policy's noise. If its payoff exceeds a
    classifier's prediction for its own action, that classifier's weights move towards it.

    Attributes:
        learning_rate: The fraction of the distance to the mutant that one update covers.
    """

    role = "action"
    learning_rate: Rate = 0.1

    def build(self, task: Task, capacity: int) -> LinearActions:
        if not task.action_dim:
            raise InputError(
                "LinearAction requires a Box action space, but the task has "
                f"{task.describe_actions()}; use Discrete actions, as in `system='xcsf'`"
            )
        return LinearActions(
            learning_rate=self.learning_rate,
            weights=np.zeros((capacity, task.action_dim * (1 + task.inputs))),
            advocated_action=np.zeros(task.action_dim),
        )


@component(Action, scratch="advocated_action")
class LinearActions(NamedTuple):
    """Affine functions of the inputs, which are first rescaled to [-1, 1].

    Attributes:
        weights: A row for each slot. For each dimension of the action, the row has an intercept
            and then a weight for each input.
        advocated_action: Buffer for the action of one slot.
    """

    learning_rate: float
    weights: FloatArray
    advocated_action: FloatArray

    def compute(self, slot: int, x: FloatArray, action: Array) -> bool:
        for dimension in range(len(action)):
            action[dimension] = min(max(self.compute_unclipped(slot, x, dimension), 0.0), 1.0)
        return True

    def compute_unclipped(self, slot: int, x: FloatArray, dimension: int) -> float:
        weights = self.weights[slot, dimension * (1 + len(x)) :]
        value = weights[0]
        for position in range(len(x)):
            value += weights[1 + position] * _center_input(x[position])
        return value

    def observe(self, step: Step, prediction: Prediction) -> None:
        """Apply normalized least mean squares to each classifier that the mutant outperformed."""
        x = step.x[: step.sizes.x]
        squared_norm = 1.0
        for value in x:
            squared_norm += _center_input(value) ** 2
        for slot in step.action_set[: step.sizes.action_set]:
            self.compute(slot, x, self.advocated_action)
            if step.payoff[0] <= prediction.predict(slot, x, self.advocated_action, 0):
                continue
            for dimension in range(len(self.advocated_action)):
                residual = step.action[dimension] - self.compute_unclipped(slot, x, dimension)
                correction = self.learning_rate * residual / squared_norm
                weights = self.weights[slot, dimension * (1 + len(x)) :]
                weights[0] += correction
                for position in range(len(x)):
                    weights[1 + position] += correction * _center_input(x[position])

    def cover(self, slot: int, x: FloatArray, requested_action: int, rng: RngState) -> None:
        """Start from a random constant action."""
        fill(self.weights[slot], 0)
        for dimension in range(len(self.advocated_action)):
            self.weights[slot, dimension * (1 + len(x))] = uniform(rng)

    def mutate(self, slot: int, x: FloatArray, rng: RngState) -> None:
        """Do nothing: only `observe` changes the weights."""

    def copy(self, child: int, parent: int) -> None:
        copy_into(self.weights[child], self.weights[parent])

    def equals(self, first: int, second: int) -> bool:
        return same(self.weights[first], self.weights[second])

    def describe(self, slot: int) -> str:
        rows = self.weights[slot].reshape(len(self.advocated_action), -1)
        names = [f"x{position}" for position in range(rows.shape[1] - 1)]
        # The formulas are in terms of the inputs in [0, 1].
        return ", ".join(
            format_linear_formula(row[0] - row[1:].sum(), 2 * row[1:], names) for row in rows
        )

    def check(self, slots: IntArray) -> None:
        require_within(self.weights, -_MAX_WEIGHT, _MAX_WEIGHT, "action weight")


@kernel
def _center_input(value: float) -> float:
    """Map [0, 1] to [-1, 1]."""
    return 2.0 * value - 1.0
