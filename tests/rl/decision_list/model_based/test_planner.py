import math

import numpy as np
import pytest
from gymnasium import spaces
from support.dynamics_models import (
    install_tracking_simulator,
    make_constant_policy,
    make_tracking_adapter,
    make_tracking_config,
    make_tracking_episodes,
)
from support.rl_environments import make_adapter, make_episode

from xcskit.exceptions import InputError
from xcskit.rl.decision_list.model_based import planner as planner_module
from xcskit.rl.decision_list.model_based.planner import ModelBasedPlanner
from xcskit.rl.decision_list.model_free import OFFSPRING_POLICY_ID
from xcskit.rl.decision_list.protocols import NO_POLICY_ID
from xcskit.rules.terms import LinearFunction, Rule

WARMUP_STEPS = 20
BEST_CANDIDATE_RULES = (Rule(action=(LinearFunction(0.1),)),)


@pytest.fixture(autouse=True)
def _install_stubs(monkeypatch):
    """Each search returns two constant policies, of which the model prefers the second."""
    install_tracking_simulator(monkeypatch)
    candidates = [make_constant_policy(0.9), make_constant_policy(0.1)]
    monkeypatch.setattr(planner_module, "find_candidates", lambda *_: list(candidates))
    monkeypatch.setattr(
        planner_module, "find_exploration_policies", lambda _: [make_constant_policy(-0.7)]
    )
    monkeypatch.setattr(planner_module, "_WARMUP_STEPS", WARMUP_STEPS)


def make_planner(step_count=0):
    planner = ModelBasedPlanner(make_tracking_adapter(), make_tracking_config())
    for episode in make_tracking_episodes(step_count):
        planner.record_episode(episode, NO_POLICY_ID)
    return planner


def plan_episode(planner, seed=0, has_expert=False):
    return planner.plan_episode(np.random.default_rng(seed), has_expert, math.inf)


def run_episodes(planner, episode_count, length=1, reward_offset=0):
    """Run the tracking problem in state 0, and return the ID of each episode's policy."""
    policy_ids = []
    for seed in range(episode_count):
        plan = plan_episode(planner, seed)
        action = plan.policy(np.zeros(1), None)[0]
        rewards = [reward_offset - action**2] + [0] * (length - 1)
        episode = make_episode([0] * (length + 1), [action] * length, rewards)
        planner.record_episode(episode, plan.policy_id)
        policy_ids.append(plan.policy_id)
    return policy_ids


def test_warmup_only_explores():
    assert run_episodes(make_planner(), WARMUP_STEPS) == [NO_POLICY_ID] * WARMUP_STEPS


@pytest.mark.parametrize("length", [1, 2])
def test_planner_explores_at_the_configured_rate(length):
    assert run_episodes(make_planner(100), 8, length) == [0, -1, 1, 0, 1, -1, 0, 1]


def test_finish_warmup_runs_only_the_first_round():
    planner = make_planner(5)
    planner.finish_warmup(math.inf)
    planner.finish_warmup(math.inf)
    assert planner.candidate_ids == [0, 1]


def test_no_model_is_fitted_after_the_deadline(monkeypatch):
    planner = make_planner(WARMUP_STEPS)
    run_episodes(planner, 9)  # the next round is due
    monkeypatch.delattr(planner_module, "RolloutEvaluator")
    planner.plan_episode(np.random.default_rng(0), False, -math.inf)
    assert planner.compute_rules(-math.inf) == BEST_CANDIDATE_RULES


def test_next_round_adds_new_candidates_to_the_best_earlier_one():
    planner = make_planner(WARMUP_STEPS)
    run_episodes(planner, 9)
    assert planner.candidate_ids == [0, 1]
    plan_episode(planner)
    assert planner.candidate_ids == [2, 3, 1]


def test_exploration_often_reuses_the_stored_policies():
    planner = make_planner(WARMUP_STEPS)
    run_episodes(planner, 1)
    actions = [plan_episode(planner, seed).policy(np.zeros(1), None)[0] for seed in range(200)]
    # Of 70% stored policies, each of the two gets half, less 17.5% random actions.
    assert actions.count(-0.7) / 200 == pytest.approx(0.29, abs=0.08)
    assert actions.count(0.9) / 200 == pytest.approx(0.29, abs=0.08)


def test_exploration_often_defers_to_an_expert():
    planner = make_planner()
    plans = [plan_episode(planner, seed, has_expert=True) for seed in range(200)]
    is_deferred = [plan.policy(np.zeros(1), None) is None for plan in plans]
    assert np.mean(is_deferred) == pytest.approx(0.7 * 0.825, abs=0.08)


def test_compute_rules_searches_if_no_round_has_run():
    planner = make_planner(5)
    assert planner.compute_rules() == BEST_CANDIDATE_RULES
    assert planner.policies == []


def test_compute_rules_returns_the_top_ranked_policy_without_a_search(monkeypatch):
    planner = make_planner(WARMUP_STEPS)
    run_episodes(planner, 5)
    monkeypatch.delattr(planner_module, "find_candidates")
    assert planner.compute_rules() == BEST_CANDIDATE_RULES


@pytest.mark.parametrize(
    ("limit_name", "reward_offset", "length", "is_abandoned"),
    [
        ("_MIN_MODEL_STEPS", -5, 1, True),
        ("_MIN_MODEL_STEPS", 0, 1, False),
        ("_MAX_MODEL_STEPS", 0, 2, True),
        ("_MAX_MODEL_STEPS", 0, 1, False),
    ],
)
def test_model_is_abandoned_if_inaccurate_or_old(
    limit_name, reward_offset, length, is_abandoned, monkeypatch
):
    monkeypatch.setattr(planner_module, limit_name, WARMUP_STEPS)
    planner = make_planner(WARMUP_STEPS)
    policy_ids = run_episodes(planner, 10, length, reward_offset)
    assert (OFFSPRING_POLICY_ID in policy_ids) == is_abandoned


@pytest.mark.parametrize("min_model_steps", [math.inf, WARMUP_STEPS], ids=["planning", "tuning"])
def test_restored_planner_continues_identically(min_model_steps, monkeypatch):
    monkeypatch.setattr(planner_module, "_MIN_MODEL_STEPS", min_model_steps)
    planner = make_planner(WARMUP_STEPS)
    run_episodes(planner, 12, reward_offset=-5)
    restored = make_planner()
    restored.load_arrays(planner.dump_arrays())
    assert run_episodes(restored, 5) == run_episodes(planner, 5)
    np.testing.assert_equal(restored.dump_arrays(), planner.dump_arrays())
    assert restored.compute_rules() == planner.compute_rules()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rules": [[[0, 0], [0, np.nan]]]}, "'rules' must be finite"),
        ({"rules": [[[0, 0], [0, 2]]]}, r"actions of policies must be in \[0, 1\]"),
        ({"rule_counts": [5]}, r"rule_counts must be in \[1, 4\]"),
        ({"rule_counts": [2]}, "rule_counts must sum to 1; got 2"),
        ({"candidate_ids": [1]}, r"candidate_ids must be in \[0, 0\]"),
        ({"counters": [-1, 0, -1]}, r"the number of policies must be in \[0, 1\]"),
        ({"counters": [1, -5, -1]}, r"the last planning step must be in \[0, 0\]"),
        ({"counters": [1, 0, 7]}, r"the tuning episode must be in \[-1, 0\]"),
        ({"counters": [1, 0, 0]}, "tuning requires a candidate and transitions"),
    ],
)
def test_load_arrays_rejects_an_invalid_value(changes, message):
    adapter = make_adapter(spaces.Box(-1, 1, (1,)), spaces.Discrete(2))
    planner = ModelBasedPlanner(adapter, make_tracking_config())
    valid_values = {"rules": make_constant_policy(1), "rule_counts": [1], "counters": [1, 0, -1]}
    arrays = {name: np.array(value) for name, value in (valid_values | changes).items()}
    with pytest.raises(InputError, match=message):
        planner.load_arrays(planner.dump_arrays() | arrays)


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [(0, 3, "policy IDs must be in"), (2, 9, "sum of the earlier episodes' lengths")],
)
def test_load_arrays_rejects_an_inconsistent_episode(column, value, message):
    arrays = make_planner(5).dump_arrays()
    arrays["episodes"][0, column] = value
    with pytest.raises(InputError, match=message):
        make_planner().load_arrays(arrays)
