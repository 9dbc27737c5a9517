import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from xcskit.dsl.types import (
    FINGERPRINT_FLAG,
    MAX_BITS,
    MAX_LIST_LENGTH,
    NO_VALUE,
    WORD_BITS,
    Bits,
    Type,
    compact_value,
    format_value_briefly,
    from_pair,
    get_low_bits,
    has_value,
    infer_type,
    make_fraction,
    make_list,
    to_output_pair,
    to_pair,
)
from xcskit.exceptions import InputError


@pytest.mark.parametrize(("bits", "text"), [(Bits(0, 0), ""), (Bits(5, 6), "000101")])
def test_bits_prints_with_leading_zeros(bits, text):
    assert str(bits) == text


def test_only_numbers_are_assignable_to_another_type():
    conversions = {
        (source, target)
        for source in Type
        for target in Type
        if source is not target and source.is_assignable_to(target)
    }
    assert conversions == {("bool", "int"), ("bool", "real"), ("int", "real"), ("real", "int")}


def test_has_value_distinguishes_the_empty_string_from_an_error_code():
    assert has_value(to_pair(""))
    assert not has_value(NO_VALUE)


@given(st.integers(), st.integers().filter(bool))
def test_make_fraction_matches_the_standard_library(numerator, denominator):
    expected = Fraction(numerator, denominator).as_integer_ratio()
    assert make_fraction(numerator, denominator) == expected


def test_get_low_bits_uses_twos_complement():
    assert get_low_bits(-3, 4) == 0b1101


@pytest.mark.parametrize("pair", [(2**WORD_BITS - 1, 1), (-5, 3), NO_VALUE])
def test_compact_value_keeps_a_narrow_pair(pair):
    assert compact_value(pair, True) == pair


@pytest.mark.parametrize("is_real", [False, True])
def test_compact_value_gives_distinct_fingerprints_to_adjacent_wide_integers(is_real):
    fingerprint = compact_value((2**200, 1), is_real)
    assert fingerprint[1] & FINGERPRINT_FLAG
    assert max(fingerprint) < 2**63
    assert fingerprint != compact_value((2**200 + 1, 1), is_real)


def test_compact_value_rounds_a_wide_real_number():
    numerator, denominator = compact_value((3**100, 2**158), True)
    assert numerator.bit_length() == WORD_BITS
    assert numerator / denominator == pytest.approx(3**100 / 2**158, rel=1e-15)


@pytest.mark.parametrize(
    ("value", "expected_type", "expected_pair"),
    [
        ("0101", Type.BITS, (5, 4)),
        (Bits(1, 3), Type.BITS, (1, 3)),
        (True, Type.BOOL, (1, 1)),
        (np.False_, Type.BOOL, (0, 1)),
        (np.int8(-4), Type.INT, (-4, 1)),
        (0.3, Type.REAL, (3, 10)),
        (np.float32(0.1), Type.REAL, (1, 10)),
        (Fraction(1, 3), Type.REAL, (1, 3)),
        ([1, 0.5], Type.REALS, (((1, 1), (1, 2)), 2)),
        (np.array([2.0]), Type.REALS, (((2, 1),), 1)),
    ],
)
def test_value_converts_to_its_type_and_pair(value, expected_type, expected_pair):
    assert infer_type(value) is expected_type
    assert to_pair(value) == expected_pair


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (None, "must be a Boolean, a number.*got None"),
        (np.zeros((1, 1)), "must be a Boolean, a number"),
        ("0b1", "only 0 and 1; got '0b1'"),
        (math.inf, "must be finite; got inf"),
        ([1, "0"], r"only numbers; got \[1, '0'\]"),
    ],
)
def test_to_pair_rejects_an_invalid_value(value, message):
    with pytest.raises(InputError, match=message):
        to_pair(value)


def test_to_pair_rejects_an_overlong_bit_string():
    with pytest.raises(InputError, match="at most 10,000,000 bits; got 10,000,001"):
        to_pair("0" * (MAX_BITS + 1))


def test_to_pair_rejects_an_overlong_list():
    with pytest.raises(InputError, match="at most 1,000,000 numbers; got 1,000,001"):
        to_pair([0] * (MAX_LIST_LENGTH + 1))


@pytest.mark.parametrize(
    ("value", "expected"), [(1 / 3, (1, 3)), (1e-9 / 7, (1, 7 * 10**9)), (4.0, (4, 1))]
)
def test_to_output_pair_recovers_the_simple_fraction(value, expected):
    assert to_output_pair(value) == expected


@given(st.text("01") | st.booleans() | st.integers() | st.floats(-1e9, 1e9))
def test_from_pair_inverts_to_pair(value):
    assert from_pair(to_pair(value), infer_type(value)) == value


def test_from_pair_converts_the_elements_of_a_list():
    values = make_list([(1, 2), (3, 2)])
    assert from_pair(values, Type.REALS) == [0.5, 1.5]
    assert from_pair(values, Type.BLOCKS) == ["01", "11"]


def test_from_pair_rejects_a_fraction_that_overflows_a_float():
    with pytest.raises(InputError, match=r"about 2\*\*1999, which overflows"):
        from_pair((2**2000, 3), Type.REAL)


def test_format_value_briefly_omits_the_middle_of_a_long_value():
    assert format_value_briefly("1" * 100) == f"'{'1' * 29}...{'1' * 9}'"


def test_format_value_briefly_prints_a_huge_integer_in_hexadecimal():
    assert format_value_briefly(2**100_000).startswith("0x1000")


def test_bytes_are_a_bit_string():
    assert infer_type(b"") is Type.BITS
    assert to_pair(b"\x00\x81") == to_pair(bytearray([0, 129])) == (129, 16)
