import math

import numpy as np
import pytest
from support.dynamics_models import (
    install_tracking_simulator,
    make_constant_policy,
    make_tracking_buffer,
    make_tracking_evaluator,
)

from xcskit.rl.decision_list.model_based import candidate_search
from xcskit.rl.decision_list.model_based.candidate_search import (
    CANDIDATE_COUNT,
    find_candidates,
    find_exploration_policies,
)
from xcskit.rl.decision_list.policy import compute_actions

STATES = np.array([[-0.8], [0.0], [0.8]])


@pytest.fixture(autouse=True)
def _install_simulator(monkeypatch):
    install_tracking_simulator(monkeypatch)


@pytest.fixture
def evaluator():
    return make_tracking_evaluator(make_tracking_buffer())


def select_actions(policy):
    return compute_actions(policy[None], STATES)[0, 0]


@pytest.mark.slow
def test_find_candidates_solves_the_tracking_problem(evaluator, monkeypatch):
    monkeypatch.setattr(candidate_search, "_MAX_POOL_SIZE", 6)
    candidates = find_candidates(evaluator, [])
    assert len(candidates) == CANDIDATE_COUNT
    assert select_actions(candidates[0]) == pytest.approx([-0.4, 0, 0.4], abs=0.01)


def test_find_candidates_tunes_an_earlier_policy_without_a_budget(evaluator, monkeypatch):
    monkeypatch.setattr(candidate_search, "_MAX_SIMULATED_STEPS", 0)
    best, earlier = find_candidates(evaluator, [make_constant_policy(0.3)])
    assert select_actions(best) == pytest.approx([-0.4, 0, 0.4], abs=0.01)
    assert select_actions(earlier).tolist() == [0.3, 0.3, 0.3]


def test_find_candidates_makes_one_attempt_after_the_deadline(evaluator):
    assert len(find_candidates(evaluator, [], deadline=-math.inf)) == 1


@pytest.mark.slow
def test_find_candidates_imitates_an_expert_if_returns_are_uninformative(monkeypatch):
    monkeypatch.setattr("support.dynamics_models.compute_tracking_reward", lambda *_: 0.0)
    monkeypatch.setattr(candidate_search, "_IMITATION_ATTEMPTS", 3)
    evaluator = make_tracking_evaluator(make_tracking_buffer(expert=lambda state: -state))
    best, *_ = find_candidates(evaluator, [])
    assert select_actions(best) == pytest.approx([0.8, 0, -0.8], abs=0.05)


def test_find_exploration_policies_maximizes_the_distance(evaluator):
    policies = np.array(find_exploration_policies(evaluator))
    # The simulator's distance is the squared action, which is at most 1 for each state.
    _, distances = evaluator.run_rollouts(policies, STATES)
    assert len(policies) == 3
    assert distances.mean() > 0.7 * len(STATES)
