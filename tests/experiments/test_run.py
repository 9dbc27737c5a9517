import importlib
import sys

import gymnasium as gym
import pytest

from xcskit.experiments import run
from xcskit.experiments.run import Run

REWARD_SCALE = 1
ENV_MODULE = """
import gymnasium as gym

def compute_reward():
    return {reward}

class UserEnv(gym.Env):
    def step(self, action):
        return 0, compute_reward(), True, False, {{}}
"""


def make_rows(**arguments):
    return [arguments]


def compute_key(**arguments):
    return Run("rows", make_rows, arguments).key


def make_scaled_env(scale, bit_count=6):
    env = gym.make("xcskit/Multiplexer-v0", bits=bit_count)
    return gym.wrappers.TransformReward(env, lambda reward: scale * reward)


def scale_reward(reward):
    return REWARD_SCALE * reward


def test_key_starts_with_the_name():
    assert compute_key(seed=0).startswith("rows-")


def test_key_ignores_labels_and_the_time_estimate():
    assert Run("rows", make_rows, {"seed": 0}, {"system": "a"}, 5).key == compute_key(seed=0)


def test_key_depends_on_the_arguments():
    assert compute_key(seed=0) != compute_key(seed=1)


def test_key_depends_on_the_function():
    assert Run("rows", scale_reward, {}).key != compute_key()


@pytest.mark.parametrize("digest_function", ["compute_source_digest", "compute_library_digest"])
def test_key_depends_on_the_source(monkeypatch, digest_function):
    key = compute_key()
    monkeypatch.setattr(run, digest_function, lambda: "changed")
    assert compute_key() != key


def test_key_is_equal_for_equal_wrapped_environments():
    assert compute_key(env=make_scaled_env(1)) == compute_key(env=make_scaled_env(1))


@pytest.mark.parametrize(("scale", "bit_count"), [(-1, 6), (1, 11)])
def test_key_depends_on_an_environment_and_on_the_closure_of_its_wrapper(scale, bit_count):
    key = compute_key(env=make_scaled_env(1, 6))
    assert compute_key(env=make_scaled_env(scale, bit_count)) != key


def test_key_depends_on_the_body_of_a_function_argument():
    assert compute_key(transform=lambda x: x + 1) != compute_key(transform=lambda x: x - 1)


def test_key_depends_on_the_global_constants_of_a_function_argument(monkeypatch):
    key = compute_key(transform=scale_reward)
    monkeypatch.setitem(globals(), "REWARD_SCALE", 2)
    assert compute_key(transform=scale_reward) != key


def test_key_is_defined_for_a_recursive_closure():
    def count_down(value):
        return value and count_down(value - 1)

    assert compute_key(transform=count_down) != compute_key(transform=scale_reward)


def test_key_depends_on_the_module_of_an_environment_class(tmp_path, monkeypatch):
    module_path = tmp_path / "user_env.py"
    module_path.write_text(ENV_MODULE.format(reward=1))
    monkeypatch.syspath_prepend(tmp_path)
    env = importlib.import_module("user_env").UserEnv()
    try:
        key = compute_key(env=env)
        module_path.write_text(ENV_MODULE.format(reward=2))
        assert compute_key(env=env) != key
    finally:
        del sys.modules["user_env"]
