"""Ranking policies by their return in the dynamics model, corrected by their real episodes."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xcskit._utils.constants import EPSILON
from xcskit._utils.typing import FloatArray
from xcskit.rl.decision_list.model_based.candidate_search import CANDIDATE_COUNT
from xcskit.rl.decision_list.model_based.rollout_evaluator import RolloutEvaluator
from xcskit.rl.decision_list.replay_buffer import ReplayBuffer

_MAX_RANKED_POLICIES = 3 * CANDIDATE_COUNT + 1  # three planning rounds, and the best before them
_MAX_EPISODES_PER_POLICY = 60  # the latest ones
_RANKING_SAMPLE_FACTOR = 64
_RULE_PENALTY = 1e-9  # per rule, as a fraction of the return; it only breaks ties

# The mean residual is shrunk toward 0 by this many pseudo-episodes. A real return below the model's
# takes effect at once, but one above it only if it recurs.
_POSITIVE_RESIDUAL_SHRINKAGE = 2
_NEGATIVE_RESIDUAL_SHRINKAGE = 0.3


class Ranking(NamedTuple):
    """The recent policies, best first.

    Attributes:
        policy_ids: Their IDs.
        policies: Their raw parameters.
        model_error: The median error of the model's mean returns for the newest candidates, as a
            fraction of the best policy's improvement over the warm-up episodes.
    """

    policy_ids: list[int]
    policies: list[FloatArray]
    model_error: float


def rank_policies(
    policies: Sequence[FloatArray],
    candidate_ids: Sequence[int],
    evaluator: RolloutEvaluator,
    buffer: ReplayBuffer,
    warmup_steps: int,
) -> Ranking:
    """Rank the current candidates and the newest other policies.

    A policy with no real episode is omitted, unless no policy has one.

    Args:
        policies: All raw policies, indexed by ID.
        candidate_ids: The IDs of the current candidates.
        evaluator: Simulates the policies.
        buffer: The real episodes.
        warmup_steps: The episodes that started before this step are the baseline return.
    """
    has_evaluated_policy = (buffer.policy_ids >= 0).any()
    newest_ids = dict.fromkeys([*candidate_ids, *reversed(range(len(policies)))])
    scores: dict[int, float] = {}
    errors = []
    real_returns = []
    for policy_id in itertools.islice(newest_ids, _MAX_RANKED_POLICIES):
        policy = policies[policy_id]
        episodes = np.flatnonzero(buffer.policy_ids == policy_id)[-_MAX_EPISODES_PER_POLICY:]
        if has_evaluated_policy and not len(episodes):
            continue
        predicted_returns = evaluator.predict_returns(policy, buffer.initial_observations[episodes])
        residual_sum = (buffer.returns[episodes] - predicted_returns).sum()
        shrinkage = (
            _POSITIVE_RESIDUAL_SHRINKAGE if residual_sum > 0 else _NEGATIVE_RESIDUAL_SHRINKAGE
        )
        correction = residual_sum / (len(episodes) + shrinkage)
        model_return = evaluator.compute_mean_return(
            policy, seed=0, sample_factor=_RANKING_SAMPLE_FACTOR
        )
        penalty = _RULE_PENALTY * abs(model_return) * len(policy)
        scores[policy_id] = model_return + correction - penalty
        errors.append(abs(residual_sum) / max(len(episodes), 1))
        real_returns.append(buffer.returns[episodes].mean() if len(episodes) else model_return)
    if not scores:
        return Ranking([], [], 0.0)

    improvement = max(real_returns) - buffer.returns[buffer.first_steps < warmup_steps].mean()
    model_error = float(np.median(errors[:CANDIDATE_COUNT]) / (abs(improvement) + EPSILON))
    ranked_ids = sorted(scores, key=lambda policy_id: -scores[policy_id])
    return Ranking(ranked_ids, [policies[policy_id] for policy_id in ranked_ids], model_error)
