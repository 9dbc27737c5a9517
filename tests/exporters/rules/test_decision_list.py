import numpy as np
import pytest
from support.exported_rules import (
    assert_predictions_equal,
    load_python_module,
    requires_gcc,
    run_c_program,
)
from support.rule_sets import CONTINUOUS_POLICY_TEXT, DISCRETE_POLICY_TEXT, OBSERVATIONS

from xcskit.exporters.rules.decision_list import export_decision_list_c, export_decision_list_python
from xcskit.rules.rule_set import RuleSet

MULTI_DISCRETE_POLICY_TEXT = """\
2 rules for a; b. The first that matches acts.
Inputs: x, y
Actions: a in 1..2, b in -1..0
  1. if x + y > 0 then a = 2; b = -1
  2. otherwise a = 1; b = 0"""

POLICIES = {
    "discrete": RuleSet.parse(DISCRETE_POLICY_TEXT),
    "continuous": RuleSet.parse(CONTINUOUS_POLICY_TEXT),
    "multi_discrete": RuleSet.parse(MULTI_DISCRETE_POLICY_TEXT),
}

C_MAIN = """
#include <stdio.h>
const double observations[][2] = {{{initializers}}};
int main(void) {{
    for (int n = 0; n < {row_count}; n++) {{
        double action[{output_count}];
        xk_act(observations[n], action);
        for (int k = 0; k < {output_count}; k++) printf("%.17g\\n", action[k]);
    }}
}}
"""


def load_policy_module(name):
    return load_python_module(export_decision_list_python(POLICIES[name]))


@pytest.mark.parametrize("name", POLICIES)
def test_python_act_equals_predict(name):
    act = load_policy_module(name)["act"]
    actions = [act(observation) for observation in np.array(OBSERVATIONS)]
    assert actions == POLICIES[name].predict(OBSERVATIONS).tolist()


@requires_gcc
@pytest.mark.parametrize("name", POLICIES)
def test_c_act_equals_predict(name, tmp_path):
    policy = POLICIES[name]
    main = C_MAIN.format(
        initializers=", ".join(f"{{{x}, {y}}}" for x, y in OBSERVATIONS),
        row_count=len(OBSERVATIONS),
        output_count=len(policy.outputs),
    )
    actions = run_c_program(export_decision_list_c(policy) + main, tmp_path)
    assert_predictions_equal(actions, policy.predict(OBSERVATIONS))


@pytest.mark.parametrize(
    ("name", "observation", "action_mask", "expected"),
    [
        ("discrete", [4, 1], [1, 1, 0], 0),
        ("discrete", [4, 1], [0, 1, 0], 1),
        ("discrete", [0, 0], [0, 0, 1], 2),
        ("discrete", [4, 1], [0, 0, 0], 2),
        ("multi_discrete", [1, 1], [[1, 0], [1, 1]], [1, 0]),
        ("multi_discrete", [1, 1], [[0, 1], [0, 1]], [2, 0]),
    ],
)
def test_python_act_selects_the_first_allowed_action(name, observation, action_mask, expected):
    assert load_policy_module(name)["act"](observation, action_mask) == expected


def test_python_module_lists_its_inputs():
    assert load_policy_module("discrete")["INPUTS"] == ("x", "y")


def test_python_act_flattens_a_nested_observation():
    assert load_policy_module("discrete")["act"]((np.array([4.0]), np.int64(1))) == 2


def test_python_act_rejects_an_observation_of_another_length():
    with pytest.raises(ValueError, match="must have 2 values; got 3"):
        load_policy_module("discrete")["act"]([1, 2, 3])


def test_python_act_reads_a_mapping_by_input_name():
    policy = RuleSet.parse(DISCRETE_POLICY_TEXT.replace("Inputs: x, y", "Inputs: y, x"))
    assert load_python_module(export_decision_list_python(policy))["act"]({"x": 4, "y": 0}) == 2


def test_python_act_rejects_nan():
    with pytest.raises(ValueError, match="input 'y' must be finite; got nan"):
        load_policy_module("continuous")["act"]([1, np.nan])


def test_python_act_rejects_a_mask_if_the_actions_are_not_declared():
    policy = RuleSet.parse(DISCRETE_POLICY_TEXT.replace("Actions: action in 0..2", ""))
    act = load_python_module(export_decision_list_python(policy))["act"]
    assert act([4, 1]) == 2
    with pytest.raises(ValueError, match="requires rules that declare their actions"):
        act([4, 1], [1, 1, 0])


def test_python_act_does_not_truncate_an_action_without_limits():
    policy = RuleSet.parse("1 rule for u. The first that matches acts.\notherwise u = 2*x + 0.5")
    assert load_python_module(export_decision_list_python(policy))["act"]([3]) == [6.5]
