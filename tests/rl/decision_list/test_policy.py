import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st
from support.rl_environments import make_adapter

from xcskit.rl.decision_list.policy import (
    PolicyScaler,
    compute_actions,
    convert_to_terms,
    make_policy_function,
    substitute_parameters,
)
from xcskit.rules.terms import LinearFunction, Predicate, Rule

OBSERVATION_SPACE = spaces.Box(-99, 99, (2,))
DISCRETE_ADAPTER = make_adapter(OBSERVATION_SPACE, spaces.Discrete(3, start=5))
CONTINUOUS_ADAPTER = make_adapter(OBSERVATION_SPACE, spaces.Box(0, 10, (1,)))
OBSERVATIONS = np.random.default_rng(0).normal([3, -20], [0.5, 10], (30, 2))
# "If x0 > 1 then choice 2; otherwise choice 1."
THRESHOLD_POLICY = np.array([[[1.0, 0, -1], [0, 0, 2]], [[0, 0, 0], [0, 0, 1]]])

seeds = st.integers(0, 2**32)
adapters = st.sampled_from([DISCRETE_ADAPTER, CONTINUOUS_ADAPTER])
few_examples = settings(max_examples=20)


@few_examples
@given(seeds)
def test_to_raw_acts_like_the_standardized_policy_on_z_scores(seed):
    scaler = PolicyScaler(CONTINUOUS_ADAPTER, OBSERVATIONS)
    policies = scaler.sample_policy(3, np.random.default_rng(seed))[None]
    z_scores = (OBSERVATIONS - OBSERVATIONS.mean(axis=0)) / OBSERVATIONS.std(axis=0)
    expected_actions = 5 + 5 * compute_actions(policies, z_scores)
    actions = compute_actions(scaler.to_raw(policies), OBSERVATIONS)
    np.testing.assert_allclose(actions, expected_actions, atol=1e-9)


@few_examples
@given(seeds, adapters)
def test_to_standardized_inverts_to_raw(seed, adapter):
    scaler = PolicyScaler(adapter, OBSERVATIONS)
    policy = scaler.sample_policy(3, np.random.default_rng(seed))
    np.testing.assert_allclose(scaler.to_standardized(scaler.to_raw(policy)), policy, atol=1e-9)


def test_to_raw_gives_a_constant_input_no_weight():
    scaler = PolicyScaler(CONTINUOUS_ADAPTER, np.array([[0.0, 7], [2, 7]]))
    assert not scaler.to_raw(np.ones((2, 2, 3)))[..., 1].any()


@pytest.mark.parametrize(
    ("adapter", "expected"),
    [(DISCRETE_ADAPTER, [[3, 0], [0, 0]]), (CONTINUOUS_ADAPTER, [[3, 3], [0, 3]])],
)
def test_get_free_mask_excludes_the_last_condition_and_discrete_actions(adapter, expected):
    assert PolicyScaler(adapter, OBSERVATIONS).get_free_mask(2).sum(axis=-1).tolist() == expected


@few_examples
@given(seeds)
def test_sample_policy_gives_consecutive_rules_different_valid_choices(seed):
    scaler = PolicyScaler(DISCRETE_ADAPTER, OBSERVATIONS)
    choices = scaler.sample_policy(4, np.random.default_rng(seed))[:, 1, -1]
    assert set(choices) <= {0, 1, 2}
    assert np.diff(choices).all()


def test_round_policy_normalizes_by_the_most_influential_input():
    policy = np.array([[[5.0, -3, 1], [0, 0.1234, 9.876]], [[1, 1, 1], [0, 0, -0.0]]])
    rounded = PolicyScaler(CONTINUOUS_ADAPTER, OBSERVATIONS).round_policy(policy, digits=2)
    assert rounded.tolist() == [[[1.7, -1, 0.33], [0, 0.12, 9.9]], [[0, 0, 0], [0, 0, 0]]]
    assert not np.signbit(rounded[-1]).any()


def test_round_policy_keeps_a_choice_index():
    policy = THRESHOLD_POLICY.copy()
    policy[0, 1, -1] = 123
    assert PolicyScaler(DISCRETE_ADAPTER, OBSERVATIONS).round_policy(policy, 2)[0, 1, -1] == 123


def test_substitute_parameters_returns_one_policy_per_row():
    is_free = np.array([True, False, True])
    policies = substitute_parameters(np.full(3, 9.0), is_free, np.array([[1, 2], [3, 4]]))
    assert policies.tolist() == [[1, 9, 2], [3, 9, 4]]


@few_examples
@given(seeds, adapters)
def test_policy_function_agrees_with_compute_actions(seed, adapter):
    scaler = PolicyScaler(adapter, OBSERVATIONS)
    policy = scaler.to_raw(scaler.sample_policy(3, np.random.default_rng(seed)))
    select_action = make_policy_function(policy, adapter)
    actions = [select_action(observation, None) for observation in OBSERVATIONS]
    expected_actions = compute_actions(policy[None], OBSERVATIONS).clip(0, 10)
    np.testing.assert_allclose(np.ravel(actions), expected_actions.ravel(), atol=1e-9)


@pytest.mark.parametrize(("mask", "expected"), [([1, 1, 1], 2), ([1, 1, 0], 1), ([1, 0, 0], 0)])
def test_policy_function_skips_masked_rules(mask, expected):
    select_action = make_policy_function(THRESHOLD_POLICY, DISCRETE_ADAPTER)
    assert select_action(np.array([2.0, 0]), np.array(mask, bool)) == expected


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ([1, 0, -3], Predicate(0, lower_bound=3)),
        ([0, -1, 3], Predicate(1, upper_bound=3)),
        ([-2, 1, 3], Predicate(0, upper_bound=3, weights=((0, 2), (1, -1)))),
    ],
)
def test_convert_to_terms_makes_the_first_weight_positive(condition, expected):
    policy = THRESHOLD_POLICY.copy()
    policy[0, 0] = condition
    assert convert_to_terms(policy, DISCRETE_ADAPTER)[0].predicates == (expected,)


@pytest.mark.parametrize(("intercept", "expected_action"), [(1, 7), (-1, 6)])
def test_convert_to_terms_resolves_a_constant_condition(intercept, expected_action):
    policy = THRESHOLD_POLICY.copy()
    policy[0, 0] = [0, 0, intercept]
    expected = (Rule(action=(LinearFunction(expected_action),)),)
    assert convert_to_terms(policy, DISCRETE_ADAPTER) == expected


def test_convert_to_terms_keeps_the_nonzero_weights_of_a_continuous_action():
    (term,) = convert_to_terms(np.array([[[0.0, 0, 0], [0, 2, 3]]]), CONTINUOUS_ADAPTER)
    assert term.action == (LinearFunction(3, ((1, 2),)),)
