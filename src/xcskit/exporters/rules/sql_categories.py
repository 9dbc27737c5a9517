"""Converts a column of text to the categories that rules name, in SQL."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from xcskit.exporters.rules.base import is_true_literal
from xcskit.exporters.rules.conversion import (
    FOLDED_WHITESPACE,
    CategoryLookup,
    make_category_lookup,
)
from xcskit.exporters.rules.sql_column import SqlColumn
from xcskit.exporters.rules.sql_dialect import (
    format_case,
    format_is_in,
    format_replacements,
    quote_string,
)

# Three passes collapse a run of up to 8 spaces. Longer runs in training are among the raw forms.
_WHITESPACE_REPLACEMENTS = [*dict.fromkeys(FOLDED_WHITESPACE, " ").items(), *[("  ", " ")] * 3]


def convert_category(column: SqlColumn, tested_categories: Sequence[str]) -> str:
    """Add the step that gives the category of `column`, and return its name."""
    lookup = make_category_lookup(column.feature, tested_categories)
    return column.add_step(_format_lookup(column.text, lookup, quote_string, column.text))


def convert_boolean(column: SqlColumn) -> str:
    """Add the step that converts a `column` of Booleans to 0 and 1, and return its name."""
    categories = ("True", "False")  # the feature does not store one that is rare
    lookup = make_category_lookup(replace(column.feature, categories=categories), categories)
    error = column.format_error("invalid Boolean")
    return column.add_step(_format_lookup(column.text, lookup, _format_boolean, error))


def _format_boolean(category: str | None) -> str:
    return "NULL" if category is None else f"{is_true_literal(category):d}"


def _format_lookup(
    text: str, lookup: CategoryLookup, format_result: Callable[[str | None], str], default: str
) -> str:
    """Return the expression that searches for `text` in `lookup`, and else is `default`."""
    folded_key = f"LOWER(TRIM({format_replacements(text, _WHITESPACE_REPLACEMENTS)}))"
    fraction_branch = (f"{text} LIKE '%.%'", f"RTRIM(RTRIM({text}, '0'), '.')")
    number_key = f"LTRIM({format_case([fraction_branch], text)}, '0')"
    markers = [key for key, category in lookup.by_text.items() if category is None]
    by_text = {key: category for key, category in lookup.by_text.items() if category is not None}

    expression = default
    for operand, table in (
        (number_key, lookup.by_number_key),
        (folded_key, lookup.by_folded_key),
        (text, by_text),
    ):
        branches = [(quote_string(key), format_result(name)) for key, name in table.items()]
        expression = format_case(branches, expression, operand)
    return format_case([(format_is_in(text, markers), "NULL")] if markers else [], expression)
