import itertools
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.bitvector import IGNORE_OVERFLOW

from xcskit.synthesis.bitvector import kernels
from xcskit.synthesis.bitvector.kernels import WordTable

pytestmark = IGNORE_OVERFLOW

ALL_ONES = 2**64 - 1


def to_signed(value, width):
    return value - 2**width if value >> (width - 1) else value


# The SMT-LIB semantics on Python integers, before truncation to the width.
REFERENCE_OPERATORS = {
    "NOT": lambda x, y, z, width: ~x,
    "NEG": lambda x, y, z, width: -x,
    "AND": lambda x, y, z, width: x & y,
    "OR": lambda x, y, z, width: x | y,
    "XOR": lambda x, y, z, width: x ^ y,
    "ADD": lambda x, y, z, width: x + y,
    "SUB": lambda x, y, z, width: x - y,
    "MUL": lambda x, y, z, width: x * y,
    "SHL": lambda x, y, z, width: x << min(y, width),
    "LSHR": lambda x, y, z, width: x >> y,
    "ASHR": lambda x, y, z, width: to_signed(x, width) >> y,
    "UDIV": lambda x, y, z, width: x // y if y else -1,
    "UREM": lambda x, y, z, width: x % y if y else x,
    "EQUAL": lambda x, y, z, width: x == y,
    "ULT": lambda x, y, z, width: x < y,
    "ITE": lambda x, y, z, width: y if x else z,
    "LOGICAL_NOT": lambda x, y, z, width: x ^ 1,
    "COPY": lambda x, y, z, width: x,
}
FORWARD_OPERATIONS = {
    "NOT": lambda unknown, operand: ~unknown,
    "NEG": lambda unknown, operand: -unknown,
    "XOR": lambda unknown, operand: unknown ^ operand,
    "ADD": lambda unknown, operand: unknown + operand,
    "SUB": lambda unknown, operand: unknown - operand,
    "REVERSED_SUB": lambda unknown, operand: operand - unknown,
}


def make_words(values):
    return np.array(values, np.uint64)


def list_operand_columns():
    """Return (x, y, z, width) for all pairs of boundary values and a random one, at four widths."""
    rng = random.Random(0)
    columns = []
    for width in (1, 7, 32, 64):
        values = (0, 1, width - 1, width, 2 ** (width - 1), -1, rng.getrandbits(width))
        words = [value % 2**width for value in values]
        columns += [(x, y, rng.getrandbits(width), width) for x in words for y in words]
    return columns


def make_table(*rows, capacity=20, hashed_bits=64):
    """Return a table of 64-bit words, with `rows` inserted after the mask and width rows."""
    fixed_rows = make_words([[ALL_ONES] * len(rows[0]), [64] * len(rows[0])])
    table = WordTable.from_initial_rows(fixed_rows, capacity, hashed_bits)
    for row in rows:
        table.values[table.header.row_count] = row
        table.insert_row(0, 0, 0, 0, 0)
    return table


def invert_word(opcode, goal, operand):
    result = make_words([0])
    arguments = map(make_words, ([goal % 2**64], [operand], [ALL_ONES]))
    determined_bits = kernels.apply_inverse(opcode, result, *arguments, 64)
    return int(result[0]), determined_bits


@pytest.mark.parametrize("name", REFERENCE_OPERATORS)
def test_operator_matches_python_integers(name):
    columns = list_operand_columns()
    x, y, z, widths = zip(*columns)
    masks = [2**width - 1 for width in widths]
    values = make_words([masks, widths, x, y, z, [0] * len(columns)])
    back_pointers = np.array([[0, 2, 3, 4]] * len(values), np.int32)
    codes = np.array([[[getattr(kernels, name), kernels.RESULT, -1, -2, -3]]])
    kernels.evaluate_programs(values, back_pointers, 5, codes, np.array([1]))
    reference = REFERENCE_OPERATORS[name]
    assert values[5].tolist() == [reference(*column) % 2 ** column[3] for column in columns]


@settings(max_examples=60)
@given(
    st.sampled_from(list(FORWARD_OPERATIONS)), st.integers(0, ALL_ONES), st.integers(0, ALL_ONES)
)
def test_inverse_recovers_the_unknown_operand(name, unknown, operand):
    goal = FORWARD_OPERATIONS[name](unknown, operand)
    assert invert_word(getattr(kernels, name), goal, operand) == (unknown, 64)


@settings(max_examples=40)
@given(st.integers(0, ALL_ONES), st.integers(0, ALL_ONES), st.integers(0, 32))
def test_inverse_of_a_product_recovers_the_low_bits(unknown, factor, shift):
    operand = ((factor | 1) << shift) % 2**64
    result, determined_bits = invert_word(kernels.MUL, unknown * operand, operand)
    assert determined_bits == 64 - shift
    assert (result - unknown) % 2**determined_bits == 0


@pytest.mark.parametrize(("goal", "operand"), [(3, 2), (0, 0), (0, 2**33)])
def test_inverse_of_a_product_fails_if_too_few_bits_are_determined(goal, operand):
    assert invert_word(kernels.MUL, goal, operand)[1] == 0


def test_insert_row_skips_duplicates():
    table = make_table([1, 2], [3, 4], [1, 2])
    assert table.values[2 : table.header.row_count].tolist() == [[1, 2], [3, 4]]


def test_insert_row_stops_at_the_capacity():
    assert make_table([1], [2], [3], [4], capacity=4).header.row_count == 4


def test_find_row_distinguishes_symbols():
    table = make_table([1, 2])
    assert table.find_row(make_words([1, 2]), 0, np.uint64(ALL_ONES))[0] == 2
    assert table.find_row(make_words([1, 2]), 1, np.uint64(ALL_ONES))[0] == 0


def test_find_row_ignores_bits_outside_the_compared_mask():
    table = make_table([2**63 + 5], hashed_bits=32)
    assert table.find_row(make_words([5]), 0, np.uint64(2**40 - 1))[0] == 2
    assert table.find_row(make_words([5]), 0, np.uint64(ALL_ONES))[0] == 0


def test_apply_production_inserts_each_distinct_result():
    table = make_table([1], [10], [100])
    code = np.array([[kernels.ADD, kernels.RESULT, -1, -2, -1]])
    kernels.apply_production(table, 0, 0, code, np.array([[2, 5], [2, 5], [0, 1]]), True)
    sums = map(sum, itertools.combinations_with_replacement([1, 10, 100], 2))
    assert sorted(table.values[5 : table.header.row_count, 0]) == sorted(sums)


def test_expand_goals_records_the_subgoals_that_equal_a_program():
    programs = make_table([3], [10])
    goals = WordTable.from_initial_rows(make_words([[0], [7]]), 10)
    goals.back_pointers[1, kernels.DETERMINED_BITS] = 64
    kernels.expand_goals(programs, goals, 9, kernels.SUB, np.array([[1, 2], [2, 4]]), True)
    assert goals.matches[: goals.header.match_count].tolist() == [[9, 1, 2, 3]]
    assert goals.values[2 : goals.header.row_count].tolist() == [[10], [17]]


@pytest.mark.parametrize("complement", [0, ALL_ONES])
def test_find_supersets_matches_a_brute_force_scan(complement):
    rows = list(itertools.product(range(8), repeat=2))
    table = make_table(*rows, capacity=100)
    goal = (5, 2)
    result = np.zeros(100, int)
    count = kernels.find_supersets(table, make_words(goal), 64, np.uint64(complement), 66, result)
    combine = int.__or__ if complement else int.__and__
    expected = [
        index
        for index, row in enumerate(rows, 2)
        if tuple(map(combine, row, goal, strict=True)) == goal
    ]
    assert [index for index in result[:count] if index >= 2] == expected
