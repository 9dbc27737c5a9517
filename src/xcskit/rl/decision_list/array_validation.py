"""Checks of the arrays that a planner loads from a model file."""

from collections.abc import Mapping

from numpy.typing import ArrayLike

from xcskit._utils.text import format_names
from xcskit._utils.typing import Array
from xcskit._utils.validation import require_within
from xcskit.exceptions import InputError

_FIXED_LENGTH_ARRAY = "counters"


def validate_layout(arrays: Mapping[str, Array], templates: Mapping[str, Array]) -> None:
    """Check that `arrays` has the names, dtypes and shapes of a new planner's `templates`.

    The number of rows may differ, except in the array "counters".

    Raises:
        InputError: If an array is missing, is unexpected, or has another dtype or shape.
    """
    if arrays.keys() != templates.keys():
        raise InputError(
            f"the arrays must be {format_names(templates)}; got {format_names(arrays)}"
        )
    for name, template in templates.items():
        array = arrays[name]
        expected_shape = template.shape
        if name != _FIXED_LENGTH_ARRAY and array.ndim > 0:
            expected_shape = (len(array), *template.shape[1:])
        if array.dtype != template.dtype or array.shape != expected_shape:
            raise InputError(
                f"the array {name!r} must have dtype {template.dtype} and shape {expected_shape}; "
                f"got {array.dtype} and {array.shape}"
            )


def validate_indices(indices: ArrayLike, length: int, name: str) -> None:
    """Raise InputError, naming `name`, unless all `indices` are in [0, length)."""
    require_within(indices, 0, length - 1, name)
