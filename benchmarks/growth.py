"""Scalability: the time and memory of each workload at a typical size and at ten times that size.

Each `_prepare_*` function does the untimed setup, and returns the call to be timed.
"""

import functools
import random
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.envs.toy_text.frozen_lake import generate_random_map
from sklearn.datasets import make_blobs, make_classification

import xcskit as xk
from benchmarks.functions import sample_bit_string
from benchmarks.measure import Options, get_peak_megabytes, run_in_subprocess, time_call

type TimedCall = Callable[[], object]

_SCALE_FACTOR = 10
_WARMUP_DIVISOR = 5


class Workload(NamedTuple):
    """A typical size, and the function that prepares the workload for any size."""

    base_size: int
    prepare: Callable[[int], TimedCall]


def _prepare_fit(row_count: int, column_count: int) -> TimedCall:
    X, y = make_classification(row_count, column_count, n_informative=8, random_state=1)
    return lambda: xk.XCSClassifier(random_state=0).fit(X, y)


def _prepare_multiclass_fit(class_count: int) -> TimedCall:
    X, y = make_blobs(3000, 20, centers=class_count, cluster_std=3, random_state=1)
    return lambda: xk.XCSClassifier(random_state=0).fit(X, y)


def _prepare_explain_and_export(row_count: int) -> TimedCall:
    X, y = make_classification(row_count, 20, n_informative=8, random_state=1)
    model = xk.XCSClassifier(random_state=0).fit(X[:2000], y[:2000])
    return lambda: (model.explain(X), xk.export(model, "sql"))


def _prepare_parse(term_count: int) -> TimedCall:
    header = f"{term_count} terms for z. Add up those that apply.\nStart: 0\n"
    terms = [
        f"{index + 1}. if x{index % 50} > {index} and y <= 3 then +0.5"
        for index in range(term_count)
    ]
    text = header + "\n".join(terms)
    return lambda: xk.RuleSet.parse(text)


def _prepare_pendulum(step_count: int) -> TimedCall:
    return lambda: xk.Agent("Pendulum-v1", random_state=0).train(steps=step_count).rules_


def _prepare_frozen_lake(cell_count: int) -> TimedCall:
    side_length = round(cell_count**0.5)
    env = gym.make("FrozenLake-v1", desc=generate_random_map(side_length, seed=0))
    return lambda: xk.Agent(env, random_state=0).train(steps=20_000).rules_


def _train_xcs_agent(population_size: int, bit_count: int) -> xk.Agent:
    """Return an XCS agent that has trained on majority-on long enough to fill its population."""
    env = gym.make("xcskit/MajorityOn-v0", bits=bit_count)
    system = xk.PRESETS["xcs"].replace(population_size=population_size)
    return xk.Agent(env, system, random_state=0).train(10 * population_size)


def _prepare_xcs_training(population_size: int, bit_count: int) -> TimedCall:
    agent = _train_xcs_agent(population_size, bit_count)
    return lambda: agent.train(20_000)


def _prepare_dgp_training(population_size: int) -> TimedCall:
    policy = xk.ActionWindow(min_matches=population_size // 2)
    system = xk.PRESETS["fuzzy-dgp"].replace(population_size=population_size, policy=policy)
    agent = xk.Agent("xcskit/Frog2-v0", system, random_state=0).train(5)
    return lambda: agent.train(300)


def _prepare_save_and_load(population_size: int) -> TimedCall:
    agent = _train_xcs_agent(population_size, bit_count=40)

    def save_and_load() -> None:
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "agent")
            xk.save(agent, path)
            xk.load(path)

    return save_and_load


def _prepare_layer_learning(bit_count: int) -> TimedCall:
    layer = xk.Layer("zeros", lambda bits: bits.count("0"), range(bit_count, bit_count + 10))
    return lambda: xk.learn([layer], random_state=0)


def _prepare_discovery(example_count: int) -> TimedCall:
    values = np.random.default_rng(0).integers(2**40, size=example_count)
    inputs = [f"{value:040b}" for value in values]
    examples = [(bits, bits[:20] > bits[20:]) for bits in inputs]
    return lambda: xk.discover(examples, random_state=0)


def _prepare_noisy_discovery(example_count: int) -> TimedCall:
    rng = np.random.default_rng(0)
    examples = []
    for a, b in rng.integers(2**12, size=(example_count, 2)).tolist():
        is_flipped = rng.random() < 0.05
        examples.append(((f"{a:012b}", f"{b:012b}"), (a > b) != is_flipped))
    return lambda: xk.discover(examples, noise=0.1, random_state=0)


def _prepare_function_calls(bit_count: int) -> TimedCall:
    function = xk.learn("carry_one", random_state=0)["carry_one"]
    bits = sample_bit_string(bit_count, random.Random(0))
    return lambda: [function(bits) for _ in range(100)]


# In each name, the quantity that is scaled follows the comma.
_WORKLOADS = {
    "fit, rows of 20 columns": Workload(20_000, functools.partial(_prepare_fit, column_count=20)),
    "fit, columns of 2,000 rows": Workload(100, functools.partial(_prepare_fit, 2000)),
    "fit, classes in 3,000 rows": Workload(15, _prepare_multiclass_fit),
    "explain and export, rows": Workload(20_000, _prepare_explain_and_export),
    "parse, terms": Workload(200, _prepare_parse),
    "default agent on Pendulum, steps": Workload(3000, _prepare_pendulum),
    "default agent on a frozen lake, cells": Workload(256, _prepare_frozen_lake),
    "20,000 XCS trials, population": Workload(
        5000, functools.partial(_prepare_xcs_training, bit_count=40)
    ),
    "20,000 XCS trials, input bits": Workload(100, functools.partial(_prepare_xcs_training, 5000)),
    "300 fDGP trials, population": Workload(2000, _prepare_dgp_training),
    "save and load, population": Workload(5000, _prepare_save_and_load),
    "learn a layer, input bits": Workload(100, _prepare_layer_learning),
    "discover, examples": Workload(5000, _prepare_discovery),
    "discover with noise, examples": Workload(2000, _prepare_noisy_discovery),
    "100 calls of a formula, input bits": Workload(100_000, _prepare_function_calls),
}


def measure_scaling(options: Options) -> Iterator[str]:
    """CPU time and peak process memory at two sizes, for one seed. Imports take 220 MB."""
    for name, workload in _WORKLOADS.items():
        # Fill the compilation cache first, so that the compiler's memory is in neither peak.
        run_in_subprocess(_measure_workload, name, workload.base_size // _WARMUP_DIVISOR)
        sizes = (workload.base_size, _SCALE_FACTOR * workload.base_size)
        summaries = [run_in_subprocess(_measure_workload, name, size) for size in sizes]
        yield f"{name}: {'; '.join(summaries)}"


def _measure_workload(name: str, size: int) -> str:
    """Run a workload at `size` after a warm-up, and return a summary of its time and memory."""
    workload = _WORKLOADS[name]
    workload.prepare(workload.base_size // _WARMUP_DIVISOR)()  # compiles or loads the kernels
    seconds, _ = time_call(workload.prepare(size))
    return f"{size:,} in {seconds:.3g} s and {get_peak_megabytes():.0f} MB"


BENCHMARKS = {"tenfold": measure_scaling}
