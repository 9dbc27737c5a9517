"""Formatting of names, counts and formulas for messages and printed rules."""

import difflib
from collections.abc import Iterable

_MAX_NAME_LENGTH = 40
_MAX_CHOICES = 20


def format_linear_formula(offset: float, weights: Iterable[float], names: Iterable[str]) -> str:
    """Format an affine function to four significant digits, omitting zero weights.

    >>> format_linear_formula(1, [-0.5, 0, 2], ["a", "b", "c"])
    '1 - 0.5*a + 2*c'
    """
    terms = [f"{offset:.4g}"]
    for weight, name in zip(weights, names):
        if weight:
            sign = "+" if weight > 0 else "-"
            terms.append(f"{sign} {abs(weight):.4g}*{name}")
    return " ".join(terms)


def format_count(count: int, noun: str) -> str:
    """Format a count with its noun, which must have a regular plural.

    >>> format_count(1, "row"), format_count(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def format_names(names: Iterable[object], max_count: int = 10) -> str:
    """Quote and join the first `max_count` names, truncating long ones.

    >>> format_names("abc", max_count=2)
    "'a', 'b' and 1 more"
    """
    quoted_names = [repr(str(name)[:_MAX_NAME_LENGTH]) for name in names]
    text = ", ".join(quoted_names[:max_count])
    omitted_count = len(quoted_names) - max_count
    return f"{text} and {omitted_count:,} more" if omitted_count > 0 else text


def format_unknown_name(noun: str, name: object, choices: Iterable[object]) -> str:
    """Return the error message for a `name` that is not among `choices`.

    It suggests the closest choice, or lists the choices if none is close.

    >>> format_unknown_name("column", "Agee", ["age", "income"])
    "no column 'Agee'; did you mean 'age'?"
    """
    choice_names = [str(choice) for choice in choices]
    prefix = f"no {noun} {name!r}"
    if not choice_names:
        return f"{prefix}; there are none"
    names_by_casefold = {choice.casefold(): choice for choice in choice_names}
    if close_matches := difflib.get_close_matches(str(name).casefold(), names_by_casefold, n=1):
        return f"{prefix}; did you mean {names_by_casefold[close_matches[0]]!r}?"
    listed_names = ", ".join(map(repr, choice_names[:_MAX_CHOICES]))
    ellipsis = ", ..." if len(choice_names) > _MAX_CHOICES else ""
    return f"{prefix}; choose from {listed_names}{ellipsis}"


def quote_if_ambiguous(name: str) -> str:
    """Quote a name that is empty or unprintable, or that contains a rule's punctuation."""
    is_unambiguous = name and name.isprintable() and set(name).isdisjoint(",{}")
    return name if is_unambiguous else repr(name)
