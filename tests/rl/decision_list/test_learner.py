import contextlib
import dataclasses
import math
from unittest.mock import Mock

import numpy as np
import pytest
from gymnasium import spaces
from msgspec.structs import replace
from support.rl_environments import BanditEnv, make_corridor, make_parity_bandit

from xcskit.exceptions import InputError
from xcskit.rl.budget import Budget, StopTraining
from xcskit.rl.decision_list import learner as learner_module
from xcskit.rl.decision_list.learner import DecisionListLearner
from xcskit.rl.decision_list.model_based.planner import ModelBasedPlanner
from xcskit.rl.decision_list.protocols import NO_POLICY_ID, EpisodePlan
from xcskit.rl.decision_list.tabular_planner import TabularPlanner
from xcskit.rl.environment import EnvironmentBinding
from xcskit.rules.terms import LinearFunction, Predicate, Rule

UNIT_BOX = spaces.Box(0, 1, (1,))


def make_learner(env, discount=None):
    binding = EnvironmentBinding.from_env(env)
    return DecisionListLearner.from_arguments(binding, 0, None, discount, None)


def make_rule(action, *predicates):
    return Rule(predicates, action=(LinearFunction(action),))


def install_rules(learner, monkeypatch, *rules):
    """Make the planner return `rules`."""
    learner.run_exploration(1, Budget(), None)
    monkeypatch.setattr(learner.planner, "compute_rules", lambda deadline: rules)


@pytest.fixture(scope="module")
def corridor_learner():
    learner = make_learner(make_corridor())
    learner.run_exploration(30, Budget(), None)
    return learner


@pytest.mark.parametrize(
    ("observation_space", "action_space", "planner_type"),
    [
        (spaces.Discrete(2), spaces.Discrete(2), TabularPlanner),
        (spaces.Discrete(2), spaces.Box(0, 9, (2,), np.int32), TabularPlanner),
        (spaces.Discrete(2), spaces.Box(0, 999, (2,), np.int32), ModelBasedPlanner),
        (spaces.Discrete(2), UNIT_BOX, ModelBasedPlanner),
        (UNIT_BOX, spaces.Discrete(2), ModelBasedPlanner),
    ],
)
def test_planner_is_tabular_only_for_enumerable_spaces(
    observation_space, action_space, planner_type
):
    assert type(make_learner(BanditEnv(observation_space, action_space)).planner) is planner_type


def test_discount_of_one_is_reduced():
    assert make_learner(make_corridor(), discount=1).config.discount == 0.9999


def test_on_attach_records_the_time_limit():
    learner = make_learner(make_corridor(time_limit=7))
    learner.on_attach()
    assert learner.config.time_limit == 7


def test_predict_returns_the_optimal_actions(corridor_learner):
    assert corridor_learner.predict([0, 1, 2]).tolist() == [1, 1, 1]


def test_run_greedy_episodes_returns_each_return_and_length(corridor_learner):
    returns, lengths = corridor_learner.run_greedy_episodes(20, np.random.default_rng(0), Budget())
    assert set(lengths) == {1, 2, 3}
    np.testing.assert_array_equal(returns, -lengths)


def test_run_greedy_episodes_stops_when_the_budget_is_exhausted(corridor_learner):
    budget = Budget(step_limit=5)
    with pytest.raises(StopTraining):
        corridor_learner.run_greedy_episodes(20, np.random.default_rng(0), budget)
    assert budget.counters.steps == 5


@pytest.mark.parametrize(
    ("action_mask", "expected"), [(None, 1), ([1, 1, 0], 0), ([1, 0, 0], -1), ([0, 0, 0], 1)]
)
def test_act_takes_the_first_allowed_match(action_mask, expected, monkeypatch):
    learner = make_learner(make_corridor())
    install_rules(learner, monkeypatch, make_rule(1, Predicate(0, lower_bound=1)), make_rule(0))
    assert learner.act(2, action_mask) == expected


def test_act_clips_a_continuous_action(monkeypatch):
    learner = make_learner(BanditEnv(UNIT_BOX, UNIT_BOX))
    install_rules(learner, monkeypatch, make_rule(3))
    assert learner.act([0.5], None).tolist() == [1]


def test_episode_truncated_by_the_budget_scores_no_policy(monkeypatch):
    learner = make_learner(make_corridor(time_limit=3))
    policy_ids = []
    monkeypatch.setattr(
        learner.planner, "plan_episode", lambda *_: EpisodePlan(lambda *_: 1, 8, 99)
    )
    monkeypatch.setattr(
        learner.planner, "record_episode", lambda episode, policy_id: policy_ids.append(policy_id)
    )
    learner.run_exploration(9, Budget(step_limit=5), None)
    assert policy_ids == [8, NO_POLICY_ID]


def test_get_rules_requires_data():
    with pytest.raises(InputError, match="no rules yet"):
        make_learner(make_corridor()).get_rules()


def test_add_transitions_updates_the_rules():
    learner = make_learner(make_parity_bandit())
    learner.add_transitions([(0, 0, 1.0, 0, True), (0, 1, 0.0, 0, True)])
    assert learner.act(0, None) == 0
    learner.add_transitions([(0, 1, 9.0, 0, True)] * 20)
    assert learner.act(0, None) == 1


def test_add_transitions_records_nothing_from_an_invalid_log():
    learner = make_learner(make_parity_bandit())
    with pytest.raises(InputError, match="transition 2"):
        learner.add_transitions([(0, 0, 1.0, 0, True), (9, 0, 1.0, 0, True)])
    assert learner.planner.step_count == 0


@pytest.mark.parametrize(("deadline", "expected"), [(math.inf, math.inf), (13, 103), (10, 100)])
def test_get_rules_searches_only_for_the_time_that_training_left(deadline, expected, monkeypatch):
    monkeypatch.setattr("xcskit.rl.budget.get_time_excluding_compilation", lambda: 10)
    monkeypatch.setattr(learner_module, "get_time_excluding_compilation", lambda: 100)
    learner = make_learner(make_corridor())
    with contextlib.suppress(StopTraining):
        learner.run_exploration(1, Budget(deadline=deadline), None)
    compute_rules = Mock(return_value=(make_rule(0),))
    monkeypatch.setattr(learner.planner, "compute_rules", compute_rules)
    learner.get_rules()
    compute_rules.assert_called_once_with(expected)


@pytest.mark.parametrize(("now", "expected"), [(14, False), (16, True)])
def test_warmup_ends_after_half_of_the_timeout(now, expected, monkeypatch):
    monkeypatch.setattr("xcskit.rl.budget.get_time_excluding_compilation", lambda: now)
    learner = make_learner(make_corridor())
    monkeypatch.setattr(learner.planner, "finish_warmup", Mock())
    learner.run_exploration(1, Budget(deadline=20, start_time=10), None)
    assert learner.planner.finish_warmup.called == expected


def restore_learner(learner, **changes):
    state = dataclasses.replace(learner.copy_state(), **changes)
    return state.restore_learner(EnvironmentBinding.from_env(make_corridor()))


def test_restored_learner_has_the_same_rules_and_data(corridor_learner):
    restored = restore_learner(corridor_learner)
    assert restored.get_rules() == corridor_learner.get_rules()
    np.testing.assert_equal(restored.planner.dump_arrays(), corridor_learner.planner.dump_arrays())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"input_names": ("a", "b")}, "input_names must have 1 entries; got 2"),
        ({"seed": -1}, "seed must be >= 0; got -1"),
        ({"time_limit": -1}, "time_limit must be >= 0; got -1"),
        ({"discount": 1.0}, r"discount must be in \[0, 1\); got 1.0"),
        ({"exploration": 2.0}, r"exploration must be in \[0, 1\]; got 2.0"),
        ({"input_names": ("renamed",)}, "inputs and outputs of the rules must match"),
    ],
)
def test_restore_learner_rejects_an_invalid_config(corridor_learner, changes, message):
    with pytest.raises(InputError, match=message):
        restore_learner(corridor_learner, config=replace(corridor_learner.config, **changes))


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ((), "must end with a default rule"),
        ((make_rule(1, Predicate(0, lower_bound=1)),), "must end with a default rule"),
        ((make_rule(2),), "action of rule 1 must be a constant in the discrete action space"),
    ],
)
def test_restore_learner_rejects_invalid_rules(corridor_learner, rules, message):
    with pytest.raises(InputError, match=message):
        restore_learner(corridor_learner, rules=replace(corridor_learner.get_rules(), rules=rules))


@pytest.mark.parametrize(
    ("name", "change_array", "message"),
    [
        ("counters", lambda counters: -counters, "the step count must be"),
        ("counters", lambda counters: counters + np.array([5, 0]), "the step count must be"),
        ("counters", lambda counters: counters[[0, 0]] * [1, 2], "the last planning step"),
        ("start_counts", lambda counts: counts[:0], "the sum of the start counts"),
        ("start_counts", lambda counts: counts * [1, 0], "start counts must be in"),
        ("states", np.zeros_like, "'states' must not have duplicate rows"),
        ("states", lambda states: states + 9, "outside the environment's discrete space"),
    ],
)
def test_restore_learner_rejects_inconsistent_counts(corridor_learner, name, change_array, message):
    arrays = corridor_learner.planner.dump_arrays()
    with pytest.raises(InputError, match=message):
        restore_learner(corridor_learner, arrays=arrays | {name: change_array(arrays[name])})
