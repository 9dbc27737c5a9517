"""The types of the expression language, and the representation of their values.

Every value is a pair, so that one implementation serves both compiled code and Python's unbounded
integers:

- A number is (numerator, denominator), and a Boolean is the number 0 or 1.
- A bit string is (unsigned value, length).
- A list is (tuple of pairs, length). Lists never enter compiled code.

A pair whose second element is negative is not a value: that element is an error code.
"""

import contextvars
import enum
import math
import numbers
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from xcskit._jit import compute_gcd, get_bit_length, kernel
from xcskit.exceptions import InputError

type Pair = tuple[Any, int]  # the first element is a tuple for a list, and otherwise an integer
type Inputs = tuple[Pair, ...]  # one value per argument of a function
type Value = bool | int | float | str | list[Value]  # as users pass and receive it

MAX_BITS = 10_000_000  # in a user's bit string
MAX_LIST_LENGTH = 1_000_000
WORD_BITS = 61  # the widest value in 64-bit code: the sum of two such values does not overflow
# The most bits in an intermediate value. Without a limit, repeated squaring exhausts memory.
VALUE_BIT_LIMIT = contextvars.ContextVar("value_bit_limit", default=4 * MAX_BITS)

# Error codes.
UNDEFINED = -1  # the arguments are outside the operation's domain
OVERFLOW = -2  # compiled code cannot compute the value, so Python must
LIMIT_EXCEEDED = -3  # a value has too many bits, or the loops have too many operations
AMBIGUOUS = -4  # formulas that fit the examples equally well disagree on this input
NO_VALUE = (0, UNDEFINED)

FINGERPRINT_FLAG = 1 << 62  # set in the second element of a fingerprint, and of no narrow value
_FINGERPRINT_MODULUS = 2**61 - 2373  # a prime

_OUTPUT_DENOMINATOR_BITS = 24
_SMALL_OUTPUT_EXPONENT = -4  # each binary exponent below this allows one more denominator bit
_MAX_DECIMAL_BITS = 999
_MAX_TEXT_LENGTH = 50


class Bits(NamedTuple):
    """A string of `length` bits. Its first bit is the most significant bit of `value`."""

    value: int
    length: int

    def __str__(self) -> str:
        return format(self.value, f"0{self.length}b") if self.length else ""


class Number(NamedTuple):
    """An exact fraction in lowest terms, with a positive denominator."""

    numerator: int
    denominator: int


class ValueList(NamedTuple):
    """A list of numbers, or a list of bit strings."""

    values: tuple[Pair, ...]
    length: int


class Type(enum.StrEnum):
    """The static type of an expression. The members' values are stored in model files."""

    BOOL = "bool"
    INT = "int"
    REAL = "real"
    BITS = "bits"
    REALS = "reals"  # a list of numbers
    BLOCKS = "blocks"  # a list of bit strings

    def is_assignable_to(self, expected_type: Type) -> bool:
        """Return whether a value of this type is accepted as the type `expected_type`.

        A Boolean is accepted as a number. A real number is accepted as an integer, and is checked
        when it is used.
        """
        return self is expected_type or (self in NUMBERS and expected_type in (Type.INT, Type.REAL))


NUMBERS = (Type.BOOL, Type.INT, Type.REAL)  # from the narrowest to the widest
LISTS = (Type.REALS, Type.BLOCKS)
# A search groups its programs by these indices. Integers and real numbers are interchangeable.
TYPE_CATEGORIES = {
    Type.BOOL: 0,
    Type.INT: 1,
    Type.REAL: 1,
    Type.BITS: 2,
    Type.REALS: 3,
    Type.BLOCKS: 4,
}


def has_value(pair: Pair) -> bool:
    """Return whether `pair` is a value, and not an error code such as UNDEFINED."""
    return pair[1] >= 0


@kernel
def make_fraction(numerator: int, denominator: int) -> Number:
    """Return `numerator` / `denominator` in lowest terms. The denominator must not be zero."""
    if denominator == 1:
        return Number(numerator, denominator)
    divisor = compute_gcd(numerator, denominator)
    signed_divisor = divisor if denominator > 0 else -divisor
    return Number(numerator // signed_divisor, denominator // signed_divisor)


@kernel
def get_low_bits(value: int, bit_count: int) -> int:
    """Return the `bit_count` least significant bits of `value`, in two's complement."""
    return value & ((1 << bit_count) - 1)


@kernel
def compact_value(value: Pair, is_real: bool) -> Pair:
    """Reduce a value to two 64-bit integers, by which it can be compared.

    Args:
        value: A number, a bit string or an error code.
        is_real: Whether `value` has the type REAL.

    Returns:
        `value` itself if it has at most WORD_BITS bits. A wider real number that is not an integer
        is rounded. Any other value becomes a fingerprint: its residues modulo a prime.
    """
    first, second = value
    excess_bits = get_bit_length(abs(first) | max(second, 0)) - WORD_BITS
    if excess_bits > 0 and is_real and second >> excess_bits > 1:
        return int(first >> excess_bits), int(second >> excess_bits)
    if excess_bits > 0:
        first_residue = int(first % _FINGERPRINT_MODULUS)
        second_residue = int(second % _FINGERPRINT_MODULUS)
        return first_residue, second_residue + FINGERPRINT_FLAG
    return int(first), int(second)


def make_list(values: Sequence[Pair]) -> ValueList:
    """Return the pair that represents a list of `values`."""
    return ValueList(tuple(values), len(values))


def infer_type(value: object) -> Type:
    """Return the type of a user's `value`. The elements of a list are not checked.

    Raises:
        InputError: If the language has no such type.
    """
    if isinstance(value, str | bytes | bytearray | Bits):
        return Type.BITS
    if isinstance(value, bool | np.bool_):
        return Type.BOOL
    if isinstance(value, numbers.Integral):
        return Type.INT
    if isinstance(value, numbers.Real):
        return Type.REAL
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1):
        return Type.REALS
    raise InputError(
        "a value must be a Boolean, a number, a bit string such as '0110' or a list of numbers; "
        f"got {format_value_briefly(value)}"
    )


def to_pair(value: Any) -> Pair:
    """Convert a user's input `value` to a pair.

    A float is read as the decimal that it prints as, so 0.3 is exactly 3/10.
    Bytes are a bit string.

    Raises:
        InputError: If `value` has no type in the language, is not finite or is too long.
    """
    if isinstance(value, Bits):
        return value
    if isinstance(value, str):
        return _parse_bit_string(value)
    if isinstance(value, bytes | bytearray):
        return _parse_bit_string("".join(f"{byte:08b}" for byte in value))
    value_type = infer_type(value)
    if value_type is Type.REALS:
        return _convert_list(value)
    if value_type is not Type.REAL:
        return int(value), 1
    if isinstance(value, Fraction):
        return value.as_integer_ratio()
    if not math.isfinite(value):
        raise InputError(f"a number must be finite; got {value}")
    return Decimal(str(value)).as_integer_ratio()


def _parse_bit_string(text: str) -> Pair:
    if len(text) > MAX_BITS:
        raise InputError(f"a bit string may have at most {MAX_BITS:,} bits; got {len(text):,}")
    if text.count("0") + text.count("1") != len(text):
        raise InputError(f"a bit string may contain only 0 and 1; got {format_value_briefly(text)}")
    return int(text or "0", 2), len(text)


def _convert_list(values: Sequence[object]) -> ValueList:
    if len(values) > MAX_LIST_LENGTH:
        raise InputError(
            f"a list may have at most {MAX_LIST_LENGTH:,} numbers; got {len(values):,}"
        )
    if any(infer_type(value) not in NUMBERS for value in values):
        raise InputError(f"a list may contain only numbers; got {format_value_briefly(values)}")
    return make_list([to_pair(value) for value in values])


def to_output_pair(value: Any) -> Pair:
    """Convert a user's output `value` to a pair, as `to_pair` does for an input.

    A computed float has been rounded, so it is read as the nearest fraction with a small
    denominator: the float 1 / 3 is exactly one third.
    """
    pair = to_pair(value)
    if infer_type(value) is not Type.REAL or pair[1] == 1:
        return pair
    _, exponent = math.frexp(value)
    denominator_bits = _OUTPUT_DENOMINATOR_BITS + max(_SMALL_OUTPUT_EXPONENT - exponent, 0)
    return Fraction(*pair).limit_denominator(1 << denominator_bits).as_integer_ratio()


def from_pair(pair: Pair, value_type: Type) -> Value:
    """Convert a `pair` of type `value_type` to a built-in value. A fraction becomes a float.

    Raises:
        InputError: If a fraction is outside the range of a float.
    """
    if value_type is Type.BITS:
        return str(Bits(*pair))
    if value_type is Type.BOOL:
        return bool(pair[0])
    if value_type in LISTS:
        element_type = Type.REAL if value_type is Type.REALS else Type.BITS
        return [from_pair(element, element_type) for element in pair[0]]
    numerator, denominator = pair
    try:
        return numerator if denominator == 1 else numerator / denominator
    except OverflowError:
        magnitude_bits = (numerator // denominator).bit_length()
        raise InputError(
            f"the result is a fraction of about 2**{magnitude_bits}, which overflows a float"
        ) from None


def format_value_briefly(value: object) -> str:
    """Format a user's `value` for a message, omitting the middle of a long one."""
    # Python raises ValueError when it converts a huge integer to decimal.
    if isinstance(value, int) and value.bit_length() > _MAX_DECIMAL_BITS:
        text = hex(value)
    else:
        text = repr(value)
    return text if len(text) <= _MAX_TEXT_LENGTH else f"{text[:30]}...{text[-10:]}"
