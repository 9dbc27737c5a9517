"""The operators of policy search: restarts, CMA-ES, growth and simplification."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
lazy from cmaes import CMA  # takes half a second to import, and an agent that only acts skips it

from xcskit._jit import get_time_excluding_compilation
from xcskit._utils.typing import FloatArray
from xcskit.rl.decision_list.policy import MAX_RULES, PolicyScaler, substitute_parameters

# Maps (raw policies, seed, sample_factor) to scores of shape (policy_count, trial_count), to
# maximize. `seed` selects the trials, and `sample_factor` multiplies their default number.
type Objective = Callable[[FloatArray, int, float], FloatArray]

_POPULATION_SIZE = 16
_MIN_CMA_DIMENSIONS = 2
_SAMPLE_SIZE = 80  # random policies, of which the best is tuned
_NEW_RULE_INTERCEPT_RANGE = (-2, 0)  # negative, so that a new rule matches a minority of states
_FINAL_SELECTION_SAMPLE_FACTOR = 4

_SIMPLIFICATION_SAMPLE_FACTOR = 8
_MAX_PRUNED_WEIGHTS = 60  # only this many weights, the smallest, are tried at 0
_SIGNIFICANT_DIGITS = (2, 3, 4, 6)  # tried in turn
_MAX_SIGNIFICANT_DIGITS = 12

type _ScoreFunction = Callable[[list[FloatArray]], FloatArray]  # one mean score per policy


@dataclass(frozen=True)
class PolicySearch:
    """Operators that take and return raw policies.

    Attributes:
        scaler: Defines the standardized space in which policies are sampled and tuned.
        objective: The score to maximize.
        rng: The source of all randomness.
        deadline: After this value of `get_time_excluding_compilation()`, tuning stops at once.
    """

    scaler: PolicyScaler
    objective: Objective
    rng: np.random.Generator
    deadline: float = math.inf

    @property
    def max_rules(self) -> int:
        """A continuous action has weights of its own, so its policy gets one rule fewer."""
        return MAX_RULES if self.scaler.is_discrete else MAX_RULES - 1

    def is_timed_out(self) -> bool:
        """Return whether the deadline has passed."""
        return get_time_excluding_compilation() >= self.deadline

    def run_restart(self) -> FloatArray:
        """Return the best of a sample of random policies, after brief tuning."""
        rule_count = int(self.rng.integers(self.scaler.min_rules, self.max_rules + 1))
        sample = [self.scaler.sample_policy(rule_count, self.rng) for _ in range(_SAMPLE_SIZE)]
        best = self._select_best(self.scaler.to_raw(np.array(sample)), sample_factor=0.5)
        return self.tune_policy(best, sigma=0.5, generations=20)

    def add_rule(self, policy: FloatArray) -> FloatArray:
        """Insert the best of many random rules, and tune. A full `policy` first loses one."""
        if len(policy) >= self.max_rules:
            policy = np.delete(policy, self.rng.integers(len(policy) - 1), axis=0)
        rules = np.array([self.scaler.sample_policy(2, self.rng)[0] for _ in range(_SAMPLE_SIZE)])
        rules[:, 0, -1] = self.rng.uniform(*_NEW_RULE_INTERCEPT_RANGE, len(rules))
        positions = self.rng.integers(len(policy), size=len(rules))
        extended_policies = [
            np.insert(policy, position, rule, axis=0)
            for position, rule in zip(positions, self.scaler.to_raw(rules))
        ]
        best = self._select_best(np.array(extended_policies), sample_factor=1)
        return self.tune_policy(best, sigma=0.2, generations=20)

    def tune_policy(
        self, policy: FloatArray, sigma: float, generations: int, sample_factor: float = 1
    ) -> FloatArray:
        """Optimize the parameters of `policy` by CMA-ES.

        Args:
            policy: The initial mean.
            sigma: The initial step size, in standardized units.
            generations: The maximum number of generations.
            sample_factor: Passed to the objective.

        Returns:
            The best of `policy`, the final mean, and the last generation's best sample.
        """
        standardized = self.scaler.to_standardized(policy)
        is_free = self.scaler.get_free_mask(len(policy))
        if is_free.sum() < _MIN_CMA_DIMENSIONS:
            return policy

        def make_policies(solutions: FloatArray) -> FloatArray:
            return self.scaler.to_raw(substitute_parameters(standardized, is_free, solutions))

        optimizer = CMA(
            standardized[is_free], sigma, seed=self._sample_seed(), population_size=_POPULATION_SIZE
        )
        for _ in range(generations):
            solutions = np.array([optimizer.ask() for _ in range(_POPULATION_SIZE)])
            scores = self._score_policies(make_policies(solutions), sample_factor)
            if np.ptp(scores) == 0 or self.is_timed_out():
                break
            optimizer.tell(list(zip(solutions, -scores)))
        finalists = make_policies(np.array([optimizer.mean, solutions[scores.argmax()]]))
        return self._select_best(np.array([policy, *finalists]), _FINAL_SELECTION_SAMPLE_FACTOR)

    def simplify_policy(self, policy: FloatArray, tolerance: float) -> FloatArray:
        """Remove rules, weights and digits from `policy`, losing at most `tolerance` in score."""
        seed = self._sample_seed()

        def score_policies(policies: list[FloatArray]) -> FloatArray:
            return self.objective(np.array(policies), seed, _SIMPLIFICATION_SAMPLE_FACTOR).mean(
                axis=1
            )

        min_score = score_policies([policy])[0] - tolerance
        policy = _prune_rules(policy, score_policies, min_score)
        policy = self._prune_weights(policy, score_policies, min_score)
        policy = _prune_rules(policy, score_policies, min_score)
        for digits in _SIGNIFICANT_DIGITS:
            rounded = self.scaler.round_policy(policy, digits)
            if score_policies([rounded])[0] >= min_score:
                return rounded
        return self.scaler.round_policy(policy, _MAX_SIGNIFICANT_DIGITS)

    def _sample_seed(self) -> int:
        return int(self.rng.integers(2**31))

    def _score_policies(self, policies: FloatArray, sample_factor: float) -> FloatArray:
        """Return each policy's mean score on a new set of trials."""
        return self.objective(policies, self._sample_seed(), sample_factor).mean(axis=1)

    def _select_best(self, policies: FloatArray, sample_factor: float) -> FloatArray:
        return policies[self._score_policies(policies, sample_factor).argmax()]

    def _prune_weights(
        self, policy: FloatArray, score_policies: _ScoreFunction, min_score: float
    ) -> FloatArray:
        """Replace inputs by their means, in order of standardized weight, while the score holds."""
        magnitudes = abs(self.scaler.to_standardized(policy))
        is_prunable = self.scaler.get_free_mask(len(policy))[..., :-1] & (policy[..., :-1] != 0)
        indices = np.argwhere(is_prunable).tolist()
        indices.sort(key=lambda index: magnitudes[tuple(index)])
        for rule, row, column in indices[:_MAX_PRUNED_WEIGHTS]:
            pruned = policy.copy()
            pruned[rule, row, -1] += policy[rule, row, column] * self.scaler.means[column]
            pruned[rule, row, column] = 0
            if score_policies([pruned])[0] >= min_score:
                policy = pruned
        return policy


def _prune_rules(
    policy: FloatArray, score_policies: _ScoreFunction, min_score: float
) -> FloatArray:
    """Repeatedly remove the least useful rule, while the score stays at least `min_score`."""
    while len(policy) > 1:
        candidates = [np.delete(policy, index, axis=0) for index in range(len(policy))]
        scores = score_policies(candidates)
        if not scores.max() >= min_score:  # this also stops at NaN
            break
        policy = candidates[scores.argmax()]
    return policy
