"""Fitting a `DynamicsModel` to transitions."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from xcskit._jit import get_time_excluding_compilation
from xcskit._utils.constants import MIN_MAGNITUDE
from xcskit._utils.typing import BoolArray, FloatArray, IntArray
from xcskit.rl.decision_list.model_based.dynamics import (
    ENSEMBLE_SIZE,
    NOISE_ROWS,
    DynamicsModel,
    predict_outputs,
)
from xcskit.rl.decision_list.model_based.regressor import (
    Regressor,
    enumerate_monomials,
    fit_regressor,
)
from xcskit.rl.decision_list.model_based.termination import (
    fit_terminal_reward,
    fit_termination_model,
)
from xcskit.rl.decision_list.replay_buffer import Transitions, subsample_rows
from xcskit.rl.rollout import EnvironmentAdapter

_MAX_GROUPS = 6  # up to this many discrete actions get a regressor each
_XCSF_TRIALS = 25_000  # per regressor, divided by the square root of the number of groups

# If less than this fraction of the steps are terminal, their reward is modeled separately.
_MAX_TERMINAL_FRACTION = 0.3
_MAX_TERMINAL_REWARD_ROWS = 2000  # the latest ones

_MAX_UNEXPLAINED_VARIANCE = 0.2  # above this fraction, a state element counts as unpredictable
_NOISE_PER_RELATIVE_ERROR = 2.0
_MAX_RELATIVE_NOISE = 0.5
_UNIT_CIRCLE_TOLERANCE = 1e-4


class _TrainingSet(NamedTuple):
    """Transitions as a regression problem. The last four fields are those of `DynamicsModel`.

    Attributes:
        inputs: Shape (step_count, input_count), scaled to [0, 1].
        targets: Shape (step_count, state_size + 1). The state change and the reward.
        groups: Shape (step_count,). The regressor group of each step's action.
        is_regular: Shape (step_count,). False for the terminal steps that regressors omit.
        centered_states: Shape (step_count, state_size + 1). The centered next states.
    """

    inputs: FloatArray
    targets: FloatArray
    groups: IntArray
    is_regular: BoolArray
    centered_states: FloatArray
    group_count: int
    choice_inputs: FloatArray
    input_low: FloatArray
    input_high: FloatArray


def fit_dynamics_model(
    transitions: Transitions,
    adapter: EnvironmentAdapter,
    evolve: bool,
    rng: np.random.Generator,
    deadline: float = math.inf,
) -> DynamicsModel:
    """Fit the regressors, the termination model and the noise model.

    Args:
        transitions: At least one step, in chronological order.
        adapter: Describes the actions.
        evolve: Whether XCSF runs its genetic algorithm.
        rng: The source of all randomness.
        deadline: After this value of `get_time_excluding_compilation()`, each remaining regressor
            is only its polynomial.
    """
    states = np.vstack([transitions.observations, transitions.next_observations])
    state_size = states.shape[1]
    data = _make_training_set(transitions, states, adapter)
    input_count = len(data.input_low)
    monomials = enumerate_monomials(input_count, data.is_regular.sum() / data.group_count)
    ensemble = _fit_ensemble(data, monomials, evolve, rng, deadline)
    model = DynamicsModel(
        group_count=data.group_count,
        choice_inputs=data.choice_inputs,
        input_low=data.input_low,
        input_high=data.input_high,
        match_index=ensemble.match_index,
        rule_fitness=ensemble.rule_fitness,
        rule_weights=ensemble.rule_weights,
        trend_weights=ensemble.trend_weights,
        monomials=monomials,
        angle_pairs=find_angle_pairs(states),
        termination_weights=fit_termination_model(data.centered_states, transitions.is_terminal),
        terminal_reward_weights=np.zeros(state_size + 1),
        additive_noise=np.zeros((NOISE_ROWS, state_size)),
        relative_noise=np.zeros((NOISE_ROWS, state_size)),
        state=np.zeros(state_size),
        inputs=np.zeros(input_count + 1, np.float32),
        outputs=np.zeros(ensemble.rule_weights.shape[-1], np.float32),
        bucket_indices=np.zeros(input_count, np.int64),
        monomial_values=np.ones(len(monomials), np.float32),
    )

    def compute_residuals(rows: IntArray) -> FloatArray:
        return data.targets[rows] - predict_outputs(model, data.inputs[rows], data.groups[rows])

    noise_rows = rng.choice(np.flatnonzero(data.is_regular), NOISE_ROWS)
    residuals = compute_residuals(noise_rows)[:, :state_size]
    changes = data.targets[noise_rows, :state_size]
    additive_noise, relative_noise = fit_noise_model(residuals, changes, states, rng)
    model = model._replace(additive_noise=additive_noise, relative_noise=relative_noise)

    terminal_rows = np.flatnonzero(~data.is_regular)[-_MAX_TERMINAL_REWARD_ROWS:]
    if not len(terminal_rows):
        return model
    extra_rewards = compute_residuals(terminal_rows)[:, -1]
    reward_weights = fit_terminal_reward(data.centered_states[terminal_rows], extra_rewards)
    return model._replace(terminal_reward_weights=reward_weights)


def find_angle_pairs(states: FloatArray) -> IntArray:
    """Return the pairs of columns of `states` whose squares sum to 1, shape (pair_count, 2)."""
    squares = np.square(subsample_rows(states))
    pairs = [
        pair
        for pair in itertools.combinations(range(states.shape[1]), 2)
        if abs(squares[:, pair].sum(axis=1) - 1).max() < _UNIT_CIRCLE_TOLERANCE
    ]
    return np.array(pairs, np.int64).reshape(-1, 2)


def fit_noise_model(
    residuals: FloatArray, changes: FloatArray, states: FloatArray, rng: np.random.Generator
) -> tuple[FloatArray, FloatArray]:
    """Return the additive noise and the relative noise, both shaped like `residuals`.

    An unpredictable state element gets its residuals as additive noise. Any other gets Gaussian
    relative noise, in proportion to the relative error of its predicted change.

    Args:
        residuals: Shape (row_count, state_size). The errors of the predicted state changes.
        changes: The true state changes of the same rows.
        states: All observed states.
        rng: Draws the relative noise.
    """
    variances = np.minimum(changes.var(axis=0), states.var(axis=0))
    is_unpredictable = residuals.var(axis=0) > _MAX_UNEXPLAINED_VARIANCE * variances
    relative_errors = abs(residuals).mean(axis=0) / (abs(changes).mean(axis=0) + MIN_MAGNITUDE)
    noise_scales = np.minimum(
        _NOISE_PER_RELATIVE_ERROR * relative_errors * ~is_unpredictable, _MAX_RELATIVE_NOISE
    )
    additive_noise = np.ascontiguousarray(residuals * is_unpredictable)
    return additive_noise, rng.normal(size=residuals.shape) * noise_scales


def _make_training_set(
    transitions: Transitions, states: FloatArray, adapter: EnvironmentAdapter
) -> _TrainingSet:
    """Convert `transitions` to regression data for the dynamics model.

    The inputs are observations and actions, scaled by the ranges of `states` and of the action
    space. The targets are the state changes, followed by the reward.
    """
    step_count, state_size = transitions.observations.shape
    choice_count = len(adapter.choices)
    group_count = 1
    groups = np.zeros(step_count, int)
    choice_inputs = adapter.choices.astype(float, order="C")
    action_inputs = transitions.actions
    if choice_count:
        choice_indices = transitions.actions[:, 0].astype(int)
        if 1 < choice_count <= _MAX_GROUPS:  # the action selects a regressor, and is not an input
            group_count = choice_count
            groups = choice_indices
            choice_inputs = np.zeros((choice_count, 0))
        action_inputs = choice_inputs[choice_indices]

    action_input_count = action_inputs.shape[1]
    low = np.append(states.min(axis=0), adapter.action_low[:action_input_count])
    high = np.append(states.max(axis=0), adapter.action_high[:action_input_count])
    high = np.maximum(high, low + 1e-9 * (abs(low) + 1e-30))  # so that no range is 0
    ranges = high - low
    next_states = transitions.next_observations
    centered_states = 2 * (next_states - low[:state_size]) / ranges[:state_size] - 1

    targets = np.column_stack([next_states - transitions.observations, transitions.rewards])
    if transitions.is_terminal.all():  # no episode has a second step, so only rewards matter
        targets[:, :state_size] = 0
    is_termination_rare = transitions.is_terminal.mean() < _MAX_TERMINAL_FRACTION
    return _TrainingSet(
        inputs=(np.hstack([transitions.observations, action_inputs]) - low) / ranges,
        targets=targets,
        groups=groups,
        is_regular=~transitions.is_terminal if is_termination_rare else np.ones(step_count, bool),
        centered_states=np.column_stack([centered_states, np.ones(step_count)]),
        group_count=group_count,
        choice_inputs=choice_inputs,
        input_low=low,
        input_high=high,
    )


def _fit_ensemble(
    data: _TrainingSet, monomials: IntArray, evolve: bool, rng: np.random.Generator, deadline: float
) -> Regressor:
    """Fit a regressor for each ensemble member and group, and stack their arrays."""
    max_trials = _XCSF_TRIALS / math.sqrt(data.group_count)
    regressors = []
    for _, group in itertools.product(range(ENSEMBLE_SIZE), range(data.group_count)):
        is_selected = data.is_regular & (data.groups == group)
        if not is_selected.any():  # an untried action is modeled by all the others
            is_selected = data.is_regular
        inputs = data.inputs[is_selected]
        targets = data.targets[is_selected]
        trial_limit = max_trials if get_time_excluding_compilation() < deadline else 0
        regressors.append(fit_regressor(inputs, targets, monomials, trial_limit, evolve, rng))
    return Regressor(*map(np.array, zip(*regressors)))
