import pytest
from support.formulas import BITS, LENGTH, ONES

from xcskit.dsl.ast import Bit, Constant, make_call
from xcskit.dsl.simplify import compute_complexity, simplify_tree
from xcskit.dsl.types import Type, to_pair

INPUTS = [(to_pair(bits),) for bits in ("0", "11", "010", "10111")]


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        (make_call("add", ONES, 2), 4),
        (make_call("add", ONES, 3), 7),
        (make_call("add", ONES, -1), 7),
        (Bit(0), 1),
        (Bit(1), 4),
    ],
)
def test_complexity_penalizes_length_specific_nodes(tree, expected):
    assert compute_complexity(tree) == expected


def test_simplify_tree_removes_redundant_operations_at_any_depth():
    double_reverse = make_call("reverse", make_call("reverse", BITS))
    tree = make_call("subtract", LENGTH, make_call("add", make_call("ones", double_reverse), 0))
    assert simplify_tree(tree, Type.INT, [], INPUTS) == make_call("subtract", LENGTH, ONES)


def test_simplify_tree_substitutes_a_small_constant():
    tree = make_call("divide", LENGTH, LENGTH)
    assert simplify_tree(tree, Type.INT, [], INPUTS) == Constant.from_value(1)


def test_simplify_tree_substitutes_a_supplied_leaf():
    tree = make_call("value_at", BITS, 0)
    assert simplify_tree(tree, Type.BOOL, [Bit(0)], INPUTS) == Bit(0)


def test_simplify_tree_keeps_the_expected_type():
    tree = make_call("greater", LENGTH, 0)  # the constant 1 has the same pair, but is no Boolean
    assert simplify_tree(tree, Type.BOOL, [], INPUTS).result is Type.BOOL
