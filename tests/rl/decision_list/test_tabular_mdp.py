"""The sparse solver is compared with dense references that follow the textbook definitions."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xcskit.rl.decision_list.tabular_mdp import TERMINAL_STATE, TabularMDP, TransitionStatistics

END = TERMINAL_STATE
few_examples = settings(max_examples=20)


def build_mdp(samples, start_states=(0,), shape=(3, 2), discount=0.5):
    """Return the MDP of a list of (state, action, next state, reward) samples."""
    sums = defaultdict(lambda: np.zeros(3))
    for state, action, next_state, reward in samples:
        sums[state, action, next_state] += (1, reward, reward**2)
    statistics = TransitionStatistics(
        np.array(list(sums)),
        np.array(list(sums.values())),
        np.array(list(Counter(start_states).items())),
    )
    return TabularMDP(statistics, *shape, discount)


@dataclass
class RandomProblem:
    """Samples in which every action is tried in every state, their MDP, and its dense arrays."""

    samples: list
    start_states: list
    mdp: TabularMDP
    probabilities: np.ndarray  # shape (state, action, next state); the remainder terminates
    rewards: np.ndarray
    policy: np.ndarray  # an arbitrary one


@st.composite
def generate_problems(draw):
    shape = (draw(st.integers(1, 6)), draw(st.integers(1, 4)))
    discount = draw(st.sampled_from([0, 0.5, 0.9]))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    samples = []
    probabilities = np.zeros((*shape, shape[0]))
    rewards = np.zeros(shape)
    for state, action in np.ndindex(shape):
        count = rng.integers(1, 4)
        for next_state, reward in zip(
            rng.integers(END, shape[0], size=count), rng.normal(size=count)
        ):
            samples.append((state, action, next_state, reward))
            rewards[state, action] += reward / count
            if next_state != END:
                probabilities[state, action, next_state] += 1 / count
    start_states = rng.integers(shape[0], size=3).tolist()
    mdp = build_mdp(samples, start_states, shape, discount)
    policy = rng.integers(shape[1], size=shape[0])
    return RandomProblem(samples, start_states, mdp, probabilities, rewards, policy)


def run_value_iteration(problem, policy=None):
    """Return the action values of `policy`, or the optimal ones."""
    q_values = np.zeros_like(problem.rewards)
    for _ in range(300):
        values = q_values.max(axis=1) if policy is None else q_values[range(len(policy)), policy]
        q_values = problem.rewards + problem.mdp.discount * problem.probabilities @ values
    return q_values


@settings(max_examples=60)
@given(generate_problems())
def test_compute_q_values_agrees_with_value_iteration(problem):
    q_values = problem.mdp.compute_q_values(problem.mdp.rewards)
    np.testing.assert_allclose(q_values, run_value_iteration(problem), atol=1e-8)


@few_examples
@given(generate_problems())
def test_compute_expected_return_agrees_with_iterative_policy_evaluation(problem):
    q_values = run_value_iteration(problem, problem.policy)
    expected = np.mean([q_values[state, problem.policy[state]] for state in problem.start_states])
    assert problem.mdp.compute_expected_return(problem.policy) == pytest.approx(expected, abs=1e-8)


@few_examples
@given(generate_problems())
def test_compute_standard_errors_agrees_with_the_sampled_backups(problem):
    q_values = run_value_iteration(problem)
    backups = defaultdict(list)
    for state, action, next_state, reward in problem.samples:
        next_value = 0 if next_state == END else q_values[next_state].max()
        backups[state, action].append(reward + problem.mdp.discount * next_value)
    expected = [np.std(values) / len(values) ** 0.5 for values in backups.values()]
    actual = problem.mdp.compute_standard_errors(q_values).ravel()
    np.testing.assert_allclose(actual, expected, atol=1e-4)


@few_examples
@given(generate_problems())
def test_find_reachable_states_agrees_with_the_transitive_closure(problem):
    expected = set(problem.start_states)
    for _ in problem.policy:
        for state in list(expected):
            expected.update(np.flatnonzero(problem.probabilities[state, problem.policy[state]]))
    assert problem.mdp.find_reachable_states(problem.policy).tolist() == sorted(expected)


@few_examples
@given(generate_problems())
def test_optimistic_q_values_exceed_the_optimal_ones(problem):
    assert (problem.mdp.compute_optimistic_q_values() > run_value_iteration(problem)).all()


def test_optimistic_q_values_favor_the_less_tried_action():
    mdp = build_mdp([(0, 0, END, 1.0)] * 10 + [(0, 1, END, 1.0)], shape=(1, 2))
    assert mdp.compute_optimistic_q_values()[0] == pytest.approx([1.01, 1.1])


def test_optimistic_q_values_lead_to_a_state_that_was_never_acted_in():
    mdp = build_mdp([(0, 0, END, 1.0), (0, 1, 1, 0.0)], shape=(2, 2))
    assert mdp.compute_optimistic_q_values()[0].argmax() == 1


def test_untried_action_is_as_bad_as_the_worst_reward_forever():
    mdp = build_mdp([(0, 0, 1, -3.0), (1, 0, END, 1.0)], shape=(2, 2), discount=0.5)
    assert mdp.rewards.tolist() == [[-3, -8], [1, -8]]


def test_untried_single_step_action_gets_the_mean_only_in_a_rarely_visited_state():
    mdp = build_mdp([(0, 0, END, 4.0), (1, 0, END, 2.0), (1, 0, END, 2.0)], shape=(2, 2))
    assert mdp.rewards.tolist() == [[4, 3], [2, -8]]


def test_reward_range_is_one_if_all_rewards_are_zero():
    assert build_mdp([(0, 0, END, 0.0)]).reward_range == 1


@pytest.mark.parametrize(("rewards", "expected"), [((0.1, 0.1, 0.1), 0), ((-2.0, 2.0), 2)])
def test_estimate_return_deviation_is_that_of_a_single_reward(rewards, expected):
    mdp = build_mdp([(0, 0, END, reward) for reward in rewards], shape=(1, 1))
    q_values = mdp.compute_q_values(mdp.rewards)
    assert mdp.estimate_return_deviation(np.array([0]), q_values) == expected
