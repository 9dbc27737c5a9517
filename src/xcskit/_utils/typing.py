"""Type aliases for arrays and seeds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type FloatArray = NDArray[np.floating]
type IntArray = NDArray[np.integer]
type BoolArray = NDArray[np.bool]
type ObjectArray = NDArray[np.object_]
type Bitset = NDArray[np.uint64]  # 64 bits per word along the last axis, least significant first
type RngState = NDArray[np.uint64]  # shape (1,); the state of the generator in `_jit.random`
type Array = NDArray[Any]  # only for arrays whose dtype varies, and for structured arrays

type RandomState = int | np.random.RandomState | np.random.Generator | None
