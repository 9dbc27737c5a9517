"""Rejection of new rules that contradict a recent trial, for layered learning."""

from typing import NamedTuple

import numpy as np

from xcskit._jit import component
from xcskit._jit.arrays import copy_into, same
from xcskit._utils.typing import Array, BoolArray, FloatArray, IntArray
from xcskit.exceptions import InputError
from xcskit.lcs.component_config import Part
from xcskit.lcs.config import Task
from xcskit.lcs.protocols import PASSING_SCORE, Action, Condition, RuleFilter

_TRIAL_COUNT = 256
_MAX_COVER_ATTEMPTS = 200
_REWARD_THRESHOLD = 0.5  # a layer pays 1 for the correct output and 0 for any other
_UNUSED = -1


class ReplayFilter(Part, frozen=True):
    """Replays recent trials on each new rule. It sees only rewards, never the correct output."""

    role = "screen"

    def build(self, task: Task, capacity: int) -> ReplayFilterBuffer:
        if task.symbol_table is None:
            raise InputError("ReplayFilter is only for the layers of learn(); set `screen=None`")
        return ReplayFilterBuffer(
            replay_order=np.arange(_TRIAL_COUNT),
            inputs=np.zeros((_TRIAL_COUNT, task.inputs), np.float32),
            input_lengths=np.full(_TRIAL_COUNT, _UNUSED),
            outputs=np.zeros((_TRIAL_COUNT, 2), np.int64),
            is_rewarded=np.zeros(_TRIAL_COUNT, bool),
            rule_output=np.zeros(2, np.int64),
        )


@component(RuleFilter)
class ReplayFilterBuffer(NamedTuple):
    """A move-to-front list: a trial that rejects a rule is replayed first and evicted last."""

    replay_order: IntArray
    inputs: FloatArray
    input_lengths: IntArray
    outputs: IntArray
    is_rewarded: BoolArray
    rule_output: IntArray  # buffer for the output of the rule that is being scored

    def get_max_cover_attempts(self) -> int:
        return _MAX_COVER_ATTEMPTS

    def record_trial(self, x: FloatArray, action: Array, payoff: float) -> None:
        trial = self.replay_order[-1]
        copy_into(self.inputs[trial], x)
        copy_into(self.outputs[trial], action)
        self.input_lengths[trial] = len(x)
        self.is_rewarded[trial] = payoff > _REWARD_THRESHOLD
        self.move_to_front(len(self.replay_order) - 1)

    def score_rule(self, condition: Condition, action: Action, slot: int) -> int:
        """Return PASSING_SCORE if the rule in `slot` agrees with every stored trial it matches.

        Otherwise, return the number of rewarded trials that it reproduced before it failed one.
        """
        reproduced_count = 0
        for rank in range(len(self.replay_order)):
            trial = self.replay_order[rank]
            if self.input_lengths[trial] == _UNUSED:
                break
            x = self.inputs[trial, : self.input_lengths[trial]]
            if not condition.matches(slot, x):
                continue
            has_output = action.compute(slot, x, self.rule_output)
            # A rule must repeat an output that was rewarded, and avoid one that was not.
            is_rewarded = self.is_rewarded[trial]
            if not has_output or same(self.rule_output, self.outputs[trial]) != is_rewarded:
                self.move_to_front(rank)
                return reproduced_count
            reproduced_count += is_rewarded
        return PASSING_SCORE

    def move_to_front(self, rank: int) -> None:
        trial = self.replay_order[rank]
        for index in range(rank, 0, -1):
            self.replay_order[index] = self.replay_order[index - 1]
        self.replay_order[0] = trial
