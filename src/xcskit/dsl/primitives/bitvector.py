"""Primitives that treat bit strings as machine words: wrapping arithmetic, shifts and comparisons.

Two operands are aligned at their last bits, and the result is as long as the longer one.
"""

from xcskit._jit import get_bit_length, kernel
from xcskit.dsl.primitives.arithmetic import build_signed, signed
from xcskit.dsl.primitives.base import Primitive, built_in
from xcskit.dsl.primitives.verilog_signals import (
    UNDEFINED_STRING,
    Netlist,
    Signal,
    make_constant,
    make_range_conditions,
)
from xcskit.dsl.types import MAX_BITS, Bits, get_low_bits

BITVECTOR_PRIMITIVES: list[Primitive] = []


@kernel
def _make_word(value: int, s: Bits, t: Bits) -> Bits:
    """Wrap `value` to the length of the longer of `s` and `t`."""
    length = max(s.length, t.length)
    return Bits(get_low_bits(value, length), length)


@built_in(
    BITVECTOR_PRIMITIVES,
    is_commutative=True,
    python="make_word(to_int(s) + to_int(t), s, t)",
    c="return add_words(s, t, get_max_length(s, t));",
    verilog=lambda netlist, s, t: netlist.add_word(f"{s} + {t}", s, t),
    smt="bvadd",
)
def wrapping_add(s: Bits, t: Bits) -> Bits:
    return _make_word(s.value + t.value, s, t)


@built_in(
    BITVECTOR_PRIMITIVES,
    python="make_word(to_int(s) - to_int(t), s, t)",
    c="return subtract_words(s, t, get_max_length(s, t));",
    verilog=lambda netlist, s, t: netlist.add_word(f"{s} - {t}", s, t),
    smt="bvsub",
)
def wrapping_subtract(s: Bits, t: Bits) -> Bits:
    return _make_word(s.value - t.value, s, t)


@built_in(
    BITVECTOR_PRIMITIVES,
    has_multiplication=True,
    is_commutative=True,
    python="make_word(to_int(s) * to_int(t), s, t)",
    c="return multiply_words(s, t);",
    verilog=lambda netlist, s, t: netlist.add_word(f"{s} * {t}", s, t),
    smt="bvmul",
)
def wrapping_multiply(s: Bits, t: Bits) -> Bits:
    return _make_word(s.value * t.value, s, t)


@built_in(
    BITVECTOR_PRIMITIVES,
    python="make_word(-to_int(s), s)",
    c='return subtract_words(make_bit_string(""), s, s.length);',
    verilog=lambda netlist, s: netlist.add_word(f"-{s}", s),
    smt="bvneg",
)
def wrapping_negate(s: Bits) -> Bits:
    return _make_word(-s.value, s, s)


def _build_word_quotient(netlist: Netlist, s: Signal, t: Signal) -> Signal:
    return netlist.add_word(f"{t} == 0 ? {make_constant(-1)} : {s} / {t}", s, t)


@built_in(
    BITVECTOR_PRIMITIVES,
    python="make_word(to_int(s) // to_int(t) if to_int(t) else -1, s, t)",
    c="return divide_words(s, t).quotient;",
    verilog=_build_word_quotient,
    smt="bvudiv",
)
def word_quotient(s: Bits, t: Bits) -> Bits:
    """The unsigned quotient. Division by zero gives all ones, as in SMT-LIB and RISC-V."""
    return _make_word(s.value // t.value if t.value != 0 else ~t.value, s, t)


@built_in(
    BITVECTOR_PRIMITIVES,
    python="make_word(to_int(s) % to_int(t) if to_int(t) else to_int(s), s, t)",
    c="return divide_words(s, t).remainder;",
    verilog=lambda netlist, s, t: netlist.add_word(f"{t} == 0 ? {s} : {s} % {t}", s, t),
    smt="bvurem",
)
def word_remainder(s: Bits, t: Bits) -> Bits:
    """The unsigned remainder. Division by zero gives the dividend."""
    return _make_word(s.value % t.value if t.value != 0 else s.value, s, t)


def _format_python_shift(operation: str) -> str:
    """Complete `operation`, a left operand and an operator, with the shift clipped to len(s)."""
    return f"make_word({operation} min(require_integer(shift, 0), len(s)), s)"


def _format_c_shift(source_digit: str) -> str:
    """Copy `source_digit` of `s` to digit `i`. It may use `offset`, the clipped shift."""
    return f"""
    if (shift.numerator.sign < 0) return UNDEFINED;
    long offset = to_index(shift) < s.length ? to_index(shift) : s.length;
    RETURN_BITS(s.length, get_digit(s, {source_digit}));
    """


def _build_shift(netlist: Netlist, operation: str, s: Signal, shift: Signal) -> Signal:
    """Build a shift of `s`, for which `operation` is the left operand and the operator."""
    word = netlist.add_word(f"{operation} {shift}", s)
    return word.restrict_to(make_range_conditions(shift, 0))


@built_in(
    BITVECTOR_PRIMITIVES,
    template="{} << {}",
    python=_format_python_shift("to_int(s) <<"),
    c=_format_c_shift("i - offset"),
    verilog=lambda netlist, s, shift: _build_shift(netlist, f"{s} <<<", s, shift),
    smt="bvshl",
)
def shift_left(s: Bits, shift: int) -> Bits | None:
    if shift < 0:
        return None
    retained_count = max(s.length - shift, 0)
    return Bits(get_low_bits(s.value, retained_count) << (s.length - retained_count), s.length)


@built_in(
    BITVECTOR_PRIMITIVES,
    template="{} >> {}",
    python=_format_python_shift("to_int(s) >>"),
    c=_format_c_shift("i + offset"),
    verilog=lambda netlist, s, shift: _build_shift(netlist, f"{s} >>>", s, shift),
    smt="bvlshr",
)
def shift_right(s: Bits, shift: int) -> Bits | None:
    if shift < 0:
        return None
    return Bits(s.value >> min(shift, s.length), s.length)


def _build_shift_signed(netlist: Netlist, s: Signal, shift: Signal) -> Signal:
    return _build_shift(netlist, f"{build_signed(netlist, s)} >>>", s, shift)


@built_in(
    BITVECTOR_PRIMITIVES,
    python=_format_python_shift("signed(s) >>"),
    c=_format_c_shift("i + offset < s.length ? i + offset : s.length - 1"),
    verilog=_build_shift_signed,
    smt="bvashr",
)
def shift_signed(s: Bits, shift: int) -> Bits | None:
    """The arithmetic right shift, which replicates the sign bit."""
    if shift < 0:
        return None
    return _make_word(signed(s) >> min(shift, s.length), s, s)


def _build_rotate_left(netlist: Netlist, s: Signal, shift: Signal) -> Signal:
    if s.constant_length == 0:
        return s
    length = make_constant(s.constant_length)
    offset = netlist.add_modulo(shift, length)
    return netlist.add_word(f"({s} <<< {offset}) | ({s} >>> ({length} - {offset}))", s)


@built_in(
    BITVECTOR_PRIMITIVES,
    python="s[shift % len(s) :] + s[: shift % len(s)] if s else s",
    c="""
    long offset = to_index(modulo(shift, make_integer(s.length)));
    RETURN_BITS(s.length, get_digit(s, (i - offset + s.length) % s.length));
    """,
    verilog=_build_rotate_left,
)
def rotate_left(s: Bits, shift: int) -> Bits:
    offset = shift % max(s.length, 1)
    unwrapped_count = s.length - offset
    high_bits = get_low_bits(s.value, unwrapped_count) << offset
    return Bits(high_bits | (s.value >> unwrapped_count), s.length)


def _build_rotate_right(netlist: Netlist, s: Signal, shift: Signal) -> Signal:
    return _build_rotate_left(netlist, s, netlist.add_arithmetic("-", make_constant(0), shift))


@built_in(
    BITVECTOR_PRIMITIVES,
    python="rotate_left(s, -shift)",
    c="return rotate_left(s, make_number(negate_integer(shift.numerator)));",
    verilog=_build_rotate_right,
)
def rotate_right(s: Bits, shift: int) -> Bits:
    return rotate_left(s, -shift)


def build_concatenate(netlist: Netlist, s: Signal, t: Signal) -> Signal:
    """Add to `netlist` the bit string `s` followed by the bit string `t`."""
    expression = f"({s} <<< {t.constant_length}) | {t}"
    return netlist.add_bit_string(expression, s.constant_length + t.constant_length)


@built_in(
    BITVECTOR_PRIMITIVES,
    template="{} ++ {}",
    python="s + t",
    c="RETURN_BITS(s.length + t.length, get_digit(t, i) | get_digit(s, i - t.length));",
    verilog=build_concatenate,
    smt="concat",
)
def concatenate(s: Bits, t: Bits) -> Bits:
    return Bits((s.value << t.length) | t.value, s.length + t.length)


def _build_to_bits(netlist: Netlist, x: Signal, bit_count: Signal) -> Signal:
    if not 0 <= bit_count.constant_value <= MAX_BITS:
        return UNDEFINED_STRING
    return netlist.add_low_bits(x.expression, bit_count.constant_value)


@built_in(
    BITVECTOR_PRIMITIVES,
    python=f'make_word(x, "0" * require_integer(bit_count, 0, {MAX_BITS}))',
    c=f"""
    if (!is_in_range(bit_count, {MAX_BITS})) return UNDEFINED;
    RETURN_BITS(to_index(bit_count), get_integer_digit(x.numerator, i));
    """,
    verilog=_build_to_bits,
)
def to_bits(x: int, bit_count: int) -> Bits | None:
    """The last `bit_count` binary digits of `x`, in two's complement."""
    if not 0 <= bit_count <= MAX_BITS:
        return None
    return Bits(get_low_bits(x, bit_count), bit_count)


@built_in(
    BITVECTOR_PRIMITIVES,
    python='len(s) - len(s.lstrip("0"))',
    c="""
    long zero_count = 0;
    while (zero_count < s.length && s.bits[zero_count] == '0') zero_count++;
    return make_integer(zero_count);
    """,
    verilog=lambda netlist, s: netlist.add_arithmetic("-", s.length, netlist.add_bit_length(s)),
)
def leading_zeros(s: Bits) -> int:
    return s.length - get_bit_length(s.value)


@built_in(
    BITVECTOR_PRIMITIVES,
    template="{} == {}",
    is_commutative=True,
    python="s == t",
    c="return make_integer(s.length == t.length && compare_words(s, t) == 0);",
    verilog=lambda netlist, s, t: netlist.add_boolean(f"{s} == {t} && {s.length} == {t.length}"),
    smt="=",
)
def same(s: Bits, t: Bits) -> bool:
    return s.value == t.value and s.length == t.length


@built_in(
    BITVECTOR_PRIMITIVES,
    template="{} < {}",
    python="to_int(s) < to_int(t)",
    c="return make_integer(compare_words(s, t) < 0);",
    verilog=lambda netlist, s, t: netlist.add_boolean(f"{s} < {t}"),
    smt="bvult",
)
def below(s: Bits, t: Bits) -> bool:
    """The unsigned comparison."""
    return s.value < t.value


@built_in(
    BITVECTOR_PRIMITIVES,
    template="{1} if {0} else {2}",
    python="s if p else t",
    c="return is_true(p) ? s : t;",
    verilog=Netlist.add_multiplexer,
    smt="ite",
)
def choose_bits(p: bool, s: Bits, t: Bits) -> Bits:
    return s if p else t
