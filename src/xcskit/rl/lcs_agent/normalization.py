"""Scaling for the engine, which needs inputs and actions in [0, 1] and rewards in [-1, 1]."""

import math
from typing import NamedTuple, Self

import numpy as np

from xcskit._jit import component
from xcskit._utils.typing import Array, BoolArray, FloatArray, IntArray
from xcskit.exceptions import InputError
from xcskit.lcs.config import Task
from xcskit.rl.spaces import SpaceSpec

# An element that spans less than this fraction of its bounds is scaled by its observed values.
_MIN_RANGE_FRACTION = 0.01
# So is an element with wider bounds than this, even if it was constant in the sample.
_MAX_INFORMATIVE_RANGE = 1e6
_CALIBRATION_DEVIATIONS = 3  # standard deviations that are scaled to 1 before squashing

_ROUND_TO_INTEGER = 0
_ROUND_TO_FLOAT32 = 1
_NO_ROUNDING = 2
_ROUNDING_BY_DTYPE = {
    "float16": _ROUND_TO_FLOAT32,
    "float32": _ROUND_TO_FLOAT32,
    "float64": _NO_ROUNDING,
}


@component(scratch="source_indices bit_positions action_low action_high")
class Normalizer(NamedTuple):
    """Encodes observations as the engine's inputs, decodes its actions, and scales rewards.

    A discrete element becomes its binary digits. A real element is scaled linearly by its bounds,
    or, if those are uninformative, is standardized and squashed by an algebraic sigmoid.

    Attributes:
        is_discrete: Whether observations are discrete.
        action_count: Number of discrete actions, or 0 if actions are continuous.
        action_rounding: How decoded actions are rounded, to fit the action space's dtype.
        source_indices: For each input, the observation element that it encodes.
        bit_positions: For each input of a discrete observation, its bit of that element.
        offsets: Subtracted from each observation element.
        scales: Multiplies each real element after its offset is subtracted.
        is_squashed: Whether each real element is squashed instead of clipped.
        action_low: Lower bound of each action element.
        action_high: Upper bound of each action element.
        reward_scale: Shape (1,). The largest absolute reward so far.
    """

    is_discrete: bool
    action_count: int
    action_rounding: int
    source_indices: IntArray
    bit_positions: IntArray
    offsets: FloatArray
    scales: FloatArray
    is_squashed: BoolArray
    action_low: FloatArray
    action_high: FloatArray
    reward_scale: FloatArray

    @classmethod
    def from_specs(cls, observation_spec: SpaceSpec, action_spec: SpaceSpec) -> Self:
        """Scale by the spaces' bounds. Raise InputError for a multi-element discrete action."""
        action_low, action_high = action_spec.get_bounds()
        action_count = 0
        if action_spec.is_discrete:
            if action_spec.size > 1:
                raise InputError(
                    "a `system` supports one discrete action per step, but env.action_space has "
                    f"{action_spec.size}; the default agent, with no `system`, supports several"
                )
            action_count = int(action_high[0] - action_low[0]) + 1

        low, high = observation_spec.get_bounds()
        ranges = high - low
        is_unbounded = ~np.isfinite(ranges)
        if observation_spec.is_discrete:
            input_counts = [max(int(value_range).bit_length(), 1) for value_range in ranges]
        else:
            input_counts = [1] * len(ranges)
        return cls(
            is_discrete=observation_spec.is_discrete,
            action_count=action_count,
            action_rounding=_ROUNDING_BY_DTYPE.get(action_spec.dtype, _ROUND_TO_INTEGER),
            source_indices=np.repeat(np.arange(len(low)), input_counts).astype(np.uint32),
            bit_positions=np.concatenate([np.arange(count)[::-1] for count in input_counts]),
            offsets=np.where(is_unbounded, 0, low),
            scales=1 / np.where(is_unbounded | (high == low), 1, ranges),
            is_squashed=is_unbounded,
            action_low=action_low,
            action_high=action_high,
            reward_scale=np.zeros(1),
        )

    def make_task(self) -> Task:
        """Return the dimensions of the engine's inputs and actions."""
        action_dim = 0 if self.action_count else len(self.action_low)
        return Task(len(self.source_indices), self.is_discrete, self.action_count, action_dim)

    def find_uninformative_bounds(self, observations: FloatArray) -> BoolArray:
        """Return which elements need calibration, given `observations` with a row per sample."""
        observed_ranges = observations.max(axis=0) - observations.min(axis=0)
        is_narrow = observed_ranges * self.scales < _MIN_RANGE_FRACTION
        has_wide_bounds = self.scales < 1 / _MAX_INFORMATIVE_RANGE
        return self.is_squashed | (is_narrow & ((observed_ranges > 0) | has_wide_bounds))

    def calibrate_scales(self, observations: FloatArray) -> None:
        """Standardize the elements with uninformative bounds by the sample `observations`."""
        self.is_squashed[:] = self.find_uninformative_bounds(observations)
        means = observations.mean(axis=0)
        deviations = observations.std(axis=0)
        widths = np.where(
            deviations > 0, _CALIBRATION_DEVIATIONS * deviations, np.maximum(abs(means), 1)
        )
        self.offsets[self.is_squashed] = means[self.is_squashed]
        self.scales[self.is_squashed] = 1 / widths[self.is_squashed]

    def encode_observation(self, observation: FloatArray, inputs: FloatArray) -> int:
        """Write the encoding of the flat `observation` to `inputs`, and return its length."""
        for index in range(len(self.source_indices)):
            source_index = self.source_indices[index]
            value = observation[source_index] - self.offsets[source_index]
            if self.is_discrete:
                inputs[index] = (int(value) >> self.bit_positions[index]) & 1
            elif self.is_squashed[source_index]:
                value *= self.scales[source_index]
                inputs[index] = 0.5 + 0.5 * value / math.hypot(1.0, value)
            else:
                inputs[index] = min(max(value * self.scales[source_index], 0.0), 1.0)
        return len(self.source_indices)

    def decode_action(self, action: Array, env_action: FloatArray) -> None:
        """Write to `env_action` the engine's `action`: a discrete index, or values in [0, 1]."""
        for index in range(len(env_action)):
            low = self.action_low[index]
            high = self.action_high[index]
            scale = 1.0 if self.action_count else high - low
            value = min(low + action[index] * scale, high)
            if self.action_rounding == _ROUND_TO_FLOAT32:
                value = float(np.float32(value))
            elif self.action_rounding == _ROUND_TO_INTEGER:
                value = np.rint(value)
            env_action[index] = value

    def rescale_reward(self, reward: FloatArray) -> None:
        """Divide `reward[0]` by the largest absolute reward so far, which soon stops changing."""
        self.reward_scale[0] = max(self.reward_scale[0], abs(reward[0]))
        if reward[0]:
            reward[0] /= self.reward_scale[0]
