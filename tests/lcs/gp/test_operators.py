import numpy as np
import pytest

import xcskit as xk
from xcskit._jit.random import make_rng_state
from xcskit.dsl.ast import Bit, Call, Constant, count_nodes, list_subtrees
from xcskit.dsl.parameters import SINGLE_BIT_STRING
from xcskit.dsl.primitives.registry import PRIMITIVES_BY_NAME
from xcskit.dsl.types import Type
from xcskit.dsl.vm.symbol_table import CONSTANT, MAX_NODES, SymbolTable
from xcskit.exceptions import InputError
from xcskit.lcs.gp.operators import (
    DEPTH,
    EXPECTED_TYPE,
    NO_NODE,
    NODE,
    FragmentGrammar,
    append_nodes,
    find_subtree_end,
    make_fragment_array,
    sample_compatible_node,
)

GATES = SymbolTable.from_gates(None, 8, False)


def make_symbol_table(primitive_names, result_type, fragments=()):
    callees = tuple(PRIMITIVES_BY_NAME[name] for name in primitive_names)
    return SymbolTable(callees, xk.Toolbox(), SINGLE_BIT_STRING, result_type, fragments)


def grow_fragments(grammar, count, max_size=MAX_NODES, input_count=8):
    rng = make_rng_state(0)
    x = np.zeros(input_count)
    return [
        fragment[:, : grammar.grow_subtree(fragment, 0, grammar.result_type, 0, max_size, x, rng)]
        for fragment in make_fragment_array(count)
    ]


def grow_trees(symbol_table, count, max_depth=2, root_leaf_rate=0.0, small_constants=True):
    grammar = FragmentGrammar.from_symbol_table(
        symbol_table, max_depth, root_leaf_rate, small_constants
    )
    fragments = grow_fragments(grammar, count, input_count=100)
    return [symbol_table.decode(fragment[NODE]) for fragment in fragments]


def make_fragment(depths):
    fragment = make_fragment_array()
    fragment[NODE, : len(depths)] = range(10, 10 + len(depths))
    fragment[DEPTH, : len(depths)] = depths
    return fragment


@pytest.mark.parametrize("result_type", [Type.BOOL, Type.REAL, Type.BITS])
def test_grown_trees_are_well_typed(result_type):
    symbol_table = make_symbol_table(["length", "ones", "add", "negate", "reverse"], result_type)
    for tree in grow_trees(symbol_table, 30, max_depth=3):
        assert tree.result.is_assignable_to(result_type)
        for call in (node for node in list_subtrees(tree) if isinstance(node, Call)):
            for argument, expected_type in zip(call.arguments, call.callee.arguments):
                assert argument.result.is_assignable_to(expected_type)


def test_growth_reaches_but_does_not_exceed_the_maximum_depth():
    fragments = grow_fragments(FragmentGrammar.from_symbol_table(GATES, 3, 0.0), 50)
    assert max(fragment[DEPTH].max() for fragment in fragments) == 3


def test_growth_reaches_but_does_not_exceed_the_maximum_size():
    fragments = grow_fragments(FragmentGrammar.from_symbol_table(GATES, 6, 0.0), 50, max_size=7)
    assert max(fragment.shape[1] for fragment in fragments) == 7


def test_root_is_a_leaf_at_the_root_leaf_rate():
    is_leaf = [count_nodes(tree) == 1 for tree in grow_trees(GATES, 500, root_leaf_rate=0.3)]
    assert np.mean(is_leaf) == pytest.approx(0.3, abs=0.05)


@pytest.mark.parametrize(("small_constants", "expected_median"), [(True, 10), (False, 50)])
def test_constants_are_log_uniform_or_uniform(small_constants, expected_median):
    symbol_table = make_symbol_table(["add"], Type.INT)
    trees = grow_trees(symbol_table, 600, root_leaf_rate=1, small_constants=small_constants)
    values = [tree.pair[0] for tree in trees if isinstance(tree, Constant)]
    assert min(values) >= 1
    assert max(values) <= 100
    assert np.median(values) == pytest.approx(expected_median, rel=0.25)


def test_half_of_the_leaves_are_learned_fragments():
    learned = Call(PRIMITIVES_BY_NAME["negate"], (Bit(0),))
    symbol_table = make_symbol_table(["negate"], Type.BOOL, (learned,))
    trees = grow_trees(symbol_table, 1000, root_leaf_rate=1)
    assert trees.count(learned) / 1000 == pytest.approx(0.5, abs=0.05)


def test_symbol_table_without_callees_yields_only_learned_fragments():
    assert set(grow_trees(make_symbol_table([], Type.BOOL, (Bit(5),)), 10)) == {Bit(5)}


def test_grammar_rejects_a_result_type_that_no_fragment_has():
    with pytest.raises(InputError, match="no primitive computes a result of type bool"):
        FragmentGrammar.from_symbol_table(make_symbol_table([], Type.BOOL), 2, 0.0)


@pytest.mark.parametrize(
    ("row", "value", "message"),
    [
        (NODE, CONSTANT, "must be a gate or a Boolean leaf; got opcode"),
        (DEPTH, 5, "node 1 of a fragment must have .* depth 1; got 0 and 5"),
        (EXPECTED_TYPE, 9, "must have type category 0 .* got 9"),
    ],
)
def test_validation_rejects_an_invalid_node(row, value, message):
    grammar = FragmentGrammar.from_symbol_table(GATES, 1, 0.0)
    [fragment] = grow_fragments(grammar, 1)
    fragment[row, 1] = value
    with pytest.raises(InputError, match=message):
        grammar.validate_boolean_fragment(fragment)


@pytest.mark.parametrize(("start", "expected"), [(0, 5), (1, 4), (2, 3), (4, 5)])
def test_find_subtree_end_stops_at_the_next_sibling(start, expected):
    assert find_subtree_end(make_fragment([0, 1, 2, 2, 1]), 5, start) == expected


@pytest.mark.parametrize(("depth", "expected"), [(1, {1, 4}), (2, {2}), (3, {NO_NODE})])
def test_compatible_node_has_the_same_depth_and_type(depth, expected):
    fragment = make_fragment([0, 1, 2, 2, 1])
    fragment[EXPECTED_TYPE, 3] = 1
    rng = make_rng_state(0)
    assert {sample_compatible_node(fragment, 5, depth, 0, rng) for _ in range(20)} == expected


def test_append_nodes_copies_every_row():
    target = make_fragment([0])
    assert append_nodes(target, 1, make_fragment([0, 1, 2, 2, 1]), 1, 3) == 3
    assert target[NODE, :4].tolist() == [10, 11, 12, 0]
    assert target[DEPTH, :4].tolist() == [0, 1, 2, 0]
