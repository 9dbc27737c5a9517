"""The observation, match set, action set, action and payoff of one time step."""

from typing import NamedTuple, Self

import numpy as np

from xcskit._jit import Record, component
from xcskit._jit.arrays import copy_into, make_slot_array
from xcskit._utils.typing import Array, FloatArray, IntArray
from xcskit.lcs.config import Task


class StepSizes(Record):
    """The lengths in use of a step's arrays, and a snapshot of the population's counters.

    The snapshot shows whether a slot in a set may have been deleted or reused since it was taken.
    """

    x: int
    match_set: int
    action_set: int
    insertion_count: int
    deletion_count: int


@component()
class Step(NamedTuple):
    """One decision, which is kept until its payoff is known.

    The arrays are preallocated, so the match set is `step.match_set[: step.sizes.match_set]`, and
    likewise for `x` and `action_set`.

    Attributes:
        x: The observation.
        match_set: [M], the slots of the classifiers that match `x`.
        action_set: [A], the slots in the match set that advocate `action`.
        action: The selected action.
        payoff: P, the reward plus the discounted value of the next state; shape (output_count,).
        sizes: The number of entries in use in `x`, `match_set` and `action_set`.
    """

    x: FloatArray
    match_set: IntArray
    action_set: IntArray
    action: Array
    payoff: FloatArray
    sizes: StepSizes

    @classmethod
    def make_empty(cls, task: Task, capacity: int) -> Self:
        """Allocate a step for `task`, whose sets can hold `capacity` slots."""
        return cls(
            x=np.zeros(task.inputs, np.float32),
            match_set=make_slot_array(capacity),
            action_set=make_slot_array(capacity),
            action=_make_action_array(task),
            payoff=np.zeros(task.outputs),
            sizes=StepSizes.from_fields(),
        )

    def copy_from(self, source: Step) -> None:
        """Overwrite this step with the contents of `source`."""
        sizes = source.sizes
        copy_into(self.x, source.x[: sizes.x])
        copy_into(self.match_set, source.match_set[: sizes.match_set])
        copy_into(self.action_set, source.action_set[: sizes.action_set])
        copy_into(self.action, source.action)
        copy_into(self.payoff, source.payoff)
        self.sizes.x = sizes.x
        self.sizes.match_set = sizes.match_set
        self.sizes.action_set = sizes.action_set
        self.sizes.insertion_count = sizes.insertion_count
        self.sizes.deletion_count = sizes.deletion_count


def _make_action_array(task: Task) -> Array:
    """Return zeros with the length and dtype of one action."""
    if task.action_dim:
        return np.zeros(task.action_dim)
    if task.action_count:
        return np.zeros(1, np.int64)
    return np.zeros(2, np.int64)  # the value of a code fragment is a pair of integers
