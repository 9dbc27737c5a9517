"""Categorical columns: merging the variants of a category, and matching stored categories."""

import numbers
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any, Literal

import numpy as np
import pandas as pd

from xcskit._utils.text import format_names
from xcskit._utils.validation import warn_input
from xcskit.schema.factorize import MISSING_MARKERS, FactorizedColumn
from xcskit.schema.number_format import BOOLEAN_LITERALS, is_missing_marker, parse_number
from xcskit.schema.text import fold_text, strip_text_marker

# "boolean": the categories are true and false, or yes and no. "words": none is a number or a
# Boolean. "": any other mixture. The values are stored in model files.
type CategoryType = Literal["boolean", "words", ""]

_BOOLEAN_INITIALS = {"t": True, "y": True, "f": False, "n": False}
_INTEGER_LITERAL = re.compile(r"-?\d+(\.0)?")
_NUMBER_START_CHARACTERS = "0123456789+-."
_MIN_DOMINANT_VARIANT_COUNT = 5  # rows that a variant needs before another is rare beside it
_MAX_RARE_VARIANT_FRACTION = 0.02  # of the rows of the dominant variant
_EXAMPLE_CATEGORY_COUNT = 3


def format_category(value: object) -> str:
    """Return the category name of a cell's `value`.

    3 and 3.0 have the same name, since a missing value converts a column of integers to floats.
    So do "true" and "True", since pandas reads both as a Boolean.
    """
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    text = strip_text_marker(str(value))
    return text.capitalize() if text.casefold() in ("true", "false") else text


def normalize_category(name: str) -> str | Decimal:
    """Return the key that equivalent category names have in common.

    Examples are "02134" and "2134"; "1", "yes" and "True"; and "Red" and "red". The key of a number
    or a Boolean is a Decimal.
    """
    folded_name = fold_text(name)
    if folded_name in BOOLEAN_LITERALS:
        return Decimal(BOOLEAN_LITERALS[folded_name])
    if folded_name[:1] in _NUMBER_START_CHARACTERS:
        number = parse_number(folded_name)
        if number is not None and number.point_value is not None and not number.unit:
            return number.point_value
    return folded_name.rstrip(".")


def map_rare_variants(counts: Mapping[str, int]) -> dict[str, str]:
    """Map each rare variant of a category to its dominant variant.

    If two variants are both frequent, as the genotypes AA and Aa are, case is significant and
    neither is mapped. Variants of a Boolean, and 1 and 1.0 among integers, are mapped at any
    frequency.

    Args:
        counts: The number of rows with each category name.

    >>> map_rare_variants({"sell": 50, "SELL": 1, "AA": 20, "Aa": 20})
    {'SELL': 'sell'}
    """
    variants_by_key = defaultdict(list)
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        variants_by_key[_get_variant_key(name)].append(name)

    are_all_integers = all(map(_INTEGER_LITERAL.fullmatch, counts))
    replacements: dict[str, str] = {}
    for key, (dominant_variant, *other_variants) in variants_by_key.items():
        max_rare_count = 0.0
        if counts[dominant_variant] >= _MIN_DOMINANT_VARIANT_COUNT:
            max_rare_count = max(1, _MAX_RARE_VARIANT_FRACTION * counts[dominant_variant])
        are_equivalent = key in BOOLEAN_LITERALS or are_all_integers
        if are_equivalent or all(counts[name] <= max_rare_count for name in other_variants):
            replacements |= dict.fromkeys(other_variants, dominant_variant)
    return replacements


def infer_categories(column: FactorizedColumn) -> pd.Categorical:
    """Convert a training `column` to categories, merging rare variants with a warning."""
    names = [format_category(value) for value in column.values]
    counts = Counter[str]()
    for name, count in zip(names, column.count_values().tolist()):
        if name not in MISSING_MARKERS:
            counts[name] += count
    _warn_merged_markers(column, names)

    replacements = map_rare_variants(counts)
    if replacements:
        warn_input(
            f"Column {column.name!r}: merged these variants into a more frequent category: "
            f"{format_names(replacements)}."
        )
    present_names = {replacements.get(name, name) for name in counts if not is_missing_marker(name)}
    is_boolean = infer_category_type(present_names) == "boolean"
    categories = [
        None if _is_missing(name, is_boolean) else replacements.get(name, name) for name in names
    ]
    return _make_categorical(column, categories)


def make_verbatim_categories(column: FactorizedColumn) -> pd.Categorical:
    """Convert a `column` that is declared as categorical. Only an empty cell is missing."""
    return _make_categorical(column, [format_category(value) or None for value in column.values])


def infer_category_type(names: Iterable[str]) -> CategoryType:
    """Return the `CategoryType` of a column with these distinct category `names`."""
    folded_names = [name.casefold() for name in names]
    if sorted(folded_names) in (["false", "true"], ["no", "yes"]):
        return "boolean"
    has_numeric_key = any(
        isinstance(normalize_category(name), Decimal)
        for name in folded_names
        if name[:1] in _NUMBER_START_CHARACTERS or name in BOOLEAN_LITERALS
    )
    return "" if has_numeric_key else "words"


def match_categories(
    column: FactorizedColumn, categories: Sequence[str], category_type: CategoryType
) -> pd.Categorical:
    """Convert a column to the categories that were stored in training.

    Args:
        column: The values to convert.
        categories: The stored categories. A value that is equivalent to exactly one of them takes
            its name, and any other value becomes a new category.
        category_type: The stored type.

    Raises:
        InputError: If a value does not fit `category_type`, or a number matches several categories.
    """
    exact_names = set(categories)
    categories_by_key = defaultdict(list)
    for category in categories:
        categories_by_key[normalize_category(category)].append(category)
    is_boolean = category_type == "boolean"
    has_numeric_codes = any(
        isinstance(key, Decimal) and len(variants) > 1
        for key, variants in categories_by_key.items()
    )

    names: list[str | None] = []
    for index, value in enumerate(column.values):
        name = format_category(value)
        is_numeric = isinstance(value, numbers.Number)  # its text is lost: 1.1 may have been 1.10
        if name in exact_names and not is_numeric:
            names.append(name)
            continue
        if _is_missing(name, is_boolean):
            names.append(None)
            continue

        key = normalize_category(name)
        if is_boolean and isinstance(key, str) and key in _BOOLEAN_INITIALS:
            key = Decimal(_BOOLEAN_INITIALS[key])
        matches = categories_by_key.get(key, [])
        if has_numeric_codes and isinstance(key, Decimal) and not is_numeric:
            matches = []  # where 1.1 and 1.10 differ, so do 2.1 and 2.10
        if len(matches) > 1 and is_numeric:
            hint = f"it matches {format_names(matches)}, so read the column as text"
            raise column.make_parse_error(index, "ambiguous category", hint)
        if is_boolean and key not in (0, 1):
            hint = "expected yes or no, true or false, or 1 or 0"
            raise column.make_parse_error(index, "invalid Boolean", hint)
        is_word = isinstance(key, str) or fold_text(name) in ("yes", "no")
        if category_type == "words" and not is_word:
            examples = format_names(categories[:_EXAMPLE_CATEGORY_COUNT])
            hint = f"expected a word such as {examples}" if examples else "expected a word"
            raise column.make_parse_error(index, "invalid category", hint)
        names.append(matches[0] if len(matches) == 1 else name)
    return _make_categorical(column, names)


def _warn_merged_markers(column: FactorizedColumn, names: Sequence[str]) -> None:
    """Warn if several missing markers occur, since one may be a code, as NA is for Namibia."""
    markers = MISSING_MARKERS.intersection(names)
    if len(markers) > 1:
        warn_input(
            f"Column {column.name!r}: read {format_names(sorted(markers))} as missing values. "
            "Declare the column as `categorical` to keep them distinct."
        )


def _is_integer(text: str) -> bool:
    return text.lstrip("-").isdecimal()


def _is_missing(name: str, is_boolean: bool) -> bool:
    """Markers such as "?" and "unknown" are missing among Booleans, and categories elsewhere."""
    return is_missing_marker(name) if is_boolean else name in MISSING_MARKERS


def _get_variant_key(name: str) -> str:
    """Fold `name` and remove a zero fraction. The case of a single character is significant."""
    integer_part, point, fraction = name.partition(".")
    if point and _is_integer(integer_part) and not fraction.strip("0"):
        name = integer_part
    return fold_text(name).rstrip(".") if len(name) > 1 else name


def _make_categorical(column: FactorizedColumn, names: Sequence[str | None]) -> pd.Categorical:
    """Expand one category name per distinct value of `column` to one per row."""
    codes, distinct_names = pd.factorize(np.array([*names, None], object))  # a null's code is -1
    categories: pd.Index[Any] = pd.Index(distinct_names, dtype="object")
    return pd.Categorical.from_codes(codes[column.codes], categories)
