"""Four environments written after the default agent was tuned, with reference policies."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from benchmarks.control import ControlTask, compute_mean_return, measure_task
from benchmarks.measure import Options
from xcskit._utils.typing import FloatArray

_TRAINING_STEPS = 10_000
_EVALUATION_STEPS = 20_000


class HeldOutEnv(gym.Env[FloatArray, Any], ABC):
    """A fully observable environment whose episodes have a fixed length."""

    episode_length = 100

    @abstractmethod
    def sample_initial_state(self) -> FloatArray: ...

    @abstractmethod
    def sample_transition(self, state: FloatArray, action: Any) -> tuple[FloatArray, float]:
        """Return the next state and the reward."""

    @abstractmethod
    def select_reference_action(self, state: FloatArray) -> Any:
        """Return the action of a policy that was written with knowledge of the dynamics."""

    def select_random_action(self, state: FloatArray) -> Any:
        return self.action_space.sample()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[FloatArray, dict[str, Any]]:
        super().reset(seed=seed)
        self.state = self.sample_initial_state()
        self.step_count = 0
        return self.state.astype(np.float32), {}

    def step(self, action: Any) -> tuple[FloatArray, float, bool, bool, dict[str, Any]]:
        self.state, reward = self.sample_transition(self.state, action)
        self.step_count += 1
        terminated = self.episode_length == 1  # a bandit has no next state
        truncated = self.step_count >= self.episode_length
        return self.state.astype(np.float32), float(reward), terminated, truncated, {}


class GustsEnv(HeldOutEnv):
    """Stochastic dynamics: hold a mass at the origin against a random force."""

    observation_space = spaces.Box(-np.inf, np.inf, (2,))
    action_space = spaces.Box(-1, 1, (1,))

    def sample_initial_state(self) -> FloatArray:
        return self.np_random.normal(size=2)

    def sample_transition(self, state: FloatArray, action: Any) -> tuple[FloatArray, float]:
        position, velocity = state
        force = float(action[0])
        velocity = 0.95 * velocity + 0.2 * force + 0.08 * self.np_random.normal()
        reward = -(position**2) - 0.1 * force**2
        return np.array([position + 0.2 * velocity, velocity]), reward

    def select_reference_action(self, state: FloatArray) -> list[float]:
        position, velocity = state
        return [np.clip(-2.4 * position - 2 * velocity, -1, 1)]


class BoilerEnv(HeldOutEnv):
    """Badly scaled values: a pressure near 300,000, a leak rate near 2e-5, rewards near 0.001."""

    observation_space = spaces.Box(0, np.inf, (2,))
    action_space = spaces.Discrete(3)

    _TARGET_PRESSURE = 3e5
    _PRESSURE_PER_ACTION = 500
    _PRESSURE_PER_LEAK = 2e7

    def sample_initial_state(self) -> FloatArray:
        pressure = self.np_random.uniform(2.9e5, 3.1e5)
        leak_rate = self.np_random.uniform(1e-5, 3e-5)
        return np.array([pressure, leak_rate])

    def sample_transition(self, state: FloatArray, action: Any) -> tuple[FloatArray, float]:
        pressure, leak_rate = state
        change = self._PRESSURE_PER_ACTION * action - self._PRESSURE_PER_LEAK * leak_rate
        reward = -abs(pressure - self._TARGET_PRESSURE) / 1e7
        return np.array([pressure + change, leak_rate]), reward

    def select_reference_action(self, state: FloatArray) -> int:
        pressure, leak_rate = state
        deficit = self._TARGET_PRESSURE - pressure + self._PRESSURE_PER_LEAK * leak_rate
        return int(np.clip(round(deficit / self._PRESSURE_PER_ACTION), 0, 2))


class OffersEnv(HeldOutEnv):
    """A contextual bandit with Bernoulli rewards: choose the offer that a visitor will click."""

    observation_space = spaces.Box(0, 1, (3,))
    action_space = spaces.Discrete(3)
    episode_length = 1

    def sample_initial_state(self) -> FloatArray:
        return self.np_random.random(3)

    def sample_transition(self, state: FloatArray, action: Any) -> tuple[FloatArray, float]:
        is_clicked = self.np_random.random() < self._compute_click_probabilities(state)[action]
        return state, float(is_clicked)

    def select_reference_action(self, state: FloatArray) -> int:
        return int(np.argmax(self._compute_click_probabilities(state)))

    def _compute_click_probabilities(self, state: FloatArray) -> list[float]:
        return [0.1 + 0.6 * state[0], 0.6 * (state[1] > 0.6) + 0.1, 0.4]


class ClutterEnv(HeldOutEnv):
    """Irrelevant inputs: stabilize one unstable variable among six that are only noise."""

    observation_space = spaces.Box(-np.inf, np.inf, (7,))
    action_space = spaces.Discrete(2)

    _POSITION_INDEX = 3

    def sample_initial_state(self) -> FloatArray:
        state = self.np_random.normal(size=7)
        state[self._POSITION_INDEX] *= 0.3
        return state

    def sample_transition(self, state: FloatArray, action: Any) -> tuple[FloatArray, float]:
        position = np.clip(1.05 * state[self._POSITION_INDEX] + 0.2 * action - 0.1, -3, 3)
        next_state = self.np_random.normal(size=7)
        next_state[self._POSITION_INDEX] = position
        return next_state, float(abs(position) < 0.2)

    def select_reference_action(self, state: FloatArray) -> int:
        return int(state[self._POSITION_INDEX] < 0)


def measure_held_out_environments(options: Options) -> Iterator[str]:
    """The default agent's return after 10,000 steps, on environments that it was not tuned on.

    The baselines are random actions, and a reference policy that uses the true dynamics.
    """
    for env in (GustsEnv(), BoilerEnv(), OffersEnv(), ClutterEnv()):
        name = type(env).__name__.removesuffix("Env")
        episode_count = _EVALUATION_STEPS // env.episode_length
        env.action_space.seed(0)
        task = ControlTask(name, _TRAINING_STEPS, episode_count)
        yield measure_task(task, env, options.get_seeds(3))
        reference_return = compute_mean_return(env.select_reference_action, env, episode_count)
        random_return = compute_mean_return(env.select_random_action, env, episode_count)
        yield f"{name}: reference policy {reference_return:.4g}, random actions {random_return:.4g}"


BENCHMARKS = {"fresh": measure_held_out_environments}
