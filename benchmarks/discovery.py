"""Program synthesis by `discover` with default settings, from oracles, examples and PLA files."""

import functools
import math
import random
import warnings
from collections.abc import Callable, Iterator, Sequence

import numpy as np

import xcskit as xk
from benchmarks.functions import (
    ORACLES,
    SINGLE_WIDTH_ORACLES,
    OracleFunction,
    count_outcomes,
    sample_bit_string,
)
from benchmarks.measure import Options, format_distribution, get_peak_megabytes, run_in_subprocess
from xcskit.dsl.types import has_value, to_pair
from xcskit.io.examples.reader import read_examples
from xcskit.layered.curricula import CURRICULA, check_large_sizes
from xcskit.synthesis.validation.oracle import Oracle, RawExample

type BinaryOperation = Callable[[int, int, int], object]  # takes two operands and their width

_TIMEOUT_SECONDS = 15
_RANDOM_DATASET_COUNT = 100
_DOMAIN_LENGTHS: dict[str, Sequence[int]] = {
    "multiplexer": (6, 11, 20, 37, 70),
    "carry_one": range(2, 25, 2),
    "even_parity": range(1, 25),
    "majority_on": range(1, 25),
}
# The training and test files of the IWLS 2020 contest.
_PLA_FILE_STEMS = (
    ("ex00", "ex04"),
    ("ex10", "ex12"),
    ("ex20", "ex24"),
    ("ex30", "ex33"),
    ("ex74", "ex74"),
    ("ex76", "ex76"),
)
_BINARY_OPERATIONS: dict[str, BinaryOperation] = {
    "carry of the sum": lambda a, b, width: (a + b) >> width == 1,
    "top bit of the product": lambda a, b, width: (a * b) >> (2 * width - 1) == 1,
    "lowest bit of the remainder": lambda a, b, width: a % (b or 1) % 2 == 1,
    "lowest bit of the square root": lambda a, b, width: math.isqrt((b << width) | a) % 2 == 1,
    "middle bit of the square root": (
        lambda a, b, width: (math.isqrt((b << width) | a) >> (width // 2)) % 2 == 1
    ),
    "Hamming distance": lambda a, b, width: (a ^ b).bit_count(),
    "inner product": lambda a, b, width: (a & b).bit_count() % 2 == 1,
}
_ALWAYS_CORRECT = "always correct"
_SOMETIMES_REJECTED = "correct or rejected"
_SOMETIMES_INCORRECT = "silently incorrect"
_NOT_FOUND = "not found"


def measure_oracles(options: Options) -> Iterator[str]:
    """Search time and test outcomes for functions that are queried at 6 to 32 bits.

    Each search has a timeout of 15 s, and its result is tested at 64 and 1,600 bits.
    """
    for name, oracle in ORACLES.items():
        yield f"{name}: {_discover_from_oracle(name, oracle)}"


def measure_single_width(options: Options) -> Iterator[str]:
    """Generalization of 30 functions from examples of 8 bits to inputs of 6, 12, 16 and 64 bits.

    Each search has a timeout of 15 s.
    """
    categories = {
        name: _classify_generalization(oracle) for name, oracle in SINGLE_WIDTH_ORACLES.items()
    }
    for category in (_ALWAYS_CORRECT, _SOMETIMES_REJECTED, _SOMETIMES_INCORRECT, _NOT_FOUND):
        names = [name for name in categories if categories[name] == category]
        yield f"{category}: {len(names)} ({', '.join(names) or 'none'})"


def measure_domains(options: Options) -> Iterator[str]:
    """Search time from 1,000 random examples of each curriculum's last layer, with no curriculum.

    The result is tested at the sizes of Table 4.
    """
    for name, lengths in _DOMAIN_LENGTHS.items():
        layers = CURRICULA[name]
        oracle = layers[-1].oracle
        assert oracle is not None
        search_times = []
        correct_count = 0
        for seed in options.get_seeds(10):
            examples = _sample_examples(oracle, lengths, 1000, seed)
            function = xk.discover(examples, name=name, random_state=seed)
            search_times.append(function.metadata.seconds)
            checks = check_large_sizes(xk.Toolbox([function]), layers, 100, seed)
            correct_count += not any(check.errors for check in checks)
        yield (
            f"{name}: correct in {correct_count} of {len(search_times)} seeds; "
            f"s {format_distribution(search_times)}"
        )


def measure_pla(options: Options) -> Iterator[str]:
    """Test accuracy, search time and peak memory for each pair of training and test PLA files."""
    if options.data_directory is None:
        return
    directory = options.data_directory / "pla"
    for train_stem, test_stem in _PLA_FILE_STEMS:
        paths = [directory / f"{train_stem}.train.pla", directory / f"{test_stem}.test.pla"]
        train_examples, test_examples = read_examples(paths).tables
        summary = run_in_subprocess(_discover_and_test, train_examples, test_examples)
        yield f"{train_stem} on {test_stem}: {summary}"


def measure_binary_operations(options: Options) -> Iterator[str]:
    """Accuracy at 128 bits, search time and peak memory, from 2,000 examples of 40 bits.

    The two halves of an input are the operands, with the least significant bit first.
    """
    for name, operation in _BINARY_OPERATIONS.items():
        oracle = functools.partial(_apply_to_halves, operation)
        train_examples = _sample_examples(oracle, [40], 2000, seed=40)
        test_examples = _sample_examples(oracle, [128], 2000, seed=128)
        yield f"{name}: {run_in_subprocess(_discover_and_test, train_examples, test_examples)}"


def measure_random_labels(options: Options) -> Iterator[str]:
    """False discoveries in 100 data sets of 8 to 1,000 random labels, with a timeout of 1 s."""
    function_count = 0
    for seed in range(_RANDOM_DATASET_COUNT):
        try:
            xk.discover(_sample_random_labels(seed), max_seconds=1, random_state=seed)
        except xk.LearningFailed:
            continue
        function_count += 1
    yield f"functions returned: {function_count}"


def _sample_examples(
    oracle: OracleFunction, lengths: Sequence[int], count: int, seed: int
) -> list[RawExample]:
    """Return `count` uniformly random bit strings of `lengths`, each with its label."""
    rng = random.Random(seed)
    inputs = [sample_bit_string(length, rng) for length in rng.choices(lengths, k=count)]
    return [(bits, oracle(bits)) for bits in inputs]


def _sample_random_labels(seed: int) -> list[RawExample]:
    """Return distinct inputs of one length, with random Boolean labels."""
    rng = random.Random(seed)
    example_count = round(8 * 125 ** rng.random())  # log-uniform from 8 to 1,000
    length = rng.randrange(6, 40)
    examples = _sample_examples(lambda _: rng.random() < 0.5, [length], example_count, seed)
    return list(dict(examples).items())


def _apply_to_halves(operation: BinaryOperation, bits: str) -> object:
    """Apply `operation` to the halves of `bits`, read with the least significant bit first."""
    width = len(bits) // 2
    first_operand = int(bits[:width][::-1], 2)
    second_operand = int(bits[width:][::-1], 2)
    return operation(first_operand, second_operand, width)


def _discover_from_oracle(name: str, oracle: OracleFunction) -> str:
    """Return a summary of the search time and of the outcomes on longer inputs."""
    takes_bytes = name.startswith(("byte", "CRC"))
    lengths = (8, 16, 24, 32) if takes_bytes else (6, 8, 12, 16, 32)
    with warnings.catch_warnings(action="ignore"):
        try:
            function = xk.discover(
                oracle=oracle, lengths=lengths, max_seconds=_TIMEOUT_SECONDS, random_state=0
            )
        except xk.LearningFailed:
            return _NOT_FOUND
        outcomes = count_outcomes(function, oracle, (64, 1600))
    return f"{function.metadata.seconds:.1f} s; {dict(outcomes)}"


def _classify_generalization(oracle_function: OracleFunction) -> str:
    """Learn from about 600 examples of 8 bits, and return the worst outcome at other lengths."""
    oracle = Oracle.from_function(oracle_function)
    examples = oracle.query_outputs(oracle.sample_inputs([8], 600, np.random.default_rng(0)))
    with warnings.catch_warnings(action="ignore"):
        try:
            function = xk.discover(examples, max_seconds=_TIMEOUT_SECONDS, random_state=0)
        except xk.LearningFailed:
            return _NOT_FOUND
        outcomes = count_outcomes(function, oracle_function, (6, 12, 16, 64))
    if outcomes["incorrect"]:
        return _SOMETIMES_INCORRECT
    return _SOMETIMES_REJECTED if outcomes["rejected"] else _ALWAYS_CORRECT


def _discover_and_test(train_examples: list[RawExample], test_examples: list[RawExample]) -> str:
    """Return a summary of the test accuracy, the search time and the process's peak memory."""
    try:
        with warnings.catch_warnings(action="ignore"):
            function = xk.discover(train_examples, random_state=0)
    except xk.LearningFailed:
        return f"{_NOT_FOUND}; {get_peak_megabytes():.0f} MB"
    correct_count = 0
    rejected_count = 0
    for bits, expected in test_examples:
        actual = function.evaluate((to_pair(bits),))
        correct_count += actual == to_pair(expected)
        rejected_count += not has_value(actual)
    summary = f"{correct_count / len(test_examples):.2%} correct"
    if rejected_count:
        summary += f", {rejected_count / len(test_examples):.2%} rejected as ambiguous"
    return f"{summary}; {function.metadata.seconds:.1f} s, {get_peak_megabytes():.0f} MB"


BENCHMARKS = {
    "oracles": measure_oracles,
    "one_width": measure_single_width,
    "domains": measure_domains,
    "pla": measure_pla,
    "others": measure_binary_operations,
    "random_labels": measure_random_labels,
}
