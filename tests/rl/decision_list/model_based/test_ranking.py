import pytest
from support.dynamics_models import make_constant_policy, make_tracking_adapter
from support.rl_environments import make_episode

from xcskit.rl.decision_list.model_based.ranking import Ranking, rank_policies
from xcskit.rl.decision_list.protocols import NO_POLICY_ID
from xcskit.rl.decision_list.replay_buffer import ReplayBuffer


class StubEvaluator:
    """Predicts that the return of a constant policy is its action."""

    def compute_mean_return(self, policy, seed, sample_factor):
        return policy[-1, 1, -1]

    def predict_returns(self, policy, initial_states):
        return [policy[-1, 1, -1]] * len(initial_states)


def rank_constants(model_returns, real_returns, candidate_ids=()):
    """Rank one policy per model return. `real_returns` maps a policy ID to a list of returns."""
    buffer = ReplayBuffer(make_tracking_adapter())
    for policy_id, returns in {NO_POLICY_ID: [0], **real_returns}.items():
        for episode_return in returns:
            buffer.add_episode(make_episode([0, 0], [0], [episode_return]), policy_id)
    policies = [make_constant_policy(value) for value in model_returns]
    return rank_policies(policies, candidate_ids, StubEvaluator(), buffer, warmup_steps=1)


def test_ranking_is_empty_without_policies():
    assert rank_constants([], {}) == Ranking([], [], 0)


def test_model_returns_decide_if_no_policy_has_real_episodes():
    ranking = rank_constants([1, 3, 2], {})
    assert ranking.policy_ids == [1, 2, 0]
    assert [policy[0, 1, -1] for policy in ranking.policies] == [3, 2, 1]


def test_policy_without_real_episodes_is_omitted_if_another_has_some():
    assert rank_constants([1, 9], {0: [1]}).policy_ids == [0]


def test_one_real_shortfall_demotes_a_policy():
    assert rank_constants([5, 10], {0: [5], 1: [0]}).policy_ids == [0, 1]


@pytest.mark.parametrize(("episode_count", "expected_ids"), [(1, [0, 1]), (5, [1, 0])])
def test_real_surplus_promotes_a_policy_only_if_it_recurs(episode_count, expected_ids):
    assert rank_constants([5, 0], {0: [5], 1: [10] * episode_count}).policy_ids == expected_ids


def test_only_the_candidates_and_the_newest_policies_are_ranked():
    ranking = rank_constants(range(20), {}, candidate_ids=[0])
    assert ranking.policy_ids == [*range(19, 10, -1), 0]


def test_model_error_is_relative_to_the_improvement_over_the_warmup():
    assert rank_constants([10], {0: [8, 8]}).model_error == pytest.approx(2 / 8)
