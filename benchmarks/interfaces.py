"""The latency of each command, the speed of an agent's methods, and the speedup on two cores."""

import compileall
import itertools
import os
import random
import shutil
import tempfile
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1

import xcskit as xk
from benchmarks.functions import sample_bit_string
from benchmarks.measure import Options, measure_command, time_call

type Arguments = tuple[object, ...]

_SMALL_ROW_COUNT = 1000
_LARGE_ROW_COUNT = 1_000_000
_COLUMN_COUNT = 20
_ACT_CALL_COUNT = 5000
_WRAPPED_EPISODE_COUNT = 20_000


def measure_commands(options: Options) -> Iterator[str]:
    """Wall time of each command with a cold compilation cache, then the median of three warm runs.

    The memory is the peak of that median run.
    """
    compileall.compile_dir(xk.__path__[0], quiet=1)  # as pip does when it installs
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        cache_directory = directory / "cache"
        small_table = _write_table(directory / "small.csv", _SMALL_ROW_COUNT)
        large_table = _write_table(directory / "large.csv", _LARGE_ROW_COUNT)
        rules = directory / "rules"

        for arguments in _prepare_commands(directory, small_table, rules):
            shutil.rmtree(cache_directory, ignore_errors=True)
            cold_run = measure_command(arguments, cache_directory)
            warm_runs = [measure_command(arguments, cache_directory) for _ in range(3)]
            median_run = sorted(warm_runs)[1]
            yield (
                f"{_format_command(arguments)}: {cold_run.wall_seconds:.2f} s then "
                f"{median_run.wall_seconds:.2f} s, {median_run.peak_megabytes:.0f} MB"
            )

        warmup_arguments = ("fit", small_table, "--target", "label", "-o", rules)
        measure_command(warmup_arguments, cache_directory)
        for arguments in (
            ("predict", rules, large_table),
            ("fit", large_table, "--target", "label", "-o", rules, "--force"),
        ):
            usage = measure_command(arguments, cache_directory)
            yield (
                f"{_format_command(arguments)}, {_LARGE_ROW_COUNT:,} x {_COLUMN_COUNT}: "
                f"{usage.wall_seconds:.2f} s, {usage.peak_megabytes:.0f} MB"
            )


def measure_calls(options: Options) -> Iterator[str]:
    """CPU time of the methods of an XCS agent on the 20-bit multiplexer."""
    env = gym.make("xcskit/Multiplexer-v0", bits=20)
    agent = xk.Agent(env, "xcs", random_state=0).train(50_000)
    rows = np.random.default_rng(0).integers(2, size=(_LARGE_ROW_COUNT, 20))
    # A wrapper hides the compiled environment, so that each step calls back into Python.
    wrapped_agent = xk.Agent(gym.Wrapper(env), "xcs", random_state=0).train(1)

    agent.act(rows[0])  # compiles
    seconds, _ = time_call(lambda: [agent.act(row) for row in rows[:_ACT_CALL_COUNT]])
    yield f"act: {seconds / _ACT_CALL_COUNT * 1e6:.0f} microseconds"

    seconds, _ = time_call(wrapped_agent.train, _WRAPPED_EPISODE_COUNT)
    yield f"training through Python: {_WRAPPED_EPISODE_COUNT / seconds:,.0f} episodes/s"

    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "agent")
        xk.save(agent, path)  # loads the lazy imports
        save_seconds, _ = time_call(xk.save, agent, path)
        load_seconds, _ = time_call(xk.load, path)
    yield f"save {save_seconds:.3f} s, load {load_seconds:.3f} s"

    seconds, _ = time_call(agent.predict, rows)
    yield f"predict: {len(rows) / seconds:,.0f} rows per CPU second"


def measure_parallel_speedup(options: Options) -> Iterator[str]:
    """The minimum wall time of three runs, with the CPU affinity set to one core and to two."""
    env = gym.make("xcskit/Multiplexer-v0", bits=20)
    agent = xk.Agent(env, "xcs", random_state=0).train(50_000)
    bit_rows = np.random.default_rng(0).integers(2, size=(1_000_000, 20))
    X, y = make_friedman1(2_000_000, random_state=0)
    regressor = xk.XCSFRegressor(random_state=0).fit(X[:5000], y[:5000])
    approximator = xk.Approximator(random_state=0).fit(X[:5000], y[:5000])
    workloads: dict[str, Callable[[], object]] = {
        "compare, 8 runs": lambda: xk.compare(["xcs"], [env], 8, episodes=200_000),
        "Agent.predict, 1,000,000 rows": lambda: agent.predict(bit_rows),
        "XCSFRegressor.predict, 2,000,000 rows": lambda: regressor.predict(X),
        "Approximator.predict, 200,000 rows": lambda: approximator.predict(X[:200_000]),
    }
    for name, workload in workloads.items():
        serial_seconds = _time_on_cores(workload, core_count=1)
        parallel_seconds = _time_on_cores(workload, core_count=2)
        yield (
            f"{name}: {serial_seconds:.2f} s, {parallel_seconds:.2f} s: "
            f"{serial_seconds / parallel_seconds:.2f} times"
        )


def _write_table(path: Path, row_count: int) -> Path:
    """Write a CSV file of random features and a binary "label", and return `path`."""
    X = np.random.default_rng(0).random((row_count, _COLUMN_COUNT)).round(4)
    is_positive = (X[:, 0] > 0.3) ^ (X[:, 1] + X[:, 2] > 1)
    table = pd.DataFrame(X).add_prefix("x").assign(label=np.where(is_positive, "yes", "no"))
    table.to_csv(path, index=False)
    return path


def _prepare_commands(directory: Path, table: Path, rules: Path) -> list[Arguments]:
    """Write input files to `directory`, and return the commands in the order that they must run.

    Args:
        directory: Holds the commands' inputs and outputs.
        table: The file that `fit` reads.
        rules: The model file that `fit` writes.
    """
    bit_strings = [sample_bit_string(20, random.Random(seed)) for seed in range(300)]
    examples = directory / "bits.csv"
    examples.write_text("".join(f"{bits},{bits.count('1')}\n" for bits in bit_strings))
    frog_observations = directory / "frog.csv"
    frog_observations.write_text("0.5\n0.25\n")
    cartpole_observations = directory / "cartpole.csv"
    cartpole_observations.write_text("0,0.1,0,0.2\n0,0.1,-0.1,0\n")

    formula = directory / "formula"
    networks = directory / "networks"
    policy = directory / "policy"
    frog_arguments = ("xcskit/Frog-v0", "--system", "fuzzy-dgp", "--episodes", 1000)
    return [
        ("--help",),
        ("learn", "--seed", 0, "--fresh", "-o", directory / "layers"),
        ("discover", examples, "-o", formula),
        ("show", formula),
        ("predict", formula, examples),
        ("export", formula, "--to", "verilog", "--bits", 1000),
        ("train", *frog_arguments, "--fresh", "-o", networks),
        ("show", networks),
        ("predict", networks, frog_observations),
        ("train", "CartPole-v1", "--steps", 500, "--seed", 0, "--fresh", "-o", policy),
        ("show", policy),
        ("predict", policy, cartpole_observations),
        ("fit", table, "--target", "label", "-o", rules),
        ("show", rules),
        ("predict", rules, table),
    ]


def _format_command(arguments: Arguments) -> str:
    """Return the command and its positional arguments, with paths shortened to file names."""
    command, *other_arguments = (Path(str(argument)).name for argument in arguments)
    positional = itertools.takewhile(lambda name: not name.startswith("-"), other_arguments)
    return " ".join([command, *positional])


def _time_on_cores(workload: Callable[[], object], core_count: int) -> float:
    """Return the minimum wall seconds of three calls, on at most `core_count` cores."""
    available_cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, available_cores[:core_count])
    try:
        return min(timeit.repeat(workload, number=1, repeat=3))
    finally:
        os.sched_setaffinity(0, available_cores)


BENCHMARKS = {
    "commands": measure_commands,
    "calls": measure_calls,
    "cores": measure_parallel_speedup,
}
