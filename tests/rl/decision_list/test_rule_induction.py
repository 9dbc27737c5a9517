import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xcskit.rl.decision_list.rule_induction import (
    DiscreteRule,
    apply_rules,
    convert_to_terms,
    induce_rules,
)
from xcskit.rules.terms import LinearFunction, Predicate

GRID_STATES = np.array(list(np.ndindex(5, 5)), float)
LINE_STATES = np.arange(6.0)[:, None]


def induce_policy(states, actions):
    is_acceptable = np.eye(max(actions) + 1, dtype=bool)[actions]
    return induce_rules(states, is_acceptable, np.random.default_rng(0))


@settings(max_examples=20)
@given(st.integers(0, 2**32), st.sampled_from([GRID_STATES, LINE_STATES]))
def test_induce_rules_gives_every_state_an_acceptable_action(seed, states):
    rng = np.random.default_rng(seed)
    rows = np.arange(len(states))
    is_acceptable = rng.random((len(states), 3)) < 0.3
    is_acceptable[rows, rng.integers(3, size=len(states))] = True
    rules = induce_rules(states, is_acceptable, rng)
    assert is_acceptable[rows, apply_rules(rules, states)].all()
    assert rules[-1].condition == {}


def test_induce_rules_needs_only_a_default_rule_for_a_common_action():
    is_acceptable = np.array([[True, True], [False, True]])
    rules = induce_rules(LINE_STATES[:2], is_acceptable, np.random.default_rng(0))
    assert rules == [DiscreteRule({}, 1)]


def test_induce_rules_drops_an_irrelevant_input():
    rules = induce_policy(GRID_STATES, (GRID_STATES[:, 1] >= 2).astype(int))
    assert rules == [DiscreteRule({1: (2, 3, 4)}, 1), DiscreteRule({}, 0)]


def test_induce_rules_lists_each_value_of_a_single_input_once():
    rules = induce_policy(LINE_STATES, [0, 1, 0, 1, 0, 2])
    assert [rule.condition for rule in rules] == [{0: (0, 2, 4)}, {0: (1, 3)}, {}]


def test_apply_rules_uses_the_first_match():
    rules = [DiscreteRule({0: (1, 3)}, 1), DiscreteRule({1: (0,)}, 2), DiscreteRule({}, 0)]
    states = np.array([[2.0, 0], [4, 0], [4, 1]])
    assert apply_rules(rules, states).tolist() == [1, 2, 0]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ((2,), Predicate(1, categories=("2",))),
        ((1, 2, 3), Predicate(1, lower_bound=0, upper_bound=3)),
        ((0, 1), Predicate(1, upper_bound=1)),
        ((3, 4), Predicate(1, lower_bound=2)),
        ((0, 1, 2, 3, 4), Predicate(1, upper_bound=4)),
    ],
)
def test_convert_to_terms_omits_bounds_that_exclude_no_state(values, expected):
    (term,) = convert_to_terms([DiscreteRule({1: values}, 0)], GRID_STATES, np.array([[0]]))
    assert term.predicates == (expected,)


def test_convert_to_terms_expands_the_action_index():
    (term,) = convert_to_terms([DiscreteRule({}, 1)], LINE_STATES, np.array([[0, 0], [5, 7]]))
    assert term.action == (LinearFunction(5), LinearFunction(7))


def test_rules_that_are_induced_after_the_deadline_are_correct():
    actions = (GRID_STATES.sum(axis=1) > 4).astype(int)
    is_acceptable = np.eye(2, dtype=bool)[actions]
    rules = induce_rules(GRID_STATES, is_acceptable, np.random.default_rng(0), deadline=-np.inf)
    assert apply_rules(rules, GRID_STATES).tolist() == actions.tolist()
