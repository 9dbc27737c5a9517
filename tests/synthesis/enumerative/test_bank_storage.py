import numpy as np
import pytest
from support.synthesis import make_state

from xcskit.dsl.types import NO_VALUE, compact_value
from xcskit.dsl.vm.value_arrays import NarrowValueArray, WideValueArray
from xcskit.synthesis.budget import StepBudget
from xcskit.synthesis.enumerative.bank_storage import (
    allocate_bank,
    read_compact_values,
    read_float_values,
)
from xcskit.synthesis.enumerative.program_bank import PythonValueArray


def make_bank(pairs, max_programs=10, **fields):
    state = make_state(pairs, **fields)
    return allocate_bank(state.problem, state.examples, [], max_programs)


def make_bank_with_values(width, values):
    bank = make_bank([("1" * width, 0)] * len(values))
    for index, value in enumerate(values):
        bank.values.set_value(index, value)
    return bank


@pytest.mark.parametrize(
    ("value", "expected_class"),
    [
        ("1" * 61, NarrowValueArray),
        ("1" * 62, WideValueArray),
        (0.5, WideValueArray),
        ("1" * 253, WideValueArray),
        ("1" * 254, PythonValueArray),
    ],
)
def test_allocate_bank_selects_the_narrowest_storage(value, expected_class):
    assert type(make_bank([(value, 0)]).values) is expected_class


@pytest.mark.parametrize(("max_megabytes", "expected"), [(0.66, 10_000), (0.001, 1000)])
def test_capacity_follows_the_memory_limit_down_to_a_minimum(max_megabytes, expected):
    bank = make_bank([(1, 0)], max_programs=10**9, max_megabytes=max_megabytes)
    assert len(bank.back_pointers) == expected


@pytest.mark.parametrize("width", [100, 300])
def test_compact_values_of_wide_integers_equal_the_scalar_conversion(width):
    values = [(5, 1), (-5, 3), (2**61, 1), (-(2**90), 1), NO_VALUE]
    table = read_compact_values(make_bank_with_values(width, values), [0], StepBudget())
    assert table[0].tolist() == [list(compact_value(value, False)) for value in values]


@pytest.mark.parametrize("width", [8, 100, 300])
def test_float_values_are_nan_where_undefined(width):
    bank = make_bank_with_values(width, [(5, 1), (-5, 2), NO_VALUE])
    np.testing.assert_array_equal(read_float_values(bank, [0], StepBudget()), [[5, -2.5, np.nan]])


def test_float_values_combine_all_limbs():
    bank = make_bank_with_values(100, [(-(2**200), 2**70)])
    assert read_float_values(bank, [0], StepBudget())[0, 0] == -(2.0**130)
