import pytest
from support.formulas import BITS, ONES

from xcskit.dsl.ast import Bit, Constant, make_call
from xcskit.dsl.clauses import (
    Clause,
    format_rules,
    format_rules_briefly,
    list_rule_subtrees,
    map_trees,
)

ONE = Constant.from_value(1)
DISJUNCTION = make_call("either", Bit(0), Bit(1))
RULES = (Clause((Bit(0),), ONES), Clause((), ONE))


@pytest.mark.parametrize(
    ("clause", "text"),
    [
        (Clause((), ONES), "ones(bits)"),
        (Clause((DISJUNCTION,), ONE), "1 if bits[0] or bits[1]"),
        (
            Clause((DISJUNCTION, make_call("negate", Bit(2))), ONE),
            "1 if (bits[0] or bits[1]) and not bits[2]",
        ),
        (Clause((Bit(0),), make_call("choose", Bit(1), 2, 3)), "(2 if bits[1] else 3) if bits[0]"),
    ],
)
def test_clause_prints_parentheses_only_where_needed(clause, text):
    assert repr(clause) == text


def test_map_trees_transforms_conditions_and_actions():
    rules = map_trees((Clause((Bit(0),), Bit(1)),), lambda tree: make_call("negate", tree))
    assert format_rules(rules) == "not bits[1] if not bits[0]"


def test_list_rule_subtrees_puts_conditions_before_their_action():
    assert list_rule_subtrees(RULES) == [Bit(0), ONES, BITS, ONE]


def test_format_rules_separates_rules_with_semicolons():
    assert format_rules(RULES) == "ones(bits) if bits[0]; 1"


def test_format_rules_briefly_truncates_long_rules():
    assert format_rules_briefly(RULES * 20) == format_rules(RULES * 20)[:200]
