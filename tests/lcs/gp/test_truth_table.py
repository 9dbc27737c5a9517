import dataclasses

import numpy as np
import pytest
from support.classifiers import parse_bits

from xcskit._jit.random import make_rng_state
from xcskit.dsl.ast import Bit, Call, list_input_bits, make_evaluator
from xcskit.dsl.primitives.boolean import GATES
from xcskit.dsl.vm.symbol_table import MAX_CONDITION_BITS, SymbolTable
from xcskit.lcs.gp.truth_table import (
    MAX_CONDITION_NODES,
    ConditionFragmentSampler,
    TruthTable,
    evaluate_truth_table,
    get_variable_mask,
    sample_true_fragment,
)

BINARY_GATE = next(gate for gate in GATES if len(gate.arguments) == 2)


def make_symbol_table(width, learned_leaves=()):
    return dataclasses.replace(SymbolTable.from_gates(None, width, False), fragments=learned_leaves)


def make_gate_tree(*positions):
    left, *others = positions
    return Call(BINARY_GATE, (Bit(left), make_gate_tree(*others))) if others else Bit(left)


def sample_fragments(symbol_table, bits, count, leaf_rate=0.2):
    """Return `count` pairs of a tree and its truth table, each true on `bits`."""
    sampler = ConditionFragmentSampler.from_symbol_table(symbol_table, len(bits), leaf_rate)
    rng = make_rng_state(0)
    nodes = np.zeros(MAX_CONDITION_NODES, np.int32)
    fragments = []
    for table in TruthTable.make_array(count):
        assert sample_true_fragment(sampler, table, nodes, parse_bits(bits), rng)
        fragments.append((symbol_table.decode(nodes), table))
    return fragments


@pytest.mark.parametrize("learned_leaves", [(), (make_gate_tree(3, 0),)])
def test_truth_table_agrees_with_the_tree_on_every_input(learned_leaves):
    for tree, table in sample_fragments(make_symbol_table(4, learned_leaves), "1001", 25):
        evaluate = make_evaluator(tree)
        expected = [bool(evaluate(((value, 4),))[0]) for value in range(16)]
        actual = [evaluate_truth_table(table, parse_bits(f"{value:04b}")) for value in range(16)]
        assert actual == expected
        assert actual[0b1001]
        assert not all(actual)


def test_fragment_reads_at_most_six_sorted_positions():
    learned_leaves = (make_gate_tree(7, 1, 5, 3), make_gate_tree(0, 6, 2, 4))
    for tree, table in sample_fragments(make_symbol_table(8, learned_leaves), "10110010", 15):
        positions = sorted(set(list_input_bits(tree)))
        padding = [0] * (MAX_CONDITION_BITS - len(positions))
        assert table.positions.tolist() == positions + padding


def test_digest_identifies_a_single_leaf_fragment():
    fragments = sample_fragments(make_symbol_table(4), "1001", 30, leaf_rate=1)
    assert len({table.digest for _, table in fragments}) == 4
    assert len({(tree, table.digest) for tree, table in fragments}) == 4


def test_sampling_fails_if_every_fragment_reads_too_many_positions():
    symbol_table = make_symbol_table(7, (make_gate_tree(*range(7)),))
    symbol_table = dataclasses.replace(symbol_table, callees=())
    sampler = ConditionFragmentSampler.from_symbol_table(symbol_table, 7, 1.0)
    nodes = np.zeros(MAX_CONDITION_NODES, np.int32)
    table = TruthTable.from_fields()
    assert not sample_true_fragment(sampler, table, nodes, np.zeros(7), make_rng_state(0))


@pytest.mark.parametrize(
    ("variable", "expected"), [(0, 0xAAAAAAAAAAAAAAAA), (5, 0xFFFFFFFF00000000)]
)
def test_variable_mask_has_the_rows_in_which_the_variable_is_one(variable, expected):
    assert get_variable_mask(variable) == expected
