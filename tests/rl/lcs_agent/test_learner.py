import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from support.rl_environments import BanditEnv, make_binding, make_corridor, make_parity_bandit

from xcskit.exceptions import InputError
from xcskit.lcs.action_selection.blend import Blend
from xcskit.lcs.presets import PRESETS
from xcskit.rl.budget import Budget, StopTraining
from xcskit.rl.environment import EnvironmentBinding
from xcskit.rl.lcs_agent.learner import LCSLearner

SMALL_XCS = PRESETS["xcs"].replace(population_size=40, keep_best_every=0)
OBSERVATIONS = [0, 1, 2, 3]


def make_learner(env, system=SMALL_XCS, discount=None, exploration=None):
    binding = EnvironmentBinding.from_env(env)
    return LCSLearner.from_arguments(binding, system, 0, discount, exploration, None)


@pytest.fixture(scope="module")
def parity_learner():
    learner = make_learner(gym.wrappers.TransformReward(make_parity_bandit(), lambda x: 50 * x))
    learner.run_exploration(400, Budget(), None)
    return learner


def test_predict_returns_the_rewarded_actions(parity_learner):
    assert parity_learner.predict(OBSERVATIONS).tolist() == [0, 1, 0, 1]


def test_act_returns_the_rewarded_actions(parity_learner):
    assert [parity_learner.act(observation, None) for observation in OBSERVATIONS] == [0, 1, 0, 1]


def test_predict_payoffs_is_in_reward_units(parity_learner):
    assert parity_learner.predict_payoffs(OBSERVATIONS) == pytest.approx(50, rel=0.1)


def test_run_greedy_episodes_returns_each_return_and_length(parity_learner):
    returns, lengths = parity_learner.run_greedy_episodes(3, np.random.default_rng(0), Budget())
    assert returns.tolist() == [50, 50, 50]
    assert lengths.tolist() == [1, 1, 1]


def test_run_greedy_episodes_stops_when_the_budget_is_exhausted(parity_learner):
    with pytest.raises(StopTraining):
        parity_learner.run_greedy_episodes(3, np.random.default_rng(0), Budget(step_limit=2))


def test_restored_learner_predicts_the_same_payoffs(parity_learner):
    binding = EnvironmentBinding.from_env(make_parity_bandit())
    restored = parity_learner.copy_state().restore_learner(binding)
    expected = parity_learner.predict_payoffs(OBSERVATIONS)
    np.testing.assert_array_equal(restored.predict_payoffs(OBSERVATIONS), expected)


def test_restore_learner_rejects_an_infinite_scale(parity_learner):
    state = parity_learner.copy_state()
    state.arrays["normalizer"]["reward_scale"][0] = np.inf
    with pytest.raises(InputError, match="'reward_scale' must be finite"):
        state.restore_learner(EnvironmentBinding.from_env(make_parity_bandit()))


def test_predict_requires_training():
    with pytest.raises(InputError, match=r"no rules yet; call train\(\) first"):
        make_learner(make_parity_bandit()).predict([0])


def test_run_exploration_rejects_an_expert():
    with pytest.raises(InputError, match="`expert` requires"):
        make_learner(make_parity_bandit()).run_exploration(1, Budget(), lambda observation: 0)


def test_run_exploration_raises_the_error_of_the_environment():
    learner = make_learner(BanditEnv(spaces.Discrete(2), spaces.Discrete(2), lambda *_: 1 / 0))
    with pytest.raises(ZeroDivisionError):
        learner.run_exploration(5, Budget(), None)


def test_run_exploration_pauses_to_store_a_checkpoint():
    learner = make_learner(make_corridor(), SMALL_XCS.replace(keep_best_every=3))
    budget = Budget()
    learner.run_exploration(10, budget, None)
    assert budget.counters.episodes == 3
    assert learner.greedy_learner.population is learner.checkpoint.population
    checkpoint_steps = learner.checkpoint.scores[:, 1].sum()
    assert budget.counters.steps == budget.counters.exploring_steps + checkpoint_steps


def test_single_step_problem_gets_no_checkpoint():
    learner = make_learner(make_parity_bandit(), SMALL_XCS.replace(keep_best_every=3))
    learner.run_exploration(3, Budget(), None)
    assert learner.greedy_learner is learner.learner


def test_calibration_uses_at_most_a_quarter_of_the_step_budget():
    env = BanditEnv(spaces.Box(-np.inf, np.inf, (1,)), spaces.Discrete(2))
    learner = make_learner(env, PRESETS["xcsf"].replace(population_size=20))
    budget = Budget(step_limit=40)
    learner.run_exploration(1, budget, None)
    assert budget.counters.steps - budget.counters.exploring_steps == 10


def test_from_arguments_overrides_the_discount_and_the_exploration_rate():
    system = make_learner(make_corridor(), "xcs", discount=0.99, exploration=0.2).system
    assert system.settings.discount == 0.99
    assert system.policy.exploration == 0.2


def test_from_arguments_maps_exploration_to_action_noise():
    env = BanditEnv(spaces.Box(0, 1, (1,)), spaces.Box(0, 1, (1,)))
    assert make_learner(env, "xcsfca", exploration=0.3).system.policy == Blend(noise=0.3)


@pytest.mark.parametrize(
    ("action_space", "preset"), [(spaces.Discrete(2), "xcsf"), (spaces.Box(0, 1, (1,)), "xcsfca")]
)
def test_from_arguments_chooses_a_system_by_the_action_space(action_space, preset):
    binding = make_binding(spaces.Box(0, 1, (2,)), action_space)
    assert LCSLearner.from_arguments(binding, None, 0, None, None, None).system == PRESETS[preset]
