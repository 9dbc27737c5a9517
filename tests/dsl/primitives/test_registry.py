import itertools

import pytest

from xcskit.dsl.primitives.registry import (
    ARITHMETIC,
    COMPILED_PRIMITIVES,
    OPCODES,
    PRIMITIVES_BY_NAME,
    apply_opcode,
)
from xcskit.dsl.types import NO_VALUE, OVERFLOW, WORD_BITS, Type

STORED_OPCODE_ORDER = """
floor ceiling log2 length to_int add subtract multiply divide value_at ones binary_add
binary_subtract head tail greater modulo both either nand nor negate bit append reverse invert
bit_and bit_or bit_xor signed equal absolute quotient remainder isqrt bit_of at_least maximum
minimum choose wrapping_add wrapping_subtract wrapping_multiply wrapping_negate word_quotient
word_remainder shift_left shift_right shift_signed rotate_left rotate_right concatenate to_bits
leading_zeros same below choose_bits
"""
SAMPLE_PAIRS = {
    Type.BOOL: [(0, 1), (1, 1)],
    Type.INT: [(-2, 1), (0, 1), (3, 1), (1, 2)],
    Type.REAL: [(0, 1), (-7, 2), (5, 1)],
    Type.BITS: [(0, 0), (1, 3), (13, 4)],
}


def apply_primitive(name, max_bits, *pairs):
    operands = [*pairs, pairs[-1], pairs[-1]][:3]
    return apply_opcode(max_bits, OPCODES[PRIMITIVES_BY_NAME[name]], *operands)


def test_opcodes_match_those_in_saved_agents():
    names = STORED_OPCODE_ORDER.split()
    assert [OPCODES[PRIMITIVES_BY_NAME[name]] for name in names] == list(range(len(names)))


def test_arithmetic_ends_with_the_boolean_operators():
    assert [primitive.name for primitive in ARITHMETIC[-3:]] == ["negate", "both", "either"]


def test_apply_opcode_matches_each_primitive():
    for primitive in COMPILED_PRIMITIVES:
        samples = [SAMPLE_PAIRS[value_type] for value_type in primitive.arguments]
        for pairs in itertools.product(*samples):
            actual = apply_primitive(primitive.name, WORD_BITS, *pairs)
            assert actual == primitive.run(*pairs), (primitive.name, pairs)


def test_apply_opcode_is_undefined_if_an_argument_is():
    assert apply_primitive("choose", WORD_BITS, (1, 1), (2, 1), NO_VALUE) == NO_VALUE


@pytest.mark.parametrize(
    ("name", "a", "b"),
    [
        ("add", (200, 1), (100, 1)),
        ("multiply", (16, 1), (8, 1)),
        ("wrapping_multiply", (16, 5), (8, 5)),
        ("greater", (100, 3), (100, 7)),
        ("concatenate", (0, 5), (0, 4)),
    ],
)
def test_apply_opcode_reports_a_result_or_product_that_may_overflow(name, a, b):
    assert apply_primitive(name, 8, a, b) == (0, OVERFLOW)


def test_apply_opcode_adds_integers_without_reserving_bits_for_a_product():
    assert apply_primitive("add", 8, (100, 1), (100, 1)) == (200, 1)
