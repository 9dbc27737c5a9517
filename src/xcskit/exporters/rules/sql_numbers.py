"""Converts a column of numbers to doubles in SQL."""

import math

from xcskit._utils.text import format_names
from xcskit.exceptions import InputError
from xcskit.exporters.rules.conversion import FOLDED_WHITESPACE
from xcskit.exporters.rules.sql_column import SqlColumn
from xcskit.exporters.rules.sql_dialect import (
    format_case,
    format_double,
    format_replacements,
    quote_string,
)
from xcskit.schema.number_format import BOOLEAN_LITERALS, CURRENCY_SYMBOLS

_IGNORED_CHARACTERS = f" {FOLDED_WHITESPACE}\N{NARROW NO-BREAK SPACE}'\u2019){CURRENCY_SYMBOLS}"
_MINUS_CHARACTERS = "(\N{MINUS SIGN}"
_PERCENT_EXPONENTS = {0.01: "e-2", 1.0: "e0"}  # by scale. An exponent avoids a second rounding
_INFINITIES = {"inf": math.inf, "infinity": math.inf, "-inf": -math.inf, "-infinity": -math.inf}


def convert_number(column: SqlColumn) -> str:
    """Add the steps that convert a numeric `column`, and return the name of the last.

    Raises:
        InputError: If points group thousands, and the dialect cannot tell text from numbers.
    """
    number_format = column.feature.number_format
    unadorned_text = format_replacements(column.text, _list_replacements(column))
    lowercase_text = f"LOWER({unadorned_text})"
    is_plain = unadorned_text == column.text and not number_format.decimal_separator
    if is_plain and not number_format.is_binary and number_format.unit != "%":
        # A numeric column is cast directly, since its text may have fewer digits.
        number = _format_number(column, lowercase_text, column.raw_value)
        return column.add_step(column.format_unless_missing(number))

    text = column.add_text_step(lowercase_text)
    if number_format.decimal_separator == ",":
        text = column.add_step(_convert_decimal_comma(column, text))
    elif number_format.decimal_separator == ".":
        ungrouped_text = format_replacements(text, [(",", "")])
        text = column.add_step(format_case([(f"{text} LIKE '%,___%'", ungrouped_text)], text))
    if number_format.unit == "%":
        return column.add_step(_format_percentage(column, text))
    return column.add_step(_format_number(column, text))


def _list_replacements(column: SqlColumn) -> list[tuple[str, str]]:
    """Return the replacements that remove the unit, and the symbols that training cells had."""
    unit = column.feature.number_format.unit
    ignored_texts = [] if unit in ("", "%") else [unit, " "]
    ignored_texts += column.list_seen_characters(_IGNORED_CHARACTERS)
    minus_signs = column.list_seen_characters(_MINUS_CHARACTERS)
    return [*dict.fromkeys(ignored_texts, "").items(), *dict.fromkeys(minus_signs, "-").items()]


def _format_number(column: SqlColumn, text: str, operand: str = "") -> str:
    """Return the value of `text`, which is a literal, an infinity or, in a flag, a Boolean."""
    words = dict(_INFINITIES) if column.dialect.number_syntax_test else {}  # else CAST reads them
    if column.feature.number_format.is_binary:
        words |= BOOLEAN_LITERALS
    branches = [(quote_string(word), format_double(value)) for word, value in words.items()]
    return format_case(branches, column.format_checked_double(text, operand), text)


def _format_percentage(column: SqlColumn, text: str) -> str:
    """Return the value of `text`. Without a % sign it must be a fraction, as in `predict`."""
    number_format = column.feature.number_format
    exponent = _PERCENT_EXPONENTS.get(number_format.percent_scale or 1.0, "%")
    number = column.format_checked_double(format_replacements(text, [("%", exponent)]))
    if not number_format.max_bare_value:
        return number
    has_no_sign = f"{format_replacements(text, [('%', '')])} = {text}"
    is_large = f"ABS({number}) > {format_double(number_format.max_bare_value)}"
    error = column.format_error("missing % sign")
    return format_case([(f"{has_no_sign} AND {is_large}", error)], number)


def _convert_decimal_comma(column: SqlColumn, text: str) -> str:
    """Return `text` with a decimal point. 51.500 is 51500, unless its type is numeric."""
    converted_text = format_replacements(text, [(".", ""), (",", ".")])
    digits = format_replacements(text, [("-", ""), ("+", ""), ("%", "")])
    patterns = [f"{digits} LIKE '{'_' * width}.___'" for width in (1, 2, 3)]
    is_ambiguous = f"({' OR '.join(patterns)}) AND NOT {digits} LIKE '0%'"
    branches = [(f"{text} LIKE '%,%' OR {text} LIKE '%.%.%'", converted_text)]

    if column.dialect.number_type_test:
        is_number = column.dialect.number_type_test.format(column.raw_value)
        branches += [(is_number, text), (is_ambiguous, converted_text)]
    elif any("1.111" in raw_form and "," not in raw_form for raw_form in column.feature.raw_forms):
        raise InputError(
            f"points group thousands in column {format_names([column.feature.name])}, which "
            "requires `dialect` to be 'sqlite', 'postgres', 'duckdb' or 'mysql'; "
            f"got {column.dialect.name or None!r}"
        )
    else:
        error = column.format_error("ambiguous decimal separator")
        branches.append((is_ambiguous, column.dialect.text_cast.format(error)))
    return format_case(branches, text)
