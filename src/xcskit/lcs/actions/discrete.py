"""Constant discrete actions, as in XCS."""

from typing import NamedTuple

import numpy as np

from xcskit._jit import component
from xcskit._jit.random import below, uniform
from xcskit._utils.typing import Array, FloatArray, IntArray, RngState
from xcskit._utils.validation import require_within
from xcskit.dsl.ast import Constant, Tree
from xcskit.exceptions import InputError
from xcskit.lcs.component_config import Part
from xcskit.lcs.config import Probability, Task
from xcskit.lcs.protocols import ANY_ACTION, Action


class Discrete(Part, frozen=True):
    """Each classifier advocates one fixed action of a discrete action space.

    Attributes:
        mutation_rate: mu, the probability that an offspring's action changes to another one.
    """

    role = "action"
    mutation_rate: Probability = 0.25

    def build(self, task: Task, capacity: int) -> DiscreteActions:
        if not task.action_count:
            raise InputError(
                "Discrete actions require a Discrete action space, but the task has "
                f"{task.describe_actions()}; use LinearAction, as in `system='xcsfca'`"
            )
        return DiscreteActions(self.mutation_rate, task.action_count, np.zeros(capacity, np.int32))


@component(Action)
class DiscreteActions(NamedTuple):
    """The index of each slot's action."""

    mutation_rate: float
    action_count: int
    actions: IntArray

    def compute(self, slot: int, x: FloatArray, action: Array) -> bool:
        action[0] = self.actions[slot]
        return True

    def cover(self, slot: int, x: FloatArray, requested_action: int, rng: RngState) -> None:
        if requested_action == ANY_ACTION:
            self.actions[slot] = below(rng, self.action_count)
        else:
            self.actions[slot] = requested_action

    def mutate(self, slot: int, x: FloatArray, rng: RngState) -> None:
        if uniform(rng) < self.mutation_rate:
            offset = 1 + below(rng, self.action_count - 1)
            self.actions[slot] = (self.actions[slot] + offset) % self.action_count

    def copy(self, child: int, parent: int) -> None:
        self.actions[child] = self.actions[parent]

    def equals(self, first: int, second: int) -> bool:
        return bool(self.actions[first] == self.actions[second])

    def get_tree(self, slot: int) -> Tree:
        """Return the action as a constant, which is Boolean if there are two. Not compiled."""
        action = int(self.actions[slot])
        return Constant.from_value(bool(action) if self.action_count == 2 else action)

    def describe(self, slot: int) -> str:
        return str(self.actions[slot])

    def check(self, slots: IntArray) -> None:
        require_within(self.actions, 0, self.action_count - 1, "action")
