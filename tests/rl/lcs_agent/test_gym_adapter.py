import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from support.rl_environments import BanditEnv, CorridorEnv, RecordingWrapper, make_corridor

from xcskit._jit.random import make_rng_state
from xcskit.lcs.protocols import ABORTED, RUNNING, TERMINATED, TRUNCATED
from xcskit.rl.environment import EnvironmentBinding
from xcskit.rl.lcs_agent.gym_adapter import COMPLETED_STEPS, GymAdapter, unwrap_builtin_environment
from xcskit.rl.lcs_agent.normalization import Normalizer

STAY = 1
RIGHT = 2


class Harness:
    """Drives an adapter's compiled environment from Python."""

    def __init__(self, env, max_steps=np.inf):
        binding = EnvironmentBinding.from_env(env)
        self.normalizer = Normalizer.from_specs(binding.observation_spec, binding.action_spec)
        self.adapter = GymAdapter(binding)
        self.environment = self.adapter.make_compiled_environment(self.normalizer, max_steps)
        self.reward = np.zeros(1)

    def run_actions(self, actions, seed=0):
        self.environment.reset(seed)
        return [self.environment.step(np.array([action]), self.reward) for action in actions]

    def collect_observations(self, max_steps):
        rng = make_rng_state(0)
        return self.adapter.collect_random_observations(self.normalizer, max_steps, rng)


def test_step_relays_the_status_and_the_reward():
    harness = Harness(CorridorEnv())
    assert harness.run_actions([RIGHT, RIGHT], seed=1) == [RUNNING, TERMINATED]
    assert harness.reward[0] == -1


def test_observe_encodes_the_observation():
    harness = Harness(CorridorEnv())
    harness.run_actions([RIGHT], seed=1)
    inputs = np.zeros(2)
    assert harness.environment.observe(inputs) == 2
    assert inputs.tolist() == [1, 0]


def test_reset_reduces_the_seed_to_31_bits():
    env = RecordingWrapper(CorridorEnv())
    Harness(env).run_actions([], seed=2**31 + 5)
    assert env.seeds == [5]


@pytest.mark.parametrize(
    "make_env",
    [
        lambda: make_corridor(time_limit=2),
        lambda: gym.make("xcskit/GridWorld-v0", max_episode_steps=2),
    ],
    ids=["callback", "built_in"],
)
def test_step_truncates_at_the_time_limit(make_env):
    assert Harness(make_env()).run_actions([STAY, STAY]) == [RUNNING, TRUNCATED]


def test_step_aborts_when_the_budget_is_exhausted():
    harness = Harness(CorridorEnv(), max_steps=2)
    assert harness.run_actions([STAY] * 3) == [RUNNING, RUNNING, ABORTED]
    assert harness.environment.step_counts[COMPLETED_STEPS] == 2


@pytest.mark.parametrize(
    "arguments",
    [{"compute_reward": lambda *_: 1 / 0}, {"sample_observation": lambda rng: 1 / 0}],
    ids=["step", "reset"],
)
def test_exception_aborts_the_run_and_is_stored(arguments):
    harness = Harness(BanditEnv(spaces.Discrete(2), spaces.Discrete(2), **arguments))
    assert harness.run_actions([0]) == [ABORTED]
    assert isinstance(harness.adapter.error, ZeroDivisionError)


@pytest.mark.parametrize("action_space", [spaces.Discrete(2), spaces.Box(-1, 1, (2,))])
@pytest.mark.parametrize(("bound", "expected_steps"), [(1, 20), (np.inf, 50)])
def test_collect_random_observations_stops_early_for_informative_bounds(
    action_space, bound, expected_steps
):
    harness = Harness(BanditEnv(spaces.Box(-bound, bound, (1,)), action_space))
    observations = harness.collect_observations(max_steps=50)
    assert harness.adapter.step_count == expected_steps
    assert observations.shape == (2 * expected_steps, 1)


def test_collect_random_observations_raises_the_error_of_the_environment():
    harness = Harness(BanditEnv(spaces.Box(0, 1, (1,)), spaces.Discrete(2), lambda *_: 1 / 0))
    with pytest.raises(ZeroDivisionError):
        harness.collect_observations(max_steps=5)


def test_unwrap_builtin_environment_returns_the_time_limit():
    _, time_limit = unwrap_builtin_environment(gym.make("xcskit/Maze-v0"))
    assert time_limit == 50


@pytest.mark.parametrize(
    "make_env", [lambda: gym.Wrapper(gym.make("xcskit/Maze-v0")), lambda: gym.make("FrozenLake-v1")]
)
def test_unwrap_builtin_environment_skips_wrapped_and_external_environments(make_env):
    assert unwrap_builtin_environment(make_env()) is None
