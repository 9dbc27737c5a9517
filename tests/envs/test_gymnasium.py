import math

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from xcskit.envs.gymnasium import BooleanEnv, FrogEnv, GridWorldEnv, MazeEnv
from xcskit.exceptions import InputError

ENV_IDS = [env_id for env_id in gym.registry if env_id.startswith("xcskit/")]


def list_path_lengths(env):
    return env.unwrapped.compiled_environment.compute_shortest_path_lengths().tolist()


def list_observations(env, seed):
    """Return the first observation of a seeded episode, and those of two unseeded ones."""
    return [env.reset(seed=episode_seed)[0].tolist() for episode_seed in (seed, None, None)]


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_environment_passes_the_gymnasium_checker(env_id):
    check_env(gym.make(env_id).unwrapped, skip_render_check=True)


def test_seed_determines_the_following_episodes():
    assert list_observations(GridWorldEnv(), 3) == list_observations(GridWorldEnv(), 3)


def test_unseeded_episodes_differ():
    _, first, second = list_observations(GridWorldEnv(), 3)
    assert first != second


def test_reset_reduces_a_long_seed_to_64_bits():
    env = GridWorldEnv()
    assert env.reset(seed=2**64 + 3)[0].tolist() == env.reset(seed=3)[0].tolist()


@pytest.mark.parametrize(
    ("env_id", "compute_distance"),
    [("xcskit/Frog-v0", lambda x: 1 - x), ("xcskit/Frog2-v0", lambda x: -math.log(x))],
)
def test_frog_is_rewarded_for_inverting_its_observation(env_id, compute_distance):
    env = gym.make(env_id).unwrapped
    (observation,), _ = env.reset(seed=0)
    _, reward, *_ = env.step([compute_distance(observation)])
    assert reward == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("action", [1, 1.0, True, [1], np.array([[1]])], ids=repr)
def test_step_accepts_any_form_of_one_number(action):
    env = BooleanEnv("majority_on", 1)
    (bit,), _ = env.reset(seed=1)
    assert env.step(action)[1:] == (1000.0 * bit, True, False, {})


@pytest.mark.parametrize("action", [8, -1, 0.5, [1, 2], [], "north", None, {}])
def test_step_rejects_an_invalid_discrete_action(action):
    with pytest.raises(InputError, match="`action` must be an integer from 0 to 7; got "):
        MazeEnv("maze4").step(action)


@pytest.mark.parametrize("action", [np.nan, np.inf, [0.1, 0.2]])
def test_step_rejects_an_invalid_continuous_action(action):
    with pytest.raises(InputError, match="`action` must be one finite number; got "):
        FrogEnv().step(action)


def test_render_mode_is_rejected():
    with pytest.raises(InputError, match=r"`render_mode` must be None.*got 'human'"):
        FrogEnv(render_mode="human")


@pytest.mark.parametrize(
    "text", ["OOO\n*F*\n", "\ufeffMy maze\r\n\r\n# # #\r\n. f .", "O,O,O\n*,F,*"]
)
def test_maze_is_read_from_a_file(tmp_path, text):
    path = tmp_path / "maze.txt"
    path.write_text(text)
    assert list_path_lengths(gym.make("xcskit/Maze-v0", layout=path)) == [1, 1]


def test_maze_file_takes_precedence_over_a_published_layout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "maze4").write_text(".F")
    assert list_path_lengths(MazeEnv("maze4")) == [1]


def test_layout_name_is_case_insensitive():
    assert list_path_lengths(MazeEnv("Woods1")) == list_path_lengths(MazeEnv("woods1"))


def test_unknown_layout_suggests_a_published_one():
    with pytest.raises(InputError, match="no maze file or layout 'wood14'; did you mean 'woods14'"):
        MazeEnv("wood14")
