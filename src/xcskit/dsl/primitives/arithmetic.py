"""General primitives on bit strings and numbers, beyond the paper's axioms."""

import math
from dataclasses import replace

from xcskit._jit import compute_isqrt, get_bit_length, reverse_bits
from xcskit.dsl.primitives.base import BuiltInTraits, Primitive, built_in
from xcskit.dsl.primitives.verilog_signals import (
    Netlist,
    Signal,
    make_constant,
    make_range_conditions,
)
from xcskit.dsl.types import Bits, Number, get_low_bits

ARITHMETIC_PRIMITIVES: list[Primitive] = []
SELECTION_PRIMITIVES: list[Primitive] = []  # those that compare numbers and select one


@built_in(
    ARITHMETIC_PRIMITIVES,
    python="s[::-1]",
    c="RETURN_BITS(s.length, get_digit(s, s.length - 1 - i));",
    verilog=lambda netlist, s: netlist.add_concatenation(s.list_string_bits()[::-1]),
)
def reverse(s: Bits) -> Bits:
    leading_zero_count = s.length - get_bit_length(s.value)
    return Bits(reverse_bits(s.value) << leading_zero_count, s.length)


@built_in(
    ARITHMETIC_PRIMITIVES,
    template="~{}",
    python="make_word(~to_int(s), s)",
    c="RETURN_BITS(s.length, !get_digit(s, i));",
    verilog=lambda netlist, s: netlist.add_word(f"~{s}", s),
    smt="bvnot",
)
def invert(s: Bits) -> Bits:
    return Bits(get_low_bits(~s.value, s.length), s.length)


def _make_bitwise_traits(symbol: str, smt_operator: str) -> BuiltInTraits:
    """Describe a bitwise operator, which aligns its operands at their last bits."""
    return {
        "template": f"{{}} {symbol} {{}}",
        "is_commutative": True,
        "python": f"make_word(to_int(s) {symbol} to_int(t), s, t)",
        "c": f"RETURN_BITS(get_max_length(s, t), get_digit(s, i) {symbol} get_digit(t, i));",
        "verilog": lambda netlist, s, t: netlist.add_word(f"{s} {symbol} {t}", s, t),
        "smt": smt_operator,
    }


@built_in(ARITHMETIC_PRIMITIVES, **_make_bitwise_traits("&", "bvand"))
def bit_and(s: Bits, t: Bits) -> Bits:
    return Bits(s.value & t.value, max(s.length, t.length))


@built_in(ARITHMETIC_PRIMITIVES, **_make_bitwise_traits("|", "bvor"))
def bit_or(s: Bits, t: Bits) -> Bits:
    return Bits(s.value | t.value, max(s.length, t.length))


@built_in(ARITHMETIC_PRIMITIVES, **_make_bitwise_traits("^", "bvxor"))
def bit_xor(s: Bits, t: Bits) -> Bits:
    return Bits(s.value ^ t.value, max(s.length, t.length))


def build_signed(netlist: Netlist, s: Signal) -> Signal:
    """Add to `netlist` the value of the bit string `s` in two's complement."""
    if s.constant_length == 0:
        return make_constant(0)
    sign_bit = s.list_string_bits()[0]
    modulus = 2**s.constant_length
    expression = f"{sign_bit} ? {s} - {make_constant(modulus)} : {s}"
    return netlist.add_wire(expression, -modulus // 2, modulus // 2 - 1)


@built_in(
    ARITHMETIC_PRIMITIVES,
    python='to_int(s) - (s.startswith("1") << len(s))',
    c="""
    if (!get_digit(s, s.length - 1)) return to_int(s);
    return subtract(make_integer(-1), to_int(invert(s)));
    """,
    verilog=build_signed,
)
def signed(s: Bits) -> int:
    """The value in two's complement."""
    sign_bit = s.value >> max(s.length - 1, 0)
    return s.value - (sign_bit << s.length)


@built_in(
    ARITHMETIC_PRIMITIVES,
    template="{} == {}",
    is_commutative=True,
    python="x == y",
    c="return make_integer(are_equal_numbers(x, y));",
    verilog=lambda netlist, x, y: netlist.add_comparison("==", x, y),
)
def equal(x: Number, y: Number) -> bool:
    return x.numerator == y.numerator and x.denominator == y.denominator


def _build_absolute(netlist: Netlist, x: Signal) -> Signal:
    magnitude = netlist.add_wire(f"{x} < 0 ? -{x} : {x}", 0, x.max_magnitude)
    return replace(magnitude, denominator=x.denominator)


@built_in(
    ARITHMETIC_PRIMITIVES,
    python="abs(x)",
    c="""
    x.numerator.sign = abs(x.numerator.sign);
    return x;
    """,
    verilog=_build_absolute,
)
def absolute(x: Number) -> Number:
    return Number(abs(x.numerator), x.denominator)


@built_in(
    ARITHMETIC_PRIMITIVES,
    python="int(Fraction(x, require_nonzero(y)))",
    c="""
    if (!is_true(y)) return UNDEFINED;
    return make_number(divide_integers(x.numerator, y.numerator).quotient);
    """,
    verilog=lambda netlist, x, y: netlist.add_division("/", x, y),
)
def quotient(x: int, y: int) -> int | None:
    """The quotient rounded towards zero, as in hardware."""
    if y == 0:
        return None
    sign = 1 if (x < 0) == (y < 0) else -1
    return abs(x) // abs(y) * sign


@built_in(
    ARITHMETIC_PRIMITIVES,
    python="x - y * quotient(x, y)",
    c="""
    if (!is_true(y)) return UNDEFINED;
    return make_number(divide_integers(x.numerator, y.numerator).remainder);
    """,
    verilog=lambda netlist, x, y: netlist.add_division("%", x, y),
)
def remainder(x: int, y: int) -> int | None:
    """The remainder with the sign of `x`, as in hardware."""
    if y == 0:
        return None
    sign = -1 if x < 0 else 1
    return abs(x) % abs(y) * sign


def _build_isqrt(netlist: Netlist, x: Signal) -> Signal:
    """Build the root one bit at a time, from the most significant."""
    root = make_constant(0)
    root_bit_count = math.isqrt(max(x.maximum, 0)).bit_length()
    for exponent in reversed(range(root_bit_count)):
        candidate = netlist.add_arithmetic("+", root, make_constant(1 << exponent))
        square = netlist.add_arithmetic("*", candidate, candidate)
        root = netlist.add_wire(f"{square} <= {x} ? {candidate} : {root}", 0, candidate.maximum)
    return root.restrict_to(make_range_conditions(x, 0))


@built_in(
    ARITHMETIC_PRIMITIVES,
    python="math.isqrt(require_integer(x, 0))",
    c="return x.numerator.sign < 0 ? UNDEFINED : make_number(compute_isqrt(x.numerator));",
    verilog=_build_isqrt,
)
def isqrt(x: int) -> int | None:
    if x < 0:
        return None
    return compute_isqrt(x)


def _build_bit_of(netlist: Netlist, x: Signal, exponent: Signal) -> Signal:
    digit = netlist.add_boolean(f"({x} >>> {exponent}) & 2'sh1")
    return digit.restrict_to(make_range_conditions(exponent, 0))


@built_in(
    ARITHMETIC_PRIMITIVES,
    python="(x >> require_integer(exponent, 0)) & 1 == 1",
    c="""
    if (exponent.numerator.sign < 0) return UNDEFINED;
    return make_integer(get_integer_digit(x.numerator, to_index(exponent)));
    """,
    verilog=_build_bit_of,
)
def bit_of(x: int, exponent: int) -> bool | None:
    """The binary digit of weight 2 ** `exponent`, in two's complement."""
    if exponent < 0:
        return None
    shift = min(exponent, get_bit_length(abs(x)))  # a longer shift is invalid in compiled code
    return (x >> shift) & 1 == 1


@built_in(
    SELECTION_PRIMITIVES,
    template="{} >= {}",
    has_multiplication=True,
    python="x >= y",
    c="return negate(greater(y, x));",
    verilog=lambda netlist, x, y: netlist.add_comparison(">=", x, y),
)
def at_least(x: Number, y: Number) -> bool:
    return x.numerator * y.denominator >= y.numerator * x.denominator


@built_in(
    SELECTION_PRIMITIVES,
    has_multiplication=True,
    is_commutative=True,
    python="max(x, y)",
    c="return is_true(greater(y, x)) ? y : x;",
    verilog=lambda netlist, x, y: netlist.add_multiplexer(netlist.add_comparison(">=", x, y), x, y),
)
def maximum(x: Number, y: Number) -> Number:
    return x if at_least(x, y) else y


@built_in(
    SELECTION_PRIMITIVES,
    has_multiplication=True,
    is_commutative=True,
    python="min(x, y)",
    c="return is_true(greater(y, x)) ? x : y;",
    verilog=lambda netlist, x, y: netlist.add_multiplexer(netlist.add_comparison(">=", x, y), y, x),
)
def minimum(x: Number, y: Number) -> Number:
    return y if at_least(x, y) else x


@built_in(
    SELECTION_PRIMITIVES,
    template="{1} if {0} else {2}",
    python="x if p else y",
    c="return is_true(p) ? x : y;",
    verilog=Netlist.add_multiplexer,
)
def choose(p: bool, x: Number, y: Number) -> Number:
    """Both branches must be defined. Where one may be undefined, use a function of two rules."""
    return x if p else y
