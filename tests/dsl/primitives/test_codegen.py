import pytest

from xcskit.dsl.primitives.codegen import define_function, generate_call
from xcskit.dsl.types import NO_VALUE, Bits, Number, Type, ValueList


def make_wrapper(function, argument_type, result_type):
    body = generate_call("operation", [argument_type], result_type)
    return define_function("wrapper", ["a", "zero=0"], body, {"operation": function})


@pytest.mark.parametrize(
    ("value_type", "pair", "expected"),
    [
        (Type.BOOL, (1, 1), True),
        (Type.INT, (-4, 1), -4),
        (Type.REAL, (1, 2), Number(1, 2)),
        (Type.BITS, (1, 2), Bits(1, 2)),
        (Type.REALS, (((1, 2),), 1), ValueList(((1, 2),), 1)),
    ],
)
def test_wrapper_converts_from_and_to_a_pair(value_type, pair, expected):
    received = []

    def record_argument(value):
        received.append(value)
        return value

    assert make_wrapper(record_argument, value_type, value_type)(pair) == pair
    assert repr(received) == repr([expected])


def test_wrapper_is_undefined_if_the_primitive_returns_none():
    assert make_wrapper(lambda x: None, Type.INT, Type.INT)((1, 1)) == NO_VALUE


def test_wrapper_is_undefined_for_a_fraction_passed_as_an_integer():
    assert make_wrapper(abs, Type.INT, Type.INT)((3, 2)) == NO_VALUE


def test_defined_function_belongs_to_the_package():
    assert make_wrapper(abs, Type.INT, Type.INT).__module__.startswith("xcskit.")
