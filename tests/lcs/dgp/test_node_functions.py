import numpy as np
import pytest
from support.logic_networks import FUZZY_FUNCTIONS

from xcskit._jit.random import make_rng_state
from xcskit.lcs.dgp.layout import ONE_OFFSET, VECTOR_LANES, ZERO_OFFSET
from xcskit.lcs.dgp.node_functions import BooleanFunctionSet, FuzzyFunctionSet

FUZZY_SET = FuzzyFunctionSet((0, 1, 2))
BOOLEAN_SET = BooleanFunctionSet((0, 1, 2))
SOURCES = np.arange(3 * VECTOR_LANES).reshape(3, VECTOR_LANES)


@pytest.mark.parametrize("function", range(6))
def test_fuzzy_function_agrees_with_its_definition(function):
    values = np.random.default_rng(0).random((3, VECTOR_LANES), np.float32)
    used_count = min(FUZZY_SET.get_arity(function), 2)
    values[used_count:] = {ZERO_OFFSET: 0, ONE_OFFSET: 1}[FUZZY_SET.get_neutral_offset(function)]
    functions = np.full(VECTOR_LANES, function)
    reference = FUZZY_FUNCTIONS[FUZZY_SET.format_function(function, [])]
    expected = [reference(operands) for operands in values[:used_count].T]
    actual = FUZZY_SET.compute_states(functions, values.ravel(), SOURCES, 0)
    assert actual == pytest.approx(expected, abs=1e-6)


def test_boolean_function_looks_up_the_row_whose_lowest_bit_is_link_zero():
    rows = np.arange(VECTOR_LANES, dtype=np.uint32)
    values = np.array([rows >> link & 1 for link in range(3)])
    functions = np.full(VECTOR_LANES, 0b00010110, np.uint32)
    states = BOOLEAN_SET.compute_states(functions, values.ravel(), SOURCES, 0)
    assert states.tolist() == [0, 1, 1, 0, 1, 0, 0, 0]


@pytest.mark.parametrize(
    ("used_links", "expected"), [([], "table_0"), ([0], "table_01"), ([0, 2], "table_0010")]
)
def test_boolean_name_lists_the_outputs_for_the_used_links(used_links, expected):
    assert BOOLEAN_SET.format_function(0b00000010, used_links) == expected


def test_boolean_mutation_flips_one_row():
    rng = make_rng_state(0)
    differences = {BOOLEAN_SET.mutate_function(0b1010, 1.0, rng) ^ 0b1010 for _ in range(100)}
    assert differences == {1 << row for row in range(8)}


@pytest.mark.parametrize(("rate", "expected"), [(0.0, {3}), (1.0, set(range(6)))])
def test_fuzzy_mutation_samples_any_function(rate, expected):
    rng = make_rng_state(0)
    assert {FUZZY_SET.mutate_function(3, rate, rng) for _ in range(100)} == expected


def test_boolean_random_state_is_a_bit():
    rng = make_rng_state(0)
    assert {BOOLEAN_SET.sample_state(rng) for _ in range(20)} == {0, 1}
