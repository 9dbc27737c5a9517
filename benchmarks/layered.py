"""Layered learning with XCSCF*: generalization to the sizes of Table 4, speed, and ablations."""

import random
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import xcskit as xk
from benchmarks import functions
from benchmarks.measure import Options, format_distribution, measure_command, time_call
from xcskit.dsl.types import from_pair
from xcskit.layered.curricula import CURRICULA, LARGE_SIZES, PAPER, check_large_sizes

_WARMUP_SEED = 99  # for an untimed run that compiles the kernels
_RANDOM_LAYER_COUNT = 100
_WORD_LENGTHS = range(2, 9)
_BYTE_LENGTHS = (8, 16, 24, 32)


def _compute_xor(p: bool, q: bool) -> bool:
    return p != q


def _update_run_length(run: int, bit: bool) -> int:
    return run + 1 if bit else 0


def _add_with_wraparound(a: str, b: str) -> str:
    return functions.add_with_carry_out(a, b)[1:]


_CUSTOM_CURRICULA = [
    [xk.Layer("larger", lambda a, b: max(a, b), _WORD_LENGTHS)],
    [xk.Layer("adder", functions.add_with_carry_out, _WORD_LENGTHS)],
    [
        xk.Layer("differ", _compute_xor),
        xk.Layer("from_gray", functions.decode_gray_code, _WORD_LENGTHS),
    ],
    [
        xk.Layer("byte_add", _add_with_wraparound, _WORD_LENGTHS),
        xk.Layer("byte_sum", functions.sum_bytes, _BYTE_LENGTHS),
    ],
    [
        xk.Layer("run", _update_run_length),
        xk.Layer("longest_run", functions.measure_longest_run, range(2, 13)),
    ],
    [
        xk.Layer("step", functions.update_crc8, [8]),
        xk.Layer("crc8", functions.compute_crc8, _BYTE_LENGTHS),
    ],
]


def measure_table4(options: Options) -> Iterator[str]:
    """CPU time to learn the paper's 15 layers.

    The result is tested on 200 inputs at each size of Table 4, and at 100,000 bits.
    """
    yield _learn_paper_layers(options, shuffle=False)


def measure_shuffled(options: Options) -> Iterator[str]:
    """The method of `layered.table4`, with the layers in random order."""
    yield _learn_paper_layers(options, shuffle=True)


def measure_first_run(options: Options) -> Iterator[str]:
    """Wall time and peak memory of `xcskit learn`, with a cold compilation cache and a warm one."""
    with tempfile.TemporaryDirectory() as directory:
        cache_directory = Path(directory, "cache")
        arguments = ("learn", "--seed", 0, "--fresh", "-o", Path(directory, "model"))
        for label in ("cold", "warm"):
            previous_entries = _list_cache_entries(cache_directory)
            usage = measure_command(arguments, cache_directory)
            new_entries = _list_cache_entries(cache_directory) - previous_entries
            yield (
                f"{label}: {usage.wall_seconds:.1f} s, {usage.peak_megabytes:.0f} MB, "
                f"{len(new_entries)} kernels compiled"
            )


def measure_without_heuristics(options: Options) -> Iterator[str]:
    """CPU time of the system as published (`aids=False`), on the paper's 15 layers in order.

    The result is tested on 20 inputs at each size of Table 4.
    """
    xk.learn("even_parity", aids=False, random_state=_WARMUP_SEED)
    runs = []
    for seed in options.get_seeds(30):
        seconds, toolbox = _time_learning(None, seed, aids=False, in_order=True)
        is_correct = all(_passes_large_sizes(toolbox, name, seed) for name in LARGE_SIZES)
        runs.append((seconds, is_correct))
    yield _format_runs("all four", runs)


def measure_composed_curricula(options: Options) -> Iterator[str]:
    """CPU time on the hierarchical and real-valued curricula, which pass a loop's result to a call.

    The result is tested on 20 inputs of 3,000 values or more.
    """
    composed_names = [name for name in CURRICULA if name not in LARGE_SIZES]
    for name in composed_names:
        xk.learn(name, random_state=_WARMUP_SEED)
        runs = []
        for seed in options.get_seeds(30):
            seconds, toolbox = _time_learning(name, seed)
            runs.append((seconds, _passes_large_sizes(toolbox, name, seed)))
        yield _format_runs(name, runs)


def measure_custom_curricula(options: Options) -> Iterator[str]:
    """CPU time on curricula of one or two layers that are not built in.

    The result is tested on 30 inputs at 100 times the longest training length.
    """
    for layers in _CUSTOM_CURRICULA:
        runs = []
        for seed in options.get_seeds(30):
            seconds, toolbox = _time_learning(layers, seed, max_seconds=30)
            runs.append((seconds, _passes_long_inputs(toolbox, layers[-1])))
        yield _format_runs(layers[-1].name, runs)


def measure_noisy_labels(options: Options) -> Iterator[str]:
    """CPU time with `noise=0.15`, when 10% of each layer's labels are incorrect.

    The result is tested at the sizes of Table 4.
    """
    for name in LARGE_SIZES:
        runs = []
        for seed in options.get_seeds(30):
            layers = [
                _corrupt_labels(layer, seed, error_rate=0.1, noise=0.15)
                for layer in CURRICULA[name]
            ]
            seconds, toolbox = _time_learning(layers, seed, max_seconds=20)
            runs.append((seconds, _passes_large_sizes(toolbox, name, seed)))
        yield _format_runs(name, runs)


def measure_random_labels(options: Options) -> Iterator[str]:
    """False discoveries in 100 layers of 30 to 1,000 random labels.

    Each has `noise=0.2` and a timeout of 1 s.
    """
    function_count = 0
    for seed in range(_RANDOM_LAYER_COUNT):
        rng = random.Random(seed)
        example_count = round(30 * 33 ** rng.random())  # log-uniform
        length = rng.randrange(8, 30)
        labels = {
            functions.sample_bit_string(length, rng): rng.random() < 0.5
            for _ in range(example_count)
        }
        layer = xk.Layer("f", examples=labels.items(), noise=0.2)
        _, toolbox = _time_learning([layer], seed, max_seconds=1)
        function_count += len(toolbox)
    yield f"functions returned: {function_count}"


def measure_truth_table(options: Options) -> Iterator[str]:
    """CPU time to learn a complete truth table of 7 inputs, which is random for each seed."""
    for label, evolve in (("GA on", True), ("GA off", False)):
        system = xk.PRESETS["xcscf-star"].replace(evolve=evolve)
        runs = []
        for seed in options.get_seeds(5):
            rng = random.Random(seed)
            examples = [(f"{row:07b}", rng.random() < 0.5) for row in range(128)]
            layer = xk.Layer("f", examples=examples)
            seconds, toolbox = _time_learning([layer], seed, system=system)
            is_correct = "f" in toolbox and all(
                toolbox["f"](bits) == expected for bits, expected in examples
            )
            runs.append((seconds, is_correct))
        yield _format_runs(label, runs)


def measure_wide_inputs(options: Options) -> Iterator[str]:
    """CPU time to learn the count of zeros from inputs of a single length."""
    for length in (60, 135):
        layer = xk.Layer("zeros", lambda bits: bits.count("0"), [length])
        _time_learning([layer], _WARMUP_SEED)
        runs = []
        for seed in options.get_seeds(10):
            seconds, toolbox = _time_learning([layer], seed)
            runs.append((seconds, layer.name in toolbox))
        yield _format_runs(f"{length} bits", runs)


def _learn_paper_layers(options: Options, shuffle: bool) -> str:
    """Learn and test the paper's layers for each seed, and return a summary."""
    xk.learn("even_parity", random_state=0)  # compiles
    cpu_times = []
    correct_count = 0
    for seed in options.get_seeds(30):
        layers = random.Random(seed).sample(PAPER, len(PAPER)) if shuffle else PAPER
        seconds, toolbox = time_call(xk.learn, layers, random_state=seed)
        cpu_times.append(seconds)
        checks = check_large_sizes(toolbox, PAPER, 200, seed)
        correct_count += not any(check.errors for check in checks)
    return (
        f"no error at any large size in {correct_count} of {len(cpu_times)} seeds; "
        f"CPU s {format_distribution(cpu_times)}"
    )


def _list_cache_entries(cache_directory: Path) -> set[tuple[Path, int]]:
    """Return each cached file with its modification time."""
    return {(path, path.stat().st_mtime_ns) for path in cache_directory.glob("*")}


def _time_learning(
    curriculum: str | list[xk.Layer] | None, seed: int, **learn_options: Any
) -> tuple[float, xk.Toolbox]:
    """Return the CPU seconds of `learn` and its toolbox, which is partial if a layer fails."""

    def learn_toolbox() -> xk.Toolbox:
        try:
            return xk.learn(curriculum, random_state=seed, **learn_options)
        except xk.LearningFailed as error:
            return error.toolbox

    return time_call(learn_toolbox)


def _format_runs(label: str, runs: Sequence[tuple[float, bool]]) -> str:
    """Summarize the (CPU seconds, is_correct) of each seed."""
    cpu_times = [seconds for seconds, _ in runs]
    correct_count = sum(is_correct for _, is_correct in runs)
    return (
        f"{label}: correct in {correct_count} of {len(runs)} seeds; "
        f"CPU s {format_distribution(cpu_times)}"
    )


def _passes_large_sizes(toolbox: xk.Toolbox, name: str, seed: int) -> bool:
    """Return whether the built-in curriculum `name` was learned, with no error at large sizes."""
    if name not in toolbox:
        return False
    checks = check_large_sizes(toolbox, CURRICULA[name][-1:], 20, seed)
    return not any(check.errors for check in checks)


def _passes_long_inputs(toolbox: xk.Toolbox, layer: xk.Layer) -> bool:
    """Return whether `layer` was learned, with no error at 100 times its longest length."""
    if layer.name not in toolbox:
        return False
    assert layer.oracle is not None
    test_length = 100 * max(layer.lengths)
    outcomes = functions.count_outcomes(toolbox[layer.name], layer.oracle, [test_length], 30)
    return set(outcomes) == {"correct"}


def _corrupt_labels(layer: xk.Layer, seed: int, error_rate: float, noise: float) -> xk.Layer:
    """Return a layer of fixed examples, so that repeating a query cannot correct its label.

    Args:
        layer: A layer whose oracle has one argument.
        seed: Determines the examples and the errors.
        error_rate: The probability that a label is replaced by a different label of the layer.
        noise: The `noise` of the new layer.
    """
    validator = layer.exam(np.random.default_rng(seed))
    input_type = validator.signature.arguments[0]
    output_type = validator.signature.result
    clean_examples = [
        (from_pair(inputs[0], input_type), from_pair(output, output_type))
        for inputs, output in validator.all_examples
    ]
    labels = list(dict.fromkeys(label for _, label in clean_examples))

    rng = random.Random(seed)
    examples = []
    for value, true_label in clean_examples:
        false_label = rng.choice([label for label in labels if label != true_label])
        examples.append((value, false_label if rng.random() < error_rate else true_label))

    # In `all_examples`, the checks follow the training set. They remain checks.
    checks_start = len(validator.training)
    checks_end = checks_start + len(validator.checks)
    return xk.Layer(
        layer.name,
        examples=examples[:checks_start] + examples[checks_end:],
        check_examples=examples[checks_start:checks_end],
        noise=noise,
    )


BENCHMARKS = {
    "table4": measure_table4,
    "first_run": measure_first_run,
    "shuffled": measure_shuffled,
    "plain": measure_without_heuristics,
    "fed": measure_composed_curricula,
    "users": measure_custom_curricula,
    "noisy": measure_noisy_labels,
    "random_labels": measure_random_labels,
    "truth_table": measure_truth_table,
    "wide": measure_wide_inputs,
}
