import math

import pytest
from gymnasium import spaces
from support.rl_environments import make_adapter

from xcskit.exceptions import InputError
from xcskit.rl.transition_log import iter_logged_episodes


def parse_log(transitions):
    adapter = make_adapter(spaces.Discrete(5), spaces.Discrete(2, start=7))
    return list(iter_logged_episodes(transitions, adapter))


def test_consecutive_transitions_form_one_episode():
    (episode,) = parse_log([(0, 7, 0.5, 1, False), (1, 8, 2.0, 2, True)])
    assert episode.observations.tolist() == [[0], [1], [2]]
    assert episode.actions.tolist() == [[0], [1]]
    assert episode.rewards.tolist() == [0.5, 2.0]
    assert episode.is_terminated


@pytest.mark.parametrize(
    ("first_transition", "is_terminated"),
    [((0, 7, 0, 1, True), True), ((0, 7, 0, 1, False, True), False), ((0, 7, 0, 4, False), False)],
    ids=["terminated", "truncated", "discontinuous"],
)
def test_episode_boundary_splits_the_log(first_transition, is_terminated):
    episodes = parse_log([first_transition, (1, 7, 0, 2, False)])
    assert [episode.is_terminated for episode in episodes] == [is_terminated, False]


@pytest.mark.parametrize(
    ("transition", "cause"),
    [
        ((0, 7, 0), "not enough values"),
        (3, "cannot unpack"),
        ((0, 9, 0, 1, False), "the action .* is outside"),
        ((0, 7, math.nan, 1, False), "reward must be finite"),
    ],
)
def test_malformed_transition_is_reported_with_its_position(transition, cause):
    with pytest.raises(InputError, match=f"transition 2 .*: .*{cause}"):
        parse_log([(0, 7, 0, 1, False), transition])
