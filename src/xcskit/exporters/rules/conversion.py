"""Derives an export's reading of a column from the feature's own conversion, and checks it."""

import contextlib
import math
import re
import string
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import NamedTuple

import pandas as pd
from msgspec.structs import replace

from xcskit._utils.text import format_names
from xcskit.exceptions import InputError
from xcskit.rules.rule_set import RuleSet
from xcskit.schema.categorical import normalize_category
from xcskit.schema.factorize import MISSING_MARKERS
from xcskit.schema.feature import Feature

type CellValue = float | str | None  # a number, a category, or None if the cell is missing

FOLDED_WHITESPACE = "\t\n\r\N{NO-BREAK SPACE}"  # the characters that a folded key has as spaces

_WHITESPACE_RUN = re.compile(f"[ {FOLDED_WHITESPACE}]+")
_ASCII_LOWERCASE = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
# Texts that are not stored, but that a feature may read as a Boolean or as missing.
_COMMON_TEXTS = ("true", "false", "yes", "no", "t", "f", "y", "n", "?", "-", ".", "unknown")
_PADDED_DIGIT_COUNT = 30  # after the point: more than a code has
_MAX_YEAR = 9999


class CategoryLookup(NamedTuple):
    """Tables from a cell's text to its category, or to None if it is missing.

    They are searched in order. A text that is in none is a category that no rule tests.

    Attributes:
        by_text: Keyed by the text without surrounding spaces.
        by_folded_key: Keyed by `make_folded_key`.
        by_number_key: Keyed by `make_number_key`.
    """

    by_text: dict[str, str | None]
    by_folded_key: dict[str, str | None]
    by_number_key: dict[str, str | None]


def make_folded_key(text: str) -> str:
    """Strip `text`, collapse its whitespace and lowercase its ASCII letters, as SQL and C can."""
    return _WHITESPACE_RUN.sub(" ", text).strip(" ").translate(_ASCII_LOWERCASE)


def make_number_key(text: str) -> str:
    """Remove the zeros that do not change the value of a number.

    >>> make_number_key("02134"), make_number_key("30.00"), make_number_key("0.50")
    ('2134', '30', '.5')
    """
    return (text.rstrip("0").rstrip(".") if "." in text else text).lstrip("0")


def convert_cells(feature: Feature, cells: Iterable[object]) -> dict[object, CellValue]:
    """Convert each of `cells` as `predict` does, and omit those that it rejects."""
    distinct_cells = list(dict.fromkeys(cells))
    # Numbers and dates are converted one at a time, since one could set the format of the others.
    if feature.value_type == "text" or len(distinct_cells) <= 1:
        with contextlib.suppress(InputError):
            _, values = feature.refine_and_convert(pd.Series(distinct_cells, dtype=object))
            pairs = zip(distinct_cells, values.tolist())
            return {cell: None if pd.isna(value) else value for cell, value in pairs}
    if len(distinct_cells) <= 1:
        return {}
    middle = len(distinct_cells) // 2
    first_values = convert_cells(feature, distinct_cells[:middle])
    return first_values | convert_cells(feature, distinct_cells[middle:])


def require_same_conversion(
    feature: Feature, read_cell: Callable[[Feature, str], CellValue], language: str
) -> None:
    """Check that an export reads each of the raw forms of `feature` as `predict` does.

    Args:
        feature: A feature that a rule reads.
        read_cell: The export's conversion, which raises ValueError for a text that it rejects.
        language: The name of the export's language, for the error message.

    Raises:
        InputError: If `read_cell` rejects a raw form, or returns another value.
    """
    date_format = replace(feature.date_format, max_two_digit_year=_MAX_YEAR)  # digits are masked
    feature = replace(feature, date_format=date_format)
    for raw_form, expected in convert_cells(feature, feature.raw_forms).items():
        try:
            is_equal = _are_values_equal(read_cell(feature, str(raw_form)), expected)
        except ValueError:
            is_equal = False
        if not is_equal:
            raise make_conversion_error(feature, str(raw_form), language)


def make_conversion_error(feature: Feature, raw_form: str, language: str) -> InputError:
    """Return the error that refuses to export `feature`, which has cells such as `raw_form`."""
    return InputError(
        f"{language} cannot convert column {format_names([feature.name])}, whose values are "
        f"written like {format_names([raw_form])} (1 is any digit); convert it to plain numbers or "
        "ISO 8601 dates, and fit again"
    )


def list_tested_categories(rule_set: RuleSet, feature_index: int) -> list[str]:
    """Return the categories of a feature that any predicate or shape function names."""
    categories: list[str] = []
    for rule in rule_set:
        for predicate in rule.predicates:
            if predicate.feature == feature_index:
                categories += predicate.categories or ()
        for shape in rule.shapes:
            if shape.feature == feature_index:
                categories += [category for group in shape.category_groups for category in group]
    return list(dict.fromkeys(categories))


def make_category_lookup(feature: Feature, tested_categories: Iterable[str]) -> CategoryLookup:
    """Tabulate the conversion of a text `feature`, for missing values and `tested_categories`."""
    names = list(tested_categories)
    targets = {None, *names}
    texts = [*names, *feature.categories, *feature.raw_forms, *_COMMON_TEXTS]
    by_folded_key = _tabulate_folded_keys(feature, texts, targets)
    by_number_key = _tabulate_number_keys(feature, names)

    by_text = {}
    for cell, category in _convert_categories(feature, [*texts, *sorted(MISSING_MARKERS)]).items():
        text = str(cell).strip(" ")
        folded_key = make_folded_key(text)
        number_key = make_number_key(text)
        if folded_key in by_folded_key:
            is_needed = by_folded_key[folded_key] != category
        elif number_key in by_number_key:
            is_needed = by_number_key[number_key] != category
        else:
            is_needed = category in targets
        if is_needed:
            by_text[text] = category
    return CategoryLookup(by_text, by_folded_key, by_number_key)


def _convert_categories(feature: Feature, cells: Iterable[object]) -> dict[object, str | None]:
    values = convert_cells(feature, cells)
    return {cell: None if value is None else str(value) for cell, value in values.items()}


def _are_values_equal(actual: CellValue, expected: CellValue) -> bool:
    if isinstance(actual, float) and isinstance(expected, float):
        return math.isclose(actual, expected, rel_tol=1e-15)  # SQLite may round the last bit
    return actual == expected


def _tabulate_folded_keys(
    feature: Feature, texts: list[str], targets: set[str | None]
) -> dict[str, str | None]:
    """Return the keys of `texts` that convert to one of `targets` in either letter case."""
    ascii_keys = list(map(make_folded_key, texts))
    keys = [*ascii_keys, *map(str.lower, ascii_keys)]  # most databases lowercase any letter
    categories = _convert_categories(feature, [*keys, *map(str.upper, keys)])
    return {
        key: categories[key]
        for key in keys
        if key in categories
        and categories[key] in targets
        and categories[key] == categories.get(key.upper(), "")
    }


def _tabulate_number_keys(feature: Feature, names: list[str]) -> dict[str, str | None]:
    """Return the keys of the numbers that convert to one of `names` with any padding.

    2134 and 2134.00 may convert to "02134", but not in a column where 1.1 and 1.10 differ.
    """
    keys = map(normalize_category, names)
    numbers = [key for key in keys if isinstance(key, Decimal) and key.is_finite()]
    padded_texts = [f"{number:.{_PADDED_DIGIT_COUNT}f}" for number in numbers]
    return {
        make_number_key(str(text)): category
        for text, category in _convert_categories(feature, padded_texts).items()
        if category in names
    }
