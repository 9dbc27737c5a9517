"""The environment that an agent is attached to, and what identifies it in a model file."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import gymnasium

from xcskit._utils.caching import compute_digest
from xcskit.exceptions import InputError
from xcskit.rl.spaces import GymEnv, SpaceRole, SpaceSpec

SEED_COUNT = 2**31  # RandomState, and environments written in C, accept no larger episode seed
DEFAULT_MAX_EPISODE_STEPS = 10_000

_NORMALIZING_WRAPPERS = (
    gymnasium.wrappers.NormalizeObservation,
    gymnasium.wrappers.NormalizeReward,
)


def make_env(name: str, arguments: Mapping[str, Any]) -> GymEnv:
    """Return `gymnasium.make(name, **arguments)`.

    Raises:
        InputError: If `name` is not registered, or the environment rejects `arguments`.
    """
    try:
        return gymnasium.make(name, **arguments)
    except InputError:
        raise
    except (gymnasium.error.Error, ImportError, TypeError, KeyError, ValueError) as error:
        cause = str(error).split(" was raised from")[0]  # Gymnasium appends all the arguments
        if isinstance(error, KeyError):  # its text is only the key
            cause = f"unknown name {cause}"
        raise InputError(f"cannot create the environment {name!r}: {cause}") from None


@dataclass
class EnvironmentBinding:
    """An agent's spaces and its current environment. The agent shares it with its learner.

    Attributes:
        observation_spec: The observation space.
        action_spec: The action space.
        env: The environment, or None if the agent was loaded without one.
        name: The registered ID of the last attached environment, or else its class name.
        fingerprint: The result of `compute_fingerprint` for that environment.
        arguments: The KEY=VALUE strings from which the command line created it.
    """

    observation_spec: SpaceSpec
    action_spec: SpaceSpec
    env: GymEnv | None = None
    name: str = ""
    fingerprint: str = ""
    arguments: tuple[str, ...] = ()

    @classmethod
    def from_env(cls, env: GymEnv) -> Self:
        """Bind to `env`. Raise InputError unless it is a gymnasium.Env with supported spaces."""
        if not isinstance(env, gymnasium.Env):
            raise InputError(f"`env` must be a gymnasium.Env; got {type(env).__name__}")
        return cls(
            observation_spec=SpaceSpec.from_gymnasium(env.observation_space, "observation"),
            action_spec=SpaceSpec.from_gymnasium(env.action_space, "action"),
            env=env,
            name=env.spec.id if env.spec else type(env.unwrapped).__name__,
            fingerprint=compute_fingerprint(env),
        )

    def attach_env(self, env: GymEnv) -> None:
        """Replace the environment. Raise InputError if `env` has different spaces."""
        binding = self.from_env(env)
        _require_compatible("observation", binding.observation_spec, self.observation_spec)
        _require_compatible("action", binding.action_spec, self.action_spec)
        if binding.fingerprint != self.fingerprint:
            self.arguments = ()
        self.observation_spec = binding.observation_spec
        self.action_spec = binding.action_spec
        self.env = env
        self.name = binding.name
        self.fingerprint = binding.fingerprint

    def require_env(self) -> GymEnv:
        """Return the environment, or raise InputError if there is none."""
        if self.env is None:
            raise InputError(
                "the agent has no environment; pass `env` to load(), or call attach(env)"
            )
        return self.env

    def get_max_episode_steps(self) -> int:
        """Return the length at which the agent truncates an episode that has not ended."""
        return max(get_time_limit(self.require_env()), DEFAULT_MAX_EPISODE_STEPS)


def compute_fingerprint(env: GymEnv) -> str:
    """Return a digest of the arguments that `env` was created with, or "" if it has no spec."""
    if not env.spec:
        return ""
    printable_types = (int, float, str, tuple, list, os.PathLike)
    arguments = {
        key: str(value)
        for key, value in env.spec.kwargs.items()
        if isinstance(value, printable_types) and key != "render_mode"
    }
    return compute_digest(sorted(arguments.items()), env.spec.max_episode_steps)


def get_time_limit(env: GymEnv) -> int:
    """Return the lowest step limit in the spec and the TimeLimit wrappers of `env`, or else 0."""
    limits = [env.spec.max_episode_steps if env.spec else None]
    while isinstance(env, gymnasium.Wrapper):
        limits.append(vars(env).get("_max_episode_steps"))
        env = env.env
    return min(filter(None, limits), default=0)


def require_stationary(env: object) -> None:
    """Raise InputError if a wrapper of `env` scales its values by running statistics."""
    while isinstance(env, gymnasium.Wrapper):
        if isinstance(env, _NORMALIZING_WRAPPERS) and env.update_running_mean:
            raise InputError(
                f"a decision list cannot be learned through {type(env).__name__}, whose scale "
                "changes at every step; remove that wrapper, since the agent scales values itself"
            )
        env = env.env


def _require_compatible(role: SpaceRole, actual: SpaceSpec, expected: SpaceSpec) -> None:
    if not actual.is_compatible(expected):
        raise InputError(
            f"the environment's {role} space is {actual}, but the agent was trained on {expected}"
        )
