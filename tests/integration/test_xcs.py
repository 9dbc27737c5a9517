"""The compiled XCS engine on the multiplexer and a maze."""

import gymnasium as gym
import numpy as np
import pytest

import xcskit as xk

NON_DEFAULT_SETTINGS = {
    "population_size": 50,
    "learning_rate": 0.5,
    "error_threshold": 0.2,
    "accuracy_falloff": 0.5,
    "accuracy_power": 2,
    "initial_fitness": 0.9,
    "evolve": False,
    "ga_threshold": 5,
    "tournament_size": 0.9,
    "crossover_rate": 0.1,
    "child_fitness": 1.0,
    "deletion_experience": 2,
    "deletion_fitness": 0.9,
    "subsumption_experience": 2,
    "ga_subsumption": False,
    "action_set_subsumption": True,
}


def make_multiplexer_agent(bits=6, seed=0, **settings):
    settings = xk.Settings(**{"population_size": 400} | settings)
    system = xk.PRESETS["xcs"].replace(settings=settings)
    return xk.Agent(gym.make("xcskit/Multiplexer-v0", bits=bits), system, seed)


def list_classifiers(agent):
    """Return the text and the parameters of each classifier."""
    population = agent.learner.population
    return [
        (agent.learner.genome.describe(slot), population.stats[slot].item())
        for slot in population.get_live_slots()
    ]


@pytest.mark.parametrize("action_set_subsumption", [False, True])
def test_xcs_learns_maximally_general_multiplexer_rules(action_set_subsumption):
    agent = make_multiplexer_agent(
        bits=11, population_size=800, action_set_subsumption=action_set_subsumption
    ).train(15_000)
    population = agent.learner.population
    population.check(population.get_live_slots())
    assert agent.evaluate(2000).reward == 1000
    assert "0001####### -> 1" in dict(list_classifiers(agent))
    assert population.totals.numerosity == 800


def test_result_does_not_depend_on_the_batches():
    expected = list_classifiers(make_multiplexer_agent().train(1000))
    assert list_classifiers(make_multiplexer_agent().train(1).train(600).train(399)) == expected


def test_result_depends_on_the_seed():
    first = list_classifiers(make_multiplexer_agent(seed=0).train(1000))
    assert list_classifiers(make_multiplexer_agent(seed=1).train(1000)) != first


def test_population_never_exceeds_its_size():
    agent = make_multiplexer_agent(population_size=5)
    for _ in range(100):
        agent.train(1)
        assert agent.learner.population.stats["numerosity"].sum() <= 5


def test_evaluation_changes_no_classifier():
    agent = make_multiplexer_agent(bits=20).train(20)
    expected = list_classifiers(agent)
    agent.evaluate(500)
    assert list_classifiers(agent) == expected


@pytest.mark.parametrize(("name", "value"), NON_DEFAULT_SETTINGS.items())
def test_each_setting_changes_the_result(name, value):
    default_result = list_classifiers(make_multiplexer_agent().train(2000))
    assert list_classifiers(make_multiplexer_agent(**{name: value}).train(2000)) != default_result


@pytest.mark.parametrize("env_id", ["xcskit/Multiplexer-v0", "xcskit/Maze-v0"])
def test_skipping_the_prediction_array_does_not_change_the_result(env_id):
    def train_learner(exploration):
        system = xk.PRESETS["xcs"].replace(policy=xk.PredictionArray(exploration=exploration))
        return xk.Agent(env_id, system, 0).train(300).learner

    skipping_learner = train_learner(1.0)
    evaluating_learner = train_learner(1 - 2.0**-53)
    assert skipping_learner.policy.explores_blindly()
    assert not evaluating_learner.policy.explores_blindly()
    assert np.array_equal(skipping_learner.population.stats, evaluating_learner.population.stats)
    assert np.array_equal(skipping_learner.prediction.means, evaluating_learner.prediction.means)
