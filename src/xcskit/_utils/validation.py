"""Checks of arguments and of loaded arrays."""

import reprlib
import warnings
from pathlib import Path
from types import UnionType

lazy import numpy as np
lazy from numpy.typing import ArrayLike

from xcskit.exceptions import InputError, InputNote
lazy from xcskit._utils.typing import RandomState

_PACKAGE_DIRECTORY = str(Path(__file__).parents[1])  # warnings name the caller's line


def warn_input(message: str) -> None:
    """Issue an `InputNote`, which the command line prints on standard error."""
    warnings.warn(message, InputNote, skip_file_prefixes=(_PACKAGE_DIRECTORY,))


def require_condition(condition: object, message: str) -> None:
    """Raise InputError with `message` unless `condition`, or each of its elements, is true."""
    if not np.all(np.asarray(condition)):
        raise InputError(message)


def require_type(
    parameter: str, value: object, accepted: type | UnionType, description: str
) -> None:
    """Raise InputError unless `value` is of the type `accepted`, which `description` names."""
    if not isinstance(value, accepted):
        raise InputError(f"`{parameter}` must be {description}; got {reprlib.repr(value)}")


def require_within(values: ArrayLike, low: float, high: ArrayLike, description: str) -> None:
    """Check that every element of `values` is in the closed interval [low, high].

    Compiled kernels do not check bounds, so every loaded array of indices must pass this first.

    Args:
        values: A number, or an array of any shape. NaN is outside every interval.
        low: The minimum.
        high: The maximum: a number, or an array that broadcasts against `values`.
        description: The name of `values`, for the error message.

    Raises:
        InputError: If an element is outside the interval.
    """
    elements, maximums = np.broadcast_arrays(values, high)
    is_invalid = ~((elements >= low) & (elements <= maximums))
    if is_invalid.any():
        index = np.unravel_index(is_invalid.argmax(), is_invalid.shape)
        location = f" at index {', '.join(map(str, index))}" if index else ""
        raise InputError(
            f"{description} must be in [{low}, {maximums[index]}]; got {elements[index]}{location}"
        )


def make_generator(random_state: RandomState) -> np.random.Generator:
    """Return a NumPy generator for a user's `random_state`.

    A generator is returned as it is, and a RandomState is advanced to seed a new one.

    Raises:
        InputError: If `random_state` is not a valid seed.
    """
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31, size=4))
    try:
        return np.random.default_rng(random_state)
    except TypeError, ValueError:
        raise InputError(
            "`random_state` must be a non-negative integer, a NumPy Generator or RandomState, or "
            f"None; got {random_state!r}"
        ) from None
