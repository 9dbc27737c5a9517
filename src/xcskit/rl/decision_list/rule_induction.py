"""Inducing a decision list that gives each discrete state one of its acceptable actions.

This is sequential covering. As in AQ (Michalski, 1969), each rule starts from one seed state, and
is generalized for as long as it matches no uncovered state for which its action is unacceptable.
"""

import functools
import math
import operator
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xcskit._jit import get_time_excluding_compilation
from xcskit._utils.typing import BoolArray, FloatArray, IntArray
from xcskit.rules.terms import LinearFunction, Predicate, Rule

_SEEDS_PER_RULE = 40
_MAX_PRUNED_RULES = 200  # a list of this length or more is not searched for redundant rules

type _StateSet = int  # bit i is set if the state in row i is a member
_ALL_STATES = -1  # in two's complement, every bit is set

# The sorted values that each tested input may have. If states have several inputs, the values are
# consecutive among those observed, and represent the closed interval from the first to the last.
type Condition = dict[int, tuple[float, ...]]


class DiscreteRule(NamedTuple):
    """A condition on a discrete state, and the index of the action to take."""

    condition: Condition
    action: int


def induce_rules(
    states: FloatArray,
    is_acceptable: BoolArray,
    rng: np.random.Generator,
    deadline: float = math.inf,
) -> list[DiscreteRule]:
    """Return a decision list whose last rule has no condition.

    Args:
        states: Shape (state_count, input_count). Distinct observations.
        is_acceptable: Shape (state_count, action_count), with at least one True in each row.
        rng: Draws the seed states, and the order in which conditions are generalized.
        deadline: After this value of `get_time_excluding_compilation()`, each rule gets one seed,
            and redundant rules are kept.
    """
    states_by_value = [
        {value: _pack_states(column == value) for value in np.unique(column).tolist()}
        for column in states.T
    ]
    unacceptable_states = [~_pack_states(column) for column in is_acceptable.T]  # by action
    uncovered = (1 << len(states)) - 1
    rules: list[DiscreteRule] = []
    while (default_action := _find_default_action(uncovered, unacceptable_states)) is None:
        candidates = []
        seed_count = _SEEDS_PER_RULE if get_time_excluding_compilation() < deadline else 1
        for seed_row in rng.choice(_unpack_states(uncovered), seed_count):
            action = int(rng.choice(np.flatnonzero(is_acceptable[seed_row])))
            negatives = uncovered & unacceptable_states[action]
            condition, matched = _generalize_state(
                states[seed_row].tolist(), states_by_value, negatives, rng
            )
            candidates.append((DiscreteRule(condition, action), matched & uncovered))
        rule, covered = max(candidates, key=_score_candidate)
        rules.append(rule)
        uncovered &= ~covered
    rules.append(DiscreteRule({}, default_action))

    if len(rules) < _MAX_PRUNED_RULES and get_time_excluding_compilation() < deadline:
        rules = _remove_redundant_rules(rules, states, is_acceptable)
    return _remove_shadowed_values(rules) if states.shape[1] == 1 else rules


def apply_rules(rules: Sequence[DiscreteRule], states: FloatArray) -> IntArray:
    """Return the action of the first of `rules` that matches each row of `states`."""
    actions = np.zeros(len(states), int)
    for condition, action in reversed(rules):
        is_match = np.ones(len(states), bool)
        for input_index, values in condition.items():
            column = states[:, input_index]
            if states.shape[1] == 1:
                is_match &= np.isin(column, values)
            else:
                is_match &= (values[0] <= column) & (column <= values[-1])
        actions[is_match] = action
    return actions


def convert_to_terms(
    rules: Sequence[DiscreteRule], states: FloatArray, choices: IntArray
) -> tuple[Rule, ...]:
    """Convert `rules` to the terms of a `RuleSet`.

    Args:
        rules: The decision list.
        states: All observed states. A bound that excludes none of them is omitted.
        choices: Shape (action_count, action_size). The values of each action.
    """
    terms = []
    for condition, action in rules:
        predicates = tuple(
            _make_predicate(input_index, values, states)
            for input_index, values in sorted(condition.items())
        )
        outputs = tuple(LinearFunction(float(value)) for value in choices[action])
        terms.append(Rule(predicates, action=outputs))
    return tuple(terms)


def _find_default_action(uncovered: _StateSet, unacceptable_states: list[_StateSet]) -> int | None:
    """Return the first action that is acceptable in every uncovered state, if there is one."""
    for action, states in enumerate(unacceptable_states):
        if not uncovered & states:
            return action
    return None


def _score_candidate(candidate: tuple[DiscreteRule, _StateSet]) -> tuple[int, int]:
    """Prefer the rule that covers more states, and then the one that tests fewer inputs."""
    rule, covered = candidate
    return covered.bit_count(), -len(rule.condition)


def _generalize_state(
    seed_state: list[float],
    states_by_value: list[dict[float, _StateSet]],
    negatives: _StateSet,
    rng: np.random.Generator,
) -> tuple[Condition, _StateSet]:
    """Return a condition that matches `seed_state` and no negative, and the states it matches.

    First the tests of entire inputs are dropped. Then each remaining test is widened to adjacent
    values, or to any values if states have only one input.
    """
    allowed_values = {index: [value] for index, value in enumerate(seed_state)}
    passing_states = {
        index: states_by_value[index][value] for index, value in enumerate(seed_state)
    }

    def match_states(ignored_input: int | None = None) -> _StateSet:
        state_sets = (states for index, states in passing_states.items() if index != ignored_input)
        return functools.reduce(operator.and_, state_sets, _ALL_STATES)

    for input_index in rng.permutation(len(seed_state)).tolist():
        if not match_states(ignored_input=input_index) & negatives:
            del passing_states[input_index]
            del allowed_values[input_index]

    for input_index in rng.permutation(list(allowed_values)).tolist():
        excluded = match_states(ignored_input=input_index) & negatives  # by this test alone
        values = list(states_by_value[input_index])
        position = values.index(seed_state[input_index])
        for neighbors in (values[:position][::-1], values[position + 1 :]):
            for value in neighbors:
                added_states = states_by_value[input_index][value]
                if not added_states & excluded:
                    allowed_values[input_index].append(value)
                    passing_states[input_index] |= added_states
                elif len(seed_state) > 1:
                    break
    condition = {index: tuple(sorted(values)) for index, values in allowed_values.items()}
    return condition, match_states()


def _remove_redundant_rules(
    rules: list[DiscreteRule], states: FloatArray, is_acceptable: BoolArray
) -> list[DiscreteRule]:
    """Remove, from last to first, each rule without which every action is still acceptable."""
    rows = np.arange(len(states))
    for index in reversed(range(len(rules) - 1)):
        remaining_rules = rules[:index] + rules[index + 1 :]
        if is_acceptable[rows, apply_rules(remaining_rules, states)].all():
            rules = remaining_rules
    return rules


def _remove_shadowed_values(rules: list[DiscreteRule]) -> list[DiscreteRule]:
    """In rules over a single input, omit each value that an earlier rule already matches."""
    *conditional_rules, default_rule = rules
    matched_values: set[float] = set()
    simplified_rules = []
    for condition, action in conditional_rules:
        values = tuple(value for value in condition[0] if value not in matched_values)
        simplified_rules.append(DiscreteRule({0: values}, action))
        matched_values.update(values)
    return [*simplified_rules, default_rule]


def _make_predicate(input_index: int, values: tuple[float, ...], states: FloatArray) -> Predicate:
    """Return a test for membership in `values`, or for the interval that they span."""
    if states.shape[1] == 1 or len(values) == 1:
        return Predicate(input_index, categories=tuple(str(int(value)) for value in values))
    column = states[:, input_index]
    has_lower_bound = values[0] > column.min()
    has_upper_bound = values[-1] < column.max() or not has_lower_bound
    return Predicate(
        input_index,
        lower_bound=values[0] - 1 if has_lower_bound else None,  # this bound is exclusive
        upper_bound=values[-1] if has_upper_bound else None,
    )


def _pack_states(is_member: BoolArray) -> _StateSet:
    return int.from_bytes(np.packbits(is_member, bitorder="little").tobytes(), "little")


def _unpack_states(states: _StateSet) -> IntArray:
    """Return the rows of the members of `states`."""
    state_bytes = states.to_bytes(states.bit_length() // 8 + 1, "little")
    return np.flatnonzero(np.unpackbits(np.frombuffer(state_bytes, np.uint8), bitorder="little"))
