"""Checks of the arguments of `Agent`. Each raises InputError, naming the parameter."""

import numbers
import reprlib

from xcskit.exceptions import InputError


def validate_fraction(name: str, value: object) -> None:
    """Check that `value` is None or a number in [0, 1]."""
    if value is not None and not (isinstance(value, numbers.Real) and 0 <= float(value) <= 1):
        raise _make_error(name, "a number in [0, 1]", value)


def validate_count(name: str, value: object, minimum: int = 0) -> None:
    """Check that `value` is an integer of at least `minimum`."""
    if not isinstance(value, numbers.Integral) or int(value) < minimum:
        raise _make_error(name, f"an integer >= {minimum}", value)


def validate_stopping_criteria(
    episodes: object, steps: object, seconds: object, until: object
) -> None:
    """Check the arguments that end `Agent.train`. At least one of the first three is required."""
    if episodes is None and steps is None and seconds is None:
        raise InputError(
            "train() requires at least one of `episodes`, `steps` or `seconds`; all are None"
        )
    if episodes is not None:
        validate_count("episodes", episodes)
    if steps is not None:
        validate_count("steps", steps)
    if seconds is not None and not (isinstance(seconds, numbers.Real) and float(seconds) >= 0):
        raise _make_error("seconds", "a number >= 0", seconds)
    if until is not None and not isinstance(until, numbers.Real):
        raise _make_error("until", "a number", until)


def validate_callback(name: str, value: object) -> None:
    """Check that `value` is None or callable."""
    if value is not None and not callable(value):
        raise _make_error(name, "callable", value)


def _make_error(name: str, requirement: str, value: object) -> InputError:
    return InputError(f"`{name}` must be {requirement}; got {reprlib.repr(value)}")
