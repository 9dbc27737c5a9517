"""The transitions and episode outcomes that the model-based planner has collected."""

import math
from typing import NamedTuple

import numpy as np

from xcskit._utils.typing import Array, BoolArray, FloatArray
from xcskit._utils.validation import require_within
from xcskit.exceptions import InputError
from xcskit.rl.decision_list.array_validation import validate_indices
from xcskit.rl.rollout import EnvironmentAdapter, Episode

_MAX_STORED_STEPS = 300_000  # the transitions of later episodes are discarded
_MAX_RECENT_EPISODES = 300
_MAX_SAMPLE_ROWS = 500
_INITIAL_CAPACITY = 64  # rows
# The columns of the episode table. The initial observation fills the rest of the row.
_POLICY_ID, _RETURN, _LENGTH, _FIRST_STEP, _INITIAL_OBSERVATION = range(5)


class Transitions(NamedTuple):
    """A batch of transitions. Each array has one row per step."""

    observations: FloatArray
    actions: FloatArray
    rewards: FloatArray
    next_observations: FloatArray
    is_terminal: BoolArray


def subsample_rows(rows: FloatArray) -> FloatArray:
    """Return at most 500 evenly spaced rows of `rows`."""
    return rows[:: len(rows) // _MAX_SAMPLE_ROWS + 1]


class _GrowableTable:
    """A two-dimensional array of floats that appends in amortized constant time."""

    def __init__(self, column_count: int) -> None:
        self._storage = np.zeros((_INITIAL_CAPACITY, column_count))
        self._row_count = 0

    @property
    def rows(self) -> FloatArray:
        return self._storage[: self._row_count]

    def append_rows(self, rows: FloatArray) -> None:
        end = self._row_count + len(rows)
        while end > len(self._storage):
            self._storage = np.vstack([self._storage, self._storage])
        self._storage[self._row_count : end] = rows
        self._row_count = end


class ReplayBuffer:
    """Stores transitions, a summary of every episode, and an expert's actions.

    The properties have one entry per episode.

    Attributes:
        step_count: Total length of the episodes, including those whose transitions were discarded.
    """

    def __init__(self, adapter: EnvironmentAdapter) -> None:
        self.step_count = 0
        self._input_count = adapter.observation_spec.size
        self._action_size = adapter.action_size
        self._choice_count = len(adapter.choices)
        self._transitions = _GrowableTable(2 * self._input_count + self._action_size + 2)
        self._episodes = _GrowableTable(_INITIAL_OBSERVATION + self._input_count)
        self._expert_actions = _GrowableTable(self._input_count + self._action_size)

    @property
    def episode_count(self) -> int:
        return len(self._episodes.rows)

    @property
    def policy_ids(self) -> FloatArray:
        return self._episodes.rows[:, _POLICY_ID]

    @property
    def returns(self) -> FloatArray:
        return self._episodes.rows[:, _RETURN]

    @property
    def lengths(self) -> FloatArray:
        return self._episodes.rows[:, _LENGTH]

    @property
    def first_steps(self) -> FloatArray:
        """The value of `step_count` before each episode."""
        return self._episodes.rows[:, _FIRST_STEP]

    @property
    def initial_observations(self) -> FloatArray:
        return self._episodes.rows[:, _INITIAL_OBSERVATION:]

    def add_episode(self, episode: Episode, policy_id: int, store_transitions: bool = True) -> None:
        """Record the outcome of `episode` under `policy_id`, and optionally its transitions."""
        length = len(episode.rewards)
        observations = episode.observations[:-1]
        summary = (policy_id, episode.total_reward, length, self.step_count, *observations[0])
        self._episodes.append_rows(np.nan_to_num([summary]))
        if store_transitions and self.step_count < _MAX_STORED_STEPS:
            transitions = Transitions(
                observations=observations,
                actions=episode.actions,
                rewards=episode.rewards,
                next_observations=episode.observations[1:],
                is_terminal=episode.is_terminated & (np.arange(length) == length - 1),
            )
            self._transitions.append_rows(np.column_stack(transitions))
            if episode.expert_actions is not None:
                self._expert_actions.append_rows(np.hstack([observations, episode.expert_actions]))
        self.step_count += length

    def get_policy_returns(self, policy_id: int) -> FloatArray:
        """Return the returns of the episodes of `policy_id`, oldest first."""
        return self.returns[self.policy_ids == policy_id]

    def find_recent_episodes(self, first_step: int) -> slice:
        """Return the episodes that started at or after `first_step`, but at most the last 300."""
        start = max(self.episode_count - _MAX_RECENT_EPISODES, 0)
        return slice(start + int(np.searchsorted(self.first_steps[start:], first_step)), None)

    def sample_observations(self) -> FloatArray:
        """Return at most 500 evenly spaced observations, shape (row_count, input_count)."""
        return subsample_rows(self._transitions.rows)[:, : self._input_count]

    def get_transitions(self) -> Transitions:
        """Return all stored transitions."""
        boundaries = np.cumsum([self._input_count, self._action_size, 1, self._input_count])
        observations, actions, rewards, next_observations, is_terminal = np.hsplit(
            self._transitions.rows, boundaries
        )
        return Transitions(
            observations, actions, rewards[:, 0], next_observations, is_terminal[:, 0] > 0
        )

    def get_expert_actions(self) -> tuple[FloatArray, FloatArray]:
        """Return the observations at which an expert was queried, and its actions."""
        observations, actions = np.hsplit(self._expert_actions.rows, [self._input_count])
        return observations, actions

    def dump_arrays(self) -> dict[str, Array]:
        """Return a copy of each table."""
        return {name: table.rows.copy() for name, table in self._get_tables().items()}

    def load_arrays(self, arrays: dict[str, Array]) -> None:
        """Load the result of `dump_arrays` into a new buffer. Raise InputError if it is invalid."""
        for name, table in self._get_tables().items():
            table.append_rows(arrays[name])
        require_within(self.lengths, 1, math.inf, "episode lengths")
        self.step_count = int(self.lengths.sum())
        if not np.array_equal(self.first_steps, np.cumsum(self.lengths) - self.lengths):
            raise InputError("each episode must start at the sum of the earlier episodes' lengths")
        transition_count = len(self._transitions.rows)
        if transition_count > self.step_count:
            raise InputError(
                f"transitions must have at most {self.step_count} rows, the sum of the episode "
                f"lengths; got {transition_count}"
            )
        if bool(self.episode_count) != bool(transition_count):
            raise InputError(
                "episodes and transitions must both be empty or both be non-empty; "
                f"got {self.episode_count} and {transition_count} rows"
            )
        if self._choice_count:
            actions = self.get_transitions().actions
            validate_indices(actions, self._choice_count, "actions of transitions")
            _, expert_actions = self.get_expert_actions()
            validate_indices(expert_actions, self._choice_count, "expert actions")

    def _get_tables(self) -> dict[str, _GrowableTable]:
        return {
            "transitions": self._transitions,
            "episodes": self._episodes,
            "expert_actions": self._expert_actions,
        }
