"""Compressing the optimal policy of a tabular MDP into a short decision list."""

import math
from collections.abc import Mapping

import numpy as np

from xcskit._jit import get_time_excluding_compilation
from xcskit._utils.typing import BoolArray, FloatArray
from xcskit.rl.decision_list.rule_induction import DiscreteRule, apply_rules, induce_rules
from xcskit.rl.decision_list.tabular_mdp import TabularMDP

_RETURN_TOLERANCE = 0.004  # the loss allowed, as a fraction of the return's standard deviation
_RELATIVE_ROUNDING_ERROR = 1e-9
# An action counts as optimal if its regret is within this many standard errors. A wider margin
# needs fewer rules, so each is tried in turn until the return is within the tolerance.
_REGRET_MARGINS = (1.0, 0.3, 0.0)
_MAX_REMOVAL_CANDIDATES = 40  # only this many rules, the last ones, are tried for removal


def compress_policy(
    mdp: TabularMDP,
    states: FloatArray,
    expert_actions: Mapping[int, int],
    rng: np.random.Generator,
    deadline: float = math.inf,
) -> list[DiscreteRule]:
    """Return a short decision list whose return in `mdp` is within a tolerance of the optimum.

    Args:
        mdp: The decision process.
        states: Shape (state_count, input_count). The observation of each state.
        expert_actions: An expert's action by state, which breaks ties between optimal actions.
        rng: Generator for the rule induction.
        deadline: After this value of `get_time_excluding_compilation()`, the list is completed
            with the least search, so it is longer.
    """
    q_values = mdp.compute_q_values(mdp.rewards)
    optimal_policy = q_values.argmax(axis=1)
    regrets = q_values.max(axis=1, keepdims=True) - q_values
    standard_errors = mdp.compute_standard_errors(q_values)
    return_deviation = mdp.estimate_return_deviation(optimal_policy, q_values)
    rounding_error = _RELATIVE_ROUNDING_ERROR * float(abs(q_values[mdp.is_tried]).max(initial=0))
    is_stochastic = return_deviation > rounding_error
    optimal_return = mdp.compute_expected_return(optimal_policy)
    min_return = optimal_return - _RETURN_TOLERANCE * return_deviation - rounding_error

    for margin in _REGRET_MARGINS if is_stochastic else (0.0,):
        is_acceptable = regrets <= margin * standard_errors + rounding_error
        for state, action in expert_actions.items():
            if is_acceptable[state, action]:
                is_acceptable[state] = False
                is_acceptable[state, action] = True
        rules = _cover_reachable_states(mdp, states, is_acceptable, rng, deadline)
        if mdp.compute_expected_return(apply_rules(rules, states)) >= min_return:
            break
    return _prune_rules(mdp, states, rules, min_return, deadline) if is_stochastic else rules


def _cover_reachable_states(
    mdp: TabularMDP,
    states: FloatArray,
    is_acceptable: BoolArray,
    rng: np.random.Generator,
    deadline: float,
) -> list[DiscreteRule]:
    """Induce rules that take an acceptable action in every state that they can reach."""
    default_policy = is_acceptable.argmax(axis=1)
    required_states = mdp.find_reachable_states(default_policy)
    while True:
        rules = induce_rules(states[required_states], is_acceptable[required_states], rng, deadline)
        policy = apply_rules(rules, states)
        reachable_states = mdp.find_reachable_states(policy)
        is_correct = is_acceptable[np.arange(len(states)), policy]
        if is_correct[reachable_states].all():
            return rules
        corrected_policy = np.where(is_correct, policy, default_policy)
        new_states = [reachable_states, mdp.find_reachable_states(corrected_policy)]
        required_states = np.unique(np.concatenate([required_states, *new_states]))


def _prune_rules(
    mdp: TabularMDP,
    states: FloatArray,
    rules: list[DiscreteRule],
    min_return: float,
    deadline: float,
) -> list[DiscreteRule]:
    """Repeatedly remove the least useful rule, while the return stays at least `min_return`."""
    while len(rules) > 1 and get_time_excluding_compilation() < deadline:
        indices = range(len(rules) - 1)[-_MAX_REMOVAL_CANDIDATES:]
        candidates = [rules[:index] + rules[index + 1 :] for index in indices]
        returns = [
            mdp.compute_expected_return(apply_rules(candidate, states)) for candidate in candidates
        ]
        if max(returns) < min_return:
            break
        rules = candidates[int(np.argmax(returns))]
    return rules
