from collections import Counter

import numpy as np
import pytest

from xcskit.dsl.types import Type
from xcskit.synthesis.validation.input_sampling import sample_bit_strings, sample_inputs


def draw_inputs(argument_types, lengths, count):
    return list(sample_inputs(argument_types, lengths, count, np.random.default_rng(0)))


@pytest.mark.parametrize(("length", "expected"), [(0, [""]), (2, ["00", "01", "10", "11"])])
def test_short_strings_are_enumerated(length, expected):
    assert sample_bit_strings(length, 10, np.random.default_rng(0)) == expected


def test_long_strings_are_distinct_and_start_with_the_constant_ones():
    strings = sample_bit_strings(41, 100, np.random.default_rng(0))
    assert len(set(strings)) == 100
    assert set(map(len, strings)) == {41}
    assert strings[:2] == ["0" * 41, "1" * 41]


@pytest.mark.parametrize(
    "is_edge_case",
    [
        lambda bits: bits.count("1") == 1,
        lambda bits: bits[:32] == bits[32:],
        lambda bits: int(bits[:32], 2) + int(bits[32:], 2) == 2**32 - 1,
    ],
    ids=["single one", "equal halves", "complementary halves"],
)
def test_strings_include_edge_cases_that_uniform_sampling_would_miss(is_edge_case):
    strings = sample_bit_strings(64, 200, np.random.default_rng(0))
    assert any(map(is_edge_case, strings[2:]))


def test_one_argument_is_an_extreme_word_while_the_other_is_not():
    inputs = draw_inputs((Type.BITS, Type.BITS), [32], 400)
    assert any(a == "0" + "1" * 31 and 4 < b.count("1") < 28 for a, b in inputs)


def test_inputs_are_divided_equally_among_the_lengths():
    inputs = draw_inputs((Type.BITS,), [10, 20], 100)
    assert Counter(len(bits) for (bits,) in inputs) == {10: 50, 20: 50}


def test_arguments_have_their_python_types():
    inputs = draw_inputs((Type.BITS, Type.BOOL, Type.INT, Type.REAL, Type.REALS), [5], 20)
    assert {tuple(map(type, row)) for row in inputs} == {(str, bool, int, float, list)}


def test_integer_beside_a_string_is_an_index_up_to_its_length():
    assert {n for _, n in draw_inputs((Type.BITS, Type.INT), [5], 100)} == set(range(6))


def test_few_lengths_are_the_bit_widths_of_integers():
    assert draw_inputs((Type.INT,), [3], 100) == [(n,) for n in range(8)]


def test_many_lengths_are_the_values_of_integers():
    values = range(100, 116)
    assert draw_inputs((Type.INT,), values, 5) == [(n,) for n in values]
    assert {n for row in draw_inputs((Type.INT,) * 2, values, 200) for n in row} == set(values)


def test_integers_without_lengths_have_both_signs_and_bounded_magnitude():
    values = [n for (n,) in draw_inputs((Type.INT,), [], 1000)]
    assert -4096 <= min(values) < -255
    assert 255 < max(values) <= 4096
