"""Agents with default settings on the built-in frog, maze and grid-world environments."""

from collections.abc import Iterator
from typing import cast

import gymnasium as gym
import numpy as np

import xcskit as xk
from benchmarks.measure import Options, format_distribution, time_call
from xcskit.envs.gymnasium import MazeEnv
from xcskit.rl.spaces import GymEnv

_MARKOV_MAZES = ("woods1", "woods2", "maze4", "maze5")
_MAX_MAZE_STEPS = 50
_WOODS101_OPTIMUM = 2.9  # mean steps to food, for a policy with memory
_PAYOFF_THRESHOLD = 0.99
_EARLY_TRIAL_COUNT = 2000
_FINAL_TRIAL_COUNT = 50_000


def measure_frog(options: Options) -> Iterator[str]:
    """fDGP-XCSF on the frog problem: trials and CPU time until the greedy payoff exceeds 0.99.

    The payoff is also measured after 2,000 and 50,000 trials.
    """
    xk.Agent("xcskit/Frog-v0", "fuzzy-dgp").train(1)  # compiles
    runs = [_train_on_frog(seed) for seed in options.get_seeds(30)]
    trial_counts, cpu_times, early_payoffs, final_payoffs = np.array(runs).T
    yield (
        f"{len(runs)} seeds: trials {format_distribution(trial_counts)}; "
        f"s {format_distribution(cpu_times)}"
    )
    yield (
        f"above {_PAYOFF_THRESHOLD} in "
        f"{sum(early_payoffs > _PAYOFF_THRESHOLD)} at {_EARLY_TRIAL_COUNT:,} and "
        f"{sum(final_payoffs > _PAYOFF_THRESHOLD)} at {_FINAL_TRIAL_COUNT:,}; "
        f"lowest {early_payoffs.min():.4f} and {final_payoffs.min():.4f}"
    )


def measure_frog2(options: Options) -> Iterator[str]:
    """The greedy payoff on Frog2 after 50,000 trials. The policy 1 - x scores 0.882."""
    for label, system, seed_count in (
        ("XCSFCA", xk.PRESETS["xcsfca"], 10),
        ("default", xk.PRESETS["fuzzy-dgp"], 20),
        ("default, GA off", xk.PRESETS["fuzzy-dgp"].replace(evolve=False), 20),
    ):
        payoffs = []
        for seed in options.get_seeds(seed_count):
            agent = xk.Agent("xcskit/Frog2-v0", system, seed).train(_FINAL_TRIAL_COUNT)
            payoffs.append(agent.evaluate(5000).reward)
        yield f"{label}, {len(payoffs)} seeds: {format_distribution(payoffs, 4)}"


def measure_mazes(options: Options) -> Iterator[str]:
    """The number of seeds for which XCS stays within 2% of the optimal mean steps to food.

    The greedy policy is evaluated after 5,000, 10,000, 15,000 and 20,000 episodes.
    """
    for name in _MARKOV_MAZES:
        env = _make_maze(options, name)
        optimum = _compute_optimal_steps(env)
        worst_steps = []
        for seed in options.get_seeds(10):
            agent = xk.Agent(env, "xcs", seed)
            checkpoint_steps = [_compute_mean_steps(agent.train(5000), env) for _ in range(4)]
            worst_steps.append(max(checkpoint_steps))
        success_count = sum(steps <= 1.02 * optimum for steps in worst_steps)
        yield (
            f"{name}: {success_count} of {len(worst_steps)}; "
            f"optimum {optimum:.4g}, worst {max(worst_steps):.4g}"
        )


def measure_woods101(options: Options) -> Iterator[str]:
    """Mean steps to food and CPU time of discrete DGP on Woods101, after 4,000 episodes.

    The optimum for a policy with memory is 2.9 steps.
    """
    env = _make_maze(options, "woods101")
    xk.Agent(env, "dgp").train(20)  # compiles
    runs = [time_call(xk.Agent(env, "dgp", seed).train, 4000) for seed in options.get_seeds(10)]
    cpu_times, agents = zip(*runs)
    mean_steps = np.array([_compute_mean_steps(agent, env) for agent in agents])
    success_count = sum(mean_steps <= 1.1 * _WOODS101_OPTIMUM)
    yield f"within 10% in {success_count} of {len(mean_steps)} seeds: {mean_steps}"
    yield f"s {format_distribution(cpu_times)}"


def measure_grid_world(options: Options) -> Iterator[str]:
    """Mean steps of XCSF in 5,000 greedy episodes, after 3,000 of training. The optimum is 18.6."""
    mean_steps = []
    for seed in options.get_seeds(10):
        agent = xk.Agent("xcskit/GridWorld-v0", "xcsf", seed).train(3000)
        mean_steps.append(agent.evaluate(5000, random_state=1).steps)
    yield f"{len(mean_steps)} seeds: steps {format_distribution(mean_steps, 4)}"


def measure_default_agent(options: Options) -> Iterator[str]:
    """The default agent's mean steps in the mazes and the grid world, and its payoff on the frogs.

    In a maze it is trained for 5,000 episodes.
    """
    for name in _MARKOV_MAZES:
        env = _make_maze(options, name)
        agents = [xk.Agent(env, random_state=seed).train(5000) for seed in options.get_seeds(10)]
        mean_steps = [_compute_mean_steps(agent, env) for agent in agents]
        rule_counts = [len(agent.rules_) for agent in agents]
        yield (
            f"{name}: {format_distribution(mean_steps, 4)}, "
            f"optimum {_compute_optimal_steps(env):.4g}; rules {format_distribution(rule_counts)}"
        )
    for name, metric, episode_count in (
        ("Frog", "reward", 5000),
        ("Frog2", "reward", 20_000),
        ("GridWorld", "steps", 500),
    ):
        scores = []
        for seed in options.get_seeds(3):
            agent = xk.Agent(f"xcskit/{name}-v0", random_state=seed).train(episode_count)
            scores.append(getattr(agent.evaluate(2000), metric))
        yield (
            f"{name}, {episode_count:,} episodes, {len(scores)} seeds: "
            f"{format_distribution(scores, 4)}"
        )


def _train_on_frog(seed: int) -> tuple[int, float, float, float]:
    """Return the trials and CPU seconds to the threshold, then the early and final payoffs."""
    agent = xk.Agent("xcskit/Frog-v0", "fuzzy-dgp", seed)
    total_seconds = 0.0
    while agent.episodes < _EARLY_TRIAL_COUNT:
        seconds, _ = time_call(agent.train, 100)
        total_seconds += seconds
        if agent.evaluate(500).reward > _PAYOFF_THRESHOLD:
            break
    trial_count = agent.episodes
    agent.train(_EARLY_TRIAL_COUNT - agent.episodes)
    early_payoff = agent.evaluate(1000, random_state=1).reward
    agent.train(_FINAL_TRIAL_COUNT - agent.episodes)
    final_payoff = agent.evaluate(1000, random_state=1).reward
    return trial_count, total_seconds, early_payoff, final_payoff


def _make_maze(options: Options, name: str) -> GymEnv:
    """Load the maze from the data directory if there is one, or else use the built-in layout."""
    if options.data_directory is None:
        return gym.make("xcskit/Maze-v0", layout=name)
    return gym.make("xcskit/Maze-v0", layout=options.data_directory / "mazes" / f"{name}.txt")


def _compute_optimal_steps(env: GymEnv) -> float:
    """Return the mean length of the shortest paths to food."""
    maze = cast(MazeEnv, env.unwrapped).compiled_environment
    return float(maze.compute_shortest_path_lengths().mean())


def _compute_mean_steps(agent: xk.Agent, env: GymEnv) -> float:
    """Return the greedy policy's mean steps to food, over one episode from each empty cell."""
    maze_env = cast(MazeEnv, env.unwrapped)
    maze = maze_env.compiled_environment
    episode_lengths = []
    for start_cell in maze.start_cells:
        maze.current_cell[0] = start_cell
        observation = maze.observations[start_cell]
        agent.reset()
        step_count = 0
        terminated = False
        while not terminated and step_count < _MAX_MAZE_STEPS:
            observation, _, terminated, _, _ = maze_env.step(agent.act(observation))
            step_count += 1
        episode_lengths.append(step_count)
    return float(np.mean(episode_lengths))


BENCHMARKS = {
    "frog": measure_frog,
    "frog2": measure_frog2,
    "mazes": measure_mazes,
    "woods101": measure_woods101,
    "grid_world": measure_grid_world,
    "default": measure_default_agent,
}
