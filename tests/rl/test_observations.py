import numpy as np
import pandas as pd
import pytest
from gymnasium import spaces
from gymnasium.vector.utils import batch_space, iterate

from xcskit.exceptions import InputError
from xcskit.rl.observations import convert_observations
from xcskit.rl.spaces import SpaceSpec

DIGIT = spaces.Discrete(10)
PAIR = spaces.Tuple([DIGIT, DIGIT])
BOX = spaces.Box(0, 9, (2,))
SHOP = spaces.Dict(stock=DIGIT, day=DIGIT)


def convert_to_rows(observations, space, input_names=None):
    spec = SpaceSpec.from_gymnasium(space, "observation")
    return convert_observations(observations, spec, input_names or spec.get_input_names()).tolist()


@pytest.mark.parametrize("row_count", [1, 2, 3])
@pytest.mark.parametrize(
    "space",
    [
        PAIR,
        SHOP,
        spaces.Tuple([BOX, DIGIT]),
        spaces.Tuple([PAIR, PAIR]),
        spaces.Tuple([SHOP, PAIR]),
        spaces.Dict(pair=PAIR, box=BOX),
    ],
)
def test_batch_of_a_vector_environment_is_read_by_component(space, row_count):
    batched_space = batch_space(space, row_count)
    batched_space.seed(0)
    batch = batched_space.sample()
    spec = SpaceSpec.from_gymnasium(space, "observation")
    observations = list(iterate(batched_space, batch))
    expected = [spec.to_row(observation).tolist() for observation in observations]
    assert convert_to_rows(batch, space) == convert_to_rows(observations, space) == expected


def test_tuple_of_tuples_is_a_sequence_of_observations():
    assert convert_to_rows(((1, 2), (3, 4)), PAIR) == [[1, 2], [3, 4]]


def test_columns_are_matched_by_name():
    frame = pd.DataFrame({"b": [2], "unused": ["text"], "a": [1]})
    assert convert_to_rows(frame, BOX, ("a", "b")) == [[1, 2]]


def test_mappings_are_matched_by_input_name():
    assert convert_to_rows([{"a": 2, "b": 1}], BOX, ("b", "a")) == [[1, 2]]


@pytest.mark.parametrize(
    ("observations", "message"),
    [
        (pd.DataFrame({"day": [1], "shelf": [1]}), "'stock'"),
        (pd.DataFrame({"weekday": [1], "shelf": [1]}), "each of the inputs 'day', 'stock'"),
        ({"day": 1, "stock": 1}, r"act\(\) takes a single observation"),
        ({"day": [1, 2], "stock": [1]}, r"got the lengths \[2, 1\]"),
        ([{"day": 1, "stok": 1}], "'stok'"),
        (np.zeros((1, 3)), r"shape \(row_count, 2\)"),
    ],
)
def test_mismatched_batch_is_rejected(observations, message):
    with pytest.raises(InputError, match=message):
        convert_to_rows(observations, SHOP)
