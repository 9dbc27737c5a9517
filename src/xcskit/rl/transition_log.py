"""Splitting a log of transitions into episodes, for offline learning."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from xcskit._utils.typing import FloatArray
from xcskit.exceptions import InputError
from xcskit.rl.rollout import EnvironmentAdapter, Episode, convert_reward

# (observation, action, reward, next observation, terminated), optionally followed by truncated.
type LoggedTransition = Iterable[Any]


class _Transition(NamedTuple):
    observation: FloatArray
    action: FloatArray
    reward: float
    next_observation: FloatArray
    is_terminated: bool
    is_truncated: bool


def iter_logged_episodes(
    transitions: Iterable[LoggedTransition], adapter: EnvironmentAdapter
) -> Iterator[Episode]:
    """Yield the episodes of a log.

    An episode ends at a terminated or truncated transition, and before a transition whose
    observation differs from the previous transition's next observation.

    Args:
        transitions: In chronological order, with values in the environment's format.
        adapter: Validates and encodes the observations and actions.

    Raises:
        InputError: If a transition is malformed. The message gives its position, from 1.
    """
    pending: list[_Transition] = []
    for position, logged_transition in enumerate(transitions, 1):
        transition = _parse_transition(logged_transition, position, adapter)
        if pending and not np.array_equal(pending[-1].next_observation, transition.observation):
            yield _make_episode(pending)
            pending = []
        pending.append(transition)
        if transition.is_terminated or transition.is_truncated:
            yield _make_episode(pending)
            pending = []
    if pending:
        yield _make_episode(pending)


def _parse_transition(
    transition: LoggedTransition, position: int, adapter: EnvironmentAdapter
) -> _Transition:
    try:
        observation, action, reward, next_observation, is_terminated, *extra_fields = transition
        return _Transition(
            observation=adapter.observation_spec.to_row(observation),
            action=adapter.encode_action(action),
            reward=convert_reward(reward),
            next_observation=adapter.observation_spec.to_row(next_observation),
            is_terminated=bool(is_terminated),
            is_truncated=any(extra_fields[:1]),
        )
    except (TypeError, ValueError) as error:
        raise InputError(
            f"transition {position} of `transitions` is not a valid (observation, action, reward, "
            f"next observation, terminated) tuple: {error}"
        ) from None


def _make_episode(transitions: list[_Transition]) -> Episode:
    next_observations = [transition.next_observation for transition in transitions]
    return Episode(
        observations=np.array([transitions[0].observation, *next_observations]),
        actions=np.array([transition.action for transition in transitions]),
        rewards=np.array([transition.reward for transition in transitions]),
        is_terminated=transitions[-1].is_terminated,
    )
