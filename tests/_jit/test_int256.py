import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support.int256 import decode_limbs, encode_limbs, wrap_to_256_bits
from support.jit import few_examples, parametrize_compilation

from xcskit._jit import entry_point
from xcskit._jit.int256 import LIMB_COUNT, load_int256, store_int256


def make_integer_strategy(bit_count):
    """Return signed integers of up to `bit_count` bits, with short and long ones equally likely."""
    return st.integers(0, bit_count).flatmap(lambda bits: st.integers(-(2**bits), 2**bits - 1))


@entry_point
def copy_value(source, source_start, target, target_start):
    store_int256(target, target_start, load_int256(source, source_start))


@entry_point
def apply_arithmetic(operands, results):
    left = load_int256(operands, 0)
    right = load_int256(operands, LIMB_COUNT)
    values = (left + right, left - right, left * right, -left, abs(left))
    for index, value in enumerate(values):
        store_int256(results, index * LIMB_COUNT, value)


@entry_point
def apply_division(operands, results):
    dividend = load_int256(operands, 0)
    divisor = load_int256(operands, LIMB_COUNT)
    store_int256(results, 0, dividend // divisor)
    store_int256(results, LIMB_COUNT, dividend % divisor)


@entry_point
def apply_bitwise_operators(operands, results):
    left = load_int256(operands, 0)
    right = load_int256(operands, LIMB_COUNT)
    values = (left & right, left | right, left ^ right, ~left, left >> (right & 255))
    for index, value in enumerate(values):
        store_int256(results, index * LIMB_COUNT, value)


@entry_point
def compare_values(operands, results):
    left = load_int256(operands, 0)
    right = load_int256(operands, LIMB_COUNT)
    store_int256(results, 0, min(left, right))
    store_int256(results, LIMB_COUNT, max(left, right))
    return left < right, left <= right, left > right, left >= right, left == right, left != right


@entry_point
def shift_left(operands, count, results):
    value = load_int256(operands, 0)
    value <<= count
    store_int256(results, 0, value)


@entry_point
def add_machine_values(operands, signed, unsigned, flag, results):
    value = load_int256(operands, 0)
    # Both branches of the conditional expression must unify to one type.
    values = (value + signed, unsigned + value, value + flag, value - 5, value if flag else -7)
    for index, total in enumerate(values):
        store_int256(results, index * LIMB_COUNT, total)


@entry_point
def convert_value(operands):
    value = load_int256(operands, 0)
    return int(value), bool(value)


def compute_results(function, left, right, result_count):
    results = np.zeros(result_count * LIMB_COUNT, np.int64)
    function(encode_limbs(left, right), results)
    return decode_limbs(results)


def test_store_int256_writes_the_least_significant_limb_first():
    limbs = np.zeros(6, np.int64)
    store_int256(limbs, 1, 5 + (6 << 64) + (7 << 128) - (1 << 192))
    assert limbs.tolist() == [0, 5, 6, 7, -1, 0]


@parametrize_compilation("copy", copy_value)
@few_examples
@given(value=make_integer_strategy(255))
@example(value=-(2**255))
@example(value=2**255 - 1)
def test_load_and_store_preserve_a_value_and_its_neighbors(copy, value):
    target = encode_limbs(1, 2, 3)
    copy(encode_limbs(9, 9, value), 2 * LIMB_COUNT, target, LIMB_COUNT)
    assert decode_limbs(target) == [1, value, 3]


@parametrize_compilation("apply", apply_arithmetic)
@few_examples
@given(left=make_integer_strategy(127), right=make_integer_strategy(127))
def test_arithmetic_matches_python(apply, left, right):
    expected = [left + right, left - right, left * right, -left, abs(left)]
    assert compute_results(apply, left, right, 5) == expected


@pytest.mark.requires_jit
@few_examples
@given(left=make_integer_strategy(255), right=make_integer_strategy(255))
@example(left=2**255 - 1, right=2)
def test_compiled_arithmetic_wraps_around(left, right):
    exact_results = [left + right, left - right, left * right, -left, abs(left)]
    expected = list(map(wrap_to_256_bits, exact_results))
    assert compute_results(apply_arithmetic, left, right, 5) == expected


@parametrize_compilation("apply", apply_division)
@given(dividend=make_integer_strategy(254), divisor=make_integer_strategy(254).filter(bool))
@example(dividend=-7, divisor=2)
@example(dividend=-(2**63), divisor=-1)  # would overflow a 64-bit division
@example(dividend=-(2**62), divisor=-1)
@example(dividend=2**62, divisor=-3)
def test_division_rounds_down_like_python(apply, dividend, divisor):
    assert compute_results(apply, dividend, divisor, 2) == list(divmod(dividend, divisor))


@parametrize_compilation("apply", apply_bitwise_operators)
@few_examples
@given(left=make_integer_strategy(255), right=make_integer_strategy(255))
def test_bitwise_operators_match_python(apply, left, right):
    expected = [left & right, left | right, left ^ right, ~left, left >> (right & 255)]
    assert compute_results(apply, left, right, 5) == expected


@parametrize_compilation("compare", compare_values)
@few_examples
@given(left=make_integer_strategy(255), right=make_integer_strategy(255))
@example(left=2**200, right=2**200)
def test_comparisons_are_signed(compare, left, right):
    results = compare(encode_limbs(left, right), encode_limbs(0, 0))
    is_less = left < right
    is_equal = left == right
    is_greater = left > right
    assert results == (is_less, not is_greater, is_greater, not is_less, is_equal, not is_equal)


@parametrize_compilation("compare", compare_values)
@few_examples
@given(left=make_integer_strategy(255), right=make_integer_strategy(255))
def test_min_and_max_match_python(compare, left, right):
    assert compute_results(compare, left, right, 2) == sorted([left, right])


@parametrize_compilation("shift", shift_left)
@few_examples
@given(value=make_integer_strategy(100), count=st.integers(0, 155))
def test_in_place_left_shift_matches_python(shift, value, count):
    results = encode_limbs(0)
    shift(encode_limbs(value), count, results)
    assert decode_limbs(results) == [value << count]


@pytest.mark.requires_jit
def test_compiled_shift_count_is_taken_modulo_256():
    results = encode_limbs(0)
    shift_left(encode_limbs(1), 259, results)
    assert decode_limbs(results) == [8]


@pytest.mark.requires_jit
@pytest.mark.parametrize("flag", [False, True])
def test_machine_values_are_widened_according_to_their_signedness(flag):
    value = 2**200
    results = encode_limbs(0, 0, 0, 0, 0)
    add_machine_values(encode_limbs(value), -3, np.uint64(2**64 - 1), flag, results)
    expected = [value - 3, value + 2**64 - 1, value + flag, value - 5, value if flag else -7]
    assert decode_limbs(results) == expected


@parametrize_compilation("convert", convert_value)
@pytest.mark.parametrize("value", [0, 1, -1, 2**63 - 1, -(2**63)])
def test_int_and_bool_convert_a_short_value(convert, value):
    assert convert(encode_limbs(value)) == (value, value != 0)


@pytest.mark.requires_jit
def test_compiled_bool_reads_the_bits_that_int_discards():
    assert convert_value(encode_limbs(2**200)) == (0, True)
