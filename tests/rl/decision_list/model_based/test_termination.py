import numpy as np
import pytest

from xcskit.rl.decision_list.model_based.termination import (
    fit_terminal_reward,
    fit_termination_model,
)

pytestmark = pytest.mark.filterwarnings("error")


def make_centered_states(step_count, state_size):
    states = np.random.default_rng(0).uniform(-1, 1, (step_count, state_size))
    return np.column_stack([states, np.ones(step_count)])


def compute_log_odds(weights, states):
    return np.einsum("ni,ij,nj->n", states, weights, states)


def test_fit_termination_model_learns_a_quadratic_boundary():
    states = make_centered_states(500, 2)
    is_terminal = states[:, 0] * states[:, 1] > 0.3
    weights = fit_termination_model(states, is_terminal)
    assert np.mean((compute_log_odds(weights, states) > 0) == is_terminal) > 0.98
    assert not np.tril(weights, -1).any()


def test_fit_termination_model_weights_terminal_steps_three_times():
    states = np.tile([0.0, 1.0], (100, 1))
    weights = fit_termination_model(states, np.arange(100) % 2 == 0)
    assert weights[-1, -1] == pytest.approx(np.log(3), abs=1e-3)


@pytest.mark.parametrize("is_terminal", [False, True])
def test_fit_termination_model_is_constant_for_one_class(is_terminal):
    states = make_centered_states(10, 2)
    weights = fit_termination_model(states, np.full(10, is_terminal))
    assert ((compute_log_odds(weights, states) > 0) == is_terminal).all()


def test_fit_termination_model_handles_subsampling_that_leaves_one_class():
    states = make_centered_states(4002, 1)
    is_terminal = np.arange(4002) < 4001  # the last row is not among the even rows that are sampled
    assert (compute_log_odds(fit_termination_model(states, is_terminal), states) > 0).all()


@pytest.mark.parametrize(("state_size", "has_cross_products"), [(12, True), (13, False)])
def test_fit_termination_model_omits_cross_products_of_a_large_state(
    state_size, has_cross_products
):
    states = make_centered_states(100, state_size)
    weights = fit_termination_model(states, states[:, 0] > 0.5)
    assert np.triu(weights[:-1, :-1], 1).any() == has_cross_products


def test_fit_terminal_reward_recovers_a_linear_reward():
    states = make_centered_states(200, 2)
    weights = fit_terminal_reward(states, states @ [2, 0, -100])
    assert weights == pytest.approx([2, 0, -100], abs=0.01)
