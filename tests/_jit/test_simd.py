import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal
from support.jit import few_examples, parametrize_compilation

from xcskit._jit import CompileError, entry_point
from xcskit._jit.simd import (
    VECTOR_BYTES,
    extract_lane,
    insert_lane,
    load_vector,
    select_lanes,
    store_vector,
)

FLOAT_VECTORS = arrays(np.float32, 8, elements=st.floats(-1e6, 1e6, width=32))
WORD_VECTORS = arrays(np.uint64, 4)


@entry_point
def copy_vector(source, source_start, target, target_start):
    store_vector(target, target_start, load_vector(source, source_start))


@entry_point
def apply_arithmetic(left_row, right_row, results):
    left = load_vector(left_row, 0)
    right = load_vector(right_row, 0)
    store_vector(results[0], 0, left + right)
    store_vector(results[1], 0, left - right)
    store_vector(results[2], 0, left * right)
    store_vector(results[3], 0, left * 3)
    store_vector(results[4], 0, 1 - right)


@entry_point
def apply_bitwise_operators(left_row, right_row, results):
    left = load_vector(left_row, 0)
    right = load_vector(right_row, 0)
    store_vector(results[0], 0, left & right)
    store_vector(results[1], 0, left | right)
    store_vector(results[2], 0, left >> 5)


@entry_point
def select_by_comparisons(left_row, right_row, results):
    left = load_vector(left_row, 0)
    right = load_vector(right_row, 0)
    store_vector(results[0], 0, select_lanes(left < right, left, right))
    store_vector(results[1], 0, select_lanes(left <= right, left, 7))
    store_vector(results[2], 0, select_lanes(left == right, 7, right))
    store_vector(results[3], 0, select_lanes((left < right) & (left == 1), left, 7))


@entry_point
def replace_lane(row, lane, value, result):
    vector = load_vector(row, 0)
    store_vector(result, 0, insert_lane(vector, lane, value))
    return extract_lane(vector, lane)


def compute_results(function, left, right, result_count):
    results = np.zeros((result_count, len(left)), left.dtype)
    function(left, right, results)
    return results


@parametrize_compilation("copy", copy_vector)
@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
def test_load_and_store_move_one_vector_between_unaligned_indices(copy, dtype):
    lane_count = VECTOR_BYTES // np.dtype(dtype).itemsize
    source = np.arange(1, 41, dtype=dtype)
    target = np.zeros(40, dtype)
    expected = target.copy()
    expected[3 : 3 + lane_count] = source[1 : 1 + lane_count]
    copy(source, 1, target, 3)
    assert_array_equal(target, expected)


def test_load_vector_returns_a_copy():
    row = np.zeros(4)
    vector = load_vector(row, 0)
    row[:] = 1
    assert vector.tolist() == [0, 0, 0, 0]


@parametrize_compilation("apply", apply_arithmetic)
@few_examples
@given(operands=st.tuples(FLOAT_VECTORS, FLOAT_VECTORS) | st.tuples(WORD_VECTORS, WORD_VECTORS))
def test_arithmetic_matches_numpy(apply, operands):
    left, right = operands
    expected = [left + right, left - right, left * right, left * 3, 1 - right]
    assert_array_equal(compute_results(apply, left, right, 5), expected)


@parametrize_compilation("apply", apply_bitwise_operators)
@few_examples
@given(left=WORD_VECTORS, right=WORD_VECTORS)
def test_bitwise_operators_match_numpy(apply, left, right):
    expected = [left & right, left | right, left >> 5]
    assert_array_equal(compute_results(apply, left, right, 3), expected)


@pytest.mark.requires_jit
def test_bitwise_operators_reject_float_lanes():
    with pytest.raises((TypeError, CompileError), match="requires integer lanes"):
        compute_results(apply_bitwise_operators, np.zeros(4), np.zeros(4), 3)


@parametrize_compilation("select", select_by_comparisons)
def test_integer_comparisons_are_unsigned(select):
    left = np.array([1, 2, 2**63, 0], np.uint64)
    right = np.array([2**63, 2, 3, 5], np.uint64)
    expected = [[1, 2, 3, 0], [1, 2, 7, 0], [2**63, 7, 3, 5], [1, 7, 7, 7]]
    assert compute_results(select, left, right, 4).tolist() == expected


@parametrize_compilation("select", select_by_comparisons)
def test_float_comparisons_are_false_for_nan(select):
    left = np.array([1, 2, -3, np.nan])
    right = np.array([4, 2, -5, 6.0])
    expected = [[1, 2, -5, 6], [1, 2, 7, 7], [4, 7, -5, 6], [1, 7, 7, 7]]
    assert compute_results(select, left, right, 4).tolist() == expected


@parametrize_compilation("replace", replace_lane)
@few_examples
@given(row=FLOAT_VECTORS, lane=st.integers(0, 7))
def test_insert_lane_changes_only_that_lane(replace, row, lane):
    expected = row.copy()
    expected[lane] = 0.5
    result = np.zeros_like(row)
    replace(row, lane, 0.5, result)
    assert_array_equal(result, expected)


@parametrize_compilation("replace", replace_lane)
def test_extract_lane_returns_the_element_at_that_index(replace):
    row = np.arange(10, 18, dtype=np.float32)
    assert [replace(row, lane, 0.5, np.zeros_like(row)) for lane in range(8)] == row.tolist()
