import itertools
from collections.abc import Sequence

import numpy as np
import pytest

from xcskit.dsl.types import Type
from xcskit.exceptions import InputError
from xcskit.synthesis.validation.oracle import Oracle, validate_lengths


def make_annotated_oracle(*annotations):
    """Return the oracle of a function with one or two parameters, which have `annotations`."""
    function = (lambda a: 0) if len(annotations) == 1 else (lambda a, b: 0)
    function.__annotations__ = dict(zip("ab", annotations))
    return Oracle.from_function(function)


@pytest.mark.parametrize(
    ("annotation", "expected"),
    [
        (str, Type.BITS),
        (bool, Type.BOOL),
        (int, Type.INT),
        ("float", Type.REAL),
        (list, Type.REALS),
        ("list[float]", Type.REALS),
        (Sequence[float], Type.REALS),
    ],
)
def test_annotation_sets_the_argument_type(annotation, expected):
    assert make_annotated_oracle(annotation).argument_types == (expected,)


def test_unsupported_annotation_is_rejected():
    with pytest.raises(InputError, match=r"parameter 'a' must be annotated as .* got .*dict"):
        make_annotated_oracle(dict)


def test_noncallable_is_rejected():
    with pytest.raises(InputError, match="`oracle` must be a function; got 5"):
        Oracle.from_function(5)


def test_required_parameters_name_the_arguments():
    assert Oracle.from_function(lambda left, right, scale=1: 0).names == ("left", "right")


@pytest.mark.parametrize("function", [lambda word: 0, len, int])
def test_single_bit_string_has_the_default_name(function):
    oracle = Oracle.from_function(function)
    assert oracle.names == ()
    assert oracle.argument_types == (Type.BITS,)


@pytest.mark.parametrize(
    ("annotations", "lengths", "expected"),
    [
        ((int, bool), (), True),
        ((int, bool), (8,), False),
        ((list,), (8,), True),
        ((bool, bool), (), False),
        ((int, str), (), False),
    ],
)
def test_any_number_may_be_queried_unless_lengths_limit_it(annotations, lengths, expected):
    assert make_annotated_oracle(*annotations).accepts_any_number(lengths) == expected


def test_oracle_of_lengths_is_queried_on_each_length():
    oracle = Oracle.from_function(lambda n: 2 * n, takes_lengths=True)
    inputs = oracle.sample_inputs([3, 5], 100, np.random.default_rng(0))
    assert oracle.query_outputs(inputs) == [((3,), 6), ((5,), 10)]


def test_select_output_indexes_the_result():
    oracle = Oracle.from_function(lambda bits: {"length": len(bits)}).select_output("length")
    assert oracle.query_outputs([("011",)]) == [(("011",), 3)]


def test_domain_error_drops_an_integer_input():
    def divide_six(n: int):
        return 6 // n

    assert Oracle.from_function(divide_six).query_outputs([(0,), (2,)]) == [((2,), 3)]


def test_error_on_a_bit_string_propagates():
    with pytest.raises(IndexError):
        Oracle.from_function(lambda bits: bits[5]).query_outputs([("01",)])


def test_oracle_cannot_mutate_a_recorded_input():
    def pop_last(values: list[float]):
        return values.pop()

    assert Oracle.from_function(pop_last).query_outputs([([1.0, 2.0],)]) == [(([1.0, 2.0],), 2.0)]


@pytest.mark.parametrize(("lengths", "expected"), [(4, (4,)), (np.array([8, 2, 8]), (8, 2))])
def test_validate_lengths_returns_distinct_integers(lengths, expected):
    assert validate_lengths(lengths, "lengths", 10) == expected


@pytest.mark.parametrize(
    ("lengths", "received"),
    [([11], "11"), ([-1], "-1"), ([2.5], "2.5"), (itertools.repeat(1), "more than 10,000 values")],
)
def test_validate_lengths_names_the_invalid_value(lengths, received):
    with pytest.raises(InputError, match=f"sizes takes .* from 0 to 10; got {received}"):
        validate_lengths(lengths, "sizes", 10)
