"""The axioms in Table 1 of the layered-learning paper. Its 18th, Constant, is a leaf of a tree."""

import math
from dataclasses import replace

from xcskit._jit import count_ones, get_bit_length
from xcskit.dsl.primitives.base import Primitive, built_in
from xcskit.dsl.primitives.verilog_signals import (
    UNDEFINED_STRING,
    Netlist,
    Signal,
    UnsupportedCircuitError,
    make_constant,
    make_range_conditions,
)
from xcskit.dsl.types import Bits, Number, get_low_bits, make_fraction

AXIOMS: list[Primitive] = []

_LOG_DENOMINATOR = 1 << 24
_FLOAT_MANTISSA_BITS = 52


@built_in(
    AXIOMS,
    python="math.floor(x)",
    c="return make_number(floor_divide_integers(x.numerator, x.denominator).quotient);",
    verilog=Netlist.add_floor,
)
def floor(x: Number) -> int:
    return x.numerator // x.denominator


def _build_ceiling(netlist: Netlist, x: Signal) -> Signal:
    offset = replace(make_constant(x.denominator - 1), denominator=x.denominator)
    return netlist.add_floor(netlist.add_sum("+", x, offset))


@built_in(
    AXIOMS,
    python="math.ceil(x)",
    c="""
    x.numerator = negate_integer(x.numerator);
    return make_number(negate_integer(floor(x).numerator));
    """,
    verilog=_build_ceiling,
)
def ceiling(x: Number) -> int:
    return -(-x.numerator // x.denominator)


@built_in(AXIOMS, python="compute_log2(x)", c="return compute_log2(x);")
def log2(x: Number) -> Number | None:
    """Exact at powers of two. Elsewhere it has 24 fractional bits, and its floor is exact."""
    if x.numerator <= 0:
        return None
    # Write x as 2**exponent * numerator / denominator, with that ratio in [1, 2).
    exponent = get_bit_length(x.numerator) - get_bit_length(x.denominator)
    numerator = x.numerator << max(-exponent, 0)
    denominator = x.denominator << max(exponent, 0)
    if numerator == denominator:
        return Number(exponent, 1)
    if numerator < denominator:
        exponent -= 1
        numerator = 2 * numerator
    excess_bits = max(get_bit_length(numerator) - _FLOAT_MANTISSA_BITS, 0)
    ratio = int(numerator >> excess_bits) / int(denominator >> excess_bits)
    fraction_bits = min(int(math.log2(ratio) * _LOG_DENOMINATOR), _LOG_DENOMINATOR - 1)
    # An odd numerator keeps the result in lowest terms, and strictly between two integers.
    return Number(exponent * _LOG_DENOMINATOR + (fraction_bits | 1), _LOG_DENOMINATOR)


@built_in(
    AXIOMS,
    python="len(s)",
    c="return make_integer(s.length);",
    verilog=lambda netlist, s: s.length,
)
def length(s: Bits) -> int:
    return s.length


@built_in(
    AXIOMS,
    python='int(s or "0", 2)',
    c="return make_number(to_unsigned(s));",
    verilog=lambda netlist, s: replace(s, length=None),
)
def to_int(s: Bits) -> int:
    return s.value


@built_in(
    AXIOMS,
    template="{} + {}",
    has_multiplication=True,
    is_commutative=True,
    python="x + y",
    c="""
    Integer divisor = compute_gcd(x.denominator, y.denominator);
    Integer x_scale = divide_integers(y.denominator, divisor).quotient;
    Integer y_scale = divide_integers(x.denominator, divisor).quotient;
    Integer left = multiply_integers(x.numerator, x_scale);
    Integer right = multiply_integers(y.numerator, y_scale);
    return make_fraction(add_integers(left, right), multiply_integers(x.denominator, x_scale));
    """,
    verilog=lambda netlist, x, y: netlist.add_sum("+", x, y),
)
def add(x: Number, y: Number) -> Number:
    numerator = x.numerator * y.denominator + y.numerator * x.denominator
    return make_fraction(numerator, x.denominator * y.denominator)


@built_in(
    AXIOMS,
    template="{} - {}",
    has_multiplication=True,
    python="x - y",
    c="""
    y.numerator = negate_integer(y.numerator);
    return add(x, y);
    """,
    verilog=lambda netlist, x, y: netlist.add_sum("-", x, y),
)
def subtract(x: Number, y: Number) -> Number:
    numerator = x.numerator * y.denominator - y.numerator * x.denominator
    return make_fraction(numerator, x.denominator * y.denominator)


def _build_multiply(netlist: Netlist, x: Signal, y: Signal) -> Signal:
    return replace(netlist.add_arithmetic("*", x, y), denominator=x.denominator * y.denominator)


@built_in(
    AXIOMS,
    template="{} * {}",
    has_multiplication=True,
    is_commutative=True,
    python="x * y",
    c="""
    Integer numerator = multiply_integers(x.numerator, y.numerator);
    return make_fraction(numerator, multiply_integers(x.denominator, y.denominator));
    """,
    verilog=_build_multiply,
)
def multiply(x: Number, y: Number) -> Number:
    return make_fraction(x.numerator * y.numerator, x.denominator * y.denominator)


def _build_divide(netlist: Netlist, x: Signal, y: Signal) -> Signal:
    if not y.is_constant or y.minimum == 0:
        raise UnsupportedCircuitError("a divisor is zero or depends on the input")
    sign = 1 if y.minimum > 0 else -1
    numerator = netlist.scale_numerator(x, sign * y.denominator)
    return replace(numerator, denominator=x.denominator * abs(y.minimum))


@built_in(
    AXIOMS,
    template="{} / {}",
    has_multiplication=True,
    python="Fraction(x, require_nonzero(y))",
    c="""
    Integer numerator = multiply_integers(x.numerator, y.denominator);
    return make_fraction(numerator, multiply_integers(x.denominator, y.numerator));
    """,
    verilog=_build_divide,
)
def divide(x: Number, y: Number) -> Number | None:
    if y.numerator == 0:
        return None
    return make_fraction(x.numerator * y.denominator, x.denominator * y.numerator)


def _build_value_at(netlist: Netlist, s: Signal, index: Signal) -> Signal:
    last_index = s.constant_length - 1
    shift = netlist.add_arithmetic("-", make_constant(last_index), index)
    bit = netlist.add_boolean(f"({s} >> {shift}) & 1'b1")
    return bit.restrict_to(make_range_conditions(index, 0, last_index))


@built_in(
    AXIOMS,
    python='s[require_integer(index, 0, len(s) - 1)] == "1"',
    c="""
    if (!is_in_range(index, s.length - 1)) return UNDEFINED;
    return make_integer(s.bits[to_index(index)] == '1');
    """,
    verilog=_build_value_at,
)
def value_at(s: Bits, index: int) -> bool | None:
    """The bit at `index`, counted from the first."""
    if not 0 <= index < s.length:
        return None
    return (s.value >> (s.length - 1 - index)) & 1 == 1


def _build_ones(netlist: Netlist, s: Signal) -> Signal:
    return netlist.add_sum_tree([netlist.add_bit(digit) for digit in s.list_binary_digits()])


@built_in(
    AXIOMS,
    python='s.count("1")',
    c="""
    long one_count = 0;
    for (long i = 0; i < s.length; i++) one_count += get_digit(s, i);
    return make_integer(one_count);
    """,
    verilog=_build_ones,
)
def ones(s: Bits) -> int:
    return count_ones(s.value)


def _build_shortest_string(netlist: Netlist, x: Signal) -> Signal:
    """Build the binary digits of `x` without leading zeros. They are undefined if it is < 0."""
    value = netlist.add_wire(x.expression, 0, max(x.maximum, 0))
    digit_count = netlist.add_bit_length(value, min_length=1)
    return replace(value, length=digit_count, conditions=make_range_conditions(x, 0))


@built_in(
    AXIOMS,
    is_commutative=True,
    python='format(to_int(s) + to_int(t), "b")',
    c="return strip_leading_zeros(add_words(s, t, get_max_length(s, t) + 1));",
    verilog=lambda netlist, s, t: _build_shortest_string(
        netlist, netlist.add_arithmetic("+", s, t)
    ),
)
def binary_add(s: Bits, t: Bits) -> Bits:
    """The unsigned sum, without leading zeros."""
    total = s.value + t.value
    return Bits(total, max(get_bit_length(total), 1))


@built_in(
    AXIOMS,
    python='format(require_integer(to_int(s) - to_int(t), 0), "b")',
    c="""
    if (compare_words(s, t) < 0) return UNDEFINED;
    return strip_leading_zeros(subtract_words(s, t, get_max_length(s, t) + 1));
    """,
    verilog=lambda netlist, s, t: _build_shortest_string(
        netlist, netlist.add_arithmetic("-", s, t)
    ),
)
def binary_subtract(s: Bits, t: Bits) -> Bits | None:
    """The unsigned difference, without leading zeros."""
    if s.value < t.value:
        return None
    difference = s.value - t.value
    return Bits(difference, max(get_bit_length(difference), 1))


def build_substring(netlist: Netlist, s: Signal, start: int, bit_count: int) -> Signal:
    """Add to `netlist` the `bit_count` bits of `s` from index `start`, if it has them."""
    if min(start, bit_count) < 0 or start + bit_count > s.constant_length:
        return UNDEFINED_STRING
    return netlist.add_low_bits(f"{s} >> {s.constant_length - start - bit_count}", bit_count)


@built_in(
    AXIOMS,
    python="s[: require_integer(bit_count, 0, len(s))]",
    c="""
    if (!is_in_range(bit_count, s.length)) return UNDEFINED;
    return get_substring(s, 0, to_index(bit_count));
    """,
    verilog=lambda netlist, s, bit_count: build_substring(netlist, s, 0, bit_count.constant_value),
)
def head(s: Bits, bit_count: int) -> Bits | None:
    """The first `bit_count` bits."""
    if not 0 <= bit_count <= s.length:
        return None
    return Bits(s.value >> (s.length - bit_count), bit_count)


def _build_tail(netlist: Netlist, s: Signal, bit_count: Signal) -> Signal:
    start = s.constant_length - bit_count.constant_value
    return build_substring(netlist, s, start, bit_count.constant_value)


@built_in(
    AXIOMS,
    python="s[len(s) - require_integer(bit_count, 0, len(s)) :]",
    c="""
    if (!is_in_range(bit_count, s.length)) return UNDEFINED;
    return get_substring(s, s.length - to_index(bit_count), to_index(bit_count));
    """,
    verilog=_build_tail,
)
def tail(s: Bits, bit_count: int) -> Bits | None:
    """The last `bit_count` bits."""
    if not 0 <= bit_count <= s.length:
        return None
    return Bits(get_low_bits(s.value, bit_count), bit_count)


@built_in(
    AXIOMS,
    template="{} > {}",
    has_multiplication=True,
    python="x > y",
    c="""
    Integer left = multiply_integers(x.numerator, y.denominator);
    Integer right = multiply_integers(y.numerator, x.denominator);
    return make_integer(compare_integers(left, right) > 0);
    """,
    verilog=lambda netlist, x, y: netlist.add_comparison(">", x, y),
)
def greater(x: Number, y: Number) -> bool:
    return x.numerator * y.denominator > y.numerator * x.denominator


@built_in(
    AXIOMS,
    template="{} % {}",
    python="x % require_nonzero(y)",
    c="""
    if (!is_true(y)) return UNDEFINED;
    return make_number(floor_divide_integers(x.numerator, y.numerator).remainder);
    """,
    verilog=Netlist.add_modulo,
)
def modulo(x: int, y: int) -> int | None:
    """The remainder with the sign of `y`, as in Python."""
    if y == 0:
        return None
    return x % y
