"""For generated policies, before and after edits, `act`, `predict` and both exports agree."""

import math

import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st
from support.exported_rules import load_python_module, requires_gcc, run_c_program
from support.rl_environments import BanditEnv

import xcskit as xk
from xcskit.rl.decision_list.inputs import make_policy_rule_set
from xcskit.rl.decision_list.learner import DecisionListState
from xcskit.rules.terms import LinearFunction, Rule

NAMES = ("speed", "load", "gear")  # not in sorted order
OBSERVATION_SPACES = [
    spaces.Box(-9, 9, (3,), np.float64),
    spaces.MultiDiscrete([4, 4, 4], start=[-1, 0, -2]),
    spaces.Dict(c=spaces.Discrete(3), b=spaces.Discrete(4, start=-1), a=spaces.Discrete(4)),
]
ACTION_SPACES = [
    spaces.Discrete(3),
    spaces.Discrete(4, start=-2),
    spaces.MultiDiscrete([2, 3], start=[5, 1]),
    spaces.MultiBinary(2),
    spaces.Box(-1, 2, (2,), np.float64),
    spaces.Box(-3, 20_000, (1,), np.int64),
]
C_MAIN = """
#include <stdio.h>
const double rows[][3] = {{{initializers}}};
int main(void) {{
    for (int n = 0; n < {row_count}; n++) {{
        double action[{output_count}];
        printf("%d", xk_act(rows[n], action));
        for (int k = 0; k < {output_count}; k++) printf(" %.17g", action[k]);
        puts("");
    }}
}}
"""

# With few distinct values, observations often fall exactly on a bound.
numbers = st.sampled_from([-1, -0.0, 0, 0.1, 0.2, 0.3, 0.5, 0.6, 1, 2])
names = st.sampled_from(NAMES)
weighted_sums = st.lists(st.builds("{}*{}".format, numbers.map(abs), names), min_size=1, max_size=3)
operators = st.sampled_from(["<", "<=", ">", ">="])
predicates = st.one_of(
    st.builds("{} {} {}".format, names | weighted_sums.map(" + ".join), operators, numbers),
    st.builds("{} < {} <= {}".format, numbers, names, numbers),
    st.builds("{} {} {{{}, {}}}".format, names, st.sampled_from(["in", "not in"]), *[numbers] * 2),
)
conditions = st.lists(predicates, min_size=1, max_size=2).map(" and ".join)
rows = st.tuples(*[st.integers(0, 1)] * 3) | st.tuples(
    *[numbers | st.sampled_from([7, math.nan, math.inf])] * 3
)


def draw_effect(data, policy):
    if policy.limits:
        values = [st.builds("{} - {}".format, weighted_sums.map(" - ".join), numbers.map(abs))]
        values *= len(policy.outputs)
    else:
        values = [st.integers(low, high) for low, high in policy.action_ranges]
    return "; ".join(f"{name} = {data.draw(value)}" for name, value in zip(policy.outputs, values))


def draw_edit(data, policy):
    edit = data.draw(st.sampled_from(["add", "add", "replace_default", "drop", "parse"]))
    if edit == "add":
        return policy.adding(f"if {data.draw(conditions)} then {draw_effect(data, policy)}")
    if edit == "replace_default":
        return policy.adding(f"otherwise {draw_effect(data, policy)}")
    if edit == "drop" and len(policy) > 1:
        return policy.dropping(data.draw(st.integers(1, len(policy) - 1)))
    return xk.RuleSet.parse(str(policy))


def draw_mask(data, policy, action_space):
    if policy.limits:
        return None
    if isinstance(action_space, spaces.MultiBinary):
        return data.draw(st.tuples(*[st.integers(0, 2)] * 2))
    masks = [st.tuples(*[st.booleans()] * (high - low + 1)) for low, high in policy.action_ranges]
    return data.draw(st.tuples(*masks) if action_space.shape else masks[0])


def make_default_policy(agent):
    adapter = agent.policy_learner.adapter
    rule = Rule(action=tuple(map(LinearFunction, adapter.action_low.tolist())))
    return make_policy_rule_set((rule,), adapter, NAMES)


def install_policy(agent, policy):
    learner = agent.policy_learner
    learner.load_state(DecisionListState(learner.config, policy, learner.planner.dump_arrays()))


def call_policy(select_action, *arguments):
    """Return the action as a flat list, or None if the input is rejected."""
    try:
        return np.ravel(select_action(*arguments)).tolist()
    except ValueError:
        return None


def run_c_export(policy, observations, directory):
    initializers = ", ".join("{{{}, {}, {}}}".format(*row) for row in observations)
    main = C_MAIN.format(
        initializers=initializers.replace("nan", "NAN").replace("inf", "INFINITY"),
        row_count=len(observations),
        output_count=len(policy.outputs),
    )
    results = map(str.split, run_c_program(xk.export(policy, "c") + main, directory))
    return [list(map(float, action)) if status == "0" else None for status, *action in results]


@requires_gcc
@pytest.mark.parametrize("action_space", ACTION_SPACES, ids=str)
@settings(max_examples=10, deadline=None, derandomize=True)
@given(data=st.data())
def test_act_and_exports_agree_before_and_after_edits(action_space, tmp_path_factory, data):
    observation_space = data.draw(st.sampled_from(OBSERVATION_SPACES))
    agent = xk.Agent(BanditEnv(observation_space, action_space), names=NAMES)
    keys = agent.environment.observation_spec.names or NAMES
    policy = make_default_policy(agent)
    for _ in range(2):
        policy = policy.adding(f"if {data.draw(conditions)} then {draw_effect(data, policy)}")
    edited_policy = policy
    for _ in range(data.draw(st.integers(1, 4))):
        edited_policy = draw_edit(data, edited_policy)
    observations = data.draw(st.lists(rows, min_size=10, max_size=10))
    mask = draw_mask(data, policy, action_space)

    for rules in (policy, edited_policy):
        install_policy(agent, rules)
        exported_act = load_python_module(xk.export(rules, "python"))["act"]
        c_actions = run_c_export(rules, observations, tmp_path_factory.mktemp("policy"))
        for row, c_action in zip(observations, c_actions, strict=True):
            expected = call_policy(agent.act, row)
            assert c_action == expected
            assert call_policy(agent.predict, [row]) == expected
            if expected is not None:
                assert call_policy(rules.predict, [row]) == expected
            for observation in (row, dict(zip(NAMES, row)), dict(zip(keys, row))):
                assert call_policy(agent.act, observation) == expected
                assert call_policy(exported_act, observation) == expected
            masked_action = call_policy(agent.act, row, mask)
            assert (masked_action is None) == (expected is None)
            assert call_policy(exported_act, row, mask) == masked_action
