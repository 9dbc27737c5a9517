from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.synthesis import N, X, format_rules, label_inputs, make_state, sample_strings

from xcskit.dsl.ast import format_tree, make_call
from xcskit.dsl.examples import parse_examples
from xcskit.dsl.types import Type
from xcskit.synthesis.enumerative.enumerator import Enumerator
from xcskit.synthesis.strategies.constants import (
    find_shortest_decimal,
    infer_constants,
    iter_linear_fits,
    iter_remainder_tests,
    make_lookup_table,
)


def make_examples(function, inputs):
    return parse_examples(label_inputs(function, inputs))[0]


def infer_from_argument(function, inputs):
    state = make_state(label_inputs(function, inputs))
    enumerator = Enumerator(state, [(state.problem.signature.parameters[0], 1)], [], state.examples)
    return infer_constants(enumerator, 1)


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda n: 37 * n + 101, "(37 * n) + 101"),
        (lambda n: n - 4, "n - 4"),
        (lambda n: 32 - 3 * n, "32 - (3 * n)"),
        (lambda n: 5 * n, "5 * n"),
    ],
)
def test_linear_fit_is_written_without_redundant_terms(function, expected):
    (tree,) = iter_linear_fits(N, make_examples(function, range(9)), 1)
    assert format_tree(tree) == expected


def test_linear_fit_rounds_the_coefficients_of_real_inputs():
    (tree,) = iter_linear_fits(X, make_examples(lambda x: 3.7 * x - 1.25, [0.123, 0.789]), 1)
    assert format_tree(tree) == "(3.7 * x) - 1.25"


def test_linear_fits_use_disjoint_pairs_of_examples():
    trees = iter_linear_fits(N, make_examples(lambda n: 2 * n if n else 9, range(9)), 2)
    assert list(map(format_tree, trees)) == ["9 - (7 * n)", "2 * n"]


def test_linear_fit_is_skipped_for_an_undefined_feature():
    assert list(iter_linear_fits(make_call("divide", 1, N), make_examples(abs, range(9)), 1)) == []


@pytest.mark.parametrize(
    ("function", "expected"),
    [(lambda n: n % 7 == 3, "(n % 7) == 3"), (lambda n: n % 7 != 3, "not ((n % 7) == 3)")],
)
def test_remainder_test_matches_the_congruent_class(function, expected):
    (tree,) = iter_remainder_tests(N, make_examples(function, range(30)))
    assert format_tree(tree) == expected


def test_lookup_table_has_one_rule_per_value():
    examples = make_examples(lambda n: 8 if n % 2 else 5, range(20))
    rules = make_lookup_table(make_call("modulo", N, 2), examples, Type.INT)
    assert format_rules(rules) == "5 if (n % 2) == 0; 8 if (n % 2) == 1"


@pytest.mark.parametrize(
    "feature",
    [N, make_call("modulo", N, 3), make_call("divide", 1, 2)],
    ids=["too many rows", "conflicting outputs", "not an integer"],
)
def test_lookup_table_is_empty_for_an_unsuitable_feature(feature):
    assert make_lookup_table(feature, make_examples(lambda n: n % 2, range(40)), Type.INT) == ()


@settings(max_examples=40)
@given(st.integers(-3000, 3000), st.integers(0, 300))
def test_shortest_decimal_has_as_many_trailing_zeros_as_any_in_the_interval(low, length):
    def count_trailing_zeros(number):
        return len(str(number)) - len(str(number).rstrip("0")) if number else 99

    result = find_shortest_decimal(Fraction(low), Fraction(low + length))
    interval = range(low, low + length + 1)
    assert result in interval
    assert count_trailing_zeros(int(result)) == max(map(count_trailing_zeros, interval))


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda n: n + 1234, 1234),
        (lambda n: 321 * n, 321),
        (lambda n: n % 17, 17),
        (lambda n: n % 13 == 4, 13),
        (lambda n: n == 41, 41),
    ],
)
def test_infer_constants_finds_a_numeric_operand(function, expected):
    constants = infer_from_argument(function, range(1, 60))
    assert (expected, 1) in [constant.pair for constant in constants]


@pytest.mark.parametrize(
    "operation", [int.__xor__, int.__add__, int.__mul__, int.__and__, int.__or__]
)
def test_infer_constants_finds_a_word_operand(operation):
    def apply_operation(bits):
        return f"{operation(int(bits, 2), 0x5A3D) & 0xFFFF:016b}"

    constants = infer_from_argument(apply_operation, sample_strings([16], 28))
    assert constants[0].pair == (0x5A3D, 16)


def test_infer_constants_omits_constants_that_are_base_terminals():
    assert infer_from_argument(lambda n: n + 2, range(30)) == []
