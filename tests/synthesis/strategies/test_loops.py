import itertools

import pytest
from support.synthesis import (
    BITS,
    get_primitives,
    is_label_flipped,
    label_inputs,
    list_all_strings,
    make_function,
    make_problem,
    make_state,
    sample_strings,
)

import xcskit as xk
from xcskit.dsl.ast import format_tree, make_call
from xcskit.synthesis.strategies.loops import (
    iter_counter_loops,
    iter_generated_loops,
    make_library_loops,
)


def get_loop_sizes(state):
    return {format_tree(tree): size for tree, size in make_library_loops(state)}


def list_terminals(terminal_sets):
    return [tree for terminal_set in terminal_sets for tree in terminal_set.terminals]


def test_bit_string_function_is_mapped_over_blocks_that_divide_the_width():
    weight = make_function(make_call("ones", BITS), name="weight")
    assert get_loop_sizes(make_state([("0" * 9, 1)], functions=[weight])) == {
        "map(weight, blocks(bits, 3))": 3,
        "largest(map(weight, blocks(bits, 3)))": 4,
        "smallest(map(weight, blocks(bits, 3)))": 4,
        "total(map(weight, blocks(bits, 3)))": 4,
    }


def test_user_primitive_is_folded_from_zero_and_then_from_one():
    @xk.primitive
    def step(count: int, bit: bool) -> int:
        return count + bit

    sizes = get_loop_sizes(make_state([("0110", 1)], [step, *get_primitives("blocks")]))
    assert sizes["fold(step, 0, bits)"] == 2
    assert sizes["fold(step, 1, bits)"] == 3
    assert sizes["fold(step, 0, reverse(bits))"] == 3


def test_bit_string_state_has_the_width_of_the_outputs():
    @xk.primitive
    def step(register: str, bit: bool) -> str:
        return register

    sizes = get_loop_sizes(make_state([("0110", "101")], [step, *get_primitives("blocks")]))
    assert "fold(step, '000', bits)" in sizes
    assert "fold(step, '111', bits)" in sizes


def test_no_loops_are_generated_without_the_blocks_primitive():
    weight = make_function(make_call("ones", BITS), name="weight")
    state = make_state([("0" * 9, 1)], get_primitives("wrapping_add"), functions=[weight])
    assert make_library_loops(state) == []
    assert list(iter_generated_loops(state.problem)) == []
    assert list(iter_counter_loops(state)) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("scan(bit_xor, '0', bits)", "1010000000010001"),
        ("fold(wrapping_add, '00000000', blocks(bits, 8))", "00001001"),
        ("fold(bit_and, '11111111', blocks(bits, 8))", "00010000"),
        ("total(map(to_int, blocks(bits, 4)))", 25),
    ],
)
def test_generated_loop_computes_its_checksum(text, expected):
    terminals = list_terminals(iter_generated_loops(make_problem([("0" * 16, 1)])))
    (tree,) = (tree for tree in terminals if format_tree(tree) == text)
    assert make_function(tree)("1111000000011001") == expected


@pytest.mark.parametrize(
    "oracle",
    [
        lambda bits: max(map(len, bits.split("0"))),
        lambda bits: min(itertools.accumulate(1 if bit == "1" else -1 for bit in bits)),
        lambda bits: bits.count("1") % 2,
    ],
    ids=["longest run", "minimum balance", "parity"],
)
def test_one_counter_terminal_equals_the_oracle(oracle):
    state = make_state(label_inputs(oracle, list_all_strings(3, 6)))
    strings = sample_strings([20], 10)
    functions = map(make_function, list_terminals(iter_counter_loops(state)))
    assert list(map(oracle, strings)) in [list(map(function, strings)) for function in functions]


def test_random_labels_give_no_counter():
    pairs = label_inputs(lambda bits: is_label_flipped(bits, 0.5), list_all_strings(6))
    assert list(iter_counter_loops(make_state(pairs))) == []


def test_function_is_mapped_over_blocks_of_an_uncommon_size():
    first = make_function(make_call("value_at", BITS, 0), name="first")
    state = make_state([("0" * 14, "00"), ("0" * 21, "000")], functions=[first])
    assert list(get_loop_sizes(state)) == ["map(first, blocks(bits, 7))"]
