import pytest
from gymnasium import spaces
from support.rl_environments import make_adapter

from xcskit.exceptions import InputError, InputNote
from xcskit.rl.decision_list.inputs import make_policy_rule_set, resolve_input_names
from xcskit.rl.spaces import SpaceSpec
from xcskit.rules.rule_set import RuleSet
from xcskit.rules.terms import LinearFunction, Rule

BIT = spaces.Discrete(2)
BOX_SPEC = SpaceSpec.from_gymnasium(spaces.Box(0, 9, (2,)), "observation")
DICT_SPEC = SpaceSpec.from_gymnasium(spaces.Dict(stock=BIT, day=BIT), "observation")
TUPLE_SPEC = SpaceSpec.from_gymnasium(spaces.Tuple([BIT, BIT]), "observation")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("names", "spec", "expected"),
    [
        (None, BOX_SPEC, ("x0", "x1")),
        (["b", "a"], BOX_SPEC, ("b", "a")),
        (["b", "a"], TUPLE_SPEC, ("b", "a")),
        (["stock", "day"], DICT_SPEC, ("day", "stock")),
    ],
)
def test_resolve_input_names_follows_the_row_order(names, spec, expected):
    assert resolve_input_names(names, spec) == expected


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["a"], "must have 2 unique entries.*got 1: 'a'"),
        (["a", "a"], "must have 2 unique entries.*got 2: 'a', 'a'"),
        (["stock", "weekday"], "in the order of the observation's elements, 'day', 'stock'"),
    ],
)
def test_resolve_input_names_rejects_invalid_names(names, message):
    with pytest.raises(InputError, match=message):
        resolve_input_names(names, DICT_SPEC)


def test_resolve_input_names_warns_when_renaming_keys():
    with pytest.warns(InputNote, match="assigned to the keys 'day', 'stock'"):
        resolve_input_names(["a", "b"], DICT_SPEC)


def make_rules(observation_space, action_space, input_names):
    adapter = make_adapter(observation_space, action_space)
    rule = Rule(action=(LinearFunction(1.0),))
    return make_policy_rule_set((rule,), adapter, input_names)


@pytest.mark.parametrize(
    ("observation_space", "action_space", "expected_lines"),
    [
        (spaces.Box(0, 9, (2,)), spaces.Box(0, 2, (1,)), ["Inputs: b, a"]),
        (
            spaces.Tuple([BIT, spaces.Discrete(3, start=-1)]),
            spaces.Discrete(3, start=1),
            ["Inputs: b in 0..1, a in -1..1", "Actions: action in 1..3"],
        ),
        (
            spaces.Dict(speed=spaces.Box(0, 1, (1,)), gear=BIT),
            spaces.Box(0, 99_999, (1,), int),
            ["Inputs: b, a", "Keys: gear, speed", "Actions: action in 0..99999"],
        ),
    ],
)
def test_policy_text_declares_the_spaces_and_parses_back(
    observation_space, action_space, expected_lines
):
    rules = make_rules(observation_space, action_space, ("b", "a"))
    assert str(rules).splitlines()[1:-1] == expected_lines
    assert RuleSet.parse(str(rules)) == rules
