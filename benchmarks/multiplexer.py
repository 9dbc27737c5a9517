"""Random examples of the Boolean multiplexer, and the test of whether a model has solved it."""

from collections.abc import Callable

import numpy as np

from xcskit._utils.typing import Array, FloatArray, IntArray

# 10,000 inputs in total. The small batches come first, to reject an inaccurate model cheaply.
_TEST_BATCH_SIZES = (100, 900, 9000)


def sample_multiplexer(
    bit_count: int, row_count: int, rng: np.random.Generator
) -> tuple[FloatArray, IntArray]:
    """Return uniformly random inputs, shape (row_count, bit_count), and their labels."""
    rows = rng.integers(2, size=(row_count, bit_count))
    address_width = bit_count.bit_length() - 1
    bit_weights = 1 << np.arange(address_width)[::-1]
    addresses = rows[:, :address_width] @ bit_weights
    labels = rows[np.arange(row_count), address_width + addresses]
    return rows.astype(float), labels


def is_solved(
    predict: Callable[[FloatArray], Array], bit_count: int, rng: np.random.Generator
) -> bool:
    """Return whether `predict` makes no error on 10,000 new inputs of `bit_count` bits."""
    for row_count in _TEST_BATCH_SIZES:
        rows, labels = sample_multiplexer(bit_count, row_count, rng)
        if (predict(rows) != labels).any():
            return False
    return True
