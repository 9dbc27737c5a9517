"""The representation of conditions on binned columns.

A value's *code* is the index of its bin. A *mask* is a set of bins, with one bit per code. A
predicate is a column with the mask of the bins that it excludes, and a condition is a conjunction
of predicates. In dense form a condition is an array with one mask per column, most of them 0.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from xcskit._jit import kernel
from xcskit._jit.bitset import make_range_mask
from xcskit._utils.typing import IntArray

MAX_VALUE_BINS = 60  # with the two special bins, a mask fits in a positive int64
OTHER_BIN = 60  # a category that is rare, or was not in the training data
MISSING_BIN = 61
CODE_COUNT = 62

type BinPredicate = tuple[int, int]  # a column, and the mask of its excluded bins
type Condition = tuple[BinPredicate, ...]


@kernel
def make_value_mask(bin_count: int) -> int:
    """Return the mask of a column's `bin_count` value bins."""
    return make_range_mask(0, bin_count - 1)


@kernel
def make_full_mask(bin_count: int) -> int:
    """Return the mask of a column's `bin_count` value bins and the two special bins."""
    return make_value_mask(bin_count) | 1 << MISSING_BIN | 1 << OTHER_BIN


@kernel
def count_bounds(excluded: int, bin_count: int) -> int:
    """Return how many ends of an ordered column the mask `excluded` cuts off: 0, 1 or 2."""
    return (excluded & 1) + (excluded >> (bin_count - 1) & 1)


def make_predicate(column: int, bin_count: int, included_codes: Iterable[int]) -> BinPredicate:
    """Return the predicate on `column` that excludes every bin except `included_codes`."""
    included = sum(1 << code for code in included_codes)
    return column, make_full_mask(bin_count) & ~included


def to_sparse_condition(masks: IntArray, columns: IntArray | None = None) -> Condition:
    """Convert a dense condition. `columns` gives the column of each mask; by default, its index."""
    indices = np.flatnonzero(masks)
    tested_columns = indices if columns is None else columns[indices]
    return tuple(zip(tested_columns.tolist(), masks[indices].tolist()))


def to_dense_condition(condition: Condition, column_count: int) -> IntArray:
    """Return the masks of `condition`, shape (column_count,)."""
    masks = np.zeros(column_count, np.int64)
    for column, excluded in condition:
        masks[column] = excluded
    return masks


def restrict_conditions(
    conditions: Iterable[Condition], columns: Sequence[int]
) -> Iterator[Condition]:
    """Yield the conditions that test only `columns`, renumbered by index in `columns`."""
    indices = {column: index for index, column in enumerate(columns)}
    for condition in conditions:
        if all(column in indices for column, _ in condition):
            yield tuple((indices[column], excluded) for column, excluded in condition)
