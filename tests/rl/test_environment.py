import gymnasium as gym
import pytest
from gymnasium import spaces
from support.rl_environments import BanditEnv, CorridorEnv, make_binding, make_corridor

from xcskit.exceptions import InputError
from xcskit.rl.environment import EnvironmentBinding, compute_fingerprint, get_time_limit


def test_from_env_names_a_registered_environment_by_its_id():
    assert EnvironmentBinding.from_env(gym.make("FrozenLake-v1")).name == "FrozenLake-v1"


def test_from_env_names_an_unregistered_environment_by_its_class():
    assert EnvironmentBinding.from_env(make_corridor()).name == "CorridorEnv"


def test_from_env_rejects_another_type():
    with pytest.raises(InputError, match=r"`env` must be a gymnasium\.Env; got int"):
        EnvironmentBinding.from_env(3)


@pytest.mark.parametrize(
    ("observation_count", "action_count", "message"),
    [(5, 2, r"observation space is .*to \[4\].*to \[2\]"), (3, 4, "action space is")],
)
def test_attach_env_names_the_space_that_differs(observation_count, action_count, message):
    binding = make_binding(spaces.Discrete(3), spaces.Discrete(2))
    env = BanditEnv(spaces.Discrete(observation_count), spaces.Discrete(action_count))
    with pytest.raises(InputError, match=message):
        binding.attach_env(env)


@pytest.mark.parametrize(("is_slippery", "expected"), [(True, ("key=value",)), (False, ())])
def test_attach_env_keeps_the_arguments_only_for_the_same_fingerprint(is_slippery, expected):
    binding = EnvironmentBinding.from_env(gym.make("FrozenLake-v1", is_slippery=True))
    binding.arguments = ("key=value",)
    binding.attach_env(gym.make("FrozenLake-v1", is_slippery=is_slippery))
    assert binding.arguments == expected


def test_require_env_raises_without_an_environment():
    binding = EnvironmentBinding.from_env(make_corridor())
    binding.env = None
    with pytest.raises(InputError, match="has no environment"):
        binding.require_env()


@pytest.mark.parametrize(("time_limit", "expected"), [(10, 10_000), (12_000, 12_000)])
def test_get_max_episode_steps_is_at_least_the_default(time_limit, expected):
    binding = EnvironmentBinding.from_env(make_corridor(time_limit=time_limit))
    assert binding.get_max_episode_steps() == expected


def test_compute_fingerprint_ignores_the_render_mode():
    rendered_env = gym.make("FrozenLake-v1", render_mode="ansi")
    assert compute_fingerprint(rendered_env) == compute_fingerprint(gym.make("FrozenLake-v1"))


def test_compute_fingerprint_depends_on_the_time_limit():
    limited_env = gym.make("FrozenLake-v1", max_episode_steps=7)
    assert compute_fingerprint(limited_env) != compute_fingerprint(gym.make("FrozenLake-v1"))


def test_compute_fingerprint_is_empty_without_a_spec():
    assert compute_fingerprint(CorridorEnv()) == ""


def test_get_time_limit_returns_the_lowest_of_nested_limits():
    assert get_time_limit(gym.wrappers.TimeLimit(make_corridor(time_limit=5), 9)) == 5


def test_get_time_limit_is_zero_without_a_limit():
    assert get_time_limit(CorridorEnv()) == 0
