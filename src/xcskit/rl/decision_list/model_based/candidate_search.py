"""The searches of one planning round, for policies to evaluate and for policies to explore with."""

import math
from collections.abc import Sequence

import numpy as np

from xcskit._utils.typing import FloatArray
from xcskit.rl.decision_list.model_based.dynamics import ENSEMBLE_SIZE
from xcskit.rl.decision_list.model_based.policy_search import PolicySearch
from xcskit.rl.decision_list.model_based.rollout_evaluator import RolloutEvaluator

CANDIDATE_COUNT = 3

_MAX_SIMULATED_STEPS = 10_000_000  # per search; fewer for a model with more inputs than below
_REFERENCE_INPUT_COUNT = 8
_WARM_START_COUNT = 2
_MAX_POOL_SIZE = 40
_MIN_POOL_SIZE_TO_GROW = 4  # a smaller pool gets only restarts
_MIN_POOL_SIZE_TO_CONVERGE = 6
# All policies of the pool are compared on the rollouts with this seed and sample factor.
_COMPARISON_SEED = 1
_COMPARISON_SAMPLE_FACTOR = 8
_SIMPLIFICATION_TOLERANCE = 0.02  # the loss allowed, in standard deviations of the return

_IMITATION_ATTEMPTS = 12
_IMITATION_RULE_PENALTY = 0.003  # in units of agreement with the expert

_EXPLORATION_POLICY_COUNT = 3
_EXPLORATION_SAMPLE_SIZE = 150


def find_candidates(
    evaluator: RolloutEvaluator, ranked_policies: Sequence[FloatArray], deadline: float = math.inf
) -> list[FloatArray]:
    """Return up to CANDIDATE_COUNT simplified raw policies that score well in the model.

    Args:
        evaluator: Scores policies, and supplies the random generator.
        ranked_policies: Earlier policies, best first, to start from.
        deadline: The value of `get_time_excluding_compilation()` at which to cut the search short.
    """
    search = PolicySearch(evaluator.scaler, evaluator.compute_returns, evaluator.rng, deadline)
    input_count = len(evaluator.model.input_low)
    max_cost = evaluator.cost + _MAX_SIMULATED_STEPS * min(_REFERENCE_INPUT_COUNT / input_count, 1)

    def score_policy(policy: FloatArray) -> float:
        return evaluator.compute_mean_return(policy, _COMPARISON_SEED, _COMPARISON_SAMPLE_FACTOR)

    pool = [_imitate_expert(evaluator, deadline)] if evaluator.has_expert else []
    pool += ranked_policies[:_WARM_START_COUNT]
    pool += [
        search.tune_policy(policy, sigma=0.15, generations=15, sample_factor=1.5) for policy in pool
    ]
    scores = [score_policy(policy) for policy in pool]
    while evaluator.cost < max_cost and len(pool) < _MAX_POOL_SIZE:
        if len(pool) >= _MIN_POOL_SIZE_TO_GROW and len(pool) % 2:
            pool.append(search.add_rule(pool[int(np.argmax(scores))]))
        else:
            pool.append(search.run_restart())
        scores.append(score_policy(pool[-1]))
        # If half of the pool ties for the best score, that is probably the maximum return.
        has_converged = len(pool) >= _MIN_POOL_SIZE_TO_CONVERGE and max(scores) == np.median(scores)
        if has_converged or search.is_timed_out():
            break

    best_indices = np.argsort(-np.array(scores), kind="stable")[:CANDIDATE_COUNT]
    best, *others = (pool[index] for index in best_indices)
    best = search.tune_policy(best, sigma=0.2, generations=30, sample_factor=3)
    best = search.tune_policy(best, sigma=0.05, generations=20, sample_factor=6)
    deviation = evaluator.compute_returns(
        best[None], _COMPARISON_SEED, _COMPARISON_SAMPLE_FACTOR
    ).std()
    tolerance = _SIMPLIFICATION_TOLERANCE * float(deviation)
    return [search.simplify_policy(policy, tolerance) for policy in (best, *others)]


def find_exploration_policies(evaluator: RolloutEvaluator) -> list[FloatArray]:
    """Return the random raw policies whose rollouts go farthest from the center of the data."""
    scaler = evaluator.scaler
    rng = evaluator.rng
    sample = [scaler.sample_policy(2, rng) for _ in range(_EXPLORATION_SAMPLE_SIZE)]
    policies = scaler.to_raw(np.array(sample))
    _, distances = evaluator.run_rollouts(policies, evaluator.sample_states(ENSEMBLE_SIZE, rng))
    return list(policies[np.argsort(-distances, kind="stable")[:_EXPLORATION_POLICY_COUNT]])


def _imitate_expert(evaluator: RolloutEvaluator, deadline: float) -> FloatArray:
    """Return a raw policy that reproduces the expert's actions (behavioral cloning)."""
    search = PolicySearch(evaluator.scaler, evaluator.compute_agreement, evaluator.rng, deadline)

    def tune_policy(policy: FloatArray) -> FloatArray:
        return search.tune_policy(policy, sigma=0.1, generations=40)

    def score_policy(policy: FloatArray) -> float:
        agreement = evaluator.compute_agreement(policy[None], seed=0, sample_factor=10).mean()
        return float(agreement) - _IMITATION_RULE_PENALTY * len(policy)

    best = tune_policy(search.run_restart())
    for attempt in range(1, _IMITATION_ATTEMPTS):
        if search.is_timed_out():
            break
        policy = search.add_rule(best) if attempt % 2 else search.run_restart()
        best = max(tune_policy(policy), best, key=score_policy)
    return search.simplify_policy(best, _IMITATION_RULE_PENALTY)
