import numpy as np
import pytest
from gymnasium import spaces
from support.dynamics_models import (
    install_tracking_simulator,
    make_constant_policy,
    make_tracking_buffer,
    make_tracking_config,
    make_tracking_evaluator,
)
from support.rl_environments import make_adapter, make_episode

from xcskit.rl.decision_list.model_based.rollout_evaluator import RolloutEvaluator, resample_states
from xcskit.rl.decision_list.replay_buffer import ReplayBuffer

POLICIES = np.array([make_constant_policy(0), make_constant_policy(1)])
NO_ANGLE_PAIRS = np.zeros((0, 2), int)


@pytest.fixture(autouse=True)
def _install_simulator(monkeypatch):
    install_tracking_simulator(monkeypatch)


@pytest.fixture
def evaluator():
    return make_tracking_evaluator(make_tracking_buffer())


@pytest.mark.parametrize(("time_limit", "expected"), [(50, 50), (0, 202), (500, 202)])
def test_horizon_is_bounded_by_the_time_limit_and_the_longest_episode(time_limit, expected):
    evaluator = make_tracking_evaluator(make_tracking_buffer(), time_limit=time_limit)
    assert evaluator.horizon == expected


@pytest.mark.parametrize(("sample_factor", "rollout_count"), [(0.01, 6), (1, 66), (3, 192)])
def test_compute_returns_scales_the_rollouts_with_the_sample_factor(
    evaluator, sample_factor, rollout_count
):
    assert evaluator.compute_returns(POLICIES, 0, sample_factor).shape == (2, rollout_count)


def test_compute_returns_uses_the_same_states_for_the_same_seed(evaluator):
    returns = evaluator.compute_returns(POLICIES, seed=1, sample_factor=1)
    np.testing.assert_array_equal(evaluator.compute_returns(POLICIES[1:], 1, 1), returns[1:])
    assert not np.array_equal(evaluator.compute_returns(POLICIES, 2, 1), returns)


def test_compute_returns_adds_the_weighted_agreement_with_an_expert(evaluator):
    buffer = make_tracking_buffer(expert=lambda state: 1)
    guided_returns = make_tracking_evaluator(buffer).compute_returns(POLICIES, 0, 1)
    bonuses = (guided_returns - evaluator.compute_returns(POLICIES, 0, 1)).mean(axis=1)
    assert bonuses == pytest.approx([-0.05 * buffer.returns.std(), 0])


def test_predict_returns_gives_one_value_per_state(evaluator):
    returns = evaluator.predict_returns(POLICIES[1], np.array([[0.0], [1.0]]))
    assert returns.tolist() == [-1, -0.25]


def test_run_rollouts_charges_steps_and_overhead(evaluator):
    evaluator.run_rollouts(POLICIES, np.zeros((3, 1)))
    assert evaluator.cost == 6 + 6 * 20 + 2 * 300


def test_compute_agreement_is_the_negated_squared_error_of_the_clipped_action():
    evaluator = make_tracking_evaluator(make_tracking_buffer(expert=lambda state: 0.5))
    agreement = evaluator.compute_agreement(make_constant_policy(9)[None], seed=0, sample_factor=1)
    assert agreement.tolist() == [[-0.25] * 200]


def test_compute_agreement_is_the_negated_zero_one_loss_for_discrete_actions():
    adapter = make_adapter(spaces.Box(-1, 1, (1,)), spaces.Discrete(2))
    buffer = ReplayBuffer(adapter)
    buffer.add_episode(make_episode([0, 1], [0], [0], expert_actions=[1]), 0)
    evaluator = RolloutEvaluator(buffer, adapter, make_tracking_config(), np.random.default_rng(0))
    assert evaluator.compute_agreement(POLICIES, 0, 1).mean(axis=1).tolist() == [-1, 0]


def test_resample_states_fills_the_range_between_the_states():
    samples = resample_states(
        np.array([[0.0, 5], [1, 5]]), NO_ANGLE_PAIRS, np.random.default_rng(0)
    )
    counts, _ = np.histogram(samples[:, 0], bins=4, range=(0, 1))
    assert counts.sum() == len(samples)
    assert counts.min() > len(samples) / 8
    assert (samples[:, 1] == 5).all()


def test_resample_states_keeps_an_angle_pair_on_the_unit_circle():
    samples = resample_states(np.eye(2), np.array([[0, 1]]), np.random.default_rng(0))
    np.testing.assert_allclose(np.linalg.norm(samples, axis=1), 1)
