from collections import namedtuple

import numpy as np
import pandas as pd
import pytest

from xcskit.rules.policy_runtime import flatten_observation, split_action_mask

NAMES = ("speed", "gear", "load")
KEYS = ("car_0", "car_1", "trailer.mass")


@pytest.mark.parametrize(
    "observation",
    [
        [1, 2, 3],
        (np.array([[1, 2]]), np.int8(3)),
        {"load": 3, "gear": 2, "speed": 1},
        {"trailer": {"mass": 3}, "car": np.array([1, 2])},
        pd.Series({"load": 3, "gear": 2, "speed": 1}),
        pd.Series([1, 2, 3]),
    ],
)
def test_flatten_observation_orders_the_values_by_input(observation):
    assert flatten_observation(observation, NAMES, KEYS) == [1, 2, 3]


def test_flatten_observation_reads_a_dict_inside_a_tuple_by_key():
    keys = ("x0", "x1.a", "x1.b")
    assert flatten_observation((1, {"b": 3, "a": 2}), NAMES, keys) == [1, 2, 3]


def test_flatten_observation_assigns_an_input_to_the_longest_matching_key():
    assert flatten_observation({"a_5": 3, "a": [1, 2]}, ("a_0", "a_1", "a_5"), ()) == [1, 2, 3]


@pytest.mark.parametrize(
    ("observation", "message"),
    [
        ({"speed": 1, "gear": 2}, "a key for each of the inputs"),
        ({"speed": 1, "gear": 2, "load": 3, "id": 4}, "a key for each of the inputs"),
        ({"car": [1, 2], "trailer": {"weight": 3}}, r"\['mass'\], and no other"),
        ({"car": 1, "trailer": {"mass": [2, 3]}}, "key 'car' must have size 2; got size 1"),
        (pd.Series({"p": 1, "q": 2, "r": 3}), "a key for each of the inputs"),
        ([1, None, 3], "must be numeric; got None"),
    ],
)
def test_flatten_observation_rejects_a_mismatch(observation, message):
    with pytest.raises(ValueError, match=message):
        flatten_observation(observation, NAMES, KEYS)


@pytest.mark.parametrize(
    ("mask", "value_counts", "expected"),
    [
        ([0, 1, 1, 0, 1], [2, 3], [[0, 1], [1, 0, 1]]),
        ([np.array([0, 1]), np.array([1, 0, 1])], [2, 3], [[0, 1], [1, 0, 1]]),
        (([0, 1], [0, 0, 0]), [2, 3], [[0, 1], [1, 1, 1]]),
        (np.array([[0, 1], [2, 2]]), [2] * 4, [[1, 0], [0, 1], [1, 1], [1, 1]]),
    ],
)
def test_split_action_mask_returns_a_mask_per_element(mask, value_counts, expected):
    assert split_action_mask(mask, value_counts) == expected


@pytest.mark.parametrize(
    ("mask", "value_counts", "message"),
    [
        ([1], [2], "must have 2 entries; got 1"),
        (([1, 1, 0], [1, 1]), [2, 3], r"must have the lengths \[2, 3\]; got \[3, 2\]"),
    ],
)
def test_split_action_mask_rejects_another_shape(mask, value_counts, message):
    with pytest.raises(ValueError, match=message):
        split_action_mask(mask, value_counts)


def test_named_tuple_is_read_by_name():
    observation = namedtuple("Observation", "velocity position")(0.05, -0.5)
    assert flatten_observation(observation, ("position", "velocity"), ()) == [-0.5, 0.05]


def test_named_tuple_with_other_fields_is_read_by_position():
    observation = namedtuple("Observation", "velocity position")(0.05, -0.5)
    assert flatten_observation(observation, ("x0", "x1"), ()) == [0.05, -0.5]
