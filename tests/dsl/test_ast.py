from fractions import Fraction

import pytest
from support.formulas import BITS, LENGTH, ONES, N, make_function, make_loop_call

from xcskit.dsl.ast import (
    Bit,
    Call,
    Constant,
    Input,
    count_nodes,
    format_tree,
    is_call,
    iter_callees,
    list_input_bits,
    list_subtrees,
    make_call,
    make_evaluator,
    rewrite_tree,
    substitute_inputs,
    uses_input_values,
)
from xcskit.dsl.types import LIMIT_EXCEEDED, NO_VALUE, VALUE_BIT_LIMIT, Type, to_pair

ZEROS = make_call("subtract", LENGTH, ONES)


def evaluate_tree(tree, *values):
    return make_evaluator(tree)(tuple(map(to_pair, values)))


def test_constant_from_an_integer_valued_float_has_type_int():
    assert Constant.from_value(2.0) == Constant((2, 1), Type.INT)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (True, "True"),
        (-7, "-7"),
        (0.37, "0.37"),
        (Fraction(1, 3), "(1 / 3)"),
        ("0" * 16, f"'{'0' * 16}'"),
        ("00001111" * 3, "#x0f0f0f"),
        ("1" * 21, f"'{'1' * 21}'"),
    ],
)
def test_constant_prints_exactly(value, text):
    assert str(Constant.from_value(value)) == text


def test_is_call_matches_only_the_built_in_primitive():
    assert is_call(ONES, "length", "ones")
    assert not is_call(ONES, "length")
    assert not is_call(BITS, "ones")
    assert not is_call(Call(make_function(LENGTH, "ones"), (BITS,)), "ones")


def test_list_subtrees_is_in_prefix_order():
    assert list_subtrees(ZEROS) == [ZEROS, LENGTH, BITS, ONES, BITS]


def test_count_nodes_counts_leaves_and_calls():
    assert count_nodes(ZEROS) == 5


def test_iter_callees_is_in_prefix_order():
    assert [callee.name for callee in iter_callees(ZEROS)] == ["subtract", "length", "ones"]


def test_rewrite_tree_transforms_arguments_before_their_call():
    def replace_node(node):
        if node == LENGTH:
            return ONES
        return Constant.from_value(0) if node == make_call("subtract", ONES, ONES) else node

    assert rewrite_tree(ZEROS, replace_node) == Constant.from_value(0)


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        (Input(Type.BITS, 0, "a"), "a[2] + ones(a)"),
        (Input(Type.BITS, 1, "b"), "value_at(b, 2) + ones(b)"),
        (make_call("invert", BITS), "value_at(~bits, 2) + ones(~bits)"),
    ],
)
def test_substitute_inputs_keeps_a_bit_node_only_for_the_first_argument(argument, expected):
    tree = make_call("add", Bit(2), ONES)
    assert format_tree(substitute_inputs(tree, (argument,))) == expected


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        (make_call("divide", LENGTH, 2), False),
        (ZEROS, True),
        (Bit(0), True),
        (make_call("length", make_call("binary_add", BITS, BITS)), True),
    ],
)
def test_uses_input_values_ignores_only_the_length_of_an_input(tree, expected):
    assert uses_input_values(tree) is expected


def test_list_input_bits_is_sorted_and_distinct():
    assert list_input_bits(make_call("both", Bit(4), make_call("nor", Bit(1), Bit(4)))) == [1, 4]


def test_evaluator_computes_the_tree():
    assert evaluate_tree(ZEROS, "00100") == (4, 1)


@pytest.mark.parametrize(("index", "expected"), [(0, (1, 1)), (2, (0, 1)), (3, NO_VALUE)])
def test_evaluator_counts_bits_from_the_first(index, expected):
    assert evaluate_tree(Bit(index), "100") == expected


def test_evaluator_propagates_an_undefined_argument():
    assert evaluate_tree(make_call("multiply", 0, make_call("divide", 1, N)), 0) == NO_VALUE


def test_evaluator_enforces_the_value_bit_limit():
    square = make_call("multiply", N, N)
    with VALUE_BIT_LIMIT.set(8):
        assert evaluate_tree(square, 15) == (225, 1)
        assert evaluate_tree(square, 16) == (0, LIMIT_EXCEEDED)


@pytest.mark.parametrize(
    ("tree", "text"),
    [
        (make_call("multiply", ZEROS, -2), "(length(bits) - ones(bits)) * (-2)"),
        (make_call("head", BITS, ZEROS), "head(bits, length(bits) - ones(bits))"),
        (make_call("bit_and", make_call("invert", BITS), "01"), "~bits & '01'"),
        (make_call("choose", Bit(1), 2, 3), "2 if bits[1] else 3"),
        (make_loop_call("fold", "add", LENGTH, BITS), "fold(add, length(bits), bits)"),
        (Call(make_function(ONES, "a b"), (Input(Type.BITS, 0, "x-1"),)), "'a b'('x-1')"),
    ],
)
def test_format_tree_prints_operators_calls_and_names(tree, text):
    assert format_tree(tree) == text


def test_format_tree_parenthesizes_an_operand_only_if_it_is_an_operator():
    assert format_tree(ZEROS, True) == "(length(bits) - ones(bits))"
    assert format_tree(ONES, True) == "ones(bits)"
