import itertools
import operator
from dataclasses import replace

import pytest

from xcskit.dsl.primitives.verilog_signals import (
    UNDEFINED_NUMBER,
    Netlist,
    Signal,
    UnsupportedCircuitError,
    make_constant,
    make_list_signal,
    make_range_conditions,
)

X = Signal("x", 0, 7)
Y = Signal("y", -3, 2)


@pytest.fixture
def netlist():
    return Netlist()


@pytest.mark.parametrize(("value", "text"), [(0, "2'sh0"), (26, "7'sh1a"), (-1, "(-3'sh1)")])
def test_constant_is_a_signed_literal(value, text):
    assert str(make_constant(value)) == text


@pytest.mark.parametrize(
    ("minimum", "maximum", "width"), [(0, 1, 2), (0, 7, 4), (0, 8, 5), (-8, 7, 4), (-9, 0, 5)]
)
def test_width_holds_the_bounds_and_a_sign_bit(minimum, maximum, width):
    assert Signal("x", minimum, maximum).width == width


def test_constant_value_rejects_a_variable():
    with pytest.raises(UnsupportedCircuitError, match="depends on the input"):
        _ = X.constant_value


def test_constant_length_rejects_a_variable_length():
    with pytest.raises(UnsupportedCircuitError, match="length of a bit string depends"):
        _ = replace(X, length=X).constant_length


def test_string_bits_are_padded_and_start_with_the_first():
    bit_string = replace(X, length=make_constant(4))
    assert bit_string.list_string_bits() == ["1'b0", "x[2]", "x[1]", "x[0]"]


def test_digits_of_a_constant_are_literals():
    assert make_constant(6).list_binary_digits() == ["1'b0", "1'b1", "1'b1"]


def test_list_is_undefined_if_an_item_is():
    assert make_list_signal([X, UNDEFINED_NUMBER]).is_undefined
    assert not make_list_signal([X]).is_undefined


def test_range_conditions_omit_those_that_the_bounds_imply():
    assert make_range_conditions(X, 0, 7) == set()
    assert make_range_conditions(Y, 0, 1) == {"y >= 2'sh0", "y <= 3'sh1"}


def test_common_subexpression_has_one_wire(netlist):
    assert netlist.add_arithmetic("+", X, Y) == netlist.add_arithmetic("+", X, Y)
    assert netlist.declarations == ["wire signed [4:0] w0 = x + y;"]


def test_expression_with_equal_bounds_needs_no_wire(netlist):
    assert netlist.add_arithmetic("*", X, make_constant(0)) == make_constant(0)
    assert netlist.declarations == []


def test_overwide_wire_is_rejected(netlist):
    with pytest.raises(UnsupportedCircuitError, match="more than 160,000 bits"):
        netlist.add_bit_string("x", 160_000)


@pytest.mark.parametrize(
    ("symbol", "operation"), [("+", operator.add), ("-", operator.sub), ("*", operator.mul)]
)
def test_arithmetic_has_tight_bounds(netlist, symbol, operation):
    values = list(itertools.starmap(operation, itertools.product(range(8), range(-3, 3))))
    result = netlist.add_arithmetic(symbol, X, Y)
    assert result.minimum == min(values)
    assert result.maximum == max(values)


def test_sum_has_the_least_common_denominator(netlist):
    result = netlist.add_sum("+", replace(X, denominator=4), replace(X, denominator=6))
    assert result.denominator == 12
    assert result.maximum == 7 * 3 + 7 * 2


def test_floor_divides_the_bounds(netlist):
    result = netlist.add_floor(replace(Y, denominator=2))
    assert result.minimum == -2
    assert result.maximum == 1


def test_division_requires_a_nonzero_divisor_only_if_it_can_be_zero(netlist):
    assert netlist.add_division("/", X, Y).conditions == {"y != 0"}
    assert netlist.add_division("/", X, make_constant(2)).conditions == set()


def test_multiplexer_selects_the_length_too(netlist):
    short = replace(X, length=make_constant(3))
    long = replace(X, length=make_constant(5))
    length = netlist.add_multiplexer(Signal("p", 0, 1), short, long).length
    assert length == Signal("w1", 3, 5)


def test_multiplexer_rejects_lists(netlist):
    items = make_list_signal([X])
    with pytest.raises(UnsupportedCircuitError, match="selects between lists"):
        netlist.add_multiplexer(X, items, items)
