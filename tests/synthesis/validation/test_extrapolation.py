import math
import sys

import numpy as np
import pytest
from support.synthesis import N, X, make_function

from xcskit.dsl.ast import make_call
from xcskit.synthesis.validation.extrapolation import (
    describe_counterexample,
    query_large_inputs,
    query_near_thresholds,
    select_confirmed_inputs,
)
from xcskit.synthesis.validation.oracle import Oracle


def query_function(function, *small_inputs):
    oracle = Oracle.from_function(function)
    return query_large_inputs(oracle, small_inputs, np.random.default_rng(0))


def list_first_arguments(examples):
    return [inputs[0] for inputs, _ in examples]


def test_queries_reach_32_bits_with_both_signs():
    def multiply_numbers(n: int, x: float, is_negated: bool):
        return n * x

    values = list_first_arguments(query_function(multiply_numbers, 1, 0.5, True))
    assert 2**31 < max(values) < 2**32
    assert -(2**32) < min(values) < -(2**31)


def test_nontermination_on_negative_inputs_does_not_stop_the_positive_queries():
    def hang_if_negative(n: int):
        while n < 0:
            n -= 1
        return n

    values = list_first_arguments(query_function(hang_if_negative, 1))
    assert min(values) >= 0
    assert max(values) > 2**31


def test_queries_stop_once_outputs_are_huge():
    def shift_one(n: int):
        return 1 << abs(n)

    assert max(list_first_arguments(query_function(shift_one, 1))) <= 128


@pytest.mark.parametrize(
    "fail",
    [sys.exit, lambda: 1 / 0, lambda: math.nan, lambda: "text"],
    ids=["exit", "exception", "nan", "not a bit string"],
)
def test_inputs_without_a_valid_output_are_dropped(fail):
    def fail_if_large(x: float):
        return "01" if abs(x) < 100 else fail()

    assert 90 < max(list_first_arguments(query_function(fail_if_large, 0.5))) < 100


def test_previous_trace_function_is_restored():
    def negate_number(n: int):
        return -n

    previous_trace = sys.gettrace()
    query_function(negate_number, 1)
    assert sys.gettrace() is previous_trace


def test_counterexample_is_the_first_wrong_output():
    examples = [((1,), 1), ((9,), 3), ((8,), 2)]
    assert describe_counterexample(make_function(N, [N]), examples) == "f(9) is 3, not 9"


def test_undefined_and_nearly_equal_outputs_are_not_counterexamples():
    reciprocal = make_function(make_call("divide", 1, X), [X])
    assert describe_counterexample(reciprocal, [((0.0,), 7), ((3.0,), 0.333333)]) is None


def test_list_queries_have_elements_of_both_signs():
    def add_elements(xs: list[float]):
        return sum(xs)

    lists = list_first_arguments(query_function(add_elements, [0.5] * 3))
    assert {len(values) for values in lists} == {3}
    assert min(map(min, lists)) < -(2**30)
    assert max(map(max, lists)) > 2**30


def test_confirmed_inputs_are_those_with_the_right_output():
    examples = [((1,), 1), ((9,), 3)]
    assert select_confirmed_inputs(make_function(N, [N]), examples) == [((1, 1),)]


def test_queries_near_a_threshold_stay_within_the_range_of_the_examples():
    def is_large(n: int):
        return n > 7

    function = make_function(make_call("greater", N, 7), [N])
    examples = query_near_thresholds(
        Oracle.from_function(is_large), function, [((7, 1),), ((20, 1),)]
    )
    assert dict(examples) == {(7,): False, (8,): True}
