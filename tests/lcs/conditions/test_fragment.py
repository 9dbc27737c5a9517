import numpy as np
import pytest
from support.classifiers import list_matching_slots, parse_bits

from xcskit._jit.random import make_rng_state
from xcskit.dsl.ast import make_evaluator
from xcskit.exceptions import InputError
from xcskit.lcs.conditions.fragment import FragmentCondition
from xcskit.lcs.config import Task

WIDTH = 5
X = parse_bits("10110")


def make_conditions(count, **settings):
    """Return `count` conditions that cover X."""
    conditions = FragmentCondition(**settings).build(Task(WIDTH, binary=True), count)
    rng = make_rng_state(0)
    for slot in range(count):
        conditions.cover(slot, X, rng)
        conditions.insert(slot)
    return conditions


def get_digests(conditions, slot):
    start = conditions.get_start(slot)
    return conditions.truth_tables["digest"][start : conditions.get_end(slot)].tolist()


def test_match_agrees_with_evaluating_the_trees():
    conditions = make_conditions(12, covered_fragments=3, leaf_rate=0.3)
    evaluators = [list(map(make_evaluator, conditions.get_trees(slot))) for slot in range(12)]
    for value in range(1 << WIDTH):
        expected = [
            slot
            for slot in range(12)
            if all(evaluate(((value, WIDTH),))[0] for evaluate in evaluators[slot])
        ]
        x = parse_bits(f"{value:0{WIDTH}b}")
        assert list_matching_slots(conditions, x, range(12), 12) == expected


def test_prefilter_specifies_the_bits_of_single_leaf_fragments():
    conditions = make_conditions(1, leaf_rate=1, covered_fragments=64)
    assert conditions.prefilter.describe(0) == "10110"


def test_cover_adds_no_duplicate_fragment():
    assert make_conditions(1, leaf_rate=1, covered_fragments=64).fragment_counts[0] == WIDTH


def test_cover_is_limited_by_max_fragments():
    assert make_conditions(1, covered_fragments=20, max_fragments=2).fragment_counts[0] == 2


def test_mutated_condition_still_matches_the_input():
    conditions = make_conditions(1, mutation_rate=1)
    rng = make_rng_state(1)
    descriptions = set()
    for _ in range(10):
        conditions.mutate(0, X, rng)
        descriptions.add(conditions.describe(0))
        assert conditions.matches(0, X)
    assert len(descriptions) > 5


def test_crossover_redistributes_the_fragments():
    conditions = make_conditions(2, leaf_rate=0)
    first_parent = get_digests(conditions, 0)
    second_parent = get_digests(conditions, 1)
    conditions.crossover(0, 1, make_rng_state(0))
    first_child = get_digests(conditions, 0)
    assert set(first_child) != set(first_parent)
    assert sorted(first_child + get_digests(conditions, 1)) == sorted(first_parent + second_parent)


def test_subset_of_the_fragments_subsumes_but_does_not_equal():
    conditions = make_conditions(2)
    conditions.copy(1, 0)
    assert conditions.equals(1, 0)
    conditions.remove_fragment(1, conditions.get_start(1))
    assert conditions.subsumes(1, 0)
    assert not conditions.subsumes(0, 1)
    assert not conditions.equals(1, 0)


def test_describe_calls_an_empty_condition_always():
    assert FragmentCondition().build(Task(2, binary=True), 1).describe(0) == "always"


def test_check_rejects_too_many_fragments():
    conditions = make_conditions(1)
    conditions.fragment_counts[0] = 13
    with pytest.raises(InputError, match=r"fragment count must be in \[0, 12\]; got 13"):
        conditions.check(np.arange(1))


def test_check_rejects_a_position_past_the_inputs():
    conditions = make_conditions(1)
    conditions.truth_tables["positions"][0, 0] = WIDTH
    with pytest.raises(InputError, match=r"fragment input must be in \[0, 4\]; got 5"):
        conditions.check(np.arange(1))
