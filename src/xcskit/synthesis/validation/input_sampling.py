"""Random inputs for a tuple of argument types, about half of which are edge cases."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from xcskit._utils.typing import BoolArray
from xcskit.dsl.types import Type, Value

DEFAULT_WIDTH = 8  # bits
MAX_SMALL_INTEGER = 4096  # in magnitude, since an oracle may compute a power or a factorial
# For integer arguments, this many lengths or more are their values, and fewer are their widths.
_MIN_LENGTHS_AS_VALUES = 16
_MIN_INPUTS_PER_LENGTH = 16
_SIGNED_INTEGER_PROBABILITY = 0.7  # per integer argument, in the extra inputs of either sign
_MAX_ENUMERATED_LENGTH = 19
_FIELD_COMBINATIONS = 4  # strings with an edge case in every field, per batch of patterns
_UNIFORM_PATTERN_COUNT = 7


def has_sized_argument(argument_types: Sequence[Type]) -> bool:
    """Return whether one of `argument_types` is a bit string or a list."""
    return Type.BITS in argument_types or Type.REALS in argument_types


def sample_inputs(
    argument_types: tuple[Type, ...], lengths: Sequence[int], count: int, rng: np.random.Generator
) -> Iterator[tuple[Value, ...]]:
    """Yield about `count` tuples of Python values, divided equally among `lengths`.

    Args:
        argument_types: The type of each argument.
        lengths: The lengths of the bit strings and lists. If there are no such arguments, up to 15
            lengths are the bit widths of the integers, and more are their values. With no lengths,
            most integers have 8 bits, and some have either sign and a magnitude up to 4096.
        count: The approximate number of inputs.
        rng: The source of randomness.
    """
    is_sized = has_sized_argument(argument_types)
    if not is_sized and len(lengths) >= _MIN_LENGTHS_AS_VALUES:
        if argument_types == (Type.INT,):
            yield from ((value,) for value in lengths)
        else:
            input_count = max(count, _MIN_INPUTS_PER_LENGTH)
            yield from _sample_at_length(argument_types, DEFAULT_WIDTH, input_count, rng, lengths)
        return
    uses_default_width = not (lengths or is_sized)
    if uses_default_width:
        lengths = [DEFAULT_WIDTH]
    for length in lengths:
        input_count = max(count // len(lengths), _MIN_INPUTS_PER_LENGTH)
        yield from _sample_at_length(argument_types, length, input_count, rng)
    if uses_default_width and Type.INT in argument_types:
        signed_count = count // 16 + 4
        while signed_count > 0:  # a batch has at most 256 values of one integer
            for inputs in _sample_at_length(argument_types, DEFAULT_WIDTH, signed_count, rng):
                signed_count -= 1
                yield tuple(_resample_integer(value, rng) for value in inputs)


def _resample_integer(value: Value, rng: np.random.Generator) -> Value:
    """Usually replace an integer with one of either sign, whose magnitude is skewed to be large."""
    if type(value) is not int or rng.random() >= _SIGNED_INTEGER_PROBABILITY:
        return value
    sign = rng.choice([-1, 1])
    exponent = math.log2(MAX_SMALL_INTEGER) * rng.random() ** 0.5
    return int(sign * 2**exponent)


def _sample_at_length(
    argument_types: tuple[Type, ...],
    length: int,
    count: int,
    rng: np.random.Generator,
    integer_choices: Sequence[int] = (),
) -> Iterator[tuple[Value, ...]]:
    """Yield inputs whose discrete arguments are fields of one bit string, so may be correlated."""
    are_integers_words = not (has_sized_argument(argument_types) or integer_choices)
    widths_by_type = {
        Type.BITS: length,
        Type.BOOL: 1,
        Type.INT: length if are_integers_words else 0,
    }
    widths = [widths_by_type.get(argument_type, 0) for argument_type in argument_types]
    strings = sample_bit_strings(sum(widths), count, rng, [width for width in widths if width > 1])
    is_discrete = all(widths) or argument_types == (Type.BITS,)
    boundaries = list(itertools.pairwise(itertools.accumulate(widths, initial=0)))
    for index in range(len(strings) if is_discrete else count):
        string = strings[index % len(strings)]
        yield tuple(
            _make_argument(argument_type, string[start:stop], length, integer_choices, rng)
            for argument_type, (start, stop) in zip(argument_types, boundaries)
        )


def _make_argument(
    argument_type: Type,
    field: str,
    length: int,
    integer_choices: Sequence[int],
    rng: np.random.Generator,
) -> Value:
    """Decode an argument from its `field` of bits, or draw it if the field is empty."""
    match argument_type:
        case Type.BITS:
            return field
        case Type.BOOL:
            return field == "1"
        case Type.REAL:
            return float(rng.random())
        case Type.REALS:
            return rng.random(length).tolist()
    if field:
        return int(field, 2)
    if integer_choices:
        return int(rng.choice(integer_choices))
    return int(rng.integers(length + 1))


def sample_bit_strings(
    length: int, count: int, rng: np.random.Generator, field_widths: Sequence[int] = ()
) -> list[str]:
    """Return `count` distinct strings of `length` bits, or all if there are at most `2 * count`.

    If the string consists of several fields of `field_widths`, some have an edge case in each.
    """
    if length <= _MAX_ENUMERATED_LENGTH and 2**length <= 2 * count:
        return ["".join(digits) for digits in itertools.product("01", repeat=length)]
    has_fields = len(field_widths) > 1 and sum(field_widths) == length
    strings = dict.fromkeys(["0" * length, "1" * length])
    while len(strings) < count:
        patterns = _sample_patterns(length, rng)
        if has_fields:
            for _ in range(_FIELD_COMBINATIONS):
                fields = [_sample_field(width, rng) for width in field_widths]
                patterns.append(np.concatenate(fields))
        for bits in patterns:
            digits = bits.astype(np.uint8) + ord("0")
            strings[digits.tobytes().decode()] = None
    return list(strings)[:count]


def _sample_field(width: int, rng: np.random.Generator) -> BoolArray:
    """Choose among random patterns and the extreme values of a `width`-bit integer."""
    indices = np.arange(width)
    # All zeros, all ones, a single 1 at either end, and all ones but the first.
    extremes = [indices < 0, indices >= 0, indices == 0, indices == width - 1, indices > 0]
    patterns = _sample_patterns(width, rng) + extremes
    return patterns[rng.integers(len(patterns))]


def _sample_patterns(length: int, rng: np.random.Generator) -> list[BoolArray]:
    """Return eight edge cases and seven uniform strings of `length` bits.

    The uniform strings also supply the random bits of the edge cases.
    """
    indices = np.arange(length)
    uniform = rng.random((_UNIFORM_PATTERN_COUNT, length)) < 0.5
    single_one = indices == rng.integers(length)
    prefix_mask = indices < rng.integers(length)
    balanced = rng.permutation(length) < length // 2
    random_density = rng.random(length) < rng.random()

    # Equal or complementary halves propagate comparisons and carries across the entire string.
    first_half = uniform[0, : (length + 1) // 2]
    second_half = first_half ^ (rng.random() < 0.7)
    related_halves = np.concatenate([first_half, second_half])[:length]

    background = uniform[4] & (rng.random() < 0.7)
    run_at_one_end = np.where(prefix_mask ^ uniform[2, 0], uniform[3, 0], background)
    doubled_bits = np.repeat(uniform[1], 2)[:length]
    # By the cycle lemma, this rotation keeps one digit in the majority in every prefix.
    lowest_index = int(np.argmin(np.cumsum(2 * balanced - 1)))
    ballot_sequence = np.roll(balanced, -1 - lowest_index) ^ uniform[5, 0]
    return [
        balanced,
        balanced ^ single_one,
        single_one ^ uniform[0, 0],
        random_density,
        related_halves,
        related_halves ^ single_one,
        run_at_one_end,
        doubled_bits ^ single_one if uniform[6, 0] else ballot_sequence,
        *uniform,
    ]
