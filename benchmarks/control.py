"""The default agent on Gymnasium's tasks, scored by running its exported Python on new episodes."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, SupportsFloat, cast

import gymnasium as gym
import numpy as np

import xcskit as xk
from benchmarks.measure import Options
from xcskit.rl.decision_list.learner import DecisionListLearner
from xcskit.rl.spaces import GymEnv

_EVALUATION_SEED = 10**9
_MAX_EPISODE_STEPS = 1000


class ControlTask(NamedTuple):
    """An environment's name, with the budgets for training and for evaluation."""

    name: str
    training_steps: int
    evaluation_episodes: int


_CONTINUOUS_TASKS = (
    ControlTask("CartPole-v1", 10_000, 50),
    ControlTask("MountainCar-v0", 20_000, 200),
    ControlTask("MountainCarContinuous-v0", 20_000, 100),
    ControlTask("Pendulum-v1", 20_000, 500),
    ControlTask("Acrobot-v1", 50_000, 200),
)
_DISCRETE_TASKS = (
    ControlTask("FrozenLake-v1", 100_000, 2000),
    ControlTask("FrozenLake8x8-v1", 500_000, 1000),
    ControlTask("Taxi-v4", 200_000, 3000),
    ControlTask("CliffWalking-v1", 20_000, 5),
    ControlTask("Blackjack-v1", 200_000, 30_000),
)
_LANDER_TASK = ControlTask("LunarLander-v3", 500_000, 100)


class ProfilingWrapper(gym.Wrapper[Any, Any, Any, Any]):
    """Counts an environment's steps, and the CPU seconds that it spends in `step` and `reset`."""

    def __init__(self, env: GymEnv) -> None:
        super().__init__(env)
        self.step_count = 0
        self.cpu_seconds = 0.0

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        start_time = time.thread_time()
        transition = self.env.step(action)
        self.cpu_seconds += time.thread_time() - start_time
        self.step_count += 1
        return transition

    def reset(self, **kwargs: Any) -> tuple[Any, dict[str, Any]]:
        start_time = time.thread_time()
        observation, info = self.env.reset(**kwargs)
        self.cpu_seconds += time.thread_time() - start_time
        return observation, info


def measure_continuous_tasks(options: Options) -> Iterator[str]:
    """Median return, rule count and CPU time on tasks with continuous observations.

    The method was tuned on seeds of 100 and above, which are not used here.
    """
    for task in _CONTINUOUS_TASKS:
        yield measure_task(task, gym.make(task.name), options.get_seeds(10))


def measure_without_evolution(options: Options) -> Iterator[str]:
    """The tasks of `control.boxes`, with covering but no GA in the dynamics model."""
    for task in _CONTINUOUS_TASKS:
        yield measure_task(task, gym.make(task.name), options.get_seeds(10), evolve=False)


def measure_discrete_tasks(options: Options) -> Iterator[str]:
    """Median return, rule count and CPU time on tasks with discrete observations."""
    for task in _DISCRETE_TASKS:
        yield measure_task(task, gym.make(task.name), options.get_seeds(10))


def measure_lander(options: Options) -> Iterator[str]:
    """Median return, rule count and CPU time on LunarLander, which requires Box2D."""
    yield measure_task(_LANDER_TASK, gym.make(_LANDER_TASK.name), options.get_seeds(10))


def measure_task(task: ControlTask, env: GymEnv, seeds: Iterable[int], evolve: bool = True) -> str:
    """Train an agent in `env` for each of `seeds`, and return a line that summarizes the runs.

    `evolve` is whether the dynamics model runs its genetic algorithm.
    """
    runs = [_train_and_evaluate(task, env, seed, evolve) for seed in seeds]
    returns, rule_counts, cpu_times = np.array(runs).T
    return (
        f"{task.name}, {task.training_steps:,} steps, {len(runs)} seeds: "
        f"return {np.median(returns):.4g} (min {returns.min():.4g}); "
        f"{np.median(rule_counts):g} rules (max {rule_counts.max():g}); "
        f"{np.median(cpu_times):.0f} CPU s (max {cpu_times.max():.0f})"
    )


def compute_mean_return(policy: Callable[[Any], Any], env: GymEnv, episode_count: int) -> float:
    """Return the mean return of `policy` in `env`. Only the first episode is seeded."""
    total_reward = 0.0
    for episode in range(episode_count):
        observation, _ = env.reset(seed=_EVALUATION_SEED if episode == 0 else None)
        for _ in range(_MAX_EPISODE_STEPS):
            observation, reward, terminated, truncated, _ = env.step(policy(observation))
            total_reward += float(reward)
            if terminated or truncated:
                break
    return total_reward / episode_count


def _train_and_evaluate(
    task: ControlTask, env: GymEnv, seed: int, evolve: bool
) -> tuple[float, int, float]:
    """Return the mean return, the rule count, and the training CPU seconds outside `env`."""
    profiled_env = ProfilingWrapper(env)
    start_time = time.process_time()
    agent = xk.Agent(profiled_env, random_state=seed)
    cast(DecisionListLearner, agent.policy_learner).config.evolve = evolve
    agent.train(steps=task.training_steps)
    rule_count = len(agent.rules_)  # timed, because it may run the final policy search
    seconds = time.process_time() - start_time - profiled_env.cpu_seconds
    if profiled_env.step_count != task.training_steps:
        raise RuntimeError(
            f"training must take {task.training_steps} steps; got {profiled_env.step_count}"
        )
    mean_return = compute_mean_return(_load_exported_policy(agent), env, task.evaluation_episodes)
    return mean_return, rule_count, seconds


def _load_exported_policy(agent: xk.Agent) -> Callable[[Any], Any]:
    """Export `agent` to Python, and return a policy that calls the generated code."""
    namespace: dict[str, Any] = {}
    exec(xk.export(agent, "python"), namespace)

    def select_action(observation: Any) -> Any:
        action = namespace["act"](observation)
        return action if isinstance(action, int) else np.array(action)

    return select_action


BENCHMARKS = {
    "boxes": measure_continuous_tasks,
    "tables": measure_discrete_tasks,
    "lander": measure_lander,
    "no_evolution": measure_without_evolution,
}
