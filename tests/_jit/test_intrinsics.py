import math

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support.int256 import decode_limbs, encode_limbs
from support.jit import few_examples, parametrize_compilation

from xcskit._jit import entry_point
from xcskit._jit.int256 import LIMB_COUNT, load_int256, store_int256
from xcskit._jit.intrinsics import (
    Callback,
    _compute_binary_gcd,
    _compute_isqrt_by_newton,
    call_python,
    compute_gcd,
    compute_isqrt,
    count_ones,
    count_trailing_zeros,
    get_bit_length,
    get_callback_address,
    reverse_bits,
)

LONG_INTEGERS = st.integers(-(2**120), 2**120)


@entry_point
def describe_word(word):
    return count_ones(word), count_trailing_zeros(word), get_bit_length(word), reverse_bits(word)


@entry_point
def describe_int256(operands, results):
    word = load_int256(operands, 0)
    store_int256(results, 0, count_ones(word))
    store_int256(results, LIMB_COUNT, count_trailing_zeros(word))
    store_int256(results, 2 * LIMB_COUNT, get_bit_length(word))
    store_int256(results, 3 * LIMB_COUNT, reverse_bits(word))


@entry_point
def compute_root_and_divisor(first, second):
    return compute_isqrt(abs(first)), compute_gcd(first, second)


@entry_point
def compute_int256_root_and_divisor(operands, results):
    first = load_int256(operands, 0)
    second = load_int256(operands, LIMB_COUNT)
    store_int256(results, 0, compute_isqrt(abs(first)))
    store_int256(results, LIMB_COUNT, compute_gcd(first, second))


@entry_point
def call_twice(address):
    return call_python(address), call_python(address)


def describe_digits(value):
    """Return what `describe_word` should for a positive `value`, from its binary digits."""
    digits = f"{value:b}"
    trailing_zero_count = len(digits) - len(digits.rstrip("0"))
    return digits.count("1"), trailing_zero_count, len(digits), int(digits[::-1], 2)


@parametrize_compilation("describe", describe_word)
@few_examples
@given(word=st.integers(1, 2**63 - 1))
def test_bit_functions_match_the_binary_digits(describe, word):
    assert describe(word) == describe_digits(word)


@parametrize_compilation("describe", describe_word)
def test_bit_functions_are_defined_for_zero(describe):
    assert describe(0) == (0, 64, 0, 0)


@parametrize_compilation("describe", describe_word)
def test_bit_functions_accept_the_top_bit_of_an_unsigned_word(describe):
    assert describe(np.uint64(2**63)) == (1, 63, 64, 1)


@parametrize_compilation("describe", describe_int256)
@few_examples
@given(odd_part=st.integers(1, 2**128), shift=st.integers(0, 126))
def test_bit_functions_accept_256_bit_integers(describe, odd_part, shift):
    results = encode_limbs(0, 0, 0, 0)
    describe(encode_limbs(odd_part << shift), results)
    assert tuple(decode_limbs(results)) == describe_digits(odd_part << shift)


@parametrize_compilation("compute", compute_root_and_divisor)
@few_examples
@given(first=st.integers(1 - 2**62, 2**62 - 1), second=st.integers(-(2**62), 2**62))
@example(first=0, second=0)
@example(first=2**62 - 1, second=3)
def test_isqrt_and_gcd_match_the_math_module(compute, first, second):
    assert compute(first, second) == (math.isqrt(abs(first)), math.gcd(first, second))


@pytest.mark.requires_jit
@few_examples
@given(first=LONG_INTEGERS, second=LONG_INTEGERS, factor=LONG_INTEGERS)
@example(first=2**254 - 1, second=0, factor=1)
@example(first=3, second=5, factor=2**100 + 2**80)
def test_isqrt_and_gcd_accept_256_bit_integers(first, second, factor):
    first *= factor
    second *= factor
    results = encode_limbs(0, 0)
    compute_int256_root_and_divisor(encode_limbs(first, second), results)
    assert decode_limbs(results) == [math.isqrt(abs(first)), math.gcd(first, second)]


@few_examples
@given(root=st.integers(1, 2**120), offset=st.integers(-1, 1))
def test_newton_isqrt_is_exact_next_to_a_perfect_square(root, offset):
    value = root**2 + offset
    assert _compute_isqrt_by_newton(value) == math.isqrt(value)


@few_examples
@given(first=LONG_INTEGERS, second=LONG_INTEGERS, factor=LONG_INTEGERS)
def test_binary_gcd_matches_the_math_module(first, second, factor):
    expected = math.gcd(first, second) * abs(factor)
    assert _compute_binary_gcd(first * factor, second * factor) == expected


@parametrize_compilation("call", call_twice)
def test_call_python_returns_the_result_of_each_call(call):
    results = iter([-5, 2**40])
    callback = Callback(lambda: next(results))
    assert call(get_callback_address(callback)) == (-5, 2**40)
