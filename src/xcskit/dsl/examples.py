"""Labelled examples of a function, and the inference of its signature from them."""

import string
from collections.abc import Collection, Iterable, Mapping, Sequence, Sized
from typing import NamedTuple

from xcskit._jit import kernel
from xcskit._utils.text import format_names
from xcskit.dsl.function import Function
from xcskit.dsl.parameters import MAX_ARGUMENTS, Parameters, format_arguments, make_parameters
from xcskit.dsl.types import (
    FINGERPRINT_FLAG,
    LISTS,
    NUMBERS,
    Inputs,
    Pair,
    Type,
    compact_value,
    format_value_briefly,
    infer_type,
    to_output_pair,
    to_pair,
)
from xcskit.exceptions import InputError

_TOLERANCE = 1e-6
_SINGLE_PARAMETER_NAMES = {
    Type.BITS: "bits",
    Type.INT: "n",
    Type.REAL: "x",
    Type.BOOL: "p",
    Type.REALS: "xs",
}


class Example(NamedTuple):
    """The inputs `x` of a function, and its expected output `y`."""

    x: Inputs
    y: Pair


class Signature(NamedTuple):
    """The parameters of a function, and the type of its result."""

    parameters: Parameters
    result: Type

    @property
    def arguments(self) -> tuple[Type, ...]:
        """The type of each parameter."""
        return tuple(parameter.result for parameter in self.parameters)

    def get_input_length(self, xs: Inputs) -> int:
        """Return the length of the first bit string or list among the inputs `xs`.

        If the only input is an integer, its value is the length. Other numbers have length 0.
        """
        argument_types = self.arguments
        for value, value_type in zip(xs, argument_types):
            if value_type not in NUMBERS:
                return value[1]
        return xs[0][0] if argument_types == (Type.INT,) else 0

    def format_inputs(self, xs: Inputs) -> str:
        """Format the inputs `xs` for a message."""
        return format_arguments(xs, self.arguments)

    def matches_output(self, actual: Pair, expected: Pair) -> bool:
        """Return whether `actual` equals `expected`, within the tolerance for a real result."""
        if actual == expected:
            return True
        if self.result is not Type.REAL:
            return False
        return are_values_close(compact_value(actual, True), compact_value(expected, True), True)

    def is_correct(self, function: Function, example: Example) -> bool:
        """Return whether `function` gives the output of `example`."""
        return self.matches_output(function.evaluate(example.x), example.y)


@kernel
def are_values_close(actual: Pair, expected: Pair, is_real: bool) -> bool:
    """Compare two results of `compact_value`.

    They must be equal, unless `is_real` is true and `expected` is not an integer. Then they must
    agree to six digits.
    """
    if actual[0] == expected[0] and actual[1] == expected[1]:
        return True
    if not is_real or expected[1] == 1 or actual[1] <= 0:
        return False
    if (actual[1] | expected[1]) & FINGERPRINT_FLAG:
        return False
    target = expected[0] / expected[1]
    # A target below 1e-6 was not rounded to six decimals, so its tolerance is relative.
    scale = max(1.0, abs(target)) if abs(target) >= _TOLERANCE else 10 * abs(target)
    return abs(actual[0] / actual[1] - target) <= _TOLERANCE * scale


def parse_examples(
    pairs: Iterable[tuple[object, object]], names: Sequence[str] = ()
) -> tuple[list[Example], Signature]:
    """Convert a user's examples, and infer the signature of their function.

    Args:
        pairs: The (input, output) pairs. An input of several arguments is a tuple, or a dict by
            parameter name.
        names: The parameter names. By default they are the keys of the first dict, or else are
            generated.

    Raises:
        InputError: If there are no examples, one is invalid, or their types are inconsistent.
    """
    examples = []
    input_types: set[tuple[Type, ...]] = set()
    output_types: set[Type] = set()
    for pair in pairs:
        raw_input, raw_output = _unpack_example(pair)
        if isinstance(raw_input, Mapping):
            names = names or list(raw_input)
        values = _list_arguments(raw_input, names)
        input_types.add(tuple(map(infer_type, values)))
        output_types.add(infer_type(raw_output))
        examples.append(Example(tuple(map(to_pair, values)), to_output_pair(raw_output)))
    if not examples:
        raise InputError("at least one example is required; got no examples")
    return examples, _infer_signature(input_types, output_types, names)


def _unpack_example(pair: tuple[object, object]) -> tuple[object, object]:
    if isinstance(pair, str | bytes) or not isinstance(pair, Sized) or len(pair) != 2:
        raise InputError(
            f"an example must be an (input, output) pair; got {format_value_briefly(pair)}"
        )
    raw_input, raw_output = pair
    return raw_input, raw_output


def _list_arguments(raw_input: object, names: Sequence[str]) -> Sequence[object]:
    """Split an input into its arguments. A list is one argument, unless it holds a bit string."""
    if isinstance(raw_input, Mapping):
        if set(raw_input) != set(names):
            raise InputError(
                f"every input must have the keys {format_names(names, MAX_ARGUMENTS)}; "
                f"got {format_value_briefly(raw_input)}"
            )
        return [raw_input[name] for name in names]
    if type(raw_input) is tuple:  # not a subclass, since Bits is one argument
        return raw_input
    if isinstance(raw_input, list) and any(isinstance(value, str | bytes) for value in raw_input):
        return raw_input
    return [raw_input]


def _infer_signature(
    input_types: Collection[tuple[Type, ...]], output_types: set[Type], names: Sequence[str]
) -> Signature:
    argument_counts = sorted({len(types) for types in input_types})
    if len(argument_counts) > 1 or not 0 < argument_counts[0] <= MAX_ARGUMENTS:
        raise InputError(
            f"every input must have the same number of arguments, from 1 to {MAX_ARGUMENTS}; "
            f"got {' and '.join(map(str, argument_counts))}. A list of numbers is one argument"
        )
    if not output_types.isdisjoint(LISTS):
        raise InputError("an output must be a Boolean, a number or a bit string; got a list")
    argument_types = [
        _unify_types(set(types), f"argument {position}")
        for position, types in enumerate(zip(*input_types), 1)
    ]
    parameters = make_parameters(map(str, names or _generate_names(argument_types)), argument_types)
    return Signature(parameters, _unify_types(output_types, "the output"))


def _generate_names(argument_types: Sequence[Type]) -> Sequence[str]:
    if len(argument_types) == 1:
        return [_SINGLE_PARAMETER_NAMES[argument_types[0]]]
    return string.ascii_lowercase


def _unify_types(types: set[Type], subject: str) -> Type:
    """Return the only type in `types`, or the widest if all of them are numbers."""
    if types.issubset(NUMBERS):
        return max(types, key=NUMBERS.index)
    if len(types) > 1:
        raise InputError(
            f"{subject} must have one type in all examples; got a mix of {', '.join(sorted(types))}"
        )
    return next(iter(types))
