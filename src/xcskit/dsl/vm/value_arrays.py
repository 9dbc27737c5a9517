"""Arrays of pairs with 64-bit or 256-bit integers, so that one kernel serves both widths."""

from typing import NamedTuple, Protocol, Self

import numpy as np

from xcskit._jit import component
from xcskit._jit.int256 import LIMB_COUNT, load_int256, store_int256
from xcskit._utils.typing import IntArray
from xcskit.dsl.types import WORD_BITS, Pair

WIDE_BITS = 64 * LIMB_COUNT - 3  # as in WORD_BITS, the sum of two such values does not overflow


class ValueArray(Protocol):
    """A fixed number of pairs, each stored in one row."""

    @property
    def rows(self) -> IntArray: ...

    def get_max_bits(self) -> int:
        """Return the most bits that a stored value may have."""

    def get_value(self, index: int, /) -> Pair: ...

    def set_value(self, index: int, value: Pair, /) -> None: ...


@component()
class NarrowValueArray(NamedTuple):
    """A `ValueArray` of 64-bit integers."""

    rows: IntArray  # shape (count, 2)

    @classmethod
    def make_empty(cls, count: int) -> Self:
        return cls(np.zeros((count, 2), np.int64))

    def get_max_bits(self) -> int:
        return WORD_BITS

    def get_value(self, index: int) -> Pair:
        return int(self.rows[index, 0]), int(self.rows[index, 1])

    def set_value(self, index: int, value: Pair) -> None:
        self.rows[index, 0] = value[0]
        self.rows[index, 1] = value[1]


@component()
class WideValueArray(NamedTuple):
    """A `ValueArray` of 256-bit integers."""

    rows: IntArray  # shape (count, 2 * LIMB_COUNT)

    @classmethod
    def make_empty(cls, count: int) -> Self:
        return cls(np.zeros((count, 2 * LIMB_COUNT), np.int64))

    def get_max_bits(self) -> int:
        return WIDE_BITS

    def get_value(self, index: int) -> Pair:
        return load_int256(self.rows[index], 0), load_int256(self.rows[index], LIMB_COUNT)

    def set_value(self, index: int, value: Pair) -> None:
        store_int256(self.rows[index], 0, value[0])
        store_int256(self.rows[index], LIMB_COUNT, value[1])


def count_required_bits(value: Pair, is_string: bool) -> int:
    """Return the bits needed to store `value`: its length if `is_string`, or else its magnitude."""
    return value[1] if is_string else (abs(value[0]) | max(value[1], 0)).bit_length()
