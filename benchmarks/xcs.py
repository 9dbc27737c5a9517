"""XCS, XCSF and DGP networks compared with the xcsf library, in CPU time on one core."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import gymnasium as gym
import numpy as np
from sklearn.datasets import make_friedman1

import xcskit as xk
from benchmarks import peer
from benchmarks.measure import (
    Options,
    format_distribution,
    get_peak_megabytes,
    run_in_subprocess,
    time_call,
)
from benchmarks.multiplexer import is_solved, sample_multiplexer
from xcskit.lcs.protocols import ANY_ACTION
from xcskit.tabular.xcsf import DEFAULT_SETTINGS

_POPULATION_SIZE = 2000
_MAZE_EPISODE_COUNT = 2000
_REGRESSION_TRIAL_COUNT = 50_000
_PREDICTION_TRIAL_COUNT = 30_000
_NETWORK_TRIAL_COUNT = 2000


class RegressionProblem(NamedTuple):
    """A target function, with the condition that each library uses for it."""

    name: str
    condition: xk.Ellipsoid | None  # None is the default, an interval
    xcsf_condition_type: str
    xcsf_min_spread: float


_REGRESSION_PROBLEMS = (
    RegressionProblem("Friedman 1", None, "hyperrectangle_csr", 0.5),
    RegressionProblem("sine", xk.Ellipsoid(), "hyperellipsoid", 0.1),
)


def measure_multiplexer20(options: Options) -> Iterator[str]:
    """Trials and CPU time to solve the 20-bit multiplexer, with N = 2,000.

    Training stops when 10,000 new inputs give no error, which is tested every 1,000 trials.
    """
    yield from _compare_on_multiplexer(
        options, 20, population_size=2000, wildcard_rate=0.5, test_interval=1000, xcsf_seed_count=5
    )


def measure_multiplexer37(options: Options) -> Iterator[str]:
    """Trials and CPU time to solve the 37-bit multiplexer, with N = 5,000.

    Training stops when 10,000 new inputs give no error, which is tested every 5,000 trials.
    """
    yield from _compare_on_multiplexer(
        options, 37, population_size=5000, wildcard_rate=0.65, test_interval=5000, xcsf_seed_count=3
    )


def measure_multiplexer70(options: Options) -> Iterator[str]:
    """Trials, CPU time and peak memory for xcskit to solve the 70-bit multiplexer, N = 20,000.

    Training stops when 10,000 new inputs give no error, which is tested every 50,000 trials.
    """
    results = [
        run_in_subprocess(_solve_multiplexer_with_memory, 70, 20_000, 50_000, seed)
        for seed in options.get_seeds(3)
    ]
    runs, peak_megabytes = zip(*results)
    yield f"{_format_runs(runs)}; MB {max(peak_megabytes):.0f}"


def measure_maze(options: Options) -> Iterator[str]:
    """Exploration steps per second on Maze4, over 2,000 episodes with N = 2,000."""
    system = xk.PRESETS["xcs"].replace(population_size=_POPULATION_SIZE)
    # The warm-up is long enough to compile greedy evaluation too.
    xk.Agent("xcskit/Maze-v0", system, random_state=0).train(200)
    agent = xk.Agent("xcskit/Maze-v0", system, random_state=0)
    seconds, _ = time_call(agent.train, _MAZE_EPISODE_COUNT)
    xcsf_speed = run_in_subprocess(
        peer.measure_maze_speed, "maze4", _POPULATION_SIZE, _MAZE_EPISODE_COUNT
    )
    yield _format_speeds(agent.exploring_steps / seconds, xcsf_speed)


def measure_regression(options: Options) -> Iterator[str]:
    """Median CPU time and test MSE of XCSF with least squares: 50,000 trials on 5,000 rows.

    Both libraries have N = 2,000 and the same GA threshold: xcskit's default of 12, and then
    xcsf's default of 50.
    """
    for problem, ga_threshold in itertools.product(_REGRESSION_PROBLEMS, (12, 50)):
        runs = []
        xcsf_runs = []
        for seed in options.get_seeds(3):
            data = _make_regression_data(problem.name, seed=100 + seed)
            runs.append(_fit_regression(data, problem.condition, ga_threshold, seed))
            xcsf_run = run_in_subprocess(
                peer.fit_regression,
                data,
                problem.xcsf_condition_type,
                problem.xcsf_min_spread,
                ga_threshold,
                _REGRESSION_TRIAL_COUNT,
                seed,
            )
            xcsf_runs.append(xcsf_run)
        seconds, error = np.median(runs, axis=0)
        xcsf_seconds, xcsf_error = np.median(xcsf_runs, axis=0)
        yield (
            f"{problem.name}, threshold {ga_threshold}, {len(runs)} seeds: "
            f"xcskit {seconds:.2f} s and a test MSE of {error:.2g}; "
            f"xcsf {xcsf_seconds:.1f} s and {xcsf_error:.2g}: {xcsf_seconds / seconds:.0f} times"
        )


def measure_prediction(options: Options) -> Iterator[str]:
    """Rows predicted per CPU second by a population of N = 2,000.

    The population is trained for 30,000 trials on the 20-bit multiplexer, and is not compacted.
    """
    env = gym.make("xcskit/Multiplexer-v0", bits=20)
    system = xk.PRESETS["xcs"].replace(population_size=_POPULATION_SIZE)
    agent = xk.Agent(env, system, random_state=0).train(_PREDICTION_TRIAL_COUNT)
    rows, _ = sample_multiplexer(20, 500_000, np.random.default_rng(0))
    agent.predict(rows[:1])  # compiles
    seconds, _ = time_call(agent.predict, rows)
    xcsf_speed = run_in_subprocess(
        peer.measure_prediction_speed, rows[:10_000], _POPULATION_SIZE, _PREDICTION_TRIAL_COUNT
    )
    yield _format_speeds(len(rows) / seconds, xcsf_speed)


def measure_networks(options: Options) -> Iterator[str]:
    """Trials per CPU second over 2,000 trials of the 6-bit multiplexer.

    The initial population is 2,000 random networks of 10 nodes, with 2 links per node and up to
    10 update cycles.
    """
    for label, evolve in (("GA off", False), ("GA on", True)):
        speed, rule_count = _measure_network_speed(evolve)
        xcsf_speed, xcsf_rule_count = run_in_subprocess(
            peer.measure_network_speed,
            population_size=_POPULATION_SIZE,
            node_count=10,
            max_links=2,
            max_cycles=10,
            trial_count=_NETWORK_TRIAL_COUNT,
            evolve=evolve,
        )
        yield (
            f"{label}: xcskit {speed:,.0f} and {rule_count:,} rules at the end, "
            f"xcsf {xcsf_speed:,.0f} and {xcsf_rule_count:,}: {speed / xcsf_speed:.1f} times"
        )


def _solve_multiplexer(
    bit_count: int, population_size: int, test_interval: int, seed: int
) -> tuple[int, float]:
    """Return the trials and the CPU seconds of training until the multiplexer is solved."""
    env = gym.make("xcskit/Multiplexer-v0", bits=bit_count)
    system = xk.PRESETS["xcs"].replace(population_size=population_size)
    xk.Agent(env, system, seed).train(1)  # compiles
    agent = xk.Agent(env, system, seed)
    rng = np.random.default_rng(seed)
    total_seconds = 0.0
    while agent.episodes == 0 or not is_solved(agent.predict, bit_count, rng):
        seconds, _ = time_call(agent.train, test_interval)
        total_seconds += seconds
    return agent.episodes, total_seconds


def _solve_multiplexer_with_memory(
    bit_count: int, population_size: int, test_interval: int, seed: int
) -> tuple[tuple[int, float], float]:
    """Return the result of `_solve_multiplexer`, and the peak megabytes of the process."""
    run = _solve_multiplexer(bit_count, population_size, test_interval, seed)
    return run, get_peak_megabytes()


def _compare_on_multiplexer(
    options: Options,
    bit_count: int,
    *,
    population_size: int,
    wildcard_rate: float,
    test_interval: int,
    xcsf_seed_count: int,
) -> Iterator[str]:
    """Yield each library's results, and their ratio. `wildcard_rate` applies only to xcsf."""
    runs = [
        _solve_multiplexer(bit_count, population_size, test_interval, seed)
        for seed in options.get_seeds(15)
    ]
    yield f"xcskit, {_format_runs(runs)}"
    xcsf_runs = [
        run_in_subprocess(
            peer.solve_multiplexer, bit_count, population_size, wildcard_rate, test_interval, seed
        )
        for seed in options.get_seeds(xcsf_seed_count)
    ]
    yield f"xcsf, {_format_runs(xcsf_runs)}"
    _, median_seconds = np.median(runs, axis=0)
    _, xcsf_median_seconds = np.median(xcsf_runs, axis=0)
    yield f"ratio of the medians: {xcsf_median_seconds / median_seconds:.0f}"


def _format_runs(runs: Sequence[tuple[int, float]]) -> str:
    """Summarize the (trial count, CPU seconds) of each seed."""
    trial_counts, cpu_times = zip(*runs)
    return (
        f"{len(runs)} seeds: trials {format_distribution(trial_counts)}; "
        f"s {format_distribution(cpu_times)}"
    )


def _format_speeds(speed: float, xcsf_speed: float) -> str:
    return f"xcskit {speed:,.0f}, xcsf {xcsf_speed:,.0f}: {speed / xcsf_speed:.0f} times"


def _make_regression_data(problem_name: str, seed: int) -> peer.RegressionData:
    """Return 5,000 training rows and 5,000 test rows, with targets scaled to [0, 1]."""
    X, y = make_friedman1(10_000, random_state=seed)
    if problem_name == "sine":
        X = X[:, :2].copy()
        y = np.sin(2 * np.pi * X.sum(axis=1))
    y = (y - y.min()) / np.ptp(y)
    return peer.RegressionData(X[:5000], y[:5000], X[5000:], y[5000:])


def _fit_regression(
    data: peer.RegressionData, condition: xk.Ellipsoid | None, ga_threshold: int, seed: int
) -> tuple[float, float]:
    """Return the CPU seconds of fitting an `Approximator`, and its test MSE."""
    settings = DEFAULT_SETTINGS.replace(ga_threshold=ga_threshold)
    model = xk.Approximator(condition, settings=settings, max_trials=1, random_state=seed)
    model.fit(data.X_train, data.y_train).predict(data.X_train[:1])  # compiles
    model.set_params(max_trials=_REGRESSION_TRIAL_COUNT)
    seconds, _ = time_call(model.fit, data.X_train, data.y_train)
    residuals = model.predict(data.X_test) - data.y_test
    return seconds, float(np.mean(residuals**2))


def _measure_network_speed(evolve: bool) -> tuple[float, int]:
    """Return the trials per CPU second, and the final number of macro-classifiers."""
    network = xk.Network(max_links=2, link_rate=1, max_cycles=10, hidden_nodes=2, growth=0)
    system = xk.System(network=network, settings=xk.Settings(evolve=evolve))
    env = gym.make("xcskit/Multiplexer-v0", bits=6)
    agent = xk.Agent(env, system, random_state=0).train(1)  # compiles

    # Fill the population by covering random inputs, to match xcsf's `pop_init`.
    learner = agent.learner
    population = learner.population
    x = np.zeros(6, np.float32)
    while population.totals.numerosity < _POPULATION_SIZE:
        slot = population.find_free_slot(0)
        x[:], _ = env.reset(seed=int(population.totals.insertion_count))
        learner.genome.cover(slot, x, ANY_ACTION, learner.advocated_actions[0], learner.rng)
        learner.prediction.reset(slot)
        population.add_classifier(slot, fitness=0.01, error=0.0, action_set_size=1.0)

    seconds, _ = time_call(agent.train, _NETWORK_TRIAL_COUNT)
    return _NETWORK_TRIAL_COUNT / seconds, len(population.get_live_slots())


BENCHMARKS = {
    "multiplexer20": measure_multiplexer20,
    "multiplexer37": measure_multiplexer37,
    "multiplexer70": measure_multiplexer70,
    "maze": measure_maze,
    "regression": measure_regression,
    "prediction": measure_prediction,
    "networks": measure_networks,
}
