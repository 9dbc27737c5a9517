import dataclasses

import numpy as np
import pytest
from support.classifiers import BINARY_TASK, parse_bits

from xcskit._jit.random import make_rng_state
from xcskit.dsl.ast import make_evaluator
from xcskit.dsl.vm.symbol_table import MAX_NODES
from xcskit.exceptions import InputError
from xcskit.lcs.actions.fragment import FragmentAction
from xcskit.lcs.gp.operators import NODE
from xcskit.lcs.protocols import ANY_ACTION

X = parse_bits("101")


def make_actions(count, task=BINARY_TASK, **settings):
    actions = FragmentAction(**settings).build(task, count)
    rng = make_rng_state(0)
    for slot in range(count):
        actions.cover(slot, X, ANY_ACTION, rng)
    return actions


def list_nodes(actions, slot):
    return actions.fragments[slot, NODE, : actions.sizes[slot]].tolist()


def test_compute_agrees_with_evaluating_the_tree():
    actions = make_actions(20, depth=3)
    action = np.zeros(1, np.int64)
    for slot in range(20):
        assert actions.compute(slot, X, action)
        assert action[0] == make_evaluator(actions.get_tree(slot))(((0b101, 3),))[0]


def test_fragment_has_no_action_if_its_value_is_not_a_possible_output():
    actions = make_actions(20, dataclasses.replace(BINARY_TASK, possible_outputs=((1, 1),)))
    action = np.zeros(2, np.int64)
    results = {(bool(actions.compute(slot, X, action)), action[0]) for slot in range(20)}
    assert results == {(True, 1), (False, 0)}


def test_mutation_and_crossover_keep_deep_fragments_valid():
    actions = make_actions(2, depth=6, mutation_rate=1)
    rng = make_rng_state(1)
    sizes = []
    for _ in range(300):
        actions.mutate(0, X, rng)
        actions.crossover(0, 1, rng)
        actions.check(np.arange(2))
        sizes.append(actions.sizes.max())
    assert MAX_NODES - 4 <= max(sizes) <= MAX_NODES


def test_mutation_rate_of_zero_changes_nothing():
    actions = make_actions(1, mutation_rate=0)
    original = actions.describe(0)
    actions.mutate(0, X, make_rng_state(1))
    assert actions.describe(0) == original


def test_crossover_conserves_the_nodes():
    actions = make_actions(2, depth=4, root_leaf_rate=0)
    expected = sorted(list_nodes(actions, 0) + list_nodes(actions, 1))
    rng = make_rng_state(0)
    descriptions = set()
    for _ in range(20):
        actions.crossover(0, 1, rng)
        descriptions.add(actions.describe(0))
        assert sorted(list_nodes(actions, 0) + list_nodes(actions, 1)) == expected
    assert len(descriptions) > 2


def test_equals_agrees_with_the_trees():
    actions = make_actions(12, depth=1)
    actions.copy(11, 0)
    for first, second in np.ndindex(12, 12):
        expected = actions.get_tree(first) == actions.get_tree(second)
        assert actions.equals(first, second) == expected


@pytest.mark.parametrize(
    ("size_change", "message"),
    [(1, "nodes after the end of its tree"), (-1, "ends before"), (MAX_NODES, "fragment size")],
)
def test_check_rejects_a_wrong_size(size_change, message):
    actions = make_actions(1, root_leaf_rate=0)
    actions.fragments[0, :, actions.sizes[0]] = actions.fragments[0, :, actions.sizes[0] - 1]
    actions.sizes[0] += size_change
    with pytest.raises(InputError, match=message):
        actions.check(np.arange(1))
