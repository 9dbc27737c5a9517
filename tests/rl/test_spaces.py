import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

from xcskit.exceptions import InputError
from xcskit.rl.environment import make_env
from xcskit.rl.spaces import MAX_SPACE_SIZE, SpaceSpec

NESTED_SPACE = spaces.Dict(
    speed=spaces.Box(0, 1, (2,)), cell=spaces.Dict(row=spaces.Discrete(3), open=spaces.Discrete(2))
)


def make_spec(space, role="observation"):
    return SpaceSpec.from_gymnasium(space, role)


@pytest.mark.parametrize(
    ("space", "expected"),
    [
        (spaces.Discrete(3, start=-1), SpaceSpec(True, (), "int64", (-1,), (1,))),
        (spaces.MultiBinary(2), SpaceSpec(True, (2,), "int8", (0, 0), (1, 1))),
        (
            spaces.MultiDiscrete([2, 3], start=[1, 5]),
            SpaceSpec(True, (2,), "int64", (1, 5), (2, 7)),
        ),
        (spaces.Box(0, 9, (1,), np.uint8), SpaceSpec(False, (1,), "uint8", (0,), (9,))),
        (spaces.Box(-np.inf, 3e38, (1,)), SpaceSpec(False, (1,), "float32", (None,), (None,))),
    ],
)
def test_from_gymnasium_records_shape_and_bounds(space, expected):
    assert make_spec(space) == expected


@pytest.mark.parametrize(
    ("space", "expected_names"),
    [
        (spaces.Discrete(2), ("state",)),
        (spaces.Box(0, 1, (2,)), ("x0", "x1")),
        (spaces.Tuple([spaces.Discrete(2), spaces.MultiBinary(2)]), ("x0", "x1_0", "x1_1")),
        (NESTED_SPACE, ("cell.open", "cell.row", "speed_0", "speed_1")),
    ],
)
def test_get_input_names_follows_the_flattened_order(space, expected_names):
    assert make_spec(space).get_input_names() == expected_names


def test_composite_space_is_discrete_only_if_all_subspaces_are():
    assert make_spec(NESTED_SPACE["cell"]).is_discrete
    assert not make_spec(NESTED_SPACE).is_discrete


@pytest.mark.parametrize(
    ("space", "role", "message"),
    [
        (spaces.Text(3), "observation", "in a Tuple or a Dict; got Text"),
        (spaces.Tuple([spaces.Discrete(2)]), "action", "got Tuple. Convert it with"),
        (spaces.MultiBinary(MAX_SPACE_SIZE + 1), "observation", "elements; got 100,001"),
        (spaces.Discrete(2**54), "observation", r"< 2\*\*53"),
    ],
)
def test_from_gymnasium_rejects_an_unsupported_space(space, role, message):
    with pytest.raises(InputError, match=message):
        make_spec(space, role)


@pytest.mark.parametrize(
    ("low", "high", "message"),
    [((0, 0), (1,), "1 lower and upper bounds; got 2 and 1"), ((2,), (1,), "low <= high")],
)
def test_constructor_rejects_inconsistent_bounds(low, high, message):
    with pytest.raises(InputError, match=message):
        SpaceSpec(False, (1,), "float32", low, high)


def test_get_bounds_replaces_none_with_infinity():
    low, high = SpaceSpec(False, (2,), "float32", (None, 0), (1, None)).get_bounds()
    assert low.tolist() == [-np.inf, 0]
    assert high.tolist() == [1, np.inf]


def test_to_row_flattens_a_mapping_in_sorted_key_order():
    observation = {"speed": [0.5, 0.25], "cell": {"row": 2, "open": 1}}
    assert make_spec(NESTED_SPACE).to_row(observation).tolist() == [1, 2, 0.5, 0.25]


def test_to_row_does_not_enforce_the_bounds_of_a_box():
    assert make_spec(spaces.Box(0, 1, (2,))).to_row([1e308, 1e308]).tolist() == [1e308, 1e308]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ([1, 1], "must have size 1, like its space; got size 2"),
        (np.nan, r"must be finite; got \[nan\]"),
        (3, r"\[3.0\] is outside"),
        (0.5, r"\[0.5\] is outside"),
        ("left", "must be numeric; got 'left'"),
    ],
)
def test_to_row_rejects_an_invalid_value(value, message):
    with pytest.raises(InputError, match=message):
        make_spec(spaces.Discrete(3)).to_row(value)


@pytest.mark.parametrize(
    ("space", "observations", "message"),
    [
        (spaces.MultiBinary(2), [0, 1], r"shape \(row_count, 2\); got \(2,\)"),
        (spaces.MultiBinary(2), [[0, 1], [0, 2]], r"\[0.0, 2.0\] is outside"),
        (spaces.MultiBinary(2), [[0, 1], [0]], "must be a numeric array"),
        (spaces.Box(0, 1, (1,)), [[0], [np.inf]], r"row 1 is \[inf\]"),
    ],
)
def test_to_rows_rejects_an_invalid_batch(space, observations, message):
    with pytest.raises(InputError, match=message):
        make_spec(space).to_rows(observations)


def test_to_row_names_the_unknown_key():
    with pytest.raises(InputError, match=r"got \['cell', 'sped'\]"):
        make_spec(NESTED_SPACE).to_row({"cell": {"row": 0, "open": 0}, "sped": [0, 0]})


@pytest.mark.parametrize(
    "space", [spaces.MultiDiscrete([3, 3], dtype=np.int32), spaces.MultiBinary(2)]
)
def test_from_row_returns_the_dtype_of_a_discrete_space(space):
    assert make_spec(space, "action").from_row(np.ones(2)).dtype == space.dtype


def test_str_prints_infinite_bounds():
    assert str(make_spec(spaces.Box(0, np.inf, (1,)))).endswith("bounds from [0] to [inf]")


def test_from_row_returns_an_int_for_a_discrete_space():
    action = make_spec(spaces.Discrete(3), "action").from_row(np.array([2.0]))
    assert type(action) is int
    assert action == 2


def test_from_row_rounds_to_the_shape_and_type_of_an_integer_box():
    action = make_spec(spaces.Box(0, 9, (1, 2), np.uint8), "action").from_row(np.array([1.6, 2.4]))
    assert action.dtype == np.uint8
    assert action.tolist() == [[2, 2]]


@pytest.mark.parametrize(
    ("space", "is_compatible"),
    [
        (spaces.Box(0, 9, (1,), np.int64), True),
        (spaces.Box(0, 8, (1,), np.uint8), False),
        (spaces.Box(0, 9, (1,), np.float32), False),
    ],
)
def test_is_compatible_ignores_only_the_integer_width(space, is_compatible):
    spec = make_spec(spaces.Box(0, 9, (1,), np.uint8))
    assert spec.is_compatible(make_spec(space)) == is_compatible


def test_make_env_passes_the_arguments():
    assert make_env("FrozenLake-v1", {"map_name": "8x8"}).observation_space.n == 64


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("FrozenLak-v1", {}, "cannot create the environment 'FrozenLak-v1'"),
        ("FrozenLake-v1", {"size": 3}, "unexpected keyword argument 'size'$"),
    ],
)
def test_make_env_converts_gymnasium_errors(name, arguments, message):
    with pytest.raises(InputError, match=message):
        make_env(name, arguments)


def test_make_env_converts_a_value_error_of_the_constructor(monkeypatch):
    def create_env(size):
        raise ValueError(f"size {size} is too small")

    monkeypatch.setitem(
        gym.registry, "Sized-v0", gym.envs.registration.EnvSpec("Sized-v0", create_env)
    )
    with pytest.raises(InputError, match="size 0 is too small"):
        make_env("Sized-v0", {"size": 0})
