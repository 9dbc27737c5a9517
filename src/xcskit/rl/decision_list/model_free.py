"""Model-free tuning of one policy by CMA-ES, with one episode per evaluation."""

import numpy as np
lazy from cmaes import CMA  # takes half a second to import, and an agent that only acts skips it

from xcskit._utils.concurrency import defer_interrupts
from xcskit._utils.typing import FloatArray
from xcskit.rl.decision_list.policy import PolicyScaler, substitute_parameters
from xcskit.rl.decision_list.replay_buffer import ReplayBuffer
from xcskit.rl.rollout import EnvironmentAdapter

OFFSPRING_POLICY_ID = -2  # of the episodes of CMA-ES samples
MEAN_POLICY_ID = -3  # of the episodes of the CMA-ES mean

_POPULATION_SIZE = 20
_INITIAL_SIGMA = 0.2
_SIGNIFICANT_DIGITS = 3

# In each cycle of episodes, one evaluates the mean. In the early cycles, another evaluates the
# initial policy, as a baseline.
_CYCLE_LENGTH = 10
_MEAN_POSITION = 9
_BASELINE_POSITION = 4
_BASELINE_PHASE_EPISODES = 200
_MIN_MEAN_EPISODES = 10  # before the mean is compared with the baseline


class ModelFreeTuner:
    """Tunes a policy's parameters on real returns.

    Its state is a function of its arguments and the returns in `buffer`, so it is never saved.

    Args:
        buffer: The caller records each episode here, with the ID from `select_policy`.
        adapter: Describes the actions.
        initial_policy: The raw policy to start from.
        initial_policy_id: The ID of that policy's episodes in `buffer`.
        first_episode: The index in `buffer` of the first episode of tuning.
        seed: The seed of CMA-ES.
    """

    def __init__(
        self,
        buffer: ReplayBuffer,
        adapter: EnvironmentAdapter,
        initial_policy: FloatArray,
        initial_policy_id: int,
        first_episode: int,
        seed: int,
    ) -> None:
        self.first_episode = first_episode
        self._buffer = buffer
        self._initial_policy = initial_policy
        self._initial_policy_id = initial_policy_id
        self._scaler = PolicyScaler(adapter, buffer.sample_observations())
        self._standardized_policy = self._scaler.to_standardized(initial_policy)
        self._is_free = self._scaler.get_free_mask(len(initial_policy))
        # CMA-ES needs at least two dimensions, so an unused one is appended.
        mean = np.append(self._standardized_policy[self._is_free], 0)
        self._optimizer = CMA(
            mean, _INITIAL_SIGMA, seed=seed % 2**31, population_size=_POPULATION_SIZE
        )
        self._offspring = self._sample_offspring()
        self._reported_count = 0  # of the offspring returns that the optimizer has received

    def select_policy(self) -> tuple[FloatArray, int]:
        """Return the raw policy for the next episode, and its ID."""
        offspring_index = self._update_optimizer()
        episode = self._buffer.episode_count - self.first_episode
        if episode % _CYCLE_LENGTH == _MEAN_POSITION:
            return self._make_policy(self._optimizer.mean), MEAN_POLICY_ID
        if episode % _CYCLE_LENGTH == _BASELINE_POSITION and episode < _BASELINE_PHASE_EPISODES:
            return self._initial_policy, self._initial_policy_id
        return self._make_policy(self._offspring[offspring_index]), OFFSPRING_POLICY_ID

    def get_best_policy(self) -> FloatArray:
        """Return the CMA-ES mean if its last quarter of episodes outscored the initial policy.

        Otherwise, return the initial policy.
        """
        mean_returns = self._buffer.get_policy_returns(MEAN_POLICY_ID)
        recent_returns = mean_returns[-max(len(mean_returns) // 4, _MIN_MEAN_EPISODES) :]
        baseline_returns = self._buffer.get_policy_returns(self._initial_policy_id)
        has_enough_episodes = len(recent_returns) >= _MIN_MEAN_EPISODES
        if has_enough_episodes and recent_returns.mean() > baseline_returns.mean():
            self._update_optimizer()
            return self._make_policy(self._optimizer.mean)
        return self._initial_policy

    def _update_optimizer(self) -> int:
        """Report each completed generation, and return the number evaluated of the current one."""
        returns = self._buffer.get_policy_returns(OFFSPRING_POLICY_ID)
        while len(returns) >= self._reported_count + _POPULATION_SIZE:
            with defer_interrupts():
                losses = -returns[self._reported_count :]
                self._optimizer.tell(list(zip(self._offspring, losses)))
                self._offspring = self._sample_offspring()
                self._reported_count += _POPULATION_SIZE
        return len(returns) - self._reported_count

    def _sample_offspring(self) -> FloatArray:
        return np.array([self._optimizer.ask() for _ in range(_POPULATION_SIZE)])

    def _make_policy(self, solution: FloatArray) -> FloatArray:
        """Convert a CMA-ES solution to a rounded raw policy."""
        policies = substitute_parameters(
            self._standardized_policy, self._is_free, solution[None, :-1]
        )
        return self._scaler.round_policy(self._scaler.to_raw(policies)[0], _SIGNIFICANT_DIGITS)
