import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.primitive_references import (
    assert_matches_reference,
    draw_arguments,
    format_word,
    iter_edge_arguments,
    parse_unsigned,
)

from xcskit.dsl.primitives.arithmetic import ARITHMETIC_PRIMITIVES, SELECTION_PRIMITIVES

REFERENCES = {
    "reverse": lambda s: s[::-1],
    "invert": lambda s: s.translate(str.maketrans("01", "10")),
    "bit_and": lambda s, t: format_word(parse_unsigned(s) & parse_unsigned(t), s, t),
    "bit_or": lambda s, t: format_word(parse_unsigned(s) | parse_unsigned(t), s, t),
    "bit_xor": lambda s, t: format_word(parse_unsigned(s) ^ parse_unsigned(t), s, t),
    "signed": lambda s: parse_unsigned(s) - (2 ** len(s) if s.startswith("1") else 0),
    "equal": lambda x, y: x == y,
    "absolute": abs,
    "quotient": lambda x, y: math.trunc(Fraction(x, y)) if y else None,
    "remainder": lambda x, y: x - y * math.trunc(Fraction(x, y)) if y else None,
    "isqrt": lambda x: math.isqrt(x) if x >= 0 else None,
    "bit_of": lambda x, exponent: (x >> exponent) % 2 == 1 if exponent >= 0 else None,
    "at_least": lambda x, y: x >= y,
    "maximum": max,
    "minimum": min,
    "choose": lambda p, x, y: x if p else y,
}


def test_every_primitive_has_a_reference():
    primitives = [*ARITHMETIC_PRIMITIVES, *SELECTION_PRIMITIVES]
    assert {primitive.name for primitive in primitives} == set(REFERENCES)


@pytest.mark.parametrize("name", REFERENCES)
def test_primitive_matches_its_reference_on_edge_cases(name):
    for arguments in iter_edge_arguments(name):
        assert_matches_reference(name, REFERENCES[name], arguments)


@pytest.mark.slow
@pytest.mark.parametrize("name", REFERENCES)
@given(st.data())
def test_primitive_matches_its_reference_on_random_arguments(name, data):
    assert_matches_reference(name, REFERENCES[name], draw_arguments(name, data))
