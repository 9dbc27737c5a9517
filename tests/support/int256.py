"""Conversion between Python integers and arrays of 256-bit limbs, independent of the library."""

import numpy as np


def encode_limbs(*values):
    """Return the int64 limbs of `values`, four for each, least significant first."""
    limbs = [(value >> shift) % 2**64 for value in values for shift in (0, 64, 128, 192)]
    return np.array(limbs, np.uint64).view(np.int64)


def decode_limbs(limbs):
    """Return the Python integers that `encode_limbs` encoded."""
    values = []
    for group in limbs.view(np.uint64).reshape(-1, 4).tolist():
        unsigned_value = sum(limb << (64 * index) for index, limb in enumerate(group))
        values.append(wrap_to_256_bits(unsigned_value))
    return values


def wrap_to_256_bits(value):
    """Return the signed 256-bit integer that is congruent to `value`."""
    return (value + 2**255) % 2**256 - 2**255
