import pytest
from support.formulas import BITS, LENGTH, ONES, make_function, make_loop_call

from xcskit.dsl.ast import Call, make_call
from xcskit.dsl.primitives.higher_order import OPERATION_LIMIT, Loop
from xcskit.dsl.primitives.registry import PRIMITIVES_BY_NAME
from xcskit.dsl.types import LIMIT_EXCEEDED, NO_VALUE, VALUE_BIT_LIMIT, Type, to_pair
from xcskit.exceptions import InputError

REVERSE_BLOCKS = make_loop_call("map", "reverse", make_call("blocks", BITS, 3))


def make_loop(name, step_name, sequence_type):
    return Loop(name, PRIMITIVES_BY_NAME[step_name], sequence_type)


@pytest.mark.parametrize(
    ("body", "bits", "expected"),
    [
        (make_loop_call("scan", "add", LENGTH, BITS), "1011", [5, 5, 6, 7]),
        (make_loop_call("fold", "add", LENGTH, BITS), "1011", 7),
        (make_loop_call("fold", "concatenate", BITS, BITS), "", ""),
        (make_loop_call("map", "negate", BITS), "1011", "0100"),
        (make_loop_call("map", "negate", BITS), "", ""),
        (make_loop_call("map", "to_int", make_call("blocks", BITS, 2)), "1011", [2, 3]),
        (REVERSE_BLOCKS, "110100", "011001"),
        (REVERSE_BLOCKS, "11010", "01101"),
    ],
)
def test_loop_applies_its_step_to_each_element(body, bits, expected):
    assert make_function(body)(bits) == expected


def test_loop_is_undefined_if_one_step_is():
    assert make_loop("fold", "divide", Type.REALS).run((6, 1), to_pair([2, 0, 1])) == NO_VALUE


@pytest.mark.parametrize(
    ("name", "step_name", "sequence_type"),
    [
        ("map", "add", Type.REALS),
        ("fold", "floor", Type.REALS),
        ("map", "reverse", Type.REALS),
        ("map", "floor", Type.INT),
        ("fold", "same", Type.BLOCKS),
        ("scan", "blocks", Type.BITS),
    ],
)
def test_ill_typed_loop_is_rejected(name, step_name, sequence_type):
    message = f"{name} over {sequence_type} cannot apply '{step_name}'"
    with pytest.raises(InputError, match=message):
        make_loop(name, step_name, sequence_type)


def test_bits_are_booleans_unless_the_step_takes_strings():
    assert make_loop("map", "negate", Type.BITS).has_boolean_elements
    assert not make_loop("map", "invert", Type.BITS).has_boolean_elements


def test_only_map_and_scan_of_strings_concatenate():
    assert make_loop("scan", "bit_xor", Type.BLOCKS).is_concatenating
    assert not make_loop("fold", "bit_xor", Type.BLOCKS).is_concatenating
    assert not make_loop("map", "ones", Type.BLOCKS).is_concatenating


def test_operation_limit_bounds_the_iterations():
    loop = make_loop("map", "negate", Type.BITS)
    with OPERATION_LIMIT.set(3):
        assert loop.run(to_pair("000")) == to_pair("111")
        assert loop.run(to_pair("0000")) == (0, LIMIT_EXCEEDED)


def test_bit_limit_bounds_the_state_and_the_concatenation():
    with VALUE_BIT_LIMIT.set(4):
        product = make_loop("fold", "multiply", Type.REALS).run((1, 1), to_pair([4, 4, 0]))
        complement = make_loop("map", "negate", Type.BITS).run(to_pair("00000"))
    assert product == (0, LIMIT_EXCEEDED)
    assert complement == (0, LIMIT_EXCEEDED)


def test_iterations_of_nested_loops_multiply():
    wide_string = make_call("to_bits", ONES, 90_000)
    inner = make_function(Call(make_function(REVERSE_BLOCKS), (wide_string,)), "inner")
    nested = make_function(make_loop_call("map", inner, BITS), "nested")
    with pytest.raises(InputError, match="nested exceeds a resource limit"):
        nested("1" * 100_000)
