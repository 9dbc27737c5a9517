from fractions import Fraction

import pytest
from support.formulas import ONES, make_function

from xcskit.dsl.examples import Example, Signature, are_values_close, parse_examples
from xcskit.dsl.parameters import make_parameters
from xcskit.dsl.types import NO_VALUE, Bits, Type, compact_value, to_pair
from xcskit.exceptions import InputError


def make_signature(*argument_types, result=Type.INT):
    return Signature(make_parameters("abc", argument_types), result)


def test_parse_examples_converts_inputs_and_outputs():
    examples, _ = parse_examples([(("01", 0.3), 1 / 3)])
    assert examples == [Example(((1, 2), (3, 10)), (1, 3))]


@pytest.mark.parametrize(
    ("raw_input", "expected"),
    [
        ("01", {"bits": Type.BITS}),
        (Bits(1, 2), {"bits": Type.BITS}),
        (3, {"n": Type.INT}),
        ([1, 2], {"xs": Type.REALS}),
        ((1, True), {"a": Type.INT, "b": Type.BOOL}),
        (["0", 0.5], {"a": Type.BITS, "b": Type.REAL}),
        ({"left": "0", 7: 1}, {"left": Type.BITS, "7": Type.INT}),
    ],
)
def test_parse_examples_infers_parameter_names_and_types(raw_input, expected):
    _, signature = parse_examples([(raw_input, True)])
    assert signature.parameters == make_parameters(expected.keys(), expected.values())


def test_parse_examples_orders_dict_inputs_by_the_names():
    examples, _ = parse_examples([({"a": 1, "b": 2}, 0)], names=["b", "a"])
    assert examples[0].x == ((2, 1), (1, 1))


def test_parse_examples_widens_mixed_numbers():
    _, signature = parse_examples([(1, True), (0.5, 2)])
    assert signature.arguments == (Type.REAL,)
    assert signature.result is Type.INT


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([], "got no examples"),
        (["01"], r"must be an \(input, output\) pair; got '01'"),
        ([(1, 2, 3)], r"must be an \(input, output\) pair"),
        ([({"a": 1}, 0), ({"b": 1}, 0)], "must have the keys 'a'; got {'b': 1}"),
        ([({1: 1}, 0), ({2: 1}, 0)], "must have the keys '1'; got {2: 1}"),
        ([(1, 0), ((1, 2), 0)], "same number of arguments, from 1 to 16; got 1 and 2"),
        ([((0,) * 17, 0)], "from 1 to 16; got 17"),
        ([((), 0)], "from 1 to 16; got 0"),
        ([(1, [2])], "an output must be .*; got a list"),
        ([((1, "0"), 0), ((1, 1), 0)], "argument 2 must have one type .* mix of bits, int"),
        ([(1, "0"), (2, True)], "the output must have one type .* mix of bits, bool"),
    ],
)
def test_parse_examples_rejects_invalid_examples(pairs, message):
    with pytest.raises(InputError, match=message):
        parse_examples(pairs)


@pytest.mark.parametrize(
    ("values", "expected"),
    [((9, "011", "1"), 3), (([1, 2],), 2), ((9,), 9), ((9, 4), 0), ((0.5,), 0)],
)
def test_get_input_length_prefers_the_first_sequence(values, expected):
    examples, signature = parse_examples([(values, 0)])
    assert signature.get_input_length(examples[0].x) == expected


def test_format_inputs_prints_built_in_values():
    assert make_signature(Type.BITS, Type.BOOL).format_inputs(((1, 2), (1, 1))) == "'01', True"


@pytest.mark.parametrize(
    ("actual", "expected", "is_close"),
    [
        (Fraction(1, 3), 0.333333, True),
        (Fraction(1, 3), 0.33333, False),
        (1_000_000.9, 1_000_000.1, True),
        (2.0000001, 2, False),
        (1.000001e-9, 1e-9, True),
        (2e-9, 1e-9, False),
    ],
)
def test_real_values_are_close_if_they_agree_to_six_digits(actual, expected, is_close):
    assert are_values_close(to_pair(actual), to_pair(expected), True) is is_close


def test_error_code_is_not_close_to_a_value():
    assert not are_values_close(NO_VALUE, to_pair(1e-7), True)


def test_fingerprints_are_close_only_if_equal():
    fingerprint = compact_value((2**200, 1), True)
    assert are_values_close(fingerprint, fingerprint, True)
    assert not are_values_close(fingerprint, compact_value((2**200 + 1, 1), True), True)


@pytest.mark.parametrize(("result", "expected"), [(Type.REAL, True), (Type.INT, False)])
def test_matches_output_has_a_tolerance_only_for_a_real_result(result, expected):
    signature = make_signature(Type.REAL, result=result)
    assert signature.matches_output((1, 3), to_pair(0.333333)) is expected


def test_is_correct_evaluates_the_function():
    examples, signature = parse_examples([("011", 2), ("011", 1)])
    function = make_function(ONES)
    assert signature.is_correct(function, examples[0])
    assert not signature.is_correct(function, examples[1])
