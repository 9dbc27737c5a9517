"""Unlabeled inputs that may distinguish formulas which agree on all examples."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xcskit.dsl.ast import Constant
from xcskit.dsl.clauses import Rules, list_rule_subtrees
from xcskit.dsl.examples import Signature
from xcskit.dsl.types import Inputs, Pair, Type, to_pair
from xcskit.synthesis.validation.input_sampling import (
    DEFAULT_WIDTH,
    has_sized_argument,
    sample_inputs,
)

_INPUTS_PER_LENGTH = 32
_MAX_LENGTH = 300
_COMMON_LENGTHS = (24, 37, 64, 4, 6, 135)
_RESAMPLED_LENGTH_COUNT = 4  # the shortest lengths of the examples, at which new inputs are drawn
_EXTREME_INTEGERS = (0, 1, -1, 2, -7, 1000, -1000, 10**6 + 3)
_BASE_INPUT_COUNT = 12  # about this many inputs are perturbed
_MAX_PERTURBED_INPUTS = 300
_PERTURBED_INPUTS_FOR_ENUMERATION = 6
_NEW_LENGTH_INPUTS_FOR_ENUMERATION = 12


class UnlabeledInputs(NamedTuple):
    for_comparison: list[Inputs]  # a few hundred, on which finished formulas are compared
    for_enumeration: list[Inputs]  # a few, on which every program is evaluated; the best first


def sample_unlabeled_inputs(
    signature: Signature, example_inputs: Sequence[Inputs], rng: np.random.Generator
) -> UnlabeledInputs:
    """Draw inputs of new lengths, perturbed `example_inputs`, and new inputs of their lengths."""
    seen_lengths = []
    new_lengths = []
    if has_sized_argument(signature.arguments):
        seen_lengths = sorted(set(map(signature.get_input_length, example_inputs)))
        new_lengths = list_new_lengths(seen_lengths)
    at_new_lengths = sample_inputs_at_lengths(signature, new_lengths, rng)
    perturbed = perturb_inputs(signature, example_inputs, rng)
    at_seen_lengths = sample_inputs_at_lengths(
        signature, seen_lengths[:_RESAMPLED_LENGTH_COUNT], rng
    )
    return UnlabeledInputs(
        for_comparison=[*at_new_lengths, *perturbed, *at_seen_lengths],
        for_enumeration=[
            *perturbed[:_PERTURBED_INPUTS_FOR_ENUMERATION],
            *at_new_lengths[:_NEW_LENGTH_INPUTS_FOR_ENUMERATION],
        ],
    )


def list_new_lengths(seen_lengths: Sequence[int]) -> list[int]:
    """Return lengths outside `seen_lengths`, the most likely to be used first."""
    longest = max(seen_lengths, default=DEFAULT_WIDTH)
    related = (2 * longest, 3 * longest, longest + 2, longest + 1, 4 * longest, longest // 2)
    lengths = dict.fromkeys(related + _COMMON_LENGTHS)
    return [
        length for length in lengths if length not in seen_lengths and 0 < length <= _MAX_LENGTH
    ]


def sample_inputs_at_lengths(
    signature: Signature,
    lengths: Sequence[int],
    rng: np.random.Generator,
    count_per_length: int = _INPUTS_PER_LENGTH,
) -> list[Inputs]:
    """Draw about `count_per_length` inputs at each of `lengths`, in round-robin order."""
    batches = [
        reversed(list(sample_inputs(signature.arguments, [length], count_per_length, rng)))
        for length in lengths
    ]
    interleaved = itertools.chain.from_iterable(itertools.zip_longest(*batches))
    return [tuple(map(to_pair, values)) for values in interleaved if values is not None]


def perturb_inputs(
    signature: Signature, example_inputs: Sequence[Inputs], rng: np.random.Generator
) -> list[Inputs]:
    """Return some `example_inputs` with one argument made extreme or equal to another, shuffled."""
    argument_types = signature.arguments
    stride = max(len(example_inputs) // _BASE_INPUT_COUNT, 1)
    base_inputs = example_inputs[::stride]
    variants = []
    for inputs in base_inputs:
        for index, argument_type in enumerate(argument_types):
            values = [
                value
                for value, value_type in zip(inputs, argument_types)
                if value_type is argument_type
            ]
            values += _list_extreme_values(inputs[index], argument_type)
            variants += [_replace_argument(inputs, index, value) for value in values]
    new_inputs = [inputs for inputs in dict.fromkeys(variants) if inputs not in base_inputs]
    order = rng.permutation(len(new_inputs))
    return [new_inputs[index] for index in order[:_MAX_PERTURBED_INPUTS]]


def make_boundary_inputs(
    signature: Signature, base_inputs: Sequence[Inputs], rules: Rules
) -> list[Inputs]:
    """Return `base_inputs` with one real argument set to one real constant of `rules`.

    These are the inputs on which `>` and `>=` differ.
    """
    constants = dict.fromkeys(
        node.pair
        for node in list_rule_subtrees(rules)
        if isinstance(node, Constant) and node.result is Type.REAL
    )
    real_indices = [
        parameter.index for parameter in signature.parameters if parameter.result is Type.REAL
    ]
    combinations = itertools.product(base_inputs, real_indices, constants)
    return [_replace_argument(inputs, index, value) for inputs, index, value in combinations]


def _replace_argument(inputs: Inputs, index: int, value: Pair) -> Inputs:
    return (*inputs[:index], value, *inputs[index + 1 :])


def _list_extreme_values(value: Pair, value_type: Type) -> list[Pair]:
    """Return the boundary words of a bit string's width, or a number's negation and constants."""
    if value_type is Type.BITS:
        width = value[1]
        modulus = 2**width
        words = (0, -1, 1, modulus // 2, modulus // 2 - 1)
        return [(word % modulus, width) for word in words]
    if value_type in (Type.INT, Type.REAL):
        numbers = (*_EXTREME_INTEGERS, 0.5) if value_type is Type.REAL else _EXTREME_INTEGERS
        return [(-value[0], value[1]), *map(to_pair, numbers)]
    return []
