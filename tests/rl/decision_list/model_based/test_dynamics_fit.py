import numpy as np
import pytest
from gymnasium import spaces
from support.rl_environments import make_adapter

from xcskit.rl.decision_list.model_based import dynamics_fit
from xcskit.rl.decision_list.model_based.dynamics import ENSEMBLE_SIZE, predict_outputs
from xcskit.rl.decision_list.model_based.dynamics_fit import (
    find_angle_pairs,
    fit_dynamics_model,
    fit_noise_model,
)
from xcskit.rl.decision_list.replay_buffer import Transitions

# The index of matching rules uses all 64 bits, and NumPy warns where compiled code wraps around.
pytestmark = pytest.mark.filterwarnings("ignore:overflow encountered in scalar subtract")

STEP_COUNT = 120
STATES = np.linspace(-1, 1, STEP_COUNT)[:, None]
NEVER_TERMINAL = np.zeros(STEP_COUNT, bool)


@pytest.fixture(autouse=True)
def _shorten_training(monkeypatch):
    """The dynamics of these tests are linear, so the trend fits them without XCSF."""
    monkeypatch.setattr(dynamics_fit, "_XCSF_TRIALS", 2)


def fit_model(action_space, actions, is_terminal=NEVER_TERMINAL, terminal_reward=0):
    """Fit steps whose state change is -state / 2, and whose reward is the action."""
    rewards = actions + terminal_reward * is_terminal
    transitions = Transitions(STATES, actions[:, None], rewards, STATES / 2, is_terminal)
    adapter = make_adapter(spaces.Box(-1, 1, (1,)), action_space)
    return fit_dynamics_model(transitions, adapter, True, np.random.default_rng(0))


def make_choices(choice_count):
    return (np.arange(STEP_COUNT) % choice_count).astype(float)


def test_continuous_action_is_an_input():
    model = fit_model(spaces.Box(0, 4, (1,)), make_choices(5))
    outputs = predict_outputs(model, np.array([[1, 0.25]]), np.array([0]))
    assert outputs[0] == pytest.approx([-0.5, 1], abs=0.01)


def test_each_of_a_few_discrete_actions_has_its_own_regressor():
    model = fit_model(spaces.Discrete(2), make_choices(2))
    outputs = predict_outputs(model, np.array([[1.0], [1.0]]), np.array([0, 1]))
    assert len(model.trend_weights) == 2 * ENSEMBLE_SIZE
    np.testing.assert_allclose(outputs, [[-0.5, 0], [-0.5, 1]], atol=0.01)


def test_one_of_many_discrete_actions_is_an_input():
    model = fit_model(spaces.Discrete(7, start=10), make_choices(7))
    outputs = predict_outputs(model, np.array([[1, 0.5]]), np.array([0]))
    assert model.group_count == 1
    assert outputs[0] == pytest.approx([-0.5, 3], abs=0.01)


def test_untried_action_is_modeled_by_the_other_actions():
    model = fit_model(spaces.Discrete(2), np.ones(STEP_COUNT))
    outputs = predict_outputs(model, np.array([[1.0]]), np.array([0]))
    assert outputs[0] == pytest.approx([-0.5, 1], abs=0.01)


def test_rare_terminal_reward_is_modeled_separately():
    is_terminal = np.arange(STEP_COUNT) % 10 == 0
    model = fit_model(spaces.Box(0, 4, (1,)), make_choices(5), is_terminal, terminal_reward=100)
    assert model.terminal_reward_weights == pytest.approx([0, 100], abs=0.1)


def test_single_step_problem_has_no_state_change():
    model = fit_model(spaces.Box(0, 4, (1,)), make_choices(5), ~NEVER_TERMINAL)
    outputs = predict_outputs(model, np.array([[1, 0.25]]), np.array([0]))
    assert outputs[0] == pytest.approx([0, 1], abs=0.01)


def test_find_angle_pairs_detects_a_sine_and_a_cosine():
    angles = np.linspace(0, 3, 20)
    states = np.column_stack([np.cos(angles), angles, np.sin(angles)])
    assert find_angle_pairs(states).tolist() == [[0, 2]]


def test_fit_noise_model_separates_unpredictable_elements():
    rng = np.random.default_rng(0)
    changes = rng.normal(size=(1000, 2))
    residuals = changes * [1, 0.1]
    additive_noise, relative_noise = fit_noise_model(residuals, changes, changes, rng)
    np.testing.assert_array_equal(additive_noise, residuals * [1, 0])
    assert relative_noise.std(axis=0) == pytest.approx([0, 0.2], abs=0.02)
