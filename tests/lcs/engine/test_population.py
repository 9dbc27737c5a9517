import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.classifiers import (
    add_classifier,
    form_sets,
    get_action_set,
    get_match_set,
    make_learner,
)

from xcskit._jit.random import make_rng_state
from xcskit.exceptions import InputError
from xcskit.lcs.config import Settings
from xcskit.lcs.engine.population import VOTE_SCALE, Population
from xcskit.lcs.engine.state import get_saved_arrays


def make_population(slots, action_set_size=3.0):
    population = Population.make_empty(200)
    for slot in slots:
        population.add_classifier(slot, 0.1, 0.0, action_set_size)
    return population


@pytest.mark.parametrize(("start", "expected"), [(0, 2), (3, 130), (64, 130), (131, 131)])
def test_find_free_slot_returns_the_lowest_from_start(start, expected):
    population = make_population(set(range(130)) - {2})
    assert population.find_free_slot(start) == expected


def test_add_numerosity_scales_the_vote():
    population = make_population([5])
    population.add_numerosity(5, 3)
    assert population.votes[5] == 4 * 3 * VOTE_SCALE


def test_slot_is_freed_when_its_numerosity_reaches_zero():
    population = make_population([0, 1])
    population.add_numerosity(0, -1)
    assert population.find_free_slot(0) == 0
    assert population.totals.fitness == pytest.approx(0.1)
    assert population.totals.deletion_count == 1


def test_deletion_probability_is_proportional_to_the_vote():
    rng = make_rng_state(0)
    slots = [0, 70, 199]
    is_deleted = []
    for _ in range(2000):
        population = Population.make_empty(200)
        for slot, action_set_size in zip(slots, [1.0, 3.0, 6.0]):
            population.add_classifier(slot, 0.1, 0.0, action_set_size)
        population.delete_excess(2, rng)
        is_deleted.append(population.stats["numerosity"][slots] == 0)
    assert np.mean(is_deleted, axis=0) == pytest.approx([0.1, 0.3, 0.6], abs=0.03)


@settings(max_examples=25)
@given(st.dictionaries(st.integers(0, 199), st.integers(1, 5), max_size=20), st.integers(0, 30))
def test_delete_excess_keeps_the_totals_consistent(numerosities, population_size):
    population = make_population(numerosities)
    for slot, numerosity in numerosities.items():
        population.add_numerosity(slot, numerosity - 1)
    population.delete_excess(population_size, make_rng_state(0))
    population.check(population.get_live_slots())
    assert population.totals.numerosity == min(population_size, sum(numerosities.values()))


@pytest.mark.parametrize(
    ("experience", "count_matches", "mean_fitness", "expected_penalty"),
    [
        (21, False, 2.0, 20),
        (20, False, 2.0, 1),
        (21, False, 0.9, 1),
        (0, True, 2.0, 20),
        (21, False, 1e9, 1e4),
    ],
)
def test_vote_is_penalized_if_experienced_and_unfit(
    experience, count_matches, mean_fitness, expected_penalty
):
    population = make_population([0])
    population.stats["experience"] = experience
    population.stats["fitness_update_count"] = 21
    population.update_vote(0, mean_fitness, Settings(count_matches=count_matches))
    assert population.votes[0] == 3 * VOTE_SCALE * expected_penalty


@pytest.mark.parametrize("mean_fitness", [np.nan, np.inf, -1.0])
def test_vote_stays_positive_for_an_invalid_mean_fitness(mean_fitness):
    population = make_population([0])
    with np.errstate(invalid="ignore"):
        population.update_vote(0, mean_fitness, Settings())
    assert population.votes[0] == 3 * VOTE_SCALE
    assert population.totals.votes == 3 * VOTE_SCALE


@pytest.mark.parametrize(
    ("experience", "max_age", "expected_slots"), [(0, 6, []), (1, 6, [7]), (0, 7, [7])]
)
def test_delete_untried_requires_no_experience_and_an_age_above_the_maximum(
    experience, max_age, expected_slots
):
    population = make_population([7])
    population.stats["experience"][7] = experience
    population.totals.time = 7
    population.delete_untried(max_age)
    assert population.get_live_slots().tolist() == expected_slots


def test_remove_deleted_drops_freed_and_reused_slots():
    learner = make_learner()
    for action in (0, 0, 0, 1):
        add_classifier(learner, "###", action)
    form_sets(learner, "000", action=0)
    learner.population.add_numerosity(0, -1)
    learner.population.add_numerosity(2, -1)
    assert add_classifier(learner, "111", 1) == 0
    learner.population.remove_deleted(learner.step)
    assert get_match_set(learner.step) == [1, 3]
    assert get_action_set(learner.step) == [1]


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("stats.numerosity", -1, "^numerosity must be in"),
        ("totals.numerosity", 9, "total numerosity must be 2; got 9"),
        ("totals.fitness", np.nan, "total fitness must be finite; got nan"),
        ("totals.time", -1, "time step must be in"),
        ("totals.insertion_count", 2**62, "insertion count must be in"),
        ("alive", 1, "bitset of live slots"),
        ("votes", -1, "deletion vote must be in"),
        ("votes", 0, "positive if and only if"),
        ("block_votes", 1, "sums of the deletion votes"),
        ("totals.votes", 1, "sums of the deletion votes"),
        ("stats.action_set_size", 0, "action set size must be in"),
        ("stats.fitness", -1, "^fitness must be in"),
        ("stats.error", np.nan, "error must be in"),
        ("stats.experience", -1, "experience must be in"),
        ("stats.insertion_index", 2, "insertion index must be in"),
    ],
)
def test_check_rejects_an_inconsistent_array(key, value, message):
    population = make_population([0, 1])
    get_saved_arrays(population)[key][0] = value
    with pytest.raises(InputError, match=message):
        population.check(population.get_live_slots())
