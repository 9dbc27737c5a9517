import numpy as np
import pytest
from support.layered import count_ones
from support.synthesis import label_inputs, list_all_strings

from xcskit.dsl.examples import parse_examples
from xcskit.layered.environment import LayerEnvironment
from xcskit.lcs.protocols import TERMINATED


def make_environment(pairs):
    return LayerEnvironment.from_examples(*parse_examples(pairs))


def start_episode(environment, seed):
    """Reset `environment`, and return its observation as a string of digits."""
    environment.reset(seed)
    observation = np.zeros(20, np.uint8)
    length = environment.observe(observation)
    return "".join(map(str, observation[:length]))


def get_reward(environment, action):
    reward = np.zeros(1)
    environment.step(np.array(action), reward)
    environment.rescale(reward)
    return reward[0]


def test_from_examples_groups_observations_by_length():
    environment = make_environment([("110", 2), ("0", 0), ("001", 1)])
    assert environment.observations.tolist() == [0, 1, 1, 0, 0, 0, 1]
    assert environment.offsets.tolist() == [0, 1, 4, 7]
    assert environment.group_starts.tolist() == [0, 1, 3]
    assert environment.outputs.tolist() == [[0, 1], [2, 1], [1, 1]]


@pytest.mark.parametrize("seed", range(5))
def test_only_the_output_of_the_observed_input_is_rewarded(seed):
    environment = make_environment(label_inputs(count_ones, list_all_strings(2, 5)))
    expected = count_ones(start_episode(environment, seed))
    assert get_reward(environment, (expected, 1)) == 1
    assert get_reward(environment, (expected + 1, 1)) == 0


def test_episode_terminates_after_one_step():
    environment = make_environment([("1", 1)])
    environment.reset(0)
    assert environment.step(np.array([0, 1]), np.zeros(1)) == TERMINATED


def test_real_output_is_rewarded_within_six_digits():
    environment = make_environment([("1", 1 / 3)])
    environment.reset(0)
    assert get_reward(environment, (3_333_333, 10_000_000)) == 1
    assert get_reward(environment, (333, 1000)) == 0


def test_reset_mixes_uniform_lengths_with_uniform_examples():
    environment = make_environment(label_inputs(count_ones, ["1", *list_all_strings(4)]))
    observations = [start_episode(environment, seed) for seed in range(1000)]
    assert observations.count("1") / 1000 == pytest.approx((1 / 2 + 1 / 17) / 2, abs=0.04)
    assert len(set(observations)) == 17
