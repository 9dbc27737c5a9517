import numpy as np
import pytest
from gymnasium import spaces
from support.rl_environments import make_adapter, make_episode

from xcskit.exceptions import InputError
from xcskit.rl.decision_list import replay_buffer
from xcskit.rl.decision_list.replay_buffer import ReplayBuffer, subsample_rows

EPISODE = make_episode([1, 2, 3], [0, 1], [10, 20], expert_actions=[1, 1])


def make_buffer(episode_count=0):
    """Return a buffer whose episodes have the policy IDs 0, 1, 0, 1, ..."""
    buffer = ReplayBuffer(make_adapter(spaces.Box(0, 9, (1,)), spaces.Discrete(2)))
    for index in range(episode_count):
        buffer.add_episode(EPISODE, policy_id=index % 2)
    return buffer


def test_get_transitions_returns_one_row_per_step():
    transitions = make_buffer(1).get_transitions()
    assert transitions.observations.tolist() == [[1], [2]]
    assert transitions.actions.tolist() == [[0], [1]]
    assert transitions.rewards.tolist() == [10, 20]
    assert transitions.next_observations.tolist() == [[2], [3]]
    assert transitions.is_terminal.tolist() == [False, True]


def test_properties_summarize_each_episode():
    buffer = make_buffer(2)
    assert buffer.policy_ids.tolist() == [0, 1]
    assert buffer.returns.tolist() == [30, 30]
    assert buffer.lengths.tolist() == [2, 2]
    assert buffer.first_steps.tolist() == [0, 2]
    assert buffer.initial_observations.tolist() == [[1], [1]]


def test_get_expert_actions_pairs_them_with_observations():
    observations, actions = make_buffer(1).get_expert_actions()
    assert observations.tolist() == [[1], [2]]
    assert actions.tolist() == [[1], [1]]


def test_get_policy_returns_selects_by_id():
    assert make_buffer(5).get_policy_returns(1).tolist() == [30, 30]


def test_tables_grow_without_losing_rows():
    assert make_buffer(100).sample_observations().ravel().tolist() == [1, 2] * 100


def test_transitions_beyond_the_limit_are_counted_but_not_stored(monkeypatch):
    monkeypatch.setattr(replay_buffer, "_MAX_STORED_STEPS", 4)
    buffer = make_buffer(5)
    assert len(buffer.get_transitions().rewards) == 4
    assert buffer.step_count == 10


@pytest.mark.parametrize(("first_step", "expected_start"), [(700, 350), (701, 351), (0, 100)])
def test_find_recent_episodes_returns_at_most_300(first_step, expected_start):
    assert make_buffer(400).find_recent_episodes(first_step) == slice(expected_start, None)


def test_subsample_rows_is_evenly_spaced():
    assert subsample_rows(np.arange(1200)).tolist() == list(range(0, 1200, 3))


def test_load_arrays_inverts_dump_arrays():
    arrays = make_buffer(3).dump_arrays()
    restored = make_buffer()
    restored.load_arrays(arrays)
    np.testing.assert_equal(restored.dump_arrays(), arrays)
    assert restored.step_count == 6


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("episodes", np.zeros((1, 5)), "episode lengths must be in"),
        ("transitions", np.zeros((0, 5)), "got 1 and 0 rows"),
        ("transitions", np.full((1, 5), 2.0), "actions of transitions must be in"),
    ],
)
def test_load_arrays_rejects_an_invalid_table(name, value, message):
    with pytest.raises(InputError, match=message):
        make_buffer().load_arrays(make_buffer(1).dump_arrays() | {name: value})
