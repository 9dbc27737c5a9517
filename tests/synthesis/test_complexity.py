import pytest
from support.synthesis import BITS, make_function

from xcskit.dsl.ast import Bit, Call, Constant, make_call
from xcskit.dsl.clauses import make_unconditional_rule
from xcskit.synthesis.complexity import compute_rules_complexity, compute_tree_complexity

ONES = make_call("ones", BITS)


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        (BITS, 0),
        (Constant.from_value(2), 1),
        (Constant.from_value(3), 2),
        (ONES, 1),
        (make_call("reverse", BITS), 2),
        (make_call("add", ONES, ONES), 3),
    ],
)
def test_tree_complexity_weights_unusual_nodes(tree, expected):
    assert compute_tree_complexity(tree) == expected


def test_rules_complexity_counts_a_repeated_subtree_once():
    assert compute_rules_complexity(make_unconditional_rule(make_call("add", ONES, ONES))) == 2


def test_rules_complexity_counts_a_single_bit_as_two():
    assert compute_rules_complexity(make_unconditional_rule(Bit(3))) == 2


def test_rules_complexity_counts_half_of_a_called_function():
    helper = make_function(make_call("add", ONES, 7))
    assert compute_rules_complexity(make_unconditional_rule(Call(helper, (BITS,)))) == 2 + 4 // 2
