import numpy as np
import pandas as pd
import pytest
from support.rule_sets import CONTINUOUS_POLICY_TEXT, DISCRETE_POLICY_TEXT, OBSERVATIONS

from xcskit.exceptions import InputError
from xcskit.rules.decision_list import DecisionList, find_input_columns, iter_matching_actions
from xcskit.rules.rule_set import RuleSet
from xcskit.rules.terms import LinearFunction

DISCRETE_POLICY = RuleSet.parse(DISCRETE_POLICY_TEXT)
CONTINUOUS_POLICY = RuleSet.parse(CONTINUOUS_POLICY_TEXT)


def select_discrete_action(x, y):
    if x - 2 * y > 0:
        return [2]
    return [0] if y in (1, 3) else [1]


def select_continuous_action(x, y):
    action = [-x + 0.5, 0.5 * y] if -1 < x <= 2 else [0, x]
    return np.clip(action, [-1, 0], [1, 2]).tolist()


with_reference_policies = pytest.mark.parametrize(
    ("policy", "select_action"),
    [(DISCRETE_POLICY, select_discrete_action), (CONTINUOUS_POLICY, select_continuous_action)],
)


@with_reference_policies
def test_scores_are_the_action_of_the_first_matching_rule(policy, select_action):
    columns = dict(enumerate(np.transpose(OBSERVATIONS)))
    scores = DecisionList(policy).compute_scores(columns, len(OBSERVATIONS))
    assert scores.tolist() == [select_action(*row) for row in OBSERVATIONS]


@with_reference_policies
def test_first_matching_action_of_a_row_equals_the_reference(policy, select_action):
    actions = [next(iter_matching_actions(policy, row)) for row in OBSERVATIONS]
    assert actions == [select_action(*row) for row in OBSERVATIONS]


def test_actions_for_yields_every_matching_rule_in_order():
    assert list(DISCRETE_POLICY.actions_for([4.0, 1.0])) == [[2], [0], [1]]


def test_assignments_may_be_in_any_order():
    (rule,) = RuleSet.parse("otherwise v = 2; u = 1", CONTINUOUS_POLICY)
    assert rule.action == (LinearFunction(1.0), LinearFunction(2.0))


def test_rule_must_set_every_output():
    with pytest.raises(InputError, match="must set exactly 'u', 'v'; got 'u'"):
        RuleSet.parse("otherwise u = 1", CONTINUOUS_POLICY)


def test_membership_test_implies_a_numeric_feature():
    text = "2 rules for a. The first that matches acts.\nif x = 3 then a = 1\notherwise a = 0"
    assert RuleSet.parse(text).features[0].value_type == "number"


def test_frame_has_conditions_and_actions():
    assert DecisionList(CONTINUOUS_POLICY).to_frame().to_dict("index") == {
        1: {"condition": "-1 < x <= 2", "action": "u = -x + 0.5; v = 0.5*y"},
        2: {"condition": "always", "action": "u = 0; v = x"},
    }


def test_adding_inserts_before_the_default_rule():
    policy = DISCRETE_POLICY.adding("if x <= -5 then action = 0")
    assert policy.predict([[-6, 0], [-4, 0]]).tolist() == [0, 1]
    assert policy[-1] == DISCRETE_POLICY[-1]


def test_adding_a_default_rule_replaces_the_default():
    policy = DISCRETE_POLICY.adding("otherwise action = 0")
    assert len(policy) == len(DISCRETE_POLICY)
    assert policy.predict([[-4, 0]]).tolist() == [0]


def test_dropping_selects_a_rule_by_its_condition():
    assert DISCRETE_POLICY.dropping("y in {1, 3}") == DISCRETE_POLICY.dropping(2)


def test_dropping_rejects_the_default_rule():
    with pytest.raises(InputError, match="must end with a default rule"):
        DISCRETE_POLICY.dropping(3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("if z > 0 then action = 1", "no column 'z'"),
        ("if x > 0 then action = 3", "action in 0..2; got 3"),
        ("if x > 0 then action = 0.5", "action in 0..2; got 0.5"),
        ("if x > 0 then action = y", "action in 0..2; got y"),
        ("if x > 0 then action = 0; action = 1", "must set 'action' only once"),
        ("otherwise action = 0\nif x > 0 then action = 1", "must precede 'otherwise'"),
    ],
)
def test_invalid_edit_is_rejected_by_adding_and_by_parse(text, message):
    with pytest.raises(InputError, match=message):
        DISCRETE_POLICY.adding(text)
    with pytest.raises(InputError, match=message):
        RuleSet.parse(DISCRETE_POLICY_TEXT.replace("  3.", f"{text}\n  3."))


def test_parse_requires_a_default_rule():
    with pytest.raises(InputError, match="must end with a default rule"):
        RuleSet.parse(DISCRETE_POLICY_TEXT.replace("3. otherwise action = 1", ""))


def test_predict_matches_a_frame_by_name():
    assert DISCRETE_POLICY.predict(pd.DataFrame({"y": [0], "x": [4]})).tolist() == [2]


@pytest.mark.parametrize(("value", "message"), [(np.nan, "nan"), (4, "4.0"), (0.5, "0.5")])
def test_predict_rejects_an_input_outside_its_range(value, message):
    policy = RuleSet.parse(DISCRETE_POLICY_TEXT.replace("x, y", "x in 0..9, y in 0..3"))
    with pytest.raises(InputError, match=f"input 'y' must be an integer in 0..3; got {message}"):
        policy.predict([[1, value]])


@pytest.mark.parametrize(
    ("condition", "row"),
    [("x = 0", [-0.0, 0, 0]), ("x = 0.1", [0.1, 0, 0]), ("x + y + z > 0.6", [0.1, 0.2, 0.3])],
)
def test_one_row_and_a_batch_round_alike(condition, row):
    header = "2 rules for a. The first that matches acts.\nInputs: x, y, z"
    policy = RuleSet.parse(f"{header}\nif {condition} then a = 1\notherwise a = 0")
    assert next(policy.actions_for(row)) == policy.predict([row]).tolist() == [1]


@pytest.mark.parametrize(
    ("labels", "names", "expected"),
    [
        (["Cost", "id", "price"], ["price", "cost"], [2, 0]),
        (["key2", "key1"], ["price", "cost"], [1, 0]),
        (["0", "1"], ["price", "cost"], [0, 1]),
        (["p", "q"], ["x0", "x1"], [0, 1]),
    ],
)
def test_find_input_columns_matches_names_or_defaults(labels, names, expected):
    assert find_input_columns(labels, names, ["key1", "key2"]) == expected


@pytest.mark.parametrize(
    ("labels", "message"),
    [(["p", "q"], "each of the inputs 'price', 'cost'"), (["cost", "q"], "no column 'price'")],
)
def test_find_input_columns_rejects_other_names(labels, message):
    with pytest.raises(InputError, match=message):
        find_input_columns(labels, ["price", "cost"])
