import pytest

from xcskit.exceptions import InputError
from xcskit.rules.rule_set import RuleSet

HEADER = "2 rules for action. The first that matches acts."
RULES = "  1. if load > 2 then action = -1\n  2. otherwise action = 0"


def parse_policy(declarations, rules=RULES):
    return RuleSet.parse(f"{HEADER}\n{declarations}\n{rules}")


def test_declarations_print_as_they_are_parsed():
    declarations = "Inputs: 'to' in -2..-1, load in 0..9\nKeys: a.b, '7'\nActions: action in -1..1"
    assert str(parse_policy(declarations)) == f"{HEADER}\n{declarations}\n{RULES}"


def test_inputs_have_the_declared_order_even_if_unused():
    assert parse_policy("Inputs: unused, load").predict([[9, 0], [0, 9]]).tolist() == [0, -1]


def test_declared_order_overrides_positional_names():
    policy = parse_policy("Inputs: x1, x0", RULES.replace("load", "x0"))
    assert policy.predict([[9, 0], [0, 9]]).tolist() == [0, -1]


def test_undeclared_positional_inputs_are_in_numeric_order():
    policy = parse_policy("", RULES.replace("load", "x2 + x0"))
    assert [feature.name for feature in policy.features] == ["x0", "x1", "x2"]


@pytest.mark.parametrize(
    ("declarations", "message"),
    [
        ("Inputs: load, load", "must be unique"),
        ("Inputs: load in 0..1.5", "must be integers; got 1.5"),
        ("Inputs: load in 3..1", "low <= high; got 3 and 1"),
        ("Inputs: load in 0..3, speed", "`input_ranges` must be empty or have 2 entries; got 1"),
        ("Actions: move in -1..1", "those of the header, 'action'; got 'move'"),
        ("if load > 5 then action = 0\nInputs: load", "must precede the first rule"),
    ],
)
def test_invalid_declaration_is_rejected(declarations, message):
    with pytest.raises(InputError, match=message):
        parse_policy(declarations)
