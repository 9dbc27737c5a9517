import functools
import operator

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.synthesis import (
    compute_crc8,
    label_inputs,
    list_all_strings,
    make_state,
    sample_strings,
)

from xcskit.dsl.examples import Example, parse_examples
from xcskit.synthesis.strategies.gf2 import iter_affine_maps, solve_affine_map


def find_function(pairs, noise=0.0):
    state = make_state(pairs, noise=noise)
    return state.problem.make_function(next(filter(state.try_rules, iter_affine_maps(state))))


def compute_modbus_crc(bits):
    register = 0xFFFF
    for start in range(0, len(bits), 8):
        register ^= int(bits[start : start + 8], 2)
        for _ in range(8):
            register = (register >> 1) ^ (0xA001 if register & 1 else 0)
    return register


@settings(max_examples=25)
@given(st.lists(st.integers(0, 255), min_size=4, max_size=4), st.integers(0, 255))
def test_solve_affine_map_recovers_columns_and_offset(columns, offset):
    def apply_map(value):
        selected = (column for index, column in enumerate(columns) if value >> index & 1)
        return functools.reduce(operator.xor, selected, offset)

    examples = [Example(((value, 4),), (apply_map(value), 8)) for value in range(15, -1, -1)]
    assert solve_affine_map(examples) == (columns, {4: offset})


def test_solve_affine_map_returns_none_for_a_nonlinear_function():
    examples, _ = parse_examples(label_inputs(lambda bits: bits == "11", list_all_strings(2)))
    assert solve_affine_map(examples) is None


@pytest.mark.parametrize(
    "crc",
    [
        compute_crc8,
        lambda bits: f"{int(compute_crc8(bits, 0x31, register=0xFF), 2) ^ 0x55:08b}",
        compute_modbus_crc,
    ],
    ids=["zero register", "final xor", "reflected"],
)
def test_crc_generalizes_to_longer_messages(crc):
    function = find_function(label_inputs(crc, sample_strings([16, 24], 50)))
    message = "1101000101101110" * 5
    assert function(message) == crc(message)


def test_crc_is_found_despite_a_wrong_label():
    pairs = label_inputs(compute_crc8, sample_strings([8], 60))
    pairs[0] = (pairs[0][0], "11111111")
    assert find_function(pairs, noise=0.05)("1" * 40) == compute_crc8("1" * 40)


@pytest.mark.parametrize(
    "code",
    [
        lambda bits: bits[0] == bits[3],
        lambda bits: bits[1] + str(bits[:3].count("1") % 2) + str(1 - int(bits[4])),
        lambda bits: int(bits[::-1], 2) ^ 9,
    ],
    ids=["boolean", "bit string", "integer"],
)
def test_linear_code_matches_every_input(code):
    pairs = label_inputs(code, list_all_strings(5))
    assert label_inputs(find_function(pairs), list_all_strings(5)) == pairs


@pytest.mark.parametrize(
    "pairs",
    [[(3, 1)], [("01", 0.5)], [("01", -1)], [("01", "1"), ("10", "11")]],
    ids=["integer input", "real output", "negative output", "variable output width"],
)
def test_unsuitable_problem_yields_nothing(pairs):
    assert list(iter_affine_maps(make_state(pairs))) == []
