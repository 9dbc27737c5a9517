"""Running episodes of a Gymnasium environment from Python."""

import itertools
import math
import reprlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from xcskit._utils.typing import Array, BoolArray, FloatArray, IntArray
from xcskit.exceptions import InputError
from xcskit.rl.spaces import GymEnv, SpaceSpec
from xcskit.rules.policy_runtime import split_action_mask

MAX_CHOICES = 10_000

# The index of a row of `EnvironmentAdapter.choices`, or the values of a continuous action.
type Action = int | np.integer | FloatArray
# Maps an observation row and the mask of allowed choices to an action. None defers to the expert.
type PolicyFunction = Callable[[FloatArray, BoolArray | None], Action | None]
# Maps an observation to an action, both in the environment's own format.
type Expert = Callable[[Any], object]
# Gymnasium's `info["action_mask"]`: one array, or nested tuples with an array per action element.
type ActionMask = ArrayLike | tuple[ActionMask, ...]


class Episode(NamedTuple):
    """The trajectory of one episode.

    Attributes:
        observations: Shape (step_count + 1, observation_size).
        actions: Shape (step_count, action_size). A discrete action is its choice index.
        rewards: Shape (step_count,).
        is_terminated: Whether it reached a terminal state, as opposed to being truncated.
        expert_actions: The expert's action at each step, shaped like `actions`, or None.
    """

    observations: FloatArray
    actions: FloatArray
    rewards: FloatArray
    is_terminated: bool
    expert_actions: FloatArray | None = None

    @property
    def total_reward(self) -> float:
        """The undiscounted return."""
        return sum(self.rewards.tolist())


def convert_reward(reward: Any) -> float:
    """Return `reward`, a number or an array of size 1, as a float. It must be finite."""
    try:
        value = float(reward.item() if isinstance(reward, np.ndarray) else reward)
    except TypeError, ValueError:
        raise InputError(f"a reward must be one number; got {reprlib.repr(reward)}") from None
    if not math.isfinite(value):
        raise InputError(f"a reward must be finite; got {value}")
    return value


class EnvironmentAdapter:
    """Converts between an environment's values and flat arrays, and runs episodes.

    Every combination of the elements of a discrete action is one choice, identified by its index.

    Attributes:
        observation_spec: The observation space.
        action_spec: The action space.
        action_low: Lower bounds of the action's elements, shape (action_spec.size,).
        action_high: Upper bounds, of the same shape.
        action_size: Length of an encoded action: 1 if actions are discrete.
        choices: Shape (choice_count, action_spec.size). It has no rows if actions are continuous.

    Raises:
        InputError: If the action space is unbounded, or has more than MAX_CHOICES choices.
    """

    def __init__(self, observation_spec: SpaceSpec, action_spec: SpaceSpec) -> None:
        self.observation_spec = observation_spec
        self.action_spec = action_spec
        self.action_low, self.action_high = action_spec.get_bounds()
        if not np.isfinite(self.action_high - self.action_low).all():
            raise InputError(
                f"env.action_space must have finite bounds; got {action_spec}. Set them with "
                "gymnasium.wrappers.TransformAction"
            )
        self.action_size = 1 if action_spec.is_discrete else action_spec.size
        self.choices = self._enumerate_choices()

    def decode_action(self, action: Action) -> int | Array:
        """Convert a choice index, or continuous values, to the environment's format."""
        row = self.choices[int(action)] if self.action_spec.is_discrete else np.asarray(action)
        return self.action_spec.from_row(row)

    def encode_action(self, env_action: object) -> FloatArray:
        """Invert `decode_action`, clipping continuous values. The shape is (action_size,)."""
        row = self.action_spec.to_row(env_action, "action")
        if not self.action_spec.is_discrete:
            return row.clip(self.action_low, self.action_high)
        return np.flatnonzero((self.choices == row).all(axis=1)).astype(float)

    def convert_mask(self, action_mask: ActionMask | None) -> BoolArray | None:
        """Return which choices `action_mask` allows, with shape (choice_count,).

        The result is None, which allows every action, if there is no mask or if actions are
        continuous. An element of the action for which the mask allows nothing is unrestricted.

        Raises:
            InputError: If the mask does not have the shape that Gymnasium defines for the space.
        """
        if action_mask is None or not self.action_spec.is_discrete:
            return None
        value_counts = (self.action_high - self.action_low + 1).astype(int)
        try:
            element_masks = split_action_mask(action_mask, value_counts.tolist())
        except ValueError as error:
            raise InputError(str(error)) from None
        offsets = np.cumsum(value_counts) - value_counts
        mask_indices = (self.choices - self.action_low + offsets).astype(int)
        is_allowed: BoolArray = np.concatenate(element_masks)[mask_indices].all(axis=1)
        return is_allowed

    def sample_action(self, rng: np.random.Generator, mask: BoolArray | None = None) -> Action:
        """Draw an action uniformly from those that `mask` allows."""
        if not self.action_spec.is_discrete:
            return rng.uniform(self.action_low, self.action_high)
        if mask is None:
            return rng.integers(len(self.choices))
        return rng.choice(np.flatnonzero(mask))

    def run_episode(
        self,
        env: GymEnv,
        policy: PolicyFunction,
        seed: int,
        max_steps: float,
        on_step: Callable[[], object] = lambda: None,
        expert: Expert | None = None,
    ) -> Episode:
        """Run one episode and return its trajectory.

        Args:
            env: The environment.
            policy: Selects each action. Where it returns None, the expert's action is taken.
            seed: Passed to `env.reset`.
            max_steps: Length at which the episode is truncated.
            on_step: Called after each `env.step`.
            expert: Queried at every step, whether or not its action is taken.

        Raises:
            InputError: If an observation, a reward, a mask or an expert's action is invalid.
        """
        observation, info = env.reset(seed=seed)
        rows = [self.observation_spec.to_row(observation)]
        actions: list[Action] = []
        rewards: list[float] = []
        expert_actions: list[FloatArray] = []
        is_terminated = is_truncated = False
        while not (is_terminated or is_truncated or len(rewards) >= max_steps):
            mask = self.convert_mask(info.get("action_mask"))
            action = policy(rows[-1], mask)
            if expert:
                expert_actions.append(self.encode_action(expert(observation)))
            if action is None:
                action = expert_actions[-1]
                if self.action_spec.is_discrete:
                    action = int(action[0])
            # The first allowed choice replaces a masked one. The trajectory records the masked
            # choice, so that a model learns the substitution.
            allowed_action = action if mask is None or mask[int(action)] else mask.argmax()
            env_action = self.decode_action(allowed_action)
            observation, reward, is_terminated, is_truncated, info = env.step(env_action)
            on_step()
            rewards.append(convert_reward(reward))
            rows.append(self.observation_spec.to_row(observation))
            actions.append(action)
        return Episode(
            observations=np.array(rows),
            actions=np.array(actions, float).reshape(len(rewards), self.action_size),
            rewards=np.array(rewards),
            is_terminated=bool(is_terminated),
            expert_actions=np.array(expert_actions) if expert else None,
        )

    def _enumerate_choices(self) -> IntArray:
        if not self.action_spec.is_discrete:
            return np.zeros((0, self.action_spec.size), np.int64)
        choice_count = math.prod(map(int, self.action_high - self.action_low + 1))
        if choice_count > MAX_CHOICES:
            raise InputError(
                f"env.action_space may have at most {MAX_CHOICES:,} discrete actions; "
                f"got {choice_count:,}"
            )
        value_ranges = [
            range(int(low), int(high) + 1) for low, high in zip(self.action_low, self.action_high)
        ]
        return np.array(list(itertools.product(*value_ranges)))
