"""The maximum-likelihood Markov decision process (MDP) of transition counts.

It is solved exactly by policy iteration. In this module a policy is an array of one action per
state, and a table has shape (state_count, action_count).
"""

import math
from typing import Any, NamedTuple

import numpy as np
import scipy  # its subpackages load on first use

from xcskit._utils.typing import FloatArray, IntArray

TERMINAL_STATE = -1  # the next state of a transition that terminates its episode

_MAX_ITERATIONS = 500
_MIN_IMPROVEMENT = 1e-10  # of a value, as a fraction of the reward range
_MIN_RELATIVE_VARIANCE = 1e-10  # a smaller fraction of the squared mean is rounding error

# These are multiples of the reward range.
_UNTRIED_ACTION_PENALTY = 2  # for a single-step problem, in a state that has been visited often
_COUNT_BONUS = 0.1  # divided by the number of times that an action has been tried
_UNEXPLORED_STATE_REWARD = 10  # for a state that has been reached, but never acted in

_CONFIDENCE_WIDTH = 2  # standard errors

type _SparseMatrix = Any  # SciPy has no type annotations


class TransitionStatistics(NamedTuple):
    """Sufficient statistics of the observed transitions.

    Attributes:
        transitions: Shape (transition_count, 3). Distinct (state, action, next state) triples.
        sums: Shape (transition_count, 3). Each triple's count, sum of rewards, and sum of squared
            rewards.
        start_counts: Shape (start_state_count, 2). Each start state and its number of episodes.
    """

    transitions: IntArray
    sums: FloatArray
    start_counts: IntArray


class TabularMDP:
    """An MDP that is estimated from at least one transition.

    An action that has never been tried in a state terminates the episode with a pessimistic reward.

    Attributes:
        discount: The discount factor, in [0, 1).
        counts: Table of the number of times that each action has been tried.
        is_tried: Table of whether that number is positive.
        rewards: Table of the mean rewards.
        reward_range: Width of the smallest interval that contains 0 and every transition's mean
            reward; or 1 if they are all 0.
        start_distribution: Shape (state_count,). Probability of starting in each state.
    """

    def __init__(
        self, statistics: TransitionStatistics, state_count: int, action_count: int, discount: float
    ) -> None:
        self.discount = discount
        self._shape = (state_count, action_count)
        states, actions, self._next_states = statistics.transitions.T
        self._transition_counts, self._reward_sums, self._squared_reward_sums = statistics.sums.T
        self._pair_indices = states * action_count + actions

        self.counts = self._sum_by_pair(self._transition_counts)
        self.is_tried = self.counts > 0
        self._transition_matrix = self._build_transition_matrix()
        mean_rewards = self._reward_sums / self._transition_counts
        self.reward_range = float(np.ptp(np.append(mean_rewards, 0))) or 1.0
        self.rewards = self._estimate_rewards()

        start_states, start_counts = statistics.start_counts.T
        self.start_distribution = np.zeros(state_count)
        self.start_distribution[start_states] = start_counts / start_counts.sum()

    def compute_q_values(self, rewards: FloatArray) -> FloatArray:
        """Return the table of optimal action values for `rewards`, by policy iteration."""
        q_values = np.where(self.is_tried, rewards, rewards.min() - self.reward_range)
        states = np.arange(len(rewards))
        policy = q_values.argmax(axis=1)
        min_improvement = _MIN_IMPROVEMENT * self.reward_range
        for _ in range(_MAX_ITERATIONS):
            state_values = self.evaluate_policy(policy, rewards)
            next_values = (self._transition_matrix @ state_values).reshape(self._shape)
            q_values = rewards + self.discount * next_values
            is_improvable = q_values.max(axis=1) > q_values[states, policy] + min_improvement
            if not is_improvable.any():
                break
            policy = np.where(is_improvable, q_values.argmax(axis=1), policy)
        return q_values

    def compute_optimistic_q_values(self) -> FloatArray:
        """Return upper confidence bounds on the action values, with bonuses for exploration.

        The bonus of an action falls as 1/n with its count (Kolter and Ng, 2009).
        """
        action_bonuses = _COUNT_BONUS / self.counts.clip(1)
        # A state with untried actions earns a bonus too, which decays with its visits.
        visits_per_action = self.counts.sum(axis=1) / self._shape[1]
        novelties = (~self.is_tried).any(axis=1) / (1 + visits_per_action)
        rewards = self.rewards + self.reward_range * (action_bonuses + novelties[:, None] ** 3)
        rewards[~self.is_tried.any(axis=1)] = self.reward_range * _UNEXPLORED_STATE_REWARD
        q_values = self.compute_q_values(rewards)
        upper_bounds = q_values + _CONFIDENCE_WIDTH * self.compute_standard_errors(q_values)
        return np.where(self.is_tried, upper_bounds, q_values)

    def evaluate_policy(self, policy: IntArray, rewards: FloatArray) -> FloatArray:
        """Solve the Bellman equation for each state's value under `policy` and table `rewards`."""
        policy_rewards = rewards[np.arange(len(policy)), policy]
        if not self._transition_matrix.nnz:
            return policy_rewards
        identity = scipy.sparse.eye_array(len(policy))
        system = identity - self.discount * self._select_transitions(policy)
        return np.atleast_1d(scipy.sparse.linalg.spsolve(system.tocsc(), policy_rewards))

    def compute_expected_return(self, policy: IntArray) -> float:
        """Return the expected discounted return of `policy` from the start distribution."""
        return float(self.start_distribution @ self.evaluate_policy(policy, self.rewards))

    def compute_standard_errors(self, q_values: FloatArray) -> FloatArray:
        """Return the table of the sampling errors of one Bellman backup of `q_values`."""
        return np.sqrt(self._compute_backup_variances(q_values) / self.counts.clip(1))

    def estimate_return_deviation(self, policy: IntArray, q_values: FloatArray) -> float:
        """Approximate the standard deviation of the return of `policy`, with values `q_values`."""
        variances = self.evaluate_policy(policy, self._compute_backup_variances(q_values))
        return math.sqrt(max(float(self.start_distribution @ variances), 0))

    def find_reachable_states(self, policy: IntArray) -> IntArray:
        """Return the sorted states that `policy` can reach from any start state."""
        root = len(policy)  # an extra node, with an edge to every start state
        root_edges = scipy.sparse.csr_array(self.start_distribution[None])
        graph = scipy.sparse.vstack([self._select_transitions(policy), root_edges]).tocsr()
        graph.resize((root + 1, root + 1))
        nodes, _ = scipy.sparse.csgraph.breadth_first_order(graph, root)
        return np.sort(nodes[1:])

    def _sum_by_pair(self, values: FloatArray) -> FloatArray:
        """Sum one value per transition into a table."""
        sums = np.bincount(self._pair_indices, values, math.prod(self._shape))
        return sums.astype(float, copy=False).reshape(self._shape)

    def _build_transition_matrix(self) -> _SparseMatrix:
        """Return the probabilities, shape (state_count * action_count, state_count)."""
        probabilities = self._transition_counts / self.counts.flat[self._pair_indices]
        is_nonterminal = self._next_states != TERMINAL_STATE
        coordinates = (self._pair_indices[is_nonterminal], self._next_states[is_nonterminal])
        shape = (self.counts.size, self._shape[0])
        return scipy.sparse.csr_array((probabilities[is_nonterminal], coordinates), shape)

    def _estimate_rewards(self) -> FloatArray:
        """Return the table of mean rewards, with a default for each untried action."""
        rewards = self._sum_by_pair(self._reward_sums) / self.counts.clip(1)
        if (self._next_states != TERMINAL_STATE).any():
            return np.where(self.is_tried, rewards, -self.reward_range / (1 - self.discount))
        # In a single-step problem, an untried action of a rarely visited state gets the mean
        # reward, so that one poor result favors the state's other actions.
        is_rarely_visited = self.counts.sum(axis=1, keepdims=True) < self._shape[1]
        penalty = -_UNTRIED_ACTION_PENALTY * self.reward_range
        defaults = np.where(is_rarely_visited, rewards[self.is_tried].mean(), penalty)
        return np.where(self.is_tried, rewards, defaults)

    def _select_transitions(self, policy: IntArray) -> _SparseMatrix:
        """Return the transition matrix of `policy`, shape (state_count, state_count)."""
        return self._transition_matrix[np.arange(len(policy)) * self._shape[1] + policy]

    def _compute_backup_variances(self, q_values: FloatArray) -> FloatArray:
        """Return the table of the variances of reward + discount * the next state's value."""
        state_values = np.append(q_values.max(axis=1), 0)  # TERMINAL_STATE indexes the 0
        next_values = self.discount * state_values[self._next_states]
        sums = self._reward_sums + self._transition_counts * next_values
        squared_sums = (
            self._squared_reward_sums
            + 2 * self._reward_sums * next_values
            + self._transition_counts * next_values**2
        )
        means = self._sum_by_pair(sums) / self.counts.clip(1)
        variances = self._sum_by_pair(squared_sums) / self.counts.clip(1) - means**2
        return np.where(variances > _MIN_RELATIVE_VARIANCE * means**2, variances, 0)
