"""The Boolean gates of code-fragment conditions, and the packing of Booleans into a bit string."""

from dataclasses import replace

from xcskit.dsl.primitives.base import Primitive, built_in
from xcskit.dsl.primitives.verilog_signals import Netlist, Signal, make_constant
from xcskit.dsl.types import Bits

GATES: list[Primitive] = []
# With these, a condition passes the values of other fragments to a function of one bit string.
PACKING_PRIMITIVES: list[Primitive] = []


@built_in(
    GATES,
    template="{} and {}",
    is_commutative=True,
    python="p & q",
    c="return make_integer(is_true(p) && is_true(q));",
    verilog=lambda netlist, p, q: netlist.add_boolean(f"{p} && {q}"),
    smt="and",
)
def both(p: bool, q: bool) -> bool:
    return p & q


@built_in(
    GATES,
    template="{} or {}",
    is_commutative=True,
    python="p | q",
    c="return make_integer(is_true(p) || is_true(q));",
    verilog=lambda netlist, p, q: netlist.add_boolean(f"{p} || {q}"),
    smt="or",
)
def either(p: bool, q: bool) -> bool:
    return p | q


@built_in(
    GATES,
    python="not (p and q)",
    c="return make_integer(!(is_true(p) && is_true(q)));",
    verilog=lambda netlist, p, q: netlist.add_boolean(f"!({p} && {q})"),
)
def nand(p: bool, q: bool) -> bool:
    return not (p & q)


@built_in(
    GATES,
    python="not (p or q)",
    c="return make_integer(!(is_true(p) || is_true(q)));",
    verilog=lambda netlist, p, q: netlist.add_boolean(f"!({p} || {q})"),
)
def nor(p: bool, q: bool) -> bool:
    return not (p | q)


@built_in(
    GATES,
    template="not {}",
    python="not p",
    c="return make_integer(!is_true(p));",
    verilog=lambda netlist, p: netlist.add_boolean(f"!{p}"),
    smt="not",
)
def negate(p: bool) -> bool:
    return not p


@built_in(
    PACKING_PRIMITIVES,
    python='"01"[p]',
    c='return make_bit_string(is_true(p) ? "1" : "0");',
    verilog=lambda netlist, p: replace(p, length=make_constant(1)),
)
def bit(p: bool) -> Bits:
    return Bits(1 if p else 0, 1)


def _build_append(netlist: Netlist, s: Signal, p: Signal) -> Signal:
    return netlist.add_bit_string(f"({s} <<< 1) | {p}", s.constant_length + 1)


@built_in(
    PACKING_PRIMITIVES,
    template="{} ++ {}",
    python='s + "01"[p]',
    c="return concatenate(s, bit(p));",
    verilog=_build_append,
)
def append(s: Bits, p: bool) -> Bits:
    return Bits(2 * s.value + (1 if p else 0), s.length + 1)
