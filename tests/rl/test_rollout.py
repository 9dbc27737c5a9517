import math

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from support.rl_environments import CorridorEnv, RecordingWrapper, make_adapter, make_corridor

from xcskit.exceptions import InputError

OBSERVATION_SPACE = spaces.Discrete(4)
LEFT, STAY, RIGHT = range(3)


@pytest.fixture
def corridor_adapter():
    return make_adapter(OBSERVATION_SPACE, CorridorEnv().action_space)


@pytest.fixture
def multi_discrete_adapter():
    return make_adapter(OBSERVATION_SPACE, spaces.MultiDiscrete([2, 3], start=[5, 0]))


def test_choices_enumerate_all_combinations(multi_discrete_adapter):
    expected = [[5, 0], [5, 1], [5, 2], [6, 0], [6, 1], [6, 2]]
    assert multi_discrete_adapter.choices.tolist() == expected


@pytest.mark.parametrize("index", range(6))
def test_encode_action_inverts_decode_action(multi_discrete_adapter, index):
    env_action = multi_discrete_adapter.decode_action(index)
    assert multi_discrete_adapter.encode_action(env_action).tolist() == [index]


def test_encode_action_clips_continuous_values():
    adapter = make_adapter(OBSERVATION_SPACE, spaces.Box(-1, 1, (2,)))
    assert adapter.encode_action([0.5, 7]).tolist() == [0.5, 1]


@pytest.mark.parametrize(
    ("action_space", "message"),
    [
        (spaces.Box(-np.inf, np.inf, (1,)), "must have finite bounds"),
        (spaces.MultiDiscrete([101, 100]), "at most 10,000 discrete actions; got 10,100"),
    ],
)
def test_constructor_rejects_an_unsupported_action_space(action_space, message):
    with pytest.raises(InputError, match=message):
        make_adapter(OBSERVATION_SPACE, action_space)


def test_convert_mask_combines_the_masks_of_the_elements(multi_discrete_adapter):
    mask = multi_discrete_adapter.convert_mask(([0, 1], [1, 0, 1]))
    assert np.flatnonzero(mask).tolist() == [3, 5]


def test_convert_mask_allows_everything_for_a_missing_or_empty_mask(corridor_adapter):
    assert corridor_adapter.convert_mask(None) is None
    assert corridor_adapter.convert_mask([0, 0, 0]).all()


@pytest.mark.parametrize(
    "space", [spaces.MultiBinary(3), spaces.MultiDiscrete([[2, 3], [2, 2]])], ids=str
)
def test_convert_mask_allows_the_actions_that_gymnasium_samples(space):
    if isinstance(space, spaces.MultiBinary):
        mask = np.int8([0, 2, 2])
    else:
        mask = ((np.int8([0, 1]), np.int8([1, 0, 1])), (np.int8([1, 1]), np.int8([1, 0])))
    space.seed(0)
    expected = {tuple(space.sample(mask).ravel()) for _ in range(100)}
    adapter = make_adapter(OBSERVATION_SPACE, space)
    assert set(map(tuple, adapter.choices[adapter.convert_mask(mask)])) == expected


def test_convert_mask_rejects_the_wrong_length(corridor_adapter):
    with pytest.raises(InputError, match="`action_mask` must have 3 entries; got 2"):
        corridor_adapter.convert_mask([1, 1])


@pytest.mark.parametrize(
    ("mask", "expected"), [(None, {0, 1, 2}), (np.array([True, False, True]), {0, 2})]
)
def test_sample_action_draws_every_allowed_choice(corridor_adapter, mask, expected):
    rng = np.random.default_rng(0)
    assert {corridor_adapter.sample_action(rng, mask) for _ in range(30)} == expected


def test_sample_action_spans_a_continuous_space():
    adapter = make_adapter(OBSERVATION_SPACE, spaces.Box(2, 4, (1,)))
    rng = np.random.default_rng(0)
    actions = [adapter.sample_action(rng)[0] for _ in range(200)]
    assert 2 <= min(actions) < 2.1
    assert 3.9 < max(actions) <= 4


def test_run_episode_records_the_trajectory(corridor_adapter):
    episode = corridor_adapter.run_episode(CorridorEnv(), lambda *_: RIGHT, 1, math.inf)
    assert episode.observations.tolist() == [[1], [2], [3]]
    assert episode.actions.tolist() == [[RIGHT], [RIGHT]]
    assert episode.total_reward == -2
    assert episode.is_terminated


@pytest.mark.parametrize(("time_limit", "max_steps"), [(3, 9), (9, 3)])
def test_run_episode_truncates_at_the_lower_limit(corridor_adapter, time_limit, max_steps):
    env = make_corridor(time_limit=time_limit)
    episode = corridor_adapter.run_episode(env, lambda *_: STAY, 0, max_steps)
    assert len(episode.rewards) == 3
    assert not episode.is_terminated


def test_run_episode_takes_the_expert_action_where_the_policy_returns_none(corridor_adapter):
    actions = iter([STAY, None])
    episode = corridor_adapter.run_episode(
        CorridorEnv(), lambda *_: next(actions), 2, math.inf, expert=lambda position: 1
    )
    assert episode.actions.tolist() == [[STAY], [RIGHT]]
    assert episode.expert_actions.tolist() == [[RIGHT], [RIGHT]]


def test_run_episode_substitutes_an_allowed_action_but_records_the_masked_one(corridor_adapter):
    class MaskedCorridorEnv(CorridorEnv):
        def reset(self, **arguments):
            return super().reset(**arguments)[0], {"action_mask": [0, 0, 1]}

    env = RecordingWrapper(MaskedCorridorEnv())
    episode = corridor_adapter.run_episode(env, lambda *_: LEFT, 2, math.inf)
    assert env.actions == [1]
    assert episode.actions.tolist() == [[LEFT]]


def test_run_episode_rejects_an_infinite_reward(corridor_adapter):
    env = gym.wrappers.TransformReward(CorridorEnv(), lambda reward: math.inf)
    with pytest.raises(InputError, match="reward must be finite; got inf"):
        corridor_adapter.run_episode(env, lambda *_: RIGHT, 0, math.inf)


def test_run_episode_accepts_a_reward_array_of_size_one(corridor_adapter):
    env = gym.wrappers.TransformReward(CorridorEnv(), lambda reward: np.array([reward]))
    assert corridor_adapter.run_episode(env, lambda *_: RIGHT, 1, 9).rewards.tolist() == [-1, -1]


@pytest.mark.parametrize("reward", [np.zeros(2), None])
def test_run_episode_rejects_a_reward_that_is_not_one_number(corridor_adapter, reward):
    env = gym.wrappers.TransformReward(CorridorEnv(), lambda _: reward)
    with pytest.raises(InputError, match="a reward must be one number"):
        corridor_adapter.run_episode(env, lambda *_: RIGHT, 1, 9)
