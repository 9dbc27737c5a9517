"""The dynamics model, and compiled rollouts of policies in it. `dynamics_fit` builds the model.

A regressor predicts the state change and the reward from a state and an action. It is a polynomial
trend plus XCSF rules for the trend's residuals. A policy search would exploit the errors of one
regressor, so the model is an ensemble.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from xcskit._jit import component, count_trailing_zeros, entry_point, kernel
from xcskit._jit.arrays import copy_into, fill
from xcskit._utils.constants import EPSILON
from xcskit._utils.typing import FloatArray, IntArray

ENSEMBLE_SIZE = 6
BUCKET_COUNT = 64  # per input, in the index of matching rules
NOISE_ROWS = 256
OUTPUT_BLOCK_SIZE = 4  # `accumulate_product` is unrolled over this many outputs

_WORD_BITS = 64
_MAX_COMBINED_RULES = 4
_NOISE_STRIDE = 7  # rows between consecutive steps; coprime with NOISE_ROWS
_STATE_HASH_SCALE = 1e6
# The fraction of the terminal reward that is lost per step, so that a faster policy wins a tie.
_TIME_PENALTY = 1e-5

type Float32Array = NDArray[np.float32]


@component()
class DynamicsModel(NamedTuple):
    """An ensemble of regressors, a termination model and a noise model.

    The inputs are the state and then the action, scaled to [0, 1]. The outputs are the state change
    and then the reward, padded to a multiple of OUTPUT_BLOCK_SIZE. The centered state is the state
    scaled to [-1, 1], followed by a 1.

    Attributes:
        group_count: Regressors per ensemble member: one for each discrete action if there are few,
            and otherwise 1. A regressor's index is `member * group_count + group`.
        choice_inputs: The unscaled inputs of each discrete action. It has no columns if actions
            have separate regressors, and no rows if they are continuous.
        input_low: Minimum of each unscaled input.
        input_high: Maximum of each unscaled input.
        match_index: Shape (regressor, input, bucket, word). A bitset of the rules that match.
        rule_fitness: Shape (regressor, rule). Rules are sorted by decreasing fitness.
        rule_weights: Shape (regressor, rule, 1 + input, output). The intercept is first.
        trend_weights: Shape (regressor, monomial, output).
        monomials: Shape (monomial, 2). The earlier monomial and the input whose product this is.
            The first monomial is the constant 1.
        angle_pairs: Shape (pair, 2). State elements that are the sine and cosine of one angle.
        termination_weights: An upper triangular quadratic form of the centered state, which gives
            the log-odds of termination.
        terminal_reward_weights: Weights of the centered state for the extra reward at termination.
        additive_noise: Shape (NOISE_ROWS, state_size). Residuals of the unpredictable elements.
        relative_noise: The same shape. Perturbs the changes of the other elements, so that no
            policy can rely on exact timing.
        state: Scratch space, like the remaining fields, because kernels cannot allocate.
        inputs: A 1 and then the inputs; or the centered state.
        outputs: The predicted outputs.
        bucket_indices: The bucket of each input.
        monomial_values: The value of each monomial.
    """

    group_count: int
    choice_inputs: FloatArray
    input_low: FloatArray
    input_high: FloatArray

    match_index: IntArray
    rule_fitness: Float32Array
    rule_weights: Float32Array
    trend_weights: Float32Array
    monomials: IntArray

    angle_pairs: IntArray
    termination_weights: FloatArray
    terminal_reward_weights: FloatArray
    additive_noise: FloatArray
    relative_noise: FloatArray

    state: FloatArray
    inputs: Float32Array
    outputs: Float32Array
    bucket_indices: IntArray
    monomial_values: Float32Array


def predict_outputs(model: DynamicsModel, inputs: FloatArray, groups: IntArray) -> FloatArray:
    """Predict with the first ensemble member.

    Args:
        model: The dynamics model.
        inputs: Shape (row_count, input_count), scaled to [0, 1].
        groups: Shape (row_count,). The regressor group of each row's action.

    Returns:
        The state changes and rewards, shape (row_count, state_size + 1).
    """
    outputs = np.zeros((len(inputs), len(model.state) + 1))
    _predict_rows(model, np.ascontiguousarray(inputs), groups, outputs)
    return outputs


@entry_point
def _predict_rows(
    model: DynamicsModel, inputs: FloatArray, groups: IntArray, outputs: FloatArray
) -> None:
    for row in range(len(inputs)):
        copy_into(model.inputs[1:], inputs[row])
        combine_rules(model, groups[row])
        add_trend(model, groups[row])
        copy_into(outputs[row], model.outputs[: outputs.shape[1]])


@entry_point
def simulate_policies(
    model: DynamicsModel,
    policies: FloatArray,
    initial_states: FloatArray,
    horizon: int,
    returns: FloatArray,
    distances: FloatArray,
) -> int:
    """Roll out every policy from every initial state, and return the total number of steps.

    Args:
        model: The dynamics model. Rollout i uses ensemble member `i % ENSEMBLE_SIZE`.
        policies: A batch of raw policies, as described in `decision_list.policy`.
        initial_states: Shape (rollout_count, state_size).
        horizon: The maximum length of a rollout.
        returns: Output of shape (policy_count, rollout_count).
        distances: Shape (policy_count,). Incremented by the squared distance of each visited state
            from the center of the state range, with the range scaled to [-1, 1].
    """
    state = model.state
    centered_state = model.inputs
    state_size = len(state)
    step_count = 0
    for policy_index in range(len(policies)):
        for rollout in range(len(initial_states)):
            copy_into(state, initial_states[rollout])
            total_reward = 0.0
            distance = 0.0
            first_regressor = rollout % ENSEMBLE_SIZE * model.group_count
            # A hash of the initial state selects the noise, so that all policies get the same.
            first_noise_row = int(abs(state.sum()) % 1 * _STATE_HASH_SCALE) + rollout
            for step in range(horizon):
                regressor = first_regressor + apply_policy(model, policies[policy_index])
                combine_rules(model, regressor)
                add_trend(model, regressor)
                total_reward += model.outputs[state_size]
                step_count += 1
                advance_state(model, (first_noise_row + _NOISE_STRIDE * step) % NOISE_ROWS)
                center_state(model)
                for index in range(state_size):
                    distance += centered_state[index] * centered_state[index]
                if is_terminal(model):
                    for index in range(state_size + 1):
                        reward = model.terminal_reward_weights[index] * centered_state[index]
                        total_reward += reward * (1 - _TIME_PENALTY * step)
                    break
            returns[policy_index, rollout] = total_reward
            distances[policy_index] += distance
    return step_count


@kernel
def apply_policy(model: DynamicsModel, policy: FloatArray) -> int:
    """Set `model.inputs` to the state and the action of `policy`, and return the action's group."""
    state = model.state
    state_size = len(state)
    rule = 0
    while rule < len(policy) - 1 and evaluate_affine(policy[rule, 0], state) <= 0:
        rule += 1
    choice = int(policy[rule, 1, state_size]) if len(model.choice_inputs) else 0
    for index in range(len(model.input_low)):
        if index < state_size:
            value = state[index]
        elif len(model.choice_inputs):
            value = model.choice_inputs[choice, index - state_size]
        else:
            value = evaluate_affine(policy[rule, 1 + index - state_size], state)
        low = model.input_low[index]
        scaled_value = (value - low) / (model.input_high[index] - low)
        model.inputs[index + 1] = min(max(scaled_value, 0.0), 1.0)
    return choice if model.group_count > 1 else 0


@kernel
def evaluate_affine(coefficients: FloatArray, state: FloatArray) -> float:
    """Return `coefficients[:-1] @ state + coefficients[-1]`."""
    total = coefficients[len(state)]
    for index in range(len(state)):
        total += coefficients[index] * state[index]
    return float(total)


@kernel
def combine_rules(model: DynamicsModel, regressor: int) -> None:
    """Set `model.outputs` to the fitness-weighted mean of the fittest few matching rules."""
    match_index = model.match_index[regressor]
    bucket_indices = model.bucket_indices
    inputs = model.inputs
    outputs = model.outputs
    for index in range(len(bucket_indices)):
        bucket_indices[index] = min(int(inputs[index + 1] * BUCKET_COUNT), BUCKET_COUNT - 1)
    inputs[0] = 1.0
    fill(outputs, 0)
    total_fitness = np.float32(0)
    rule_count = 0
    for word in range(match_index.shape[2]):
        matches = -1  # all bits set
        for index in range(len(bucket_indices)):
            matches &= match_index[index, np.uint64(bucket_indices[index]), word]
        while matches and rule_count < _MAX_COMBINED_RULES:
            rule = np.uint64(_WORD_BITS * word + count_trailing_zeros(matches))
            matches &= matches - 1
            rule_count += 1
            fitness = model.rule_fitness[regressor, rule]
            total_fitness += fitness
            accumulate_product(outputs, model.rule_weights[regressor, rule], inputs, fitness)
        if rule_count == _MAX_COMBINED_RULES:
            break
    for index in range(len(outputs)):
        outputs[index] /= total_fitness


@kernel
def add_trend(model: DynamicsModel, regressor: int) -> None:
    """Add to `model.outputs` the polynomial, whose variables are the inputs scaled to [-1, 1]."""
    values = model.monomial_values
    monomials = model.monomials
    for index in range(1, len(values)):
        factor = 2 * model.inputs[monomials[index, 1] + np.uint32(1)] - 1
        values[index] = values[monomials[index, 0]] * factor
    accumulate_product(model.outputs, model.trend_weights[regressor], values, np.float32(1))


@kernel
def accumulate_product(
    sums: Float32Array, weights: Float32Array, vector: Float32Array, scale: np.float32
) -> None:
    """Compute `sums += scale * vector @ weights`, unrolled so that the sums stay in registers."""
    for start in range(0, len(sums), OUTPUT_BLOCK_SIZE):
        sum_0 = sum_1 = sum_2 = sum_3 = np.float32(0)
        for index in range(len(vector)):
            weight_block = weights[index, start:]
            sum_0 += weight_block[0] * vector[index]
            sum_1 += weight_block[1] * vector[index]
            sum_2 += weight_block[2] * vector[index]
            sum_3 += weight_block[3] * vector[index]
        sum_block = sums[start:]
        sum_block[0] += scale * sum_0
        sum_block[1] += scale * sum_1
        sum_block[2] += scale * sum_2
        sum_block[3] += scale * sum_3


@kernel
def advance_state(model: DynamicsModel, noise_row: int) -> None:
    """Add the predicted change and noise to `model.state`, and clip it to the observed range."""
    state = model.state
    additive_noise = model.additive_noise[noise_row]
    relative_noise = model.relative_noise[noise_row]
    for index in range(len(state)):
        change = model.outputs[index] * (1 + relative_noise[index])
        value = state[index] + change + additive_noise[index]
        state[index] = min(max(value, model.input_low[index]), model.input_high[index])
    for pair in model.angle_pairs:
        radius = math.sqrt(state[pair[0]] ** 2 + state[pair[1]] ** 2) + EPSILON
        state[pair[0]] /= radius
        state[pair[1]] /= radius


@kernel
def center_state(model: DynamicsModel) -> None:
    """Overwrite `model.inputs` with the centered state."""
    state = model.state
    for index in range(len(state)):
        low = model.input_low[index]
        model.inputs[index] = 2 * (state[index] - low) / (model.input_high[index] - low) - 1
    model.inputs[len(state)] = 1.0


@kernel
def is_terminal(model: DynamicsModel) -> bool:
    """Return whether termination is more likely than not at the centered state."""
    centered_state = model.inputs
    size = len(model.state) + 1
    log_odds = 0.0
    for row in range(size):
        for column in range(row, size):
            weight = model.termination_weights[row, column]
            log_odds += weight * centered_state[row] * centered_state[column]
    return log_odds > 0
