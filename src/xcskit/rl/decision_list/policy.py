"""Linear decision lists as arrays of parameters, for policy search.

A policy has shape (rule_count, 1 + action_size, input_count + 1). Each row is an affine function of
the observation, with its intercept last. Row 0 of a rule is its condition, `w @ x + b > 0`, and is
ignored in the last rule. The other rows are the elements of its action. A discrete action is one
row, whose intercept is the choice index. A batch of policies has one more leading axis.

A raw policy uses the environment's units, and a standardized one uses those of a `PolicyScaler`.
"""

import numpy as np

from xcskit._utils.typing import BoolArray, FloatArray
from xcskit.rl.rollout import Action, EnvironmentAdapter, PolicyFunction
from xcskit.rules.terms import LinearFunction, Predicate, Rule

MAX_RULES = 4
_MIN_ACTION_HALF_RANGE = 1e-12
_RANDOM_INTERCEPT_SCALES = (0, 0.3, 1)  # each row of a random policy draws one


class PolicyScaler:
    """The space of standardized policies: z-scored observations, and actions in [-1, 1].

    Args:
        adapter: Describes the actions.
        observations: Shape (row_count, input_count). The sample that defines the z-scores.

    Attributes:
        is_discrete: Whether actions are discrete.
        min_rules: The fewest rules with which the action can depend on the observation.
        means: Mean of each input.
        deviations: Standard deviation of each input.
        row_scales: Shape (1 + action_size, 1). For each row of a rule, raw units per standardized
            unit: 1 for the condition, and half of the range for an action element.
    """

    def __init__(self, adapter: EnvironmentAdapter, observations: FloatArray) -> None:
        self.adapter = adapter
        self.is_discrete = adapter.action_spec.is_discrete
        self.min_rules = 2 if self.is_discrete else 1
        self.means = observations.mean(axis=0)
        deviations = observations.std(axis=0)
        # Dividing by infinity gives a constant input a raw weight of 0.
        self._divisors = np.where(deviations > 0, deviations, np.inf)
        self.deviations = np.where(np.isinf(self._divisors), 0, deviations)

        # With bounds of -1 and 1, the scaling leaves a choice index unchanged.
        low = np.array([-1.0]) if self.is_discrete else adapter.action_low
        high = np.array([1.0]) if self.is_discrete else adapter.action_high
        half_ranges = np.maximum((high - low) / 2, _MIN_ACTION_HALF_RANGE)
        self.row_scales = np.append(1, half_ranges)[:, None]
        self._row_offsets = np.append(0, (high + low) / 2)

    def to_raw(self, policies: FloatArray) -> FloatArray:
        """Convert a standardized policy, or a batch of them, to the environment's units."""
        raw = policies * self.row_scales
        raw[..., :-1] /= self._divisors
        raw[..., -1] += self._row_offsets - raw[..., :-1] @ self.means
        return raw

    def to_standardized(self, policies: FloatArray) -> FloatArray:
        """Invert `to_raw`, and scale each condition so that its weights have a norm of 1."""
        standardized = policies.copy()
        standardized[..., -1] -= self._row_offsets - policies[..., :-1] @ self.means
        standardized[..., :-1] *= self.deviations
        standardized /= self.row_scales
        norms = np.linalg.norm(standardized[..., 0, :-1], axis=-1, keepdims=True)
        standardized[..., 0, :] /= np.where(norms > 0, norms, 1)
        return standardized

    def get_free_mask(self, rule_count: int) -> BoolArray:
        """Return which parameters of a policy of `rule_count` rules a search may vary."""
        is_free = np.ones((rule_count, 1 + self.adapter.action_size, len(self.means) + 1), bool)
        is_free[-1, 0] = False
        is_free[:, 1:] = not self.is_discrete
        return is_free

    def sample_policy(self, rule_count: int, rng: np.random.Generator) -> FloatArray:
        """Draw a standardized policy of `rule_count` rules. Many of its rows are sparse."""
        is_free = self.get_free_mask(rule_count)
        row_shape = is_free.shape[:2]
        input_count = len(self.means)
        densities = rng.choice([1 / input_count, 2 / input_count, 1], (*row_shape, 1))
        policy = rng.normal(size=is_free.shape)

        magnitudes = abs(policy[..., :-1])
        is_largest = magnitudes == magnitudes.max(axis=-1, keepdims=True)
        is_extra = rng.random(is_largest.shape) < densities - 1 / input_count
        policy[..., :-1] *= is_largest | is_extra
        policy[..., -1] *= rng.choice(_RANDOM_INTERCEPT_SCALES, row_shape)
        policy[:, 0] /= np.linalg.norm(policy[:, 0, :-1], axis=-1, keepdims=True)
        policy *= is_free

        if self.is_discrete:
            # Nonzero increments give consecutive rules different choices.
            choice_count = len(self.adapter.choices)
            increments = 1 + rng.integers(max(choice_count - 1, 1), size=rule_count)
            policy[:, 1, -1] = (np.cumsum(increments) + rng.integers(choice_count)) % choice_count
        return policy

    def round_policy(self, policy: FloatArray, digits: int) -> FloatArray:
        """Round a raw `policy` to `digits` significant digits.

        Each condition is first scaled so that its most influential input has a weight of 1 or -1.
        """
        policy = policy.copy()
        for condition in policy[:-1, 0]:
            main_input = abs(condition[:-1] * self.deviations).argmax()
            condition /= abs(condition[main_input]) or 1
        policy[-1, 0] = 0
        rounded = np.reshape([float(f"{value:.{digits}g}") for value in policy.flat], policy.shape)
        if self.is_discrete:
            rounded[:, 1:] = policy[:, 1:]
        return rounded + 0.0  # turns -0.0 into 0.0


def substitute_parameters(policy: FloatArray, is_free: BoolArray, values: FloatArray) -> FloatArray:
    """Return one copy of `policy` per row of `values`, which replaces its free parameters."""
    policies = np.repeat(policy[None], len(values), axis=0)
    policies[:, is_free] = values
    return policies


def compute_actions(policies: FloatArray, observations: FloatArray) -> FloatArray:
    """Return the unclipped action of each raw policy of a batch for each row of `observations`.

    The result has shape (policy_count, action_size, row_count).
    """
    values = policies[..., :-1] @ observations.T + policies[..., -1:]
    is_match = values[:, :, 0] > 0
    is_match[:, -1] = True
    first_matches = is_match.argmax(axis=1)
    return np.take_along_axis(values, first_matches[:, None, None], axis=1)[:, 0, 1:]


def make_policy_function(policy: FloatArray, adapter: EnvironmentAdapter) -> PolicyFunction:
    """Return a function that acts by the first matching, unmasked rule of a raw `policy`."""
    weights = policy[..., :-1].copy()
    intercepts = policy[..., -1]
    last_index = len(policy) - 1

    def select_action(observation: FloatArray, mask: BoolArray | None) -> Action:
        rule_values = (weights @ observation + intercepts).tolist()
        for index, (condition_value, *action) in enumerate(rule_values):
            if condition_value > 0 or index == last_index:
                if not adapter.action_spec.is_discrete:
                    return np.minimum(np.maximum(action, adapter.action_low), adapter.action_high)
                if mask is None or mask[int(action[0])]:
                    return int(action[0])
        return np.argmax(np.asarray(mask))

    return select_action


def convert_to_terms(policy: FloatArray, adapter: EnvironmentAdapter) -> tuple[Rule, ...]:
    """Convert a raw `policy` to the terms of a `RuleSet`, omitting rules that can never act."""
    terms = []
    for index, rule in enumerate(policy):
        condition = _make_linear_function(rule[0])
        action = _convert_action(rule[1:], adapter)
        is_always_true = not condition.weights and condition.intercept > 0
        if is_always_true or index == len(policy) - 1:
            terms.append(Rule(action=action))
            break
        if condition.weights:
            terms.append(Rule((_make_predicate(condition),), action=action))
    return tuple(terms)


def _convert_action(rows: FloatArray, adapter: EnvironmentAdapter) -> tuple[LinearFunction, ...]:
    if adapter.action_spec.is_discrete:
        return tuple(LinearFunction(float(value)) for value in adapter.choices[int(rows[0, -1])])
    return tuple(map(_make_linear_function, rows))


def _make_linear_function(row: FloatArray) -> LinearFunction:
    weights = tuple((index, weight) for index, weight in enumerate(row[:-1].tolist()) if weight)
    return LinearFunction(float(row[-1]), weights)


def _make_predicate(condition: LinearFunction) -> Predicate:
    """Return the test `condition > 0`, written so that its first weight is positive."""
    weights = condition.weights
    first_input, first_weight = weights[0]
    lower_bound = upper_bound = None
    if first_weight < 0:  # the negated form differs only where the condition is exactly 0
        weights = tuple((index, -weight) for index, weight in weights)
        upper_bound = condition.intercept
    else:
        lower_bound = -condition.intercept
    if weights == ((first_input, 1),):
        weights = ()
    return Predicate(first_input, lower_bound=lower_bound, upper_bound=upper_bound, weights=weights)
