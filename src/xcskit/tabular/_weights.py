"""The weights of the training rows: an estimator's `sample_weight` and `class_weight`."""

import math
import numbers
import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.class_weight import compute_class_weight

from xcskit._utils.typing import Array, FloatArray, IntArray
from xcskit.exceptions import InputError
from xcskit.tabular._validation import check_sample_weight, convert_value_errors


def read_sample_weight(sample_weight: ArrayLike | None, row_count: int) -> FloatArray:
    """Return `sample_weight`, which may be one number for all rows, with shape (row_count,).

    Raises:
        InputError: If it is not numeric, or as for `check_sample_weight`.
    """
    if sample_weight is None:
        return np.ones(row_count)
    try:
        weights = np.asarray(sample_weight, float)
    except TypeError, ValueError:
        raise InputError(
            "`sample_weight` must be a number, or have a number for each row; "
            f"got {reprlib.repr(sample_weight)}"
        ) from None
    return check_sample_weight(weights if weights.ndim else np.full(row_count, weights), row_count)


def compute_class_weights(
    class_weight: str | Mapping[Any, float] | None,
    classes: Array,
    targets: IntArray,
    weights: FloatArray,
) -> FloatArray:
    """Return the factor by which the weight of each class's rows is multiplied.

    Args:
        class_weight: The estimator's parameter.
        classes: All the labels, including those that have no row.
        targets: Indices into `classes`, shape (row_count,).
        weights: Positive, of shape (row_count,). "balanced" equalizes their totals.

    Raises:
        InputError: If `class_weight` is invalid, or is 0 for every row.
    """
    weighted_classes = np.unique(targets)
    if isinstance(class_weight, Mapping):
        weighted_classes = np.arange(len(classes))
        for label, weight in class_weight.items():
            if not (isinstance(weight, numbers.Real) and 0 <= float(weight) < math.inf):
                raise InputError(
                    "each value of `class_weight` must be a finite, non-negative number; "
                    f"got {reprlib.repr(weight)} for {reprlib.repr(label)}"
                )
    class_weights = np.ones(len(classes))
    with convert_value_errors():
        class_weights[weighted_classes] = compute_class_weight(
            class_weight,
            classes=classes[weighted_classes],
            y=classes[targets],
            sample_weight=weights,
        )
    if not class_weights[targets].any():
        raise InputError(
            "`class_weight` must be positive for a class that has rows; "
            f"got {reprlib.repr(class_weight)}"
        )
    return class_weights
