import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.primitive_references import (
    assert_matches_reference,
    draw_arguments,
    iter_edge_arguments,
    parse_unsigned,
)

from xcskit.dsl.primitives.axioms import AXIOMS, log2
from xcskit.dsl.types import Number

REFERENCES = {
    "floor": math.floor,
    "ceiling": math.ceil,
    "length": len,
    "to_int": parse_unsigned,
    "add": lambda x, y: x + y,
    "subtract": lambda x, y: x - y,
    "multiply": lambda x, y: x * y,
    "divide": lambda x, y: x / y if y else None,
    "value_at": lambda s, index: s[index] == "1" if 0 <= index < len(s) else None,
    "ones": lambda s: s.count("1"),
    "binary_add": lambda s, t: f"{parse_unsigned(s) + parse_unsigned(t):b}",
    "binary_subtract": lambda s, t: format_unsigned(parse_unsigned(s) - parse_unsigned(t)),
    "head": lambda s, n: s[:n] if 0 <= n <= len(s) else None,
    "tail": lambda s, n: s[len(s) - n :] if 0 <= n <= len(s) else None,
    "greater": lambda x, y: x > y,
    "modulo": lambda x, y: x % y if y else None,
}
EXPONENTS = [2, 10, 53, 62, 5000]


def format_unsigned(value):
    return f"{value:b}" if value >= 0 else None


def test_every_axiom_has_a_reference():
    assert {primitive.name for primitive in AXIOMS} == {*REFERENCES, "log2"}


@pytest.mark.parametrize("name", REFERENCES)
def test_primitive_matches_its_reference_on_edge_cases(name):
    for arguments in iter_edge_arguments(name):
        assert_matches_reference(name, REFERENCES[name], arguments)


@pytest.mark.slow
@pytest.mark.parametrize("name", REFERENCES)
@given(st.data())
def test_primitive_matches_its_reference_on_random_arguments(name, data):
    assert_matches_reference(name, REFERENCES[name], draw_arguments(name, data))


@pytest.mark.parametrize("exponent", EXPONENTS)
def test_log2_is_exact_at_a_power_of_two(exponent):
    assert log2(Number(2**exponent, 1)) == (exponent, 1)
    assert log2(Number(1, 2**exponent)) == (-exponent, 1)


@pytest.mark.parametrize("exponent", EXPONENTS)
def test_log2_has_an_exact_floor_next_to_a_power_of_two(exponent):
    assert exponent - 1 < Fraction(*log2(Number(2**exponent - 1, 1))) < exponent
    assert exponent < Fraction(*log2(Number(2**exponent + 1, 1))) < exponent + 1


@pytest.mark.parametrize("numerator", [2, 10, 53, 62, 5000])
def test_log2_approximates_the_logarithm_of_a_fraction(numerator):
    expected = math.log2(numerator / 3)
    assert Fraction(*log2(Number(numerator, 3))) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("value", [0, -4])
def test_log2_is_undefined_unless_its_argument_is_positive(value):
    assert log2(Number(value, 1)) is None
