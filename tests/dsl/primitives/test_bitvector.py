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

from xcskit.dsl.primitives.bitvector import BITVECTOR_PRIMITIVES, to_bits
from xcskit.dsl.types import MAX_BITS


def make_word_reference(operation):
    return lambda s, t: format_word(operation(parse_unsigned(s), parse_unsigned(t)), s, t)


def shift_right(s, shift, fill):
    return (fill * min(shift, len(s)) + s)[: len(s)] if shift >= 0 else None


REFERENCES = {
    "wrapping_add": make_word_reference(lambda x, y: x + y),
    "wrapping_subtract": make_word_reference(lambda x, y: x - y),
    "wrapping_multiply": make_word_reference(lambda x, y: x * y),
    "wrapping_negate": lambda s: format_word(-parse_unsigned(s), s),
    "word_quotient": make_word_reference(lambda x, y: x // y if y else -1),
    "word_remainder": make_word_reference(lambda x, y: x % y if y else x),
    "shift_left": lambda s, n: (s + "0" * len(s))[min(n, len(s)) :][: len(s)] if n >= 0 else None,
    "shift_right": lambda s, n: shift_right(s, n, fill="0"),
    "shift_signed": lambda s, n: shift_right(s, n, fill=s[:1]),
    "rotate_left": lambda s, n: s and s[n % len(s) :] + s[: n % len(s)],
    "rotate_right": lambda s, n: s and s[-n % len(s) :] + s[: -n % len(s)],
    "concatenate": lambda s, t: s + t,
    "leading_zeros": lambda s: len(s) - len(s.lstrip("0")),
    "same": lambda s, t: s == t,
    "below": lambda s, t: parse_unsigned(s) < parse_unsigned(t),
    "choose_bits": lambda p, s, t: s if p else t,
}


def test_every_primitive_has_a_reference():
    assert {primitive.name for primitive in BITVECTOR_PRIMITIVES} == {*REFERENCES, "to_bits"}


@pytest.mark.parametrize("name", REFERENCES)
def test_primitive_matches_its_reference_on_edge_cases(name):
    for arguments in iter_edge_arguments(name):
        assert_matches_reference(name, REFERENCES[name], arguments)


@pytest.mark.slow
@pytest.mark.parametrize("name", REFERENCES)
@given(st.data())
def test_primitive_matches_its_reference_on_random_arguments(name, data):
    assert_matches_reference(name, REFERENCES[name], draw_arguments(name, data))


@pytest.mark.parametrize(
    ("value", "bit_count", "expected"), [(5, 4, "0101"), (-3, 4, "1101"), (13, 2, "01"), (1, 0, "")]
)
def test_to_bits_gives_the_low_digits_in_twos_complement(value, bit_count, expected):
    assert str(to_bits(value, bit_count)) == expected


@pytest.mark.parametrize("bit_count", [-1, MAX_BITS + 1])
def test_to_bits_is_undefined_for_an_invalid_length(bit_count):
    assert to_bits(1, bit_count) is None
