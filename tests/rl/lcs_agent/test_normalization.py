import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st
from support.rl_environments import make_binding

from xcskit.exceptions import InputError
from xcskit.rl.lcs_agent.normalization import Normalizer

BINARY_SPACE = spaces.Discrete(2)
UNBOUNDED_SPACE = spaces.Box(-np.inf, np.inf, (1,))


def make_normalizer(observation_space=BINARY_SPACE, action_space=BINARY_SPACE):
    binding = make_binding(observation_space, action_space)
    return Normalizer.from_specs(binding.observation_spec, binding.action_spec)


def encode_observation(normalizer, observation):
    inputs = np.zeros(16)
    input_count = normalizer.encode_observation(np.array(observation, float), inputs)
    return inputs[:input_count].tolist()


def test_discrete_elements_are_encoded_as_binary_digits():
    normalizer = make_normalizer(spaces.MultiDiscrete([8, 3, 1], start=[0, -1, 4]))
    assert encode_observation(normalizer, [6, 0, 4]) == [1, 1, 0, 0, 1, 0]


def test_bounded_elements_are_scaled_and_clipped():
    normalizer = make_normalizer(spaces.Box(-2, 2, (3,)))
    assert encode_observation(normalizer, [1, -5, 5]) == [0.75, 0, 1]


@settings(max_examples=30)
@given(st.floats(-1e6, 1e6), st.floats(0, 1e6))
def test_squashing_is_monotonic_within_the_unit_interval(value, increment):
    normalizer = make_normalizer(UNBOUNDED_SPACE)
    (lower,) = encode_observation(normalizer, [value])
    (upper,) = encode_observation(normalizer, [value + increment])
    assert 0 <= lower <= upper + 1e-15
    assert upper <= 1


@pytest.mark.parametrize(
    ("bound", "sample", "is_uninformative"),
    [
        (10, [-5, 5], False),
        (10, [0, 0.01], True),
        (10, [1, 1], False),
        (1e9, [1, 1], True),
        (np.inf, [-5, 5], True),
    ],
)
def test_find_uninformative_bounds_compares_them_with_the_sample(bound, sample, is_uninformative):
    normalizer = make_normalizer(spaces.Box(-bound, bound, (1,)))
    observations = np.array(sample, float)[:, None]
    assert normalizer.find_uninformative_bounds(observations).tolist() == [is_uninformative]


def test_calibrate_scales_standardizes_by_three_deviations():
    normalizer = make_normalizer(UNBOUNDED_SPACE)
    normalizer.calibrate_scales(np.array([[98.0], [102.0]]))
    assert encode_observation(normalizer, [100]) == [0.5]
    assert encode_observation(normalizer, [106]) == pytest.approx([0.5 + 0.5 / 2**0.5])


@pytest.mark.parametrize(
    ("action_space", "action", "expected"),
    [
        (spaces.Discrete(3, start=5), 2, 7),
        (spaces.Box(0, 10, (1,), np.int32), 0.26, 3),
        (spaces.Box(0, 1, (1,), np.float32), 0.1, float(np.float32(0.1))),
        (spaces.Box(0, 1, (1,), np.float64), 0.1, 0.1),
        (spaces.Box(-1, 1, (1,), np.float64), 1.5, 1),
    ],
)
def test_decode_action_fits_the_action_space(action_space, action, expected):
    env_action = np.zeros(1)
    make_normalizer(action_space=action_space).decode_action(np.array([action]), env_action)
    assert env_action[0] == expected


def test_rescale_reward_divides_by_the_largest_magnitude_so_far():
    normalizer = make_normalizer()
    rewards = np.array([[0.0], [2.0], [-8.0], [2.0]])
    for reward in rewards:
        normalizer.rescale_reward(reward)
    assert rewards.ravel().tolist() == [0, 1, -1, 0.25]


def test_make_task_counts_discrete_actions():
    task = make_normalizer(spaces.Discrete(5), spaces.Discrete(4)).make_task()
    assert task.action_count == 4
    assert task.action_dim == 0


def test_make_task_counts_continuous_action_elements():
    task = make_normalizer(action_space=spaces.Box(0, 1, (2,))).make_task()
    assert task.action_count == 0
    assert task.action_dim == 2


def test_from_specs_rejects_several_discrete_actions():
    with pytest.raises(InputError, match=r"one discrete action per step, but .* has 2"):
        make_normalizer(action_space=spaces.MultiBinary(2))
