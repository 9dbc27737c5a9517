"""The helpers that exported Python calls. An exported file has a copy of those that it uses.

A bit string is a str, a number is an int or a Fraction, and an undefined result is a ValueError.

The exporter finds a helper's dependencies by searching its source for names. So a helper must not
use the name of a primitive as a word, even in a docstring, and each import must have its own line.
"""

import itertools
import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any


class Unsettled(ValueError):
    """Formulas that fit the examples equally well disagree on this input."""


def apply_rules(*rules: Callable[[], Any]) -> Any:
    """Return the result of the first rule that does not return None or raise ValueError."""
    for rule in rules:
        try:
            result = rule()
        except Unsettled:
            raise
        except ValueError:
            continue
        if result is not None:
            return result
    raise ValueError("the function is undefined for this input: no rule has a value")


def require_agreement(*formulas: tuple[str, Callable[[], Any]]) -> Any:
    """Return the result of the first (text, function) in `formulas`, if all the others agree."""
    (text, evaluate), *alternatives = formulas
    result = evaluate()
    for alternative_text, evaluate_alternative in alternatives:
        alternative_result = apply_rules(evaluate_alternative, lambda: "no value")
        if alternative_result != result:
            raise Unsettled(
                f"{text} gives {result}, but {alternative_text} gives {alternative_result}. "
                "An example for this input would resolve the ambiguity"
            )
    return result


def require_domain(*exclusions: tuple[str, Callable[[], Any]]) -> None:
    """Raise ValueError for the first (reason, condition) in `exclusions` that is true."""
    for reason, evaluate_condition in exclusions:
        if apply_rules(evaluate_condition, lambda: False):
            raise ValueError(f"the function is undefined for this input: {reason}")


def require_integer(x: Fraction | int, low: float = -math.inf, high: float = math.inf) -> int:
    """Return `x` as an int, if it is an integer in [low, high]."""
    if x != int(x) or not low <= x <= high:
        raise ValueError(f"expected an integer in [{low}, {high}]; got {x}")
    return int(x)


def require_nonzero(divisor: Fraction | int) -> Fraction | int:
    if divisor == 0:
        raise ValueError("division by zero")
    return divisor


def require_bits(text: str, *lengths: int) -> str:
    """Return `text` if it has only 0 and 1, and has one of `lengths` if there are any."""
    if not isinstance(text, str) or text.strip("01"):
        raise ValueError(f"expected a string of 0 and 1; got {text!r:.50}")
    if lengths and len(text) not in lengths:
        raise ValueError(f"this function is defined for the lengths {lengths}; got {len(text)}")
    return text


def to_fraction(x: Fraction | float) -> Fraction:
    """Convert a number exactly. A float is read as the decimal that it prints as."""
    return Fraction(x if isinstance(x, int) else str(x))


def to_builtin(x: Fraction) -> int | float:
    return int(x) if x == int(x) else float(x)


def make_word(value: int, *operands: str) -> str:
    """Return the low bits of `value`, as many as the longest of `operands` has."""
    width = max(map(len, operands))
    return format(value % 2**width, f"0{width}b") if width else ""


def compute_log2(x: Fraction) -> Fraction:
    """Exact at powers of two. Elsewhere it has 24 fractional bits and an exact integer part."""
    if x <= 0:
        raise ValueError(f"the logarithm needs a positive number; got {x}")
    exponent = x.numerator.bit_length() - x.denominator.bit_length()
    if x < Fraction(2) ** exponent:
        exponent -= 1
    mantissa = x / Fraction(2) ** exponent
    if mantissa == 1:
        return Fraction(exponent)
    denominator = 2**24
    fraction_bits = min(int(math.log2(mantissa) * denominator), denominator - 1)
    return exponent + Fraction(fraction_bits | 1, denominator)


def to_booleans(text: str) -> list[bool]:
    return [digit == "1" for digit in text]


def join_bits(values: list[str | bool]) -> str:
    return "".join(value if isinstance(value, str) else "01"[value] for value in values)


def run_map(step: Callable[[Any], Any], elements: str | list[Any]) -> list[Any]:
    return [step(element) for element in elements]


def run_fold(step: Callable[[Any, Any], Any], state: Any, elements: str | list[Any]) -> Any:
    for element in elements:
        state = step(state, element)
    return state


def run_scan(step: Callable[[Any, Any], Any], state: Any, elements: str | list[Any]) -> list[Any]:
    return list(itertools.accumulate(elements, step, initial=state))[1:]
