"""Compares primitives with references that are written on strings, fractions and lists."""

import itertools
from fractions import Fraction

from hypothesis import strategies as st

from xcskit.dsl.primitives.registry import PRIMITIVES_BY_NAME
from xcskit.dsl.types import NO_VALUE, Type, make_list, to_pair

_EDGE_VALUES = {
    Type.BOOL: [False, True],
    Type.INT: [-7, -1, 0, 1, 2, 4, 9, 2**70],
    Type.REAL: [Fraction(-7, 2), Fraction(-1), Fraction(0), Fraction(1, 3), Fraction(2**70)],
    Type.BITS: ["", "0", "1", "011", "0011", "1101", "10" * 40],
    Type.REALS: [[], [Fraction(1, 2)], [Fraction(-2), Fraction(5), Fraction(1, 3)]],
}
_STRATEGIES = {
    Type.BOOL: st.booleans(),
    Type.INT: st.integers(-3, 12) | st.integers(),
    Type.REAL: st.fractions() | st.integers(-(2**200), 2**200).map(Fraction),
    Type.BITS: st.text("01", max_size=150),
}


def parse_unsigned(bits):
    return int(bits or "0", 2)


def format_word(value, *operands):
    """Return the low bits of `value`, as many as the longest operand has."""
    width = max(map(len, operands))
    return format(value % 2**width, f"0{width}b")[:width]


def iter_edge_arguments(name):
    """Yield every combination of edge values for the primitive `name`."""
    argument_types = PRIMITIVES_BY_NAME[name].arguments
    return itertools.product(*(_EDGE_VALUES[value_type] for value_type in argument_types))


def draw_arguments(name, data):
    """Draw arguments for the primitive `name` from Hypothesis's `data`."""
    return [data.draw(_STRATEGIES[value_type]) for value_type in PRIMITIVES_BY_NAME[name].arguments]


def assert_matches_reference(name, reference, arguments):
    """Check a primitive on `arguments`. The `reference` returns None where it is undefined."""
    actual = PRIMITIVES_BY_NAME[name].run(*map(_convert_value, arguments))
    expected = _convert_value(reference(*arguments))
    assert actual == expected, f"{name}{tuple(arguments)} gives {actual}; expected {expected}"


def _convert_value(value):
    if isinstance(value, list):
        return make_list([to_pair(element) for element in value])
    return NO_VALUE if value is None else to_pair(value)
