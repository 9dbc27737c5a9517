"""Primitives that make or reduce sequences: blocks, strides and lists of numbers.

None of them is compiled.
"""

import functools
from collections.abc import Callable

from xcskit.dsl.primitives.arithmetic import maximum, minimum
from xcskit.dsl.primitives.axioms import add, build_substring
from xcskit.dsl.primitives.base import BlockList, Primitive, built_in
from xcskit.dsl.primitives.verilog_signals import (
    UNDEFINED_NUMBER,
    UNDEFINED_STRING,
    Netlist,
    Signal,
    make_constant,
    make_list_signal,
)
from xcskit.dsl.types import Bits, Number, ValueList, make_list

LIST_PRIMITIVES: list[Primitive] = []


def _build_blocks(netlist: Netlist, s: Signal, size: Signal) -> Signal:
    block_size = size.constant_value
    if block_size < 1:
        return make_list_signal([UNDEFINED_NUMBER])
    substrings = [
        build_substring(netlist, s, start, min(block_size, s.constant_length - start))
        for start in range(0, s.constant_length, block_size)
    ]
    return make_list_signal(substrings)


@built_in(
    LIST_PRIMITIVES,
    python="[s[start : start + size] for start in range(0, len(s), require_integer(size, 1))]",
    c="""
    long block_size = to_index(size);
    if (block_size < 1) return UNDEFINED;
    Value list = allocate_list(s.length / block_size + 1);
    for (long start = 0; start < s.length; start += block_size) {
        long length = s.length - start < block_size ? s.length - start : block_size;
        list.items[list.length++] = get_substring(s, start, length);
    }
    return list;
    """,
    verilog=_build_blocks,
)
def blocks(s: Bits, size: int) -> BlockList | None:
    """The consecutive substrings of `size` bits. The last may be shorter."""
    if size < 1:
        return None
    text = str(s)
    substrings = (text[start : start + size] for start in range(0, len(text), size))
    return BlockList(make_list([(int(substring, 2), len(substring)) for substring in substrings]))


@built_in(
    LIST_PRIMITIVES,
    python="len(numbers)",
    c="return make_integer(numbers.length);",
    verilog=lambda netlist, numbers: make_constant(len(numbers.items)),
)
def count(numbers: ValueList) -> int:
    return numbers.length


def _build_item(netlist: Netlist, numbers: Signal, index: Signal) -> Signal:
    items = numbers.items or ()
    if not 0 <= index.constant_value < len(items):
        return UNDEFINED_NUMBER
    return items[index.constant_value]


@built_in(
    LIST_PRIMITIVES,
    python="numbers[require_integer(index, 0, len(numbers) - 1)]",
    c="return is_in_range(index, numbers.length - 1) ? numbers.items[to_index(index)] : UNDEFINED;",
    verilog=_build_item,
)
def item(numbers: ValueList, index: int) -> Number | None:
    if not 0 <= index < numbers.length:
        return None
    return Number(*numbers.values[index])


def _reduce_list(combine: Callable[[Number, Number], Number], numbers: ValueList) -> Number | None:
    """Return the left fold of `numbers`, or None if there are none."""
    if numbers.length == 0:
        return None
    return functools.reduce(combine, map(Number._make, numbers.values))


def _format_c_reduction(primitive_name: str, initial_value: str) -> str:
    return f"""
    Value result = {initial_value};
    for (long i = 0; i < numbers.length; i++) result = {primitive_name}(result, numbers.items[i]);
    return result;
    """


@built_in(
    LIST_PRIMITIVES,
    python="sum(numbers)",
    c=_format_c_reduction("add", "make_integer(0)"),
    verilog=lambda netlist, numbers: netlist.add_sum_tree(numbers.items),
)
def total(numbers: ValueList) -> Number:
    return _reduce_list(add, numbers) or Number(0, 1)


def _build_extremum(netlist: Netlist, symbol: str, numbers: Signal) -> Signal:
    """Build a chain of multiplexers, in which each keeps x if `x symbol y` is true."""
    result, *other_items = numbers.items or [UNDEFINED_NUMBER]
    for number in other_items:
        condition = netlist.add_comparison(symbol, result, number)
        result = netlist.add_multiplexer(condition, result, number)
    return result


@built_in(
    LIST_PRIMITIVES,
    python="max(numbers)",
    c=_format_c_reduction("maximum", "numbers.length ? numbers.items[0] : UNDEFINED"),
    verilog=lambda netlist, numbers: _build_extremum(netlist, ">=", numbers),
)
def largest(numbers: ValueList) -> Number | None:
    return _reduce_list(maximum, numbers)


@built_in(
    LIST_PRIMITIVES,
    python="min(numbers)",
    c=_format_c_reduction("minimum", "numbers.length ? numbers.items[0] : UNDEFINED"),
    verilog=lambda netlist, numbers: _build_extremum(netlist, "<=", numbers),
)
def smallest(numbers: ValueList) -> Number | None:
    return _reduce_list(minimum, numbers)


def _build_strided(netlist: Netlist, s: Signal, start: Signal, step: Signal) -> Signal:
    if start.constant_value < 0 or step.constant_value < 1:
        return UNDEFINED_STRING
    bits = s.list_string_bits()[start.constant_value :: step.constant_value]
    return netlist.add_concatenation(bits)


@built_in(
    LIST_PRIMITIVES,
    is_interpreted=True,
    python="s[require_integer(start, 0) :: require_integer(step, 1)]",
    c="""
    long first = to_index(start);
    long stride = to_index(step);
    if (first < 0 || stride < 1) return UNDEFINED;
    long length = first < s.length ? (s.length - first - 1) / stride + 1 : 0;
    RETURN_BITS(length, s.bits[first + (length - 1 - i) * stride] == '1');
    """,
    verilog=_build_strided,
)
def strided(s: Bits, start: int, step: int) -> Bits | None:
    """The bits that Python's `s[start::step]` selects."""
    if start < 0 or step < 1:
        return None
    text = str(s)[start::step]
    return Bits(int(text or "0", 2), len(text))
