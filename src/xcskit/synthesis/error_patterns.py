"""The test that a formula's errors are cases that it omits, and not label noise.

Noise is independent of the input. Errors that concentrate where a few simple conditions hold are
therefore systematic, and a search that assumes no noise may find a formula without them.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from xcskit._utils.typing import BoolArray, FloatArray
from xcskit.dsl.examples import Example, Signature
from xcskit.dsl.function import Function
from xcskit.dsl.types import LISTS, Pair, Type

# What a search for a formula without those errors may cost. That is a few seconds.
EXACT_SEARCH_STEPS = 150_000_000

_SAMPLE_SIZE = 1000
_MAX_CONDITIONS = 4
_BITS_PER_END = 32  # of a bit string, which are conditions
_THRESHOLD_COUNT = 32  # per number
_MODULI = (2, 3, 5, 7)
_MARGIN_BITS = 4  # by which a pattern must shorten the description of the errors


def has_error_pattern(function: Function, examples: Sequence[Example]) -> bool:
    """Return whether a conjunction of simple conditions compresses the errors of `function`."""
    signature = Signature(function.parameters, function.result)
    sample = examples[:_SAMPLE_SIZE]
    is_wrong = np.array([not signature.is_correct(function, example) for example in sample])
    if not is_wrong.any():
        return False
    tests = [
        test
        for parameter in function.parameters
        for test in _iter_tests([x[parameter.index] for x, _ in sample], parameter.result)
    ]
    conditions = np.unique(np.concatenate([tests, np.logical_not(tests)]), axis=0)
    total_bits = _compute_code_lengths(is_wrong, np.ones((1, len(sample)), bool))[0]
    region = np.ones(len(sample), bool)
    for condition_count in range(1, _MAX_CONDITIONS + 1):
        regions = conditions & region
        bits = _compute_code_lengths(is_wrong, regions) + _compute_code_lengths(is_wrong, ~regions)
        # Of a region and its complement, which are tied, refine the one with more errors per row.
        is_dense = (regions & is_wrong).sum(axis=1) > regions.sum(axis=1) * is_wrong.mean()
        best_index = np.where(is_dense, bits, np.inf).argmin()
        region = regions[best_index]
        pattern_bits = math.log2(max(math.comb(len(conditions), condition_count), 1))
        if bits[best_index] + pattern_bits + _MARGIN_BITS < total_bits:
            return True
    return False


def _iter_tests(values: Sequence[Pair], value_type: Type) -> Iterator[list[bool]]:
    """Yield the results of simple tests of one argument, each with an element per example."""
    lengths = [length for _, length in values]
    numbers: Sequence[int | Fraction] = lengths
    if value_type is Type.BITS:
        strings = [f"{value:0{length}b}" for value, length in values]
        for index in range(min(max(lengths), _BITS_PER_END)):
            yield [string[index : index + 1] == "1" for string in strings]
            yield [bool(value >> index & 1) for value, _ in values]
    elif value_type not in LISTS:
        numbers = [Fraction(*value) for value in values]
    for threshold in sorted(numbers)[:: 1 + len(numbers) // _THRESHOLD_COUNT]:
        yield [number > threshold for number in numbers]
    for modulus in _MODULI:
        yield [number % modulus == 0 for number in numbers]


def _compute_code_lengths(is_wrong: BoolArray, regions: BoolArray) -> FloatArray:
    """Return the bits that encode `is_wrong` within each row of `regions`, at its error rate."""
    counts = np.array([(regions & is_wrong).sum(axis=1), (regions & ~is_wrong).sum(axis=1)])
    rates = np.maximum(counts, 1) / np.maximum(counts.sum(axis=0), 1)
    return -(counts * np.log2(rates)).sum(axis=0)
