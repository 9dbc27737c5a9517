import numpy as np
import pytest

from xcskit.rl.decision_list.policy_compression import compress_policy
from xcskit.rl.decision_list.rule_induction import DiscreteRule, apply_rules
from xcskit.rl.decision_list.tabular_mdp import TERMINAL_STATE, TabularMDP, TransitionStatistics


def build_bandit_mdp(mean_rewards, start_counts, variance=0.0):
    """Return a single-step MDP with 100 samples of each entry of the table `mean_rewards`."""
    means = np.array(mean_rewards, float)
    transitions = [(state, action, TERMINAL_STATE) for state, action in np.ndindex(means.shape)]
    sums = [(100, 100 * mean, 100 * (mean**2 + variance)) for mean in means.flat]
    starts = [(state, count) for state, count in enumerate(start_counts) if count]
    statistics = TransitionStatistics(np.array(transitions), np.array(sums), np.array(starts))
    return TabularMDP(statistics, *means.shape, discount=0.9)


def compress_mdp(mdp, expert_actions=None):
    states = np.arange(len(mdp.rewards), dtype=float)[:, None]
    return compress_policy(mdp, states, expert_actions or {}, np.random.default_rng(0))


@pytest.mark.parametrize("seed", range(8))
def test_rules_are_optimal_in_a_random_deterministic_mdp(seed):
    rng = np.random.default_rng(seed)
    states = np.array(list(np.ndindex(4, 4)), float)
    transitions = [(*pair, rng.integers(-1, 16)) for pair in np.ndindex(16, 3)]
    sums = [(1, reward, reward**2) for reward in rng.integers(3, size=len(transitions))]
    statistics = TransitionStatistics(
        np.array(transitions), np.array(sums, float), np.array([[0, 1]])
    )
    mdp = TabularMDP(statistics, 16, 3, discount=0.9)
    policy = apply_rules(compress_policy(mdp, states, {}, rng), states)
    optimal_return = mdp.compute_q_values(mdp.rewards)[0].max()
    assert mdp.compute_expected_return(policy) == pytest.approx(optimal_return)


def test_unreachable_state_gets_no_rule():
    mdp = build_bandit_mdp([[0, 1], [1, 0]], start_counts=[1, 0])
    assert compress_mdp(mdp) == [DiscreteRule({}, 1)]


@pytest.mark.parametrize(("variance", "expected_rule_count"), [(0, 2), (1, 1)])
def test_advantage_within_the_noise_gets_no_rule(variance, expected_rule_count):
    mdp = build_bandit_mdp([[0, 1], [1.001, 1]], [1, 1], variance)
    assert len(compress_mdp(mdp)) == expected_rule_count


@pytest.mark.parametrize(
    ("other_count", "expected_policy"), [(1, [0, 0, 0, 1, 1, 2]), (1000, [0, 0, 0, 2, 2, 2])]
)
def test_rule_is_pruned_only_if_its_states_are_rare(other_count, expected_policy):
    optimal_policy = np.array([0, 0, 0, 1, 1, 2])
    start_counts = np.where(optimal_policy == 1, 1, other_count)
    rules = compress_mdp(build_bandit_mdp(np.eye(3)[optimal_policy], start_counts, variance=1))
    assert apply_rules(rules, np.arange(6.0)[:, None]).tolist() == expected_policy


@pytest.mark.parametrize(("expert_action", "expected_action"), [(1, 1), (2, 0)])
def test_expert_action_is_taken_only_if_it_is_optimal(expert_action, expected_action):
    mdp = build_bandit_mdp([[1, 1, 0]], [1])
    assert compress_mdp(mdp, {0: expert_action}) == [DiscreteRule({}, expected_action)]


def test_rules_also_cover_a_state_that_only_their_own_action_reaches():
    # In state 0, actions 0 and 1 tie. Action 1 also suits state 1, but leads to state 2.
    rewards = {(0, 0, 1): 0, (0, 1, 2): 0, (1, 1, TERMINAL_STATE): 1, (2, 0, TERMINAL_STATE): 1}
    sums = np.array([(1, reward, reward**2) for reward in rewards.values()], float)
    statistics = TransitionStatistics(np.array(list(rewards)), sums, np.array([[0, 1]]))
    mdp = TabularMDP(statistics, 3, 2, discount=0.9)
    policy = apply_rules(compress_mdp(mdp), np.arange(3.0)[:, None])
    assert policy[1:].tolist() == [1, 0]
