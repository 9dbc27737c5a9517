import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.dynamics_models import RULE_COUNT, make_constant_policy, make_linear_model

from xcskit.rl.decision_list.model_based.dynamics import (
    BUCKET_COUNT,
    ENSEMBLE_SIZE,
    accumulate_product,
    advance_state,
    apply_policy,
    predict_outputs,
    simulate_policies,
)

seeds = st.integers(0, 2**32)


def run_rollouts(model, policy, initial_states, horizon):
    """Return the returns, the distance and the step count of one policy."""
    returns = np.zeros((1, len(initial_states)))
    distances = np.zeros(1)
    states = np.array(initial_states, float)[:, None]
    step_count = simulate_policies(model, policy[None], states, horizon, returns, distances)
    return returns[0], distances[0], step_count


@settings(max_examples=20)
@given(seeds)
def test_predict_outputs_agrees_with_a_dense_reference(seed):
    rng = np.random.default_rng(seed)
    model = make_linear_model()
    is_match = rng.random((2, BUCKET_COUNT, RULE_COUNT)) < 0.8
    is_match[..., -1] = True
    model.match_index[0, :, :, 0] = is_match @ (1 << np.arange(RULE_COUNT))
    model.rule_fitness[:] = rng.uniform(0.1, 1, model.rule_fitness.shape)
    model.rule_weights[:] = rng.normal(size=model.rule_weights.shape)
    inputs = rng.integers(BUCKET_COUNT + 1, size=2) / BUCKET_COUNT

    buckets = np.minimum(inputs * BUCKET_COUNT, BUCKET_COUNT - 1).astype(int)
    rules = np.flatnonzero(is_match[0, buckets[0]] & is_match[1, buckets[1]])[:4]
    predictions = np.append(1, inputs) @ model.rule_weights[0, rules]
    expected = np.average(predictions, axis=0, weights=model.rule_fitness[0, rules])
    expected += np.append(1, 2 * inputs - 1) @ model.trend_weights[0]
    outputs = predict_outputs(model, inputs[None], np.zeros(1, int))
    np.testing.assert_allclose(outputs[0], expected[:2], atol=1e-5)


@settings(max_examples=10)
@given(seeds, st.sampled_from([4, 8]))
def test_accumulate_product_agrees_with_matrix_multiplication(seed, output_count):
    rng = np.random.default_rng(seed)
    weights = rng.random((5, output_count), np.float32)
    vector = rng.random(5, np.float32)
    sums = np.ones(output_count, np.float32)
    accumulate_product(sums, weights, vector, np.float32(0.5))
    np.testing.assert_allclose(sums, 1 + 0.5 * vector @ weights, rtol=1e-5)


def test_simulate_policies_follows_the_first_matching_rule():
    # "If state > 0 then action = -0.5; otherwise action = 1."
    policy = np.array([[[1.0, 0], [0, -0.5]], [[0, 0], [0, 1]]])
    returns, distance, step_count = run_rollouts(make_linear_model(), policy, [-0.5], horizon=4)
    states = np.array([-0.5, 0, 0.5, 0.25, 0])
    assert returns.tolist() == [states[:-1].sum()]
    assert distance == np.square(states[1:]).sum()
    assert step_count == 4


def test_simulate_policies_clips_actions_and_states():
    returns, _, _ = run_rollouts(make_linear_model(), make_constant_policy(99), [0], horizon=4)
    assert returns.tolist() == [0 + 0.5 + 1 + 1]


def test_simulate_policies_cycles_through_the_ensemble():
    model = make_linear_model()
    model.trend_weights[:, 0, 1] = np.arange(ENSEMBLE_SIZE)
    returns, _, _ = run_rollouts(model, make_constant_policy(0), [0] * 8, horizon=1)
    assert returns.tolist() == [0, 1, 2, 3, 4, 5, 0, 1]


def test_simulate_policies_stops_at_termination_and_adds_its_reward():
    model = make_linear_model()
    model.termination_weights[:] = [[0, 1], [0, -0.75]]  # terminal where state > 0.75
    model.terminal_reward_weights[:] = [0, 100]
    returns, _, step_count = run_rollouts(model, make_constant_policy(1), [0], horizon=9)
    assert step_count == 2
    assert returns[0] == pytest.approx(0.5 + 100 * (1 - 1e-5), abs=1e-9)


def test_apply_policy_scales_a_discrete_action_as_an_input():
    model = make_linear_model()._replace(choice_inputs=np.array([[-1.0], [0.5]]))
    assert apply_policy(model, make_constant_policy(1)) == 0
    assert model.inputs[1:].tolist() == [0.5, 0.75]


def test_apply_policy_selects_the_group_of_a_discrete_action():
    model = make_linear_model()._replace(
        group_count=3, choice_inputs=np.zeros((3, 0)), input_low=-np.ones(1), input_high=np.ones(1)
    )
    assert apply_policy(model, make_constant_policy(2)) == 2


def test_advance_state_applies_relative_and_additive_noise():
    model = make_linear_model()
    model.outputs[0] = 0.25
    model.relative_noise[5] = 1
    model.additive_noise[5] = 0.125
    advance_state(model, noise_row=5)
    assert model.state.tolist() == [0.625]


def test_advance_state_projects_an_angle_pair_onto_the_unit_circle():
    model = make_linear_model()._replace(
        state=np.array([0.3, 0.4]),
        angle_pairs=np.array([[0, 1]]),
        additive_noise=np.zeros((1, 2)),
        relative_noise=np.zeros((1, 2)),
    )
    advance_state(model, noise_row=0)
    assert model.state == pytest.approx([0.6, 0.8])
