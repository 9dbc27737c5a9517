"""Reinforcement learning: keep a room warm, and prefer to heat it when power is cheap."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

import xcskit as xk

type Observation = NDArray[np.float32]  # the temperature in degrees, and the price of power

STEPS_PER_DAY = 96
TEST_DAY_COUNT = 500
OUTDOOR_TEMPERATURE = 5
COMFORT_TEMPERATURE = 19
THERMOSTAT_SETPOINT = 19.4


class RoomEnv(gym.Env[Observation, Any]):
    """A step is 15 minutes. Its cost is the price of the power used, plus the degrees below 19."""

    observation_space = gym.spaces.Box(np.array([10, 0], np.float32), np.array([28, 1], np.float32))
    action_space = gym.spaces.Discrete(2)  # 0 turns the heater off, and 1 turns it on

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self.temperature = self.np_random.uniform(17, 23)
        self.price = self.np_random.uniform(0, 1)
        return self._get_observation(), {}

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        heat_loss = 0.025 * (self.temperature - OUTDOOR_TEMPERATURE)
        self.temperature += action - heat_loss
        cost = action * self.price + max(COMFORT_TEMPERATURE - self.temperature, 0)
        price_noise = self.np_random.normal(0, 0.2)
        self.price = np.clip(0.15 + 0.7 * self.price + price_noise, 0, 1)
        return self._get_observation(), -float(cost), False, False, {}

    def _get_observation(self) -> Observation:
        return np.array([self.temperature, self.price], np.float32)


def select_thermostat_action(observation: Observation) -> int:
    """Heat whenever the temperature is below the setpoint, at any price."""
    return int(observation[0] < THERMOSTAT_SETPOINT)


def compute_daily_cost(
    policy: Callable[[Observation], int], env: gym.Env[Observation, Any]
) -> float:
    """Return the mean cost of `policy` over the test days, which are the same for every policy."""
    total_cost = 0.0
    for day in range(TEST_DAY_COUNT):
        observation, _ = env.reset(seed=day)
        for _ in range(STEPS_PER_DAY):
            observation, reward, *_ = env.step(policy(observation))
            total_cost -= float(reward)
    return total_cost / TEST_DAY_COUNT


def plot_policy(agent: xk.Agent) -> Figure:
    """Shade the temperatures and prices at which `agent` turns the heater on."""
    temperatures, prices = np.meshgrid(np.linspace(17, 26, 200), np.linspace(0, 1, 200))
    observations = np.column_stack([temperatures.ravel(), prices.ravel()])
    actions = agent.predict(observations).reshape(temperatures.shape)
    figure = Figure(figsize=(5, 3), layout="constrained")
    axes = figure.add_subplot(xlabel="degrees", ylabel="price")
    axes.contourf(temperatures, prices, actions, [0.5, 1.5], colors="C1")
    axes.set_title("Where the learned rules turn the heater on")
    return figure


env = gym.wrappers.TimeLimit(RoomEnv(), STEPS_PER_DAY)
agent = xk.Agent(env, random_state=0, names=["degrees", "price"]).train(steps=5000)
print(agent.rules_)

print(f"\nThe mean cost of {TEST_DAY_COUNT} new days")
print(f"  these rules   {compute_daily_cost(agent.act, env):.1f}")
print(f"  a thermostat  {compute_daily_cost(select_thermostat_action, env):.1f}")
random_return = agent.evaluate(200).random
assert random_return is not None  # None only with `baseline=False`
print(f"  at random     {-random_return:.1f}")

plot_policy(agent).savefig("heating.png")
