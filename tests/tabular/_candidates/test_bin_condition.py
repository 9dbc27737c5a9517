"""These tests call the component's kernels as plain Python."""

import numpy as np
import pytest
from support.tabular import make_mask

from xcskit._jit.bitset import make_bitset
from xcskit.exceptions import InputError
from xcskit.lcs.config import Task
from xcskit.tabular._candidates.bin_condition import Bins
from xcskit.tabular._conditions import MISSING_BIN

CAPACITY = 20
BIN_COUNT = 9
INPUTS = np.random.default_rng(0).choice([*range(BIN_COUNT), MISSING_BIN], (CAPACITY, 3))


@pytest.fixture
def rng():
    return np.array([1], np.uint64)


def build_conditions(**options):
    bins = Bins(bin_counts=(BIN_COUNT,) * 3, is_ordered=(True, True, False), **options)
    return bins.build(Task(3), CAPACITY)


def cover_and_mutate(rng, mutation_count=5, **options):
    """Return conditions in which slot i was covered and then mutated for input i."""
    conditions = build_conditions(mutation_rate=0.6, **options)
    for slot, x in enumerate(INPUTS):
        conditions.cover(slot, x, rng)
        conditions.insert(slot)
        for _ in range(mutation_count):
            conditions.mutate(slot, x, rng)
        conditions.insert(slot)
    return conditions


@pytest.mark.parametrize("mutation_count", [0, 5])
def test_covering_and_mutation_keep_the_input_matched(rng, mutation_count):
    conditions = cover_and_mutate(rng, mutation_count)
    assert all(conditions.matches(slot, x) for slot, x in enumerate(INPUTS))


def test_covering_respects_max_predicates(rng):
    conditions = cover_and_mutate(rng, mutation_count=0, max_predicates=1)
    assert np.count_nonzero(conditions.excluded, axis=1).tolist() == [1] * CAPACITY


def test_column_of_negligible_weight_is_not_tested(rng):
    conditions = cover_and_mutate(rng, column_weights=(1.0, 1e-9, 1.0))
    assert conditions.excluded.any(axis=0).tolist() == [True, False, True]


def test_ordered_columns_keep_contiguous_ranges(rng):
    for mask in cover_and_mutate(rng).excluded[:, :2].flat:
        included_codes = [code for code in range(BIN_COUNT) if not mask >> code & 1]
        assert np.all(np.diff(included_codes) == 1)


def test_indexed_match_equals_testing_each_live_slot(rng):
    conditions = cover_and_mutate(rng)
    live_slots = range(0, CAPACITY, 2)
    alive = make_bitset(CAPACITY)
    alive[0] = make_mask(*live_slots)
    slots = np.zeros(CAPACITY + 1, np.uint32)
    for x in INPUTS:
        expected = [slot for slot in live_slots if conditions.matches(slot, x)]
        assert slots[: conditions.match(x, alive, slots)].tolist() == expected


def test_equals_agrees_with_the_masks(rng):
    conditions = cover_and_mutate(rng)
    conditions.copy(1, 0)
    for first, second in np.ndindex(CAPACITY, CAPACITY):
        expected = np.array_equal(conditions.excluded[first], conditions.excluded[second])
        assert conditions.equals(first, second) == expected


def test_crossover_exchanges_predicates_within_columns(rng):
    conditions = build_conditions()
    conditions.excluded[:2] = [[1, 2, 3], [4, 5, 6]]
    conditions.crossover(0, 1, rng)
    assert conditions.excluded[0].tolist() != [1, 2, 3]
    assert np.sort(conditions.excluded[:2], axis=0).tolist() == [[1, 2, 3], [4, 5, 6]]


def test_condition_subsumes_one_that_excludes_more():
    conditions = build_conditions()
    conditions.excluded[:2] = [[0b01, 0, 0], [0b11, 0, 0b10]]
    assert conditions.subsumes(0, 1)
    assert not conditions.subsumes(1, 0)


def test_check_rejects_a_negative_mask():
    conditions = build_conditions()
    conditions.excluded[0, 0] = -1
    with pytest.raises(InputError, match="mask of excluded bins"):
        conditions.check(np.arange(CAPACITY))


@pytest.mark.parametrize(
    ("bins", "message"),
    [(Bins(), "`bin_counts` is required"), (Bins(bin_counts=(2, 2)), "of the 3 inputs; got 2")],
)
def test_build_rejects_bins_that_do_not_fit_the_task(bins, message):
    with pytest.raises(InputError, match=message):
        bins.build(Task(3), CAPACITY)
