"""Scoring policies by rollouts in a dynamics model, and by their agreement with an expert."""

import math

import numpy as np

from xcskit._utils.constants import EPSILON
from xcskit._utils.typing import FloatArray, IntArray
from xcskit.rl.decision_list.config import DecisionListConfig
from xcskit.rl.decision_list.model_based.dynamics import ENSEMBLE_SIZE, simulate_policies
from xcskit.rl.decision_list.model_based.dynamics_fit import fit_dynamics_model
from xcskit.rl.decision_list.policy import PolicyScaler, compute_actions
from xcskit.rl.decision_list.replay_buffer import ReplayBuffer
from xcskit.rl.rollout import EnvironmentAdapter

# With `sample_factor=1`, a policy is scored on about this many steps, up to a rollout limit.
_STEPS_PER_EVALUATION = 500
_MAX_ROLLOUTS = 64
_RECENT_EPISODES = 20  # whose mean length is the expected length of a rollout

_MAX_HORIZON = 1000  # steps
_HORIZON_MARGIN = 200  # steps beyond twice the length of the longest real episode

_MAX_REAL_INITIAL_STATES = 5000
_INITIAL_STATE_COUNT = 4000
_BANDWIDTH_EXPONENT = -0.25  # the smoothing bandwidth is the sample size to this power

# The overhead of a simulation, in units of one simulated step.
_ROLLOUT_COST = 20
_POLICY_COST = 300

_IMITATION_WEIGHT = 0.05  # of agreement with an expert, in standard deviations of the return
_EXPERT_ROWS_PER_EVALUATION = 200  # with `sample_factor=1`
_MAX_IMITATION_SAMPLE_FACTOR = 10


class RolloutEvaluator:
    """Fits a dynamics model to `buffer`, and scores raw policies with it.

    `compute_returns` and `compute_agreement` are objectives for a `PolicySearch`. `deadline` is
    passed to `fit_dynamics_model`.

    Attributes:
        rng: The generator that fitted the model. The searches in it continue its stream.
        model: The dynamics model.
        scaler: Standardizes policies by the observations in the buffer.
        horizon: The maximum length of a rollout.
        cost: The work done so far, in simulated steps. It is a deterministic measure of time.
    """

    def __init__(
        self,
        buffer: ReplayBuffer,
        adapter: EnvironmentAdapter,
        config: DecisionListConfig,
        rng: np.random.Generator,
        deadline: float = math.inf,
    ) -> None:
        transitions = buffer.get_transitions()
        self.rng = rng
        self.model = fit_dynamics_model(transitions, adapter, config.evolve, rng, deadline)
        self.scaler = PolicyScaler(adapter, transitions.observations)
        self.cost = 0
        self._adapter = adapter
        self._initial_states = resample_states(
            buffer.initial_observations[-_MAX_REAL_INITIAL_STATES:], self.model.angle_pairs, rng
        )

        max_length = 2 * int(buffer.lengths.max()) + _HORIZON_MARGIN
        self.horizon = min(config.time_limit or _MAX_HORIZON, _MAX_HORIZON, max_length)
        expected_length = min(float(np.mean(buffer.lengths[-_RECENT_EPISODES:])), self.horizon)
        rollout_count = _STEPS_PER_EVALUATION / expected_length
        self._base_rollout_count = float(np.clip(rollout_count, ENSEMBLE_SIZE, _MAX_ROLLOUTS))

        self._expert_observations, self._expert_actions = buffer.get_expert_actions()
        self._imitation_weight = _IMITATION_WEIGHT * float(buffer.returns.std()) or 1.0

    @property
    def has_expert(self) -> bool:
        """Whether the buffer has any expert actions."""
        return len(self._expert_actions) > 0

    def sample_states(self, count: int, rng: np.random.Generator) -> FloatArray:
        """Draw `count` initial states, shape (count, state_size)."""
        return self._initial_states[rng.integers(len(self._initial_states), size=count)]

    def compute_returns(self, policies: FloatArray, seed: int, sample_factor: float) -> FloatArray:
        """Return the simulated returns, plus a small bonus for agreement with an expert.

        Args:
            policies: A batch of raw policies.
            seed: Selects the initial states, which are the same for all policies.
            sample_factor: Multiplies the default number of rollouts.

        Returns:
            Shape (policy_count, rollout_count).
        """
        rollouts_per_member = max(
            round(self._base_rollout_count * sample_factor / ENSEMBLE_SIZE), 1
        )
        states = self.sample_states(
            ENSEMBLE_SIZE * rollouts_per_member, np.random.default_rng(seed)
        )
        returns, _ = self.run_rollouts(policies, states)
        if self.has_expert:
            agreement = self.compute_agreement(policies, seed, sample_factor).mean(
                axis=1, keepdims=True
            )
            returns += self._imitation_weight * agreement
        return returns

    def compute_mean_return(self, policy: FloatArray, seed: int, sample_factor: float) -> float:
        """Return the mean of `compute_returns` for one policy."""
        return float(self.compute_returns(policy[None], seed, sample_factor).mean())

    def predict_returns(self, policy: FloatArray, initial_states: FloatArray) -> FloatArray:
        """Return the ensemble's mean return for `policy` from each row of `initial_states`."""
        returns, _ = self.run_rollouts(
            policy[None], np.repeat(initial_states, ENSEMBLE_SIZE, axis=0)
        )
        return returns.reshape(-1, ENSEMBLE_SIZE).mean(axis=1)

    def compute_agreement(
        self, policies: FloatArray, seed: int, sample_factor: float
    ) -> FloatArray:
        """Like `compute_returns`, but return the negated losses on a sample of expert actions.

        The loss is 0-1 for discrete actions, and the squared error in standardized units otherwise.
        """
        row_count = int(
            _EXPERT_ROWS_PER_EVALUATION * min(sample_factor, _MAX_IMITATION_SAMPLE_FACTOR)
        )
        rows = np.random.default_rng(seed).integers(len(self._expert_actions), size=row_count)
        actions = compute_actions(policies, self._expert_observations[rows])
        expected_actions = self._expert_actions[rows].T
        if self.scaler.is_discrete:
            return -np.asarray(actions[:, 0] != expected_actions[0], float)
        actions = actions.clip(
            self._adapter.action_low[:, None], self._adapter.action_high[:, None]
        )
        return -np.square((actions - expected_actions) / self.scaler.row_scales[1:]).sum(axis=1)

    def run_rollouts(
        self, policies: FloatArray, initial_states: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return the `returns` and `distances` of `simulate_policies`, and add to `cost`."""
        returns = np.zeros((len(policies), len(initial_states)))
        distances = np.zeros(len(policies))
        self.cost += simulate_policies(
            self.model,
            np.ascontiguousarray(policies),
            np.ascontiguousarray(initial_states),
            self.horizon,
            returns,
            distances,
        )
        self.cost += _ROLLOUT_COST * returns.size + _POLICY_COST * len(policies)
        return returns, distances


def resample_states(
    states: FloatArray, angle_pairs: IntArray, rng: np.random.Generator
) -> FloatArray:
    """Return a smoothed bootstrap of `states`, within their range.

    A policy that is fitted to only the real initial states may fail between them.

    Args:
        states: Shape (row_count, state_size).
        angle_pairs: Shape (pair_count, 2). Columns to project back onto the unit circle.
        rng: Draws the rows and the noise.
    """
    samples = states[rng.integers(len(states), size=_INITIAL_STATE_COUNT)]
    samples += (
        rng.normal(size=samples.shape) * states.std(axis=0) * len(states) ** _BANDWIDTH_EXPONENT
    )
    low = states.min(axis=0)
    high = states.max(axis=0)
    reflected = high - abs(high - low - abs(samples - low))  # at both ends of the range
    samples = reflected.clip(low, high)
    for pair in angle_pairs:
        samples[:, pair] /= np.linalg.norm(samples[:, pair], axis=1, keepdims=True) + EPSILON
    return samples
